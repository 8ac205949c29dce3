"""Predictions for a whole source, shared among processes and written as rows or as a page."""

import collections
import dataclasses
import re
from pathlib import Path
from typing import Any

from cascade.console import progress
from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.inference.answering import Answerer, warn_of_unread
from cascade.inference.cascade import Cascade
from cascade.inference.prediction import Prediction, Request
from cascade.models.scores import DISEASE
from cascade.note import ReadOptions
from cascade.processes import merge_shares, own_share, process_count, process_index, total_of
from cascade.records.output import output_draft, write_rows
from cascade.reports.review import review_page

PAGE_EXTENSIONS = (".html", ".htm")
# A relation of the user's own might bear one of these names.
_OWN_COLUMN = re.compile(
    r"id|model|outside|review|reasons|set|set_size|(label|code|probability)_\d+|stage_.*"
)


def predict_to(
    output: Path | None,
    model: Cascade,
    source: str,
    request: Request,
    read: ReadOptions,
) -> None:
    if source == "-" and process_count() > 1:
        raise CascadeError("Several processes can't share stdin. Give a file.")
    if str(output) == "-":
        output = None
    if output and model.folder.resolve() in user_path(output).resolve().parents:
        raise CascadeError(f"{output} is inside the model's folder. Give -o a file outside it.")
    # Every row has its id already.
    read = dataclasses.replace(read, keep=tuple(name for name in read.keep if name != "id"))
    as_page = output is not None and output.suffix.lower() in PAGE_EXTENSIONS
    if as_page:
        # The review page highlights the reasons.
        request = dataclasses.replace(request, explain=True)
    table = _Table(model, request)
    if clash := set(read.keep) & table.own_names():
        raise CascadeError(
            f"--keep {clash.pop()}: the output has a field of that name. Rename the column."
        )

    answerer, notes = Answerer(model.scorer, request), model.preparer.read(source, read)
    predictions = merge_shares(answerer.stream(model.preparer.anonymize(own_share(notes))))
    if output:
        predictions = iter(progress(predictions, "Predicting"))
    if process_index() > 0:
        collections.deque(predictions, maxlen=0)
    elif output and as_page:
        with output_draft(output, PAGE_EXTENSIONS, [source]) as draft:
            draft.write_text(review_page(list(predictions)), encoding="utf-8")
    else:
        rows = map(Prediction.to_dict, predictions)
        write_rows(rows, output, flatten=table.flatten if output else table.narrow, inputs=[source])
    warn_of_unread(total_of(answerer.unread))


class _Table:
    """Flattens rows to the same columns, whatever each note's answer holds."""

    def __init__(self, model: Cascade, request: Request) -> None:
        self.request = request
        self.ranks = range(1, min(request.k, len(model.labels)) + 1)
        self.relation_of_column = {
            f"relation_{name}" if _OWN_COLUMN.fullmatch(name) else name: name
            for name in model.manifest.diseases[0].relations
        }
        self.stages = (*model.manifest.order, DISEASE)

    def own_names(self) -> set[str]:
        blank = Prediction("", [], {}, {}, review=True, reasons=[]).to_dict()
        return {*blank, *self.flatten(blank)}

    def flatten(self, row: dict[str, Any]) -> dict[str, Any]:
        flat = dict(row)
        suggestions, relations, stages = map(flat.pop, ("suggestions", "relations", "stages"))
        for rank in self.ranks:
            suggestion = suggestions[rank - 1] if rank <= len(suggestions) else {}
            for field in ("label", "code", "probability"):
                flat[f"{field}_{rank}"] = suggestion.get(field)
        if self.request.coverage:
            flat["set_size"] = len(suggestions)
            flat["set"] = " | ".join(suggestion["label"] for suggestion in suggestions)
        flat |= {column: relations.get(name) for column, name in self.relation_of_column.items()}
        flat |= {f"stage_{stage}": stages.get(stage) for stage in self.stages}
        flat |= {name: flat.pop(name) for name in ("model", "outside")}
        if "review" in flat:
            flat["review"] = flat.pop("review")
        if "reasons" in flat:
            flat["reasons"] = " | ".join(reason["phrase"] for reason in flat.pop("reasons"))
        return flat

    def narrow(self, row: dict[str, Any]) -> dict[str, Any]:
        """The columns that a terminal has room for."""
        hidden = re.compile(rf"model|code_\d+|stage_(?:{'|'.join(map(re.escape, self.stages))})")
        return {
            name: cell for name, cell in self.flatten(row).items() if not hidden.fullmatch(name)
        }
