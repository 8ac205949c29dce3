"""Which column holds the text, the id, the label and the rest."""

from dataclasses import dataclass

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.cells import name_key
from cascade.records.column_names import USUAL_NAMES, role_of
from cascade.records.grids import without_repeat_mark
from cascade.records.rows import Table

ROLES = ("id", "label", "code", "patient", "date")


@dataclass(frozen=True)
class Roles:
    text: tuple[str, ...]
    single: dict[str, str]
    # The name given to --keep, and the column found for it.
    kept: dict[str, str]


def named_columns(options: ReadOptions) -> dict[str, str]:
    """The single columns that the user named, by role."""
    given = {role: getattr(options, f"{role}_column") for role in ROLES}
    return {role: name for role, name in given.items() if name is not None}


def assign_roles(table: Table, options: ReadOptions, *, dates: bool) -> Roles:
    single = {role: _named(table, role, name) for role, name in named_columns(options).items()}
    # Bare texts are whole notes, whichever columns a model was trained on.
    asked = () if table.bare_texts else options.text_columns
    text = tuple(dict.fromkeys(_named(table, "text", name) for name in asked))
    text = text or (_usual_text(table, set(single.values())),)
    for role in ROLES:
        # An answer column stays one even when it is named as text, so that it is refused below.
        taken = {*single.values(), *(() if role in ("label", "code") else text)}
        found = [] if role in single else _usual(table, role, taken)
        if len(found) > 1 and (dates or role != "date"):
            raise _ambiguous(table, role, found)
        if len(found) == 1:
            single[role] = found[0]
    _keep_text_apart(table, text, single)
    kept = {name: _named(table, "", name) for name in options.keep}
    return Roles(text, {role: single[role] for role in ROLES if role in single}, kept)


def _keep_text_apart(table: Table, text: tuple[str, ...], single: dict[str, str]) -> None:
    """Labels, codes and ids go into reports and model folders, where no note may."""
    for role in (role for role in ("label", "code", "id") if role in single):
        column = single[role]
        if any(table.overlap(column, other) for other in text):
            why = "ids are not anonymized" if role == "id" else "a model would read its own answer"
            raise CascadeError(
                f"{table.name}: {column!r} is the {role} column, so it can't be the text too: "
                f"{why}. Give another --text-column, or another --{role}-column."
            )
        refuse_note_column(table, column, role)


def refuse_note_column(table: Table, column: str, role: str) -> None:
    if name_key(column) in USUAL_NAMES["text"][0]:
        raise CascadeError(
            f"{table.name}: {column!r} is named like a column of notes, and {role}s are shown "
            f"in reports. Give another --{role}-column, or rename this one."
        )


def _named(table: Table, role: str, name: str) -> str:
    found = table.column_for(role, name)
    if found is None:
        flag = f" with --{role}-column" if role else ""
        raise CascadeError(
            f"{table.name} has no column {name!r}. {table.describe_columns()} "
            f"Name one of them{flag}."
        )
    return found


def _usual(table: Table, role: str, taken: set[str]) -> list[str]:
    if own := table.column_for(role, None):
        return [own]
    free = [column for column in table.columns if column not in taken]
    for names in USUAL_NAMES[role]:
        if found := [c for c in free if name_key(without_repeat_mark(c)) in names]:
            return found
    return []


def _usual_text(table: Table, taken: set[str]) -> str:
    found = _usual(table, "text", taken)
    if len(found) > 1:
        raise _ambiguous(table, "text", found)
    # A text column that was named as the label is returned, to be refused for that.
    found = found or [column for column in taken if role_of(column) == "text"]
    if not found:
        raise CascadeError(
            f"{table.name} has no column with a usual name for the text, such as text or nota. "
            f"{table.describe_columns()} Name the column with --text-column; "
            "a table needs a header row."
        )
    return found[0]


def _ambiguous(table: Table, role: str, found: list[str]) -> CascadeError:
    names = ", ".join(map(repr, found[:-1])) + f" and {found[-1]!r}"
    join = ", or repeat it to join them" if role == "text" else ""
    return CascadeError(
        f"{table.name}: {names} could each be the {role} column. "
        f"Choose one with --{role}-column{join}."
    )
