"""Predictions for a whole source, shared among processes and written as rows or as a page."""

import collections
import dataclasses
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cascade.console import progress
from cascade.errors import CascadeError, option
from cascade.files import user_path
from cascade.inference.answering import Answerer, warn_of_unread
from cascade.inference.cascade import Cascade
from cascade.inference.overlap import stream_predictions
from cascade.inference.prediction import Prediction, Request, Suggestion
from cascade.inference.table import PredictionTable
from cascade.note import ReadOptions
from cascade.processes import merge_shares, own_share, process_count, process_index, total_of
from cascade.records.exports import (
    Coded,
    Format,
    Record,
    system_of,
    without_kept_text,
    write_records,
)
from cascade.records.output import output_draft, write_rows

PAGE_EXTENSIONS = (".html", ".htm")


def predict_to(
    output: Path | None,
    model: Cascade,
    source: str,
    request: Request,
    read: ReadOptions,
    form: Format | None = None,
) -> None:
    if source == "-" and process_count() > 1:
        raise CascadeError("Several processes can't share stdin. Give a file.")
    if str(output) == "-":
        output = None
    if output and model.folder.resolve() in user_path(output).resolve().parents:
        raise CascadeError(
            f"{output} is inside the model's folder. Give {option('output')} a file outside it."
        )
    # Every row has its id already.
    read = dataclasses.replace(read, keep=tuple(name for name in read.keep if name != "id"))
    as_page = output is not None and output.suffix.lower() in PAGE_EXTENSIONS
    if as_page:
        # The review page highlights the reasons.
        request = dataclasses.replace(request, explain=True)
    table = PredictionTable(model.manifest, request)
    if clash := set(read.keep) & table.own_names():
        raise CascadeError(
            f"{option('keep', clash.pop())}: the output has a field of that name. "
            "Rename the column."
        )

    answerer, notes = Answerer(model.scorer, request), model.preparer.read(source, read)
    shared = own_share(without_kept_text(notes) if form else notes)
    predictions = merge_shares(stream_predictions(model.preparer, answerer, shared))
    if output:
        predictions = iter(progress(predictions, "Predicting"))
    if process_index() > 0:
        collections.deque(predictions, maxlen=0)
    elif form:
        system = system_of(model.manifest.code_system, (d.code for d in model.manifest.diseases))
        write_records((_record(p, system) for p in predictions), output, form, inputs=[source])
    elif output and as_page:
        from cascade.reports.review import review_page

        with output_draft(output, PAGE_EXTENSIONS, [source], private=True) as draft:
            draft.write_text(review_page(list(predictions)), encoding="utf-8")
    else:
        _write_rows(predictions, output, table, source)
    warn_of_unread(total_of(answerer.unread))


def _write_rows(
    predictions: Iterator[Prediction], output: Path | None, table: PredictionTable, source: str
) -> None:
    if not output and table.several and sys.stdout.isatty():
        write_rows((line for each in predictions for line in _lines(each)), None)
    else:
        rows, flatten = (
            map(Prediction.to_dict, predictions),
            table.flatten if output else table.narrow,
        )
        write_rows(rows, output, flatten=flatten, inputs=[source], private=True)


def _lines(prediction: Prediction) -> Iterator[dict[str, Any]]:
    """A terminal has room for a record only with a line for each code, and one for each check."""
    own = {"id": prediction.id, **prediction.kept}
    every = [
        *prediction.suggestions,
        *(prediction.procedures or ()),
        *(prediction.morphologies or ()),
    ]
    # A model of procedures alone has them in two fields.
    chosen = {each.code or each.label: each for each in every if each.selected}.values()
    for each in chosen:
        marks = {"principal": each.principal, "accepted": each.accepted}
        marks |= {"outside": prediction.outside, "review": prediction.review}
        cells = {"code": each.code, "label": each.label, "probability": each.probability}
        yield own | cells | {"poa": each.poa, "remarks": ", ".join(filter(marks.get, marks))}
    for remark in [check.message for check in prediction.checks] + ["No code is selected."] * (
        not chosen
    ):
        yield own | {"code": None, "label": remark}


def _record(prediction: Prediction, system: str) -> Record:
    def coded(suggestions: list[Suggestion] | None) -> list[Coded]:
        """The selected ones, or with one diagnosis a note the first."""
        listed = suggestions or []
        chosen = (
            listed[:1]
            if listed and listed[0].selected is None
            else [s for s in listed if s.selected]
        )
        return [Coded(each.label, each.code, each.poa) for each in chosen]

    # A note that is outside the model has no record to file, and keeps its row.
    own = (
        dataclasses.replace(prediction, suggestions=[], procedures=[], morphologies=[])
        if prediction.outside
        else prediction
    )
    return Record(
        id=own.id,
        episode=own.episode,
        kept=own.kept,
        # A model of procedures alone has them in two fields.
        diagnoses=[]
        if own.suggestions[:1] == (own.procedures or [])[:1]
        else coded(own.suggestions),
        procedures=coded(own.procedures),
        morphologies=coded(own.morphologies),
        system=system,
        model=own.model,
    )
