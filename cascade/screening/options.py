"""What a user can say about a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cascade.errors import CascadeError, option

Protocol = Literal["nested", "published"]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a table of patients. Each field is a flag of `cascade screen`."""

    target: str | None = None
    """Header of the outcome."""
    positive: str | None = None
    """The outcome's value that means disease."""
    group: str | None = None
    """Header of the patient's id: rows that share one stay in the same fold."""
    features: Sequence[str] = ()
    """Headers to learn from (`custom`), or of the topography (`keratoconus`)."""
    exclude: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """A study's role -> the table's header."""
    codings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """A yes/no role -> the table's values for no and for yes."""
    missing: Sequence[str | float] = ()
    """Values that mean "missing", each in any column (`999`) or in one (`"age=99"`)."""
    not_missing: Sequence[str | float] = ()
    """Values, written the same way, that look like a code for "missing" and are measurements."""
    drop_incomplete: bool = False
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None


def known(kind: str, name: str, names: Collection[str]) -> str:
    if name not in names:
        raise CascadeError(f"There is no {kind} {name!r}. Choose from: {', '.join(names)}.")
    return name


def keyed_option(name: str, key: str, typed: str, value: object) -> str:
    """One entry of a mapping as this caller types it: `--column age=EDAD`, or a dictionary."""
    return option(name, f"{key}={typed}" if on_command_line() else {key: value})


def on_command_line() -> bool:
    """`option` spells a name as a flag only while a command runs."""
    return option("seed") != "seed"
