"""What a study expects of a column."""

from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Array = NDArray[Any]

NO = ("0", "no", "n", "false", "falso")
YES = ("1", "sí", "s", "yes", "y", "true", "verdadero")


class Saved(BaseModel):
    """The base of everything that goes into model.json."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Column(Saved):
    role: str
    kind: Literal["number", "flag", "category"] = "number"
    about: str = ""
    aliases: tuple[str, ...] = ()
    required: bool = True
    header: str = ""
    """Where it was found, in the table that a model was fitted on."""
    bounds: tuple[float, float] | None = None
    """Wide enough for any patient: outside them the unit is wrong, or the value is a code."""
    no: tuple[str, ...] = ()
    yes: tuple[str, ...] = ()
    study_codes: tuple[str, str] | None = None
    """A study's own codes for no and yes, the first of which other tables use for yes."""
    levels: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [name for name in (self.header, self.role, *self.aliases) if name]

    def expectation(self) -> str:
        return f"{self.about} It takes {self.accepted_values()}."

    def changed(self, **changes: Any) -> "Column":
        return self.model_copy(update=changes)

    def accepted_values(self) -> str:
        if self.kind == "category":
            return ", ".join(self.levels)
        if self.kind == "number":
            return "a number" + (" from {:g} to {:g}".format(*self.bounds) if self.bounds else "")
        words = f"{' | '.join(self.no)} for no; {' | '.join(self.yes)} for yes"
        if self.study_codes:
            words += "; or the pair {} (no) and {} (yes)".format(*self.study_codes)
        return words


def number(
    role: str, about: str, bounds: tuple[float, float], *aliases: str, required: bool = True
) -> Column:
    return Column(role=role, about=about, bounds=bounds, aliases=aliases, required=required)


def flag(role: str, about: str, *aliases: str, **fields: Any) -> Column:
    fields = {"no": NO, "yes": YES} | fields
    return Column(role=role, kind="flag", about=about, aliases=aliases, **fields)


PATIENT = Column(
    role="patient",
    kind="category",
    about="The patient's id. Rows that share one stay in the same fold.",
    aliases=(
        *("patient_id", "patient_code", "id_paciente", "codigo_paciente", "paciente"),
        *("nhc", "historia_clinica", "subject", "subject_id", "id"),
    ),
    required=False,
)
