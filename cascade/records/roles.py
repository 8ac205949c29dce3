"""Which column holds the text, the id, the label and the rest."""

import logging
import re
from collections.abc import Iterable

from cascade.errors import CascadeError, option
from cascade.note import ReadOptions
from cascade.records.cells import header_key
from cascade.records.column_names import (
    CONCLUSIONS,
    DEMOGRAPHICS,
    RECORD_ROLES,
    ROLES,
    SECTIONS,
    USUAL_NAMES,
    ranked_role,
    role_of,
)
from cascade.records.diagnoses import holds_codes
from cascade.records.grids import without_repeat_mark
from cascade.records.rows import ReadContext, Roles, Table

logger = logging.getLogger(__name__)

# Such as ICD-9's procedures: 47.01.
_NUMBERS = re.compile(r"\d\d[.,]\d[\d.,;| ]*")
_ANSWERS = ("label", "code")
_NUMBER = re.compile(r"(?:[^\s\d]{0,30}+\s?\d)[\d\s]*+\S*+")
_WHOLE_NOTES = frozenset().union(*USUAL_NAMES["text"][:2])


class ColumnError(CascadeError):
    """The columns' roles are not clear. It has what a page needs to offer the choice."""

    def __init__(
        self,
        message: str,
        header: tuple[str, ...] = (),
        sheets: tuple[str, ...] = (),
        sheet: str | None = None,
    ) -> None:
        super().__init__(message)
        self.header, self.sheets, self.sheet = header, sheets, sheet


def named_columns(options: ReadOptions) -> dict[str, tuple[str, ...]]:
    """The columns that the user named, by role, but for the text's."""
    given = {role: getattr(options, f"{role}_column") for role in ROLES}
    return {
        role: (names,) if isinstance(names, str) else tuple(names)
        for role, names in given.items()
        if names or names == ""
    }


def find_roles(table: Table, context: ReadContext, *, dates: bool) -> Roles:
    """Give each role the columns that the user named, or else those with its usual names.

    Raises:
        CascadeError: A named column is missing, two fit equally, or the text has another role.
    """
    options = context.options
    columns = {role: _named(table, role, names) for role, names in named_columns(options).items()}
    text: tuple[str, ...] = ()
    if context.text:
        # Bare texts are whole notes, whichever columns a model was trained on.
        text = _named(table, "text", () if table.bare_texts else options.text_columns)
        text = text or _sections(table, columns) or _usual_text(table, columns, context.needs_text)
    for role in (role for role in ROLES if role not in columns):
        # An answer column stays one even when it is named as text, so that it is refused below.
        taken = set().union(*columns.values())
        taken |= {c for c in text if role not in _ANSWERS or _is_section(c, text)}
        found = _usual(table, role, taken)
        if len(found) > 1:
            if role in _ANSWERS or {"date": dates, "episode": False}.get(role, context.text):
                raise _ambiguous(table, role, found)
            continue
        if role in _ANSWERS and (options.all_diagnoses or not found):
            found += _ranked(table, role, {*taken, *text})
        if found:
            columns[role] = tuple(found)
    _add_record_roles(table, text, columns)
    if "id" not in columns and "episode" in columns:
        episodes = table.first_cells(columns["episode"][0])
        if options.join_rows or len(set(episodes)) == len(episodes):
            columns["id"] = columns["episode"]
    _keep_text_apart(table, text, columns)
    kept = {name: _named(table, "", [name])[0] for name in options.keep}
    return Roles(text, {role: columns[role] for role in USUAL_NAMES if role in columns}, kept)


def _add_record_roles(
    table: Table, text: tuple[str, ...], columns: dict[str, tuple[str, ...]]
) -> None:
    """The roles that no option names. A column called Procedimientos may hold prose instead."""
    taken = set(text).union(*columns.values())
    for role in (*RECORD_ROLES, *DEMOGRAPHICS):
        found = _usual(table, role, taken) + _ranked(table, role, taken)
        if role in DEMOGRAPHICS:
            found = found[:1]
        elif role != "poa":
            named, found = found, [c for c in found if holds_codes(table.first_cells(c), role)]
            for column in named:
                if column not in found and any(map(_NUMBERS.fullmatch, table.first_cells(column))):
                    logger.warning(
                        "%s: the column %s is not read, as its codes are not ICD-10-PCS or ICD-O.",
                        *(table.name, column),
                    )
        if found:
            columns[role] = tuple(found)
    # With no other answers, these are what a model learns.
    for role in ("principal", "procedures", "morphologies"):
        if role in columns and not columns.keys() & _ANSWERS:
            columns["code"] = columns.pop(role)


def role_option(role: str) -> str:
    return option("text_columns" if role == "text" else f"{role}_column")


def missing_column(source: str, name: str, role: str, description: str) -> CascadeError:
    how = f" with {role_option(role)}" if role else ""
    return CascadeError(f"{source} has no column {name!r}. {description} Name one of them{how}.")


