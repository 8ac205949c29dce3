"""Predictions for a whole source, shared among processes and written as rows or as a page."""

import collections
import dataclasses
from pathlib import Path

from cascade.console import progress
from cascade.errors import CascadeError, option
from cascade.files import user_path
from cascade.inference.answering import Answerer, warn_of_unread
from cascade.inference.cascade import Cascade
from cascade.inference.overlap import stream_predictions
from cascade.inference.prediction import Prediction, Request
from cascade.inference.table import Table
from cascade.note import ReadOptions
from cascade.processes import merge_shares, own_share, process_count, process_index, total_of
from cascade.records.output import output_draft, write_rows

PAGE_EXTENSIONS = (".html", ".htm")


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
        raise CascadeError(
            f"{output} is inside the model's folder. Give {option('output')} a file outside it."
        )
    # Every row has its id already.
    read = dataclasses.replace(read, keep=tuple(name for name in read.keep if name != "id"))
    as_page = output is not None and output.suffix.lower() in PAGE_EXTENSIONS
    if as_page:
        # The review page highlights the reasons.
        request = dataclasses.replace(request, explain=True)
    table = Table(model.manifest, request)
    if clash := set(read.keep) & table.own_names():
        raise CascadeError(
            f"{option('keep', clash.pop())}: the output has a field of that name. "
            "Rename the column."
        )

    answerer, notes = Answerer(model.scorer, request), model.preparer.read(source, read)
    predictions = merge_shares(stream_predictions(model.preparer, answerer, own_share(notes)))
    if output:
        predictions = iter(progress(predictions, "Predicting"))
    if process_index() > 0:
        collections.deque(predictions, maxlen=0)
    elif output and as_page:
        from cascade.reports.review import review_page

        with output_draft(output, PAGE_EXTENSIONS, [source]) as draft:
            draft.write_text(review_page(list(predictions)), encoding="utf-8")
    else:
        rows = map(Prediction.to_dict, predictions)
        write_rows(rows, output, flatten=table.flatten if output else table.narrow, inputs=[source])
    warn_of_unread(total_of(answerer.unread))
