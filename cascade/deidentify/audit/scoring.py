"""Leak rates and agreement, from two filled-in sheets."""

import logging
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from cascade.deidentify.audit.sheets import QUESTIONS, Judgement, read_sheet
from cascade.errors import CascadeError

logger = logging.getLogger(__name__)

# Each measure is true of a note when any of its questions was answered yes.
_MEASURES = {"any_leak": QUESTIONS[:2], **{question: (question,) for question in QUESTIONS}}


def find_sheets(paths: list[Path]) -> list[Path]:
    """The two sheets, given as themselves or as the folder that holds them."""
    if len(paths) == 1 and paths[0].is_dir():
        folder, paths = paths[0], sorted(paths[0].glob("reviewer_*"))
        if len(paths) > 2:
            names = ", ".join(path.name for path in paths)
            raise CascadeError(f"{folder} holds {names}. Give the two that are filled in.")
    elif missing := [path for path in paths if not path.exists()]:
        raise CascadeError(f"{missing[0]} does not exist. Check the path.")
    if len(paths) != 2 or paths[0].resolve() == paths[1].resolve():
        raise CascadeError(
            "Give the two reviewers' sheets, or a folder with just two files named reviewer_*."
        )
    return paths


def score_sheets(first: Path, second: Path) -> list[dict[str, Any]]:
    """One row for each measure. A note that both read counts once, and one yes is enough."""
    sheets = read_sheet(first), read_sheet(second)
    for item in sheets[0].keys() & sheets[1].keys():
        # A spreadsheet may have dropped an id's leading zeros.
        ids = {sheet[item].note_id.lstrip("0") for sheet in sheets}
        if len(ids - {""}) > 1:
            raise CascadeError(
                f"Item {item} has one id in {first} and another in {second}. "
                "Give two sheets of the same sample."
            )
    for path, sheet in zip((first, second), sheets, strict=True):
        if blank := sum(None in review.answers.values() for review in sheet.values()):
            logger.warning(
                "%s: %d of %d rows have a blank answer, which is left out and not taken for a no.",
                *(path, blank, len(sheet)),
            )
    rows = [
        _score(measure, *(_verdicts(sheet, questions) for sheet in sheets))
        for measure, questions in _MEASURES.items()
    ]
    if not any(row["notes"] for row in rows):
        raise CascadeError(f"Neither sheet has answers. Type yes or no under {QUESTIONS[0]}.")
    return rows


def _verdicts(sheet: dict[int, Judgement], questions: tuple[str, ...]) -> dict[int, bool]:
    answers = {item: [review.answers[q] for q in questions] for item, review in sheet.items()}
    return {item: any(given) for item, given in answers.items() if any(given) or None not in given}


def _score(measure: str, first: dict[int, bool], second: dict[int, bool]) -> dict[str, Any]:
    notes = len(first | second)
    found = sum(first.get(item, False) or second.get(item, False) for item in first | second)
    low, high = binomtest(found, notes).proportion_ci(method="wilson") if notes else (None, None)
    pairs = [(first[item], second[item]) for item in first if item in second]
    agreement, kappa = _agreement(pairs)
    return {
        "measure": measure,
        "notes": notes,
        "found": found,
        "rate": _rounded(found / notes if notes else None),
        "low": _rounded(low),
        "high": _rounded(high),
        "read_by_both": len(pairs),
        "agreement": _rounded(agreement),
        "kappa": _rounded(kappa),
    }


def _agreement(pairs: list[tuple[bool, bool]]) -> tuple[float | None, float | None]:
    """The share of equal answers, and Cohen's kappa, which is undefined if no answer varies."""
    if not pairs:
        return None, None
    observed = sum(one == other for one, other in pairs) / len(pairs)
    first, second = (sum(answers) / len(pairs) for answers in zip(*pairs, strict=True))
    by_chance = first * second + (1 - first) * (1 - second)
    return observed, (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 4)