def also_the_text(source: str, column: str, role: str) -> CascadeError:
    why = "ids are not anonymized" if role == "id" else "a model would read its own answer"
    return CascadeError(
        f"{source}: {column!r} is the {role} column, so it can't be the text too: "
        f"{why}. Give another {role_option('text')}, or another {role_option(role)}."
    )


def refuse_note_column(table: Table, column: str, role: str) -> None:
    if header_key(column) in USUAL_NAMES["text"][0]:
        raise CascadeError(
            f"{table.name}: {column!r} is named like a column of notes, and {role}s are shown "
            f"in reports. Give another {role_option(role)}, or rename this one."
        )


def _keep_text_apart(
    table: Table, text: tuple[str, ...], columns: dict[str, tuple[str, ...]]
) -> None:
    """Labels, codes and ids go into reports and model folders, where no note may."""
    for role in (*_ANSWERS, "id"):
        for column in columns.get(role, ()):
            if column in text:
                raise also_the_text(table.name, column, role)
            refuse_note_column(table, column, role)


def _named(table: Table, role: str, names: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for name in names:
        if (column := table.find(name)) is None:
            raise missing_column(table.name, name, role, table.describe_columns())
        found[column] = None
    return tuple(found)


def _usual(table: Table, role: str, taken: set[str]) -> list[str]:
    keys = {c: header_key(without_repeat_mark(c)) for c in table.columns if c not in taken}
    # HISTORIA may be a record number or the history itself, and Episodio the name of an illness.
    keys = {
        column: key
        for column, key in keys.items()
        if not (key == "historia" or role_of(column) == "episode") or _holds_numbers(table, column)
    }
    for names in USUAL_NAMES[role]:
        if found := [column for column, key in keys.items() if key in names]:
            return found
    return []


def _holds_numbers(table: Table, column: str) -> bool:
    cells = [] if table.bare_texts else table.first_cells(column)
    return 2 * sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) >= len(cells)


def _ranked(table: Table, role: str, taken: set[str]) -> list[str]:
    """The columns named like dx1, dx2..., in the order of their numbers."""
    ranks = {column: ranked_role(column) for column in table.columns if column not in taken}
    found = {column: rank[1] for column, rank in ranks.items() if rank and rank[0] == role}
    # Names as short as D1 and C1 count only where their cells are codes.
    loose = [c for c in found if len(header_key(c).rstrip("0123456789")) < 2]
    if not holds_codes([cell for column in loose for cell in table.first_cells(column)], role):
        found = {column: rank for column, rank in found.items() if column not in loose}
    return sorted(found, key=found.__getitem__)


def _is_section(column: str, text: tuple[str, ...]) -> bool:
    return len(text) > 1 and header_key(column) in CONCLUSIONS


def _sections(table: Table, named: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """The columns of a report that is kept in several, unless another holds the whole of it."""
    taken = set().union(*named.values())
    found = [c for c in table.columns if c not in taken and header_key(c) in SECTIONS]
    # Procedimientos may hold codes.
    found = [
        c
        for c in found
        if not (role_of(c) == "procedures" and holds_codes(table.first_cells(c), "procedures"))
    ]
    conclusions = [column for column in found if header_key(column) in CONCLUSIONS]
    whole = [c for c in _usual(table, "text", {*taken, *found}) if header_key(c) in _WHOLE_NOTES]
    if whole or len(found) - len(conclusions) < 2:
        return ()
    has_answers = (
        named.keys() & _ANSWERS or _usual(table, "code", taken) or _ranked(table, "code", taken)
    )
    if conclusions and not has_answers:
        raise CascadeError(
            f"{table.name} has a report in several columns: {', '.join(found)}. "
            f"{conclusions[0]!r} could be a part of the text or its label. To read it as text, "
            f"name each column with {role_option('text')}. To learn it, name it with "
            f"{role_option('label')}."
        )
    return tuple(found)


def _usual_text(table: Table, named: dict[str, tuple[str, ...]], needed: bool) -> tuple[str, ...]:
    taken = set().union(*named.values())
    found = _usual(table, "text", taken)
    if len(found) > 1 and needed:
        raise _ambiguous(table, "text", found)
    # A text column that was named as the label is returned, to be refused for that.
    found = found or [column for column in taken if role_of(column) == "text"]
    if not found and needed:
        raise CascadeError(
            f"{table.name} has no column with a usual name for the text, such as text or nota. "
            f"{table.describe_columns()} Name the column with {role_option('text')}; "
            "a table needs a header row."
        )
    return tuple(found)


def _ambiguous(table: Table, role: str, found: list[str]) -> CascadeError:
    names = ", ".join(map(repr, found[:-1])) + f" and {found[-1]!r}"
    several = ", or name several to read them all" if role in ("text", *_ANSWERS) else ""
    return CascadeError(
        f"{table.name}: {names} could each be the {role} column. "
        f"Choose one with {role_option(role)}{several}."
    )
