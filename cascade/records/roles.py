"""Which column holds the text, the id, the label and the rest."""

from dataclasses import dataclass
from itertools import zip_longest

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.cells import name_key
from cascade.records.column_names import USUAL_NAMES, ranked_role, role_of
from cascade.records.diagnoses import DiagnosisColumns
from cascade.records.grids import without_repeat_mark
from cascade.records.rows import Table

ROLES = ("id", "label", "code", "patient", "date")


@dataclass(frozen=True)
class Roles:
    text: tuple[str, ...]
    # The columns of each other role. Only labels and codes may have several.
    columns: dict[str, tuple[str, ...]]
    # The name given to --keep, and the column found for it.
    kept: dict[str, str]

    @property
    def diagnoses(self) -> list[DiagnosisColumns]:
        pairs = zip_longest(self.columns.get("label", ()), self.columns.get("code", ()))
        return [DiagnosisColumns(*pair) for pair in pairs]


def named_columns(options: ReadOptions) -> dict[str, tuple[str, ...]]:
    """The columns that the user named, by role, but for the text's."""
    given = {role: getattr(options, f"{role}_column") for role in ROLES}
    return {
        role: (names,) if isinstance(names, str) else tuple(names)
        for role, names in given.items()
        if names or names == ""
    }


def assign_roles(table: Table, options: ReadOptions, *, dates: bool) -> Roles:
    columns = {
        role: tuple(dict.fromkeys(_named(table, role, name) for name in names))
        for role, names in named_columns(options).items()
    }
    # Bare texts are whole notes, whichever columns a model was trained on.
    asked = () if table.bare_texts else options.text_columns
    text = tuple(dict.fromkeys(_named(table, "text", name) for name in asked))
    text = text or (_usual_text(table, set().union(*columns.values())),)
    for role in (role for role in ROLES if role not in columns):
        is_answer = role in ("label", "code")
        # An answer column stays one even when it is named as text, so that it is refused below.
        taken = set(() if is_answer else text).union(*columns.values())
        found = _usual(table, role, taken)
        if len(found) > 1 and (dates or role != "date"):
            raise _ambiguous(table, role, found)
        if len(found) > 1:
            continue
        if is_answer and (options.all_diagnoses or not found):
            found += _ranked(table, role, {*taken, *text})
        if found:
            columns[role] = tuple(found)
    _keep_text_apart(table, text, columns)
    kept = {name: _named(table, "", name) for name in options.keep}
    return Roles(text, {role: columns[role] for role in ROLES if role in columns}, kept)


def _ranked(table: Table, role: str, taken: set[str]) -> list[str]:
    """The columns named like dx1, dx2..., in the order of their numbers."""
    ranks = {column: ranked_role(column) for column in table.columns if column not in taken}
    found = {column: rank[1] for column, rank in ranks.items() if rank and rank[0] == role}
    return sorted(found, key=found.__getitem__)


def _keep_text_apart(
    table: Table, text: tuple[str, ...], columns: dict[str, tuple[str, ...]]
) -> None:
    """Labels, codes and ids go into reports and model folders, where no note may."""
    shown = [(role, one) for role in ("label", "code", "id") for one in columns.get(role, ())]
    for role, column in shown:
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
