"""The reviewers' sheets: written blank, and read back filled in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cascade.errors import CascadeError
from cascade.records.rows import Row
from cascade.records.tables import read_table
from cascade.reports.language import LANGUAGES, in_language, pgettext
from ontology.text import fold

SHEET_VERSION = 1
QUESTIONS = ("name_left", "other_identifier_left", "clinical_word_masked")
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "si", "s", "x", "1", "1.0", "true", "verdadero"), True),
    **dict.fromkeys(("no", "n", "0", "0.0", "false", "falso"), False),
    "": None,
}


@dataclass(frozen=True)
class Judgement:
    """One reviewer's answers on one note. A question left blank is None."""

    note_id: str
    answers: dict[str, bool | None]


def blank_row(item: int, note_id: str, masked_text: str) -> dict[str, Any]:
    blanks = dict.fromkeys((*QUESTIONS, "comment"), "")
    row = {"item": item, "id": note_id, "text": masked_text, **blanks, "version": SHEET_VERSION}
    headers = _headers()
    return {headers[name]: value for name, value in row.items()}


def _headers() -> dict[str, str]:
    """Each column's header in the current language."""
    return {
        "item": pgettext("sheet", "item"),
        "id": "id",
        "text": pgettext("sheet", "text"),
        "name_left": pgettext("sheet", "name_left"),
        "other_identifier_left": pgettext("sheet", "other_identifier_left"),
        "clinical_word_masked": pgettext("sheet", "clinical_word_masked"),
        "comment": pgettext("sheet", "comment"),
        "version": "version",
    }


def read_sheet(path: Path) -> dict[int, Judgement]:
    """The reviews by item. Rows and columns may have been reordered, and the text removed."""
    names = ("item", "id", *QUESTIONS, "version")
    headers = []
    for language in LANGUAGES:
        with in_language(language):
            headers.append(_headers())
    table = read_table(path, header_hints=[own[name] for own in headers for name in names])
    columns = {name: table.find(*(own[name] for own in headers)) or "" for name in names}
    if missing := [name for name in ("item", *QUESTIONS) if not columns[name]]:
        raise CascadeError(
            f"{path} has no column {missing[0]}. Give a sheet from `cascade audit sample`, "
            "with its header unchanged."
        )
    reviews = {}
    for row in table:
        cells = {name: row.cells.get(column, "").strip() for name, column in columns.items()}
        item = _whole_number(cells["item"])
        if (_whole_number(cells["version"]) or 0) > SHEET_VERSION:
            raise CascadeError(
                f"{row.place}: a newer release wrote this sheet. Upgrade to read it."
            )
        if item is None or item in reviews:
            raise CascadeError(f"{row.place}: the item number is missing or repeated. Restore it.")
        answers = {
            question: _answer(row, columns[question], cells[question]) for question in QUESTIONS
        }
        reviews[item] = Judgement(cells["id"], answers)
    return reviews


def _whole_number(cell: str) -> int | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def _answer(row: Row, question: str, cell: str) -> bool | None:
    typed = fold(cell).rstrip(".")
    if typed not in _ANSWERS:
        # The cell is not quoted: a reviewer may have typed the leaked name in it.
        raise CascadeError(
            f"{row.place}: {question} must be yes or no (sí, 1 and 0 work too). "
            "Put remarks under comment."
        )
    return _ANSWERS[typed]
