"""Predictions for the notes of a DataFrame, as a flat DataFrame with the same index."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from cascade.inference.prediction import Prediction
from cascade.inference.table import PredictionTable
from cascade.note import Note

if TYPE_CHECKING:
    import pandas as pd

_FLAG_COLUMN = re.compile(r"(selected|accepted|principal)_\d+$")


def prediction_frame(
    index: "pd.Index",
    notes: Sequence[Note],
    predictions: Iterable[Prediction],
    table: PredictionTable,
) -> "pd.DataFrame":
    """A row for each note, under the index of the row that it was read from."""
    import pandas as pd

    rows = [table.flatten(prediction.to_dict()) for prediction in predictions]
    blank = table.flatten(table.request.unanswered(Note("", ""), "").to_dict())
    # Rows may have been skipped or joined. A note's place ends in its row's number.
    positions = [int(note.place.rpartition(" ")[2]) - 1 for note in notes]
    frame = pd.DataFrame(rows, index=index[positions], columns=None if rows else list(blank))
    # An empty column gets the type that it has when filled, so that batches can be put together.
    return frame.astype({name: _dtype(name) for name in frame.columns if frame[name].isna().all()})


def _dtype(column: str) -> str:
    return (
        "float"
        if "probability" in column
        else "boolean"
        if _FLAG_COLUMN.search(column)
        else "string"
    )
