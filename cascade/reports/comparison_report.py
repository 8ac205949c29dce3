"""The report on an old model against a new one."""

from collections.abc import Mapping
from typing import Any

from cascade.reports import plots
from cascade.reports.language import percent
from cascade.reports.page import render_page
from cascade.reports.verdict import judge


def comparison_report(metrics: Mapping[str, Any]) -> str:
    """The page for the contents of a comparison.json."""
    sides = {"Old model": metrics["old"], "New model": metrics["new"]}
    return render_page(
        "comparison.html",
        metrics=metrics,
        sides=sides,
        verdict=comparison_verdict(metrics),
        changed_settings=_changed_settings(metrics["old"]["model"], metrics["new"]["model"]),
        k_plot=plots.accuracy_against_k({n: side["accuracy_at_k"] for n, side in sides.items()}),
    )


def comparison_verdict(metrics: Mapping[str, Any]) -> list[str]:
    old, new = (percent(metrics[side]["accuracy_all_notes"]) for side in ("old", "new"))
    sentences = [
        judge("the new model", "the old one", metrics),
        f"Of {metrics['notes']:,} notes that neither has seen, the new model gets {new} right "
        f"and the old one {old}.",
    ]
    if worse := metrics["diseases_worse"]:
        clear = sum(disease["outcome"] == "worse" for disease in worse)
        sentences.append(
            f"Accuracy fell for {len(worse)} of the diseases: "
            f"for {clear or 'none'} of them by more than noise."
        )
    gained, lost = metrics["classes_gained"], metrics["classes_lost"]
    if gained or lost:
        sentences.append(f"Diseases that it can suggest: {len(gained)} gained, {len(lost)} lost.")
    return sentences


def _changed_settings(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple]:
    # A model from before the setting existed has no passages.
    before, after = ({"passages": False, **model["settings"]} for model in (old, new))
    pairs = {name: (before.get(name), after.get(name)) for name in {**before, **after}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
