"""An uploaded export: how its form says to read it, and what the person is told afterwards."""

import re

from pydantic import BaseModel

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.notes import NoteReader
from cascade.reports.language import N_, _, ngettext, number
from cascade.serving.review.intake import Added

# The readers write for a programmer, in English, and name the option that would help. A coder is
# told first what to do with that option's field. The likelier fix comes earlier.
_ADVICE = {
    "text_columns": N_("Type the name of the column that holds the notes."),
    "id_column": N_("Type the name of the column that holds each note's id."),
    "patient_column": N_("Type the name of the column that holds the patient."),
    "encoding": N_("Its letters can't be read. Choose its encoding."),
    "skip_bad": N_("A row can't be read. Correct it, or leave out the unreadable rows."),
    "sheet": N_("Type the name of the sheet that holds the notes."),
}


class Reading(BaseModel):
    text_columns: list[str] = []
    id_column: str = ""
    patient_column: str = ""
    sheet: str = ""
    encoding: str = ""
    skip_bad: bool = False
    join_rows: bool = False

    def options(self, usual_text_columns: list[str]) -> ReadOptions:
        given = {name: value for name, value in self.model_dump().items() if value}
        columns = tuple(filter(None, map(str.strip, self.text_columns)))
        given["text_columns"] = columns or tuple(usual_text_columns)
        return ReadOptions(**given)


def refused(error: CascadeError) -> dict[str, str | None]:
    """What to do, in the person's language; the reader's own words; and the field to fill."""
    cause = str(error)
    field = next((name for name in _ADVICE if re.search(rf"\b{name}\b", cause)), None)
    advice = _(_ADVICE[field]) if field else _("The file can't be read as notes.")
    return {"detail": _("Nothing was added.") + " " + advice, "cause": cause, "field": field}


def outcome(tally: Added, reader: NoteReader) -> dict[str, str]:
    present, empty, unreadable = tally.present, tally.empty, reader.skipped
    sentences = [
        ngettext("%(num)s note was added.", "%(num)s notes were added.", tally.added),
        present and ngettext("%(num)s was already there.", "%(num)s were already there.", present),
        empty and _("Left out, with no text: %(count)s.", count=number(empty)),
        unreadable and _("Left out, as unreadable: %(count)s.", count=number(unreadable)),
    ]
    return {
        "message": " ".join(sentence for sentence in sentences if sentence),
        "cause": " ".join(f"{notice}: {count:,}." for notice, count in reader.notices.items()),
    }
