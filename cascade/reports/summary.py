"""The three plain sentences with which a report opens, for a reader who knows no statistics."""

from cascade.reports.language import _, number, percent
from cascade.reports.tasks import Figures, Wording, wording_of

_ACCEPT = 0.9
# A cause is named when it is behind this share of the misses.
_MAIN_CAUSE = 1 / 3


def plain_summary(metrics: Figures) -> list[str]:
    """How often a model is right, how much could be accepted unseen, and where it fails."""
    wording = wording_of(metrics)
    return [
        wording.how_often_right(metrics, metrics["notes"]),
        how_much_accepted(metrics, wording),
        _where_it_fails(metrics),
    ]


def how_much_accepted(figures: Figures, wording: Wording) -> str:
    row = next((row for row in figures.get("acceptance", ()) if row["target"] == _ACCEPT), None)
    if row is None:
        return _("How much could be accepted without review was not measured.")
    if row["threshold"] is None:
        return _(
            "Every suggestion still needs a person's review, as the model can't yet guarantee "
            "that 9 in 10 of its surest ones are right."
        )
    if not row["accepted"]:
        return _("None of its suggestions was sure enough to be accepted without review.")
    return wording.accepted(row)


def _where_it_fails(metrics: Figures) -> str:
    missed = {
        name: round(row["notes"] * (1 - row["accuracy"]))
        for name, row in metrics["per_class"].items()
        if row["evaluated"]
    }
    lacking = sum(metrics["unknown_labels"].values())
    if not (misses := lacking + sum(missed.values())):
        return _("It missed none of these diagnoses, but these notes may not show its weak points.")
    if lacking >= _MAIN_CAUSE * misses:
        return _(
            "It fails above all on diagnoses that are not on its list, which are %(share)s of the "
            "total.",
            share=percent(lacking / metrics.get("diagnoses", metrics["notes"]), 0),
        )
    if rare := _rare_diagnoses(metrics, misses):
        return rare
    worst = max(missed, key=lambda name: missed[name])
    return _(
        "It fails most often on “%(disease)s”, which it missed in %(missed)s of %(notes)s notes.",
        disease=worst,
        missed=number(missed[worst]),
        notes=number(metrics["per_class"][worst]["notes"]),
    )


def _rare_diagnoses(metrics: Figures, misses: int) -> str | None:
    """The sentence on those with under five training notes, if they are the weak point."""
    if "by_training_notes" not in metrics:
        return None
    *rare, common = metrics["by_training_notes"].values()
    total = sum(group["diagnoses"] for group in rare)
    found = sum(group["diagnoses"] * (group["accuracy"] or 0) for group in rare)
    if total - found < _MAIN_CAUSE * misses or found / total >= (common["accuracy"] or 0):
        return None
    return _(
        "It fails above all on rare diagnoses: it gets %(rare)s of those that had fewer than five "
        "examples to learn from, and %(common)s of the others.",
        rare=percent(found / total, 0),
        common=percent(common["accuracy"], 0),
    )
