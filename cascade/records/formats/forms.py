"""Tables and check boxes as plain lines, so that each answer stays beside its question."""

import itertools
import re
from collections.abc import Sequence

from cascade.records.cells import header_key
from cascade.records.column_names import IDENTIFYING_NAMES

EMPTY_BOX, TICKED_BOX = "☐", "☒"
UNREAD_BOXES = "{} with check boxes whose ticks can't be read, so every label reads as present"
# What a format's reader writes around a table, and after each row and cell.
TABLE_START, TABLE_END, ROW_END, CELL_END = "\ue002", "\ue003", "\ue004", "\ue005"

_INNERMOST_TABLE = re.compile(f"{TABLE_START}([^{TABLE_START}{TABLE_END}]*+){TABLE_END}")
_STRAY_MARKS = re.compile(f"[{TABLE_START}-{CELL_END}]")
_DEEPEST_TABLE = 10
_LABEL_WORDS = 8
_YES_OR_NO = re.compile(r"(?:s[ií]|no)\W*", re.IGNORECASE)
_TICK = re.compile("[xX✓✔✗✘☑☒\uf0fb-\uf0fe]")
# The private characters are those of the Wingdings font.
_TICKED = re.compile("[☑☒⊠\uf078\uf0fd\uf0fe]")
_EMPTY_OR_BULLET = re.compile("[□❏❑\uf06f\uf071\uf072\uf0a8]")
_BOX = re.compile(f"([{EMPTY_BOX}{TICKED_BOX}])")
_BULLET = re.compile(r"\W|\w{1,2}[.)-]+")
_SIGNS = " \t:;,."
# A box's label is short, and what follows it may be another field.
_LABEL = re.compile(rf"(?:[^\s:;]+ ?){{0,{_LABEL_WORDS}}}")
_LAST_OPTION = re.compile(r"\b(?:s[ií]|no)$", re.IGNORECASE)


def row_text(cells: Sequence[str]) -> str:
    """A row on one line, as in "Diabetes: No", unless its cells have several lines of their own."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if _offers_answers(filled):
        filled = [cell for cell in filled if not _YES_OR_NO.fullmatch(cell)]
    pieces = filled[:1]
    for number, (before, cell) in enumerate(itertools.pairwise(filled)):
        is_label = len(before.split()) <= _LABEL_WORDS and before[-1] != "."
        if before[-1] in ":?" or _BULLET.fullmatch(before) or _BOX.fullmatch(cell):
            separator = " "
        elif _YES_OR_NO.fullmatch(cell) or (is_label and not number and ":" not in before):
            separator = ": "
        else:
            separator = "; " if is_label and "\n" not in before else "\n"
        pieces += separator, cell
    return "".join(pieces)


def with_tables_as_lines(text: str) -> str:
    for _ in range(_DEEPEST_TABLE):
        text = _INNERMOST_TABLE.sub(_table_text, text)
    return _STRAY_MARKS.sub("\n", text)


def _table_text(table: re.Match[str]) -> str:
    rows = [[cell.strip() for cell in row.split(CELL_END)] for row in table[1].split(ROW_END)]
    lines = []
    header: list[str] = []
    for row in rows:
        if _offers_answers(row):
            header = row
        elif _names_people(row):
            header = row
            continue
        elif header and sum(map(bool, row)) > 1:
            row = [_under(name, cell) for name, cell in itertools.zip_longest(header, row)]
        lines.append(row_text(row))
    return "\n".join(["", *lines, ""])


def _offers_answers(row: list[str]) -> bool:
    """Whether it is a header with a Sí and a No, under which the ticks will stand."""
    answers = [header_key(cell) for cell in row if _YES_OR_NO.fullmatch(cell)]
    others = [cell for cell in row[1:] if cell and not _YES_OR_NO.fullmatch(cell)]
    is_ticked = any(_TICK.fullmatch(cell) for cell in others)
    return sorted(answers) == ["no", "si"] and len(others) < 2 and not is_ticked


def _names_people(row: list[str]) -> bool:
    """Whether it is a header such as Nombre, Apellidos, NHC, and not a label and its value."""
    is_known = [len(cell) < 40 and header_key(cell) in IDENTIFYING_NAMES for cell in row]
    return any(map(all, itertools.pairwise(is_known)))


def _under(name: str | None, cell: str | None) -> str:
    """A tick means its column's answer. A name keeps its label, for the anonymizer to see."""
    if not (name and cell):
        return cell or ""
    if _YES_OR_NO.fullmatch(name):
        return name if _TICK.fullmatch(cell) else cell.replace(EMPTY_BOX, "")
    return f"{name.rstrip(':')}: {cell}" if header_key(name) in IDENTIFYING_NAMES else cell


def with_boxes_answered(text: str) -> str:
    """What is ticked stays, and what is not is denied: "☐ Asma" becomes "Asma: no."."""
    text, ticked = _TICKED.subn(TICKED_BOX, text)
    if ticked:
        text = _EMPTY_OR_BULLET.sub(EMPTY_BOX, text)
    if not _BOX.search(text):
        return text
    return "\n".join(_answered(line) if _BOX.search(line) else line for line in text.split("\n"))


def _answered(line: str) -> str:
    parts = _BOX.split(line)
    texts, boxes = [part.strip(_SIGNS) for part in parts[::2]], parts[1::2]
    if texts[0] and not texts[-1]:
        # Each box follows its label, the first of which follows the question.
        option = _LAST_OPTION.search(texts[0])
        start = option.start() if option else texts[0].rfind(":") + 1
        texts = [texts[0][:start].strip(_SIGNS), texts[0][start:].strip(), *texts[1:-1]]
    pieces = [f"{texts[0]}:"] if texts[0] else []
    for box, text in zip(boxes, texts[1:], strict=True):
        label = match[0].strip(_SIGNS) if (match := _LABEL.match(text)) else ""
        rest = text.removeprefix(label).strip(_SIGNS)
        if box == TICKED_BOX:
            pieces.append(f"{text}." if text else "")
        else:
            pieces += ["" if not label or _YES_OR_NO.fullmatch(label) else f"{label}: no.", rest]
    return " ".join(filter(None, pieces))
