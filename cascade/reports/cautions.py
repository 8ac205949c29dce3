"""Why a model's figures may mislead, or its promises not hold."""

from collections.abc import Iterator

from scipy.stats import binomtest

from cascade.reports.language import _, number, percent
from cascade.reports.tasks import Figures, has_several


def cautions(metrics: Figures) -> Iterator[str]:
    notes = number(metrics["notes"])
    if seen := metrics.get("seen_notes"):
        yield _(
            "The model was built with %(seen)s of these %(notes)s notes, so every figure here "
            "flatters it. Evaluate on notes that it has not seen.",
            seen=number(seen),
            notes=notes,
        )
    if depth := metrics.get("other_depth"):
        yield _(
            "The notes and the model code at different depths. %(count)s of the %(total)s "
            "diagnoses count as missed though it gave a code above or below, such as %(assigned)s "
            "for %(true)s. Evaluate on notes that are coded as deeply as the model.",
            count=number(depth["diagnoses"]),
            total=number(metrics["diagnoses"]),
            assigned=depth["assigned"],
            true=depth["true"],
        )
    if several := metrics.get("several_codes"):
        yield _(
            "The model gives one diagnosis, and %(count)s of the %(notes)s notes have several. "
            "Only the first one listed counts as right. Counting any of them, it is right for "
            "%(share)s of the notes.",
            count=number(several["notes"]),
            notes=notes,
            share=percent(several["accuracy"], 0),
        )
    has_one_each = has_several(metrics) and metrics["diagnoses"] == metrics["notes"]
    if has_one_each and metrics["recall"] > 1.25 * metrics["precision"]:
        yield _(
            "The model gives several diagnoses, and these notes have only one each. Any other "
            "that it gives counts as wrong, even if the patient has it."
        )
    for row in metrics.get("acceptance", ()):
        if shortfall(row) == "clear":
            yield _(
                "With --accept %(target)s only %(right)s of what it accepted was right, well short "
                "of that target. Don't accept notes like these without review.",
                target=row["target"],
                right=percent(row["accuracy"], 0),
            )
    yield from calibration_caution(metrics["model"])


def calibration_caution(model: Figures) -> list[str]:
    text = _(
        "The model had too few notes to learn from, so its probabilities are not calibrated on "
        "yours. They order its suggestions, and don't say how often these are right."
    )
    return [] if model.get("calibrated", True) else [text]


def shortfall(row: Figures) -> str:
    """Whether a row of `acceptance` is under its target: "clear", "slight" (maybe chance) or ""."""
    if not row.get("accepted") or row["accuracy"] >= row["target"]:
        return ""
    right = round(row["accuracy"] * row["accepted"])
    test = binomtest(right, row["accepted"], row["target"], alternative="less")
    return "clear" if test.pvalue < 0.05 else "slight"
