"""The studies, each a declaration over the one engine."""

from cascade.errors import CascadeError, option
from cascade.screening.columns import PATIENT
from cascade.screening.studies import adnexal, breast, custom, keratoconus
from cascade.screening.study import Study

STUDIES = {module.STUDY.name: module.STUDY for module in (adnexal, breast, keratoconus, custom)}


def find_study(name: str) -> Study:
    if name not in STUDIES:
        raise CascadeError(f"There is no study {name!r}. Choose from: {', '.join(STUDIES)}.")
    return STUDIES[name]


def template(name: str) -> list[dict[str, str]]:
    """One row for each column that a study expects."""
    study = find_study(name)
    if study.outcome is None:
        raise CascadeError(
            f"`screen {name}` takes any columns. Name the outcome with {option('target')}."
        )
    return [
        {
            "role": column.role,
            "required": "yes" if column.required else "no",
            "meaning": column.about,
            "values": column.accepted_values() or "any text",
            "other_headers": ", ".join(column.aliases),
        }
        for column in (study.outcome, PATIENT, *study.columns)
    ]
