"""The report of a screening run, from its results.json."""

from collections.abc import Iterator, Mapping
from typing import Any

from cascade.reports import screening_plots as plots
from cascade.reports.language import N_, _, decimal, percent, significant
from cascade.reports.page import render_page

_METHODS = {
    "nested": N_(
        "Nested cross-validation in five folds that keep each patient's rows together. Scaling, "
        "tuning, cut-offs and calibration saw only the other four folds."
    ),
    "split": N_(
        "The published protocol: one 80/20 split, tuned on Youden's index by ten folds. The "
        "indices learn nothing, and are scored on every row."
    ),
    "folds": N_("The published protocol: fixed settings, in five unshuffled stratified folds."),
    "leave_one_out": N_(
        "The published protocol: leave-one-out, on features scaled once for the whole table."
    ),
}
_MEASURES = {
    "auc": N_("AUC"),
    "sensitivity": N_("Sensitivity"),
    "specificity": N_("Specificity"),
    "precision": N_("Precision"),
    "accuracy": N_("Accuracy"),
    "f1": N_("F1"),
}


def render_screening(results: Mapping[str, Any]) -> str:
    models, published = results["models"], results["published_figures"]
    has_spread = results["method"] == "split"
    return render_page(
        "screening.html",
        r=results,
        method=_(_METHODS[results["method"]]),
        measures={key: _(title) for key, title in _MEASURES.items()},
        verdict=_verdict(results),
        p_value=_p_value,
        roc=plots.roc_curves(models),
        calibration=plots.calibration_curves(models),
        spread=plots.split_spread(models, published) if has_spread else None,
        validation=plots.validation_curves(models),
        importance=plots.importances(models),
    )


def _verdict(results: Mapping[str, Any]) -> list[str]:
    """The saved model's figures, then how the others stand against it."""
    name = results["default_model"]
    model = results["models"][name]
    low, high = model["auc_ci"]
    sentences = [
        _(
            "%(name)s finds %(sensitivity)s of the cases with the disease and clears "
            "%(specificity)s of those without. Its AUC is %(auc)s (%(low)s to %(high)s), and its "
            "accuracy %(accuracy)s, against %(baseline)s for always giving the commoner answer.",
            name=name,
            sensitivity=percent(model["sensitivity"], 0),
            specificity=percent(model["specificity"], 0),
            auc=decimal(model["auc"]),
            low=decimal(low),
            high=decimal(high),
            accuracy=percent(model["accuracy"]),
            baseline=percent(results["baseline_accuracy"]),
        )
    ]
    if low <= 0.5:
        sentences.append(_("That is no clear gain over chance."))
    sentences += _against_the_study(results)
    level = [
        pair["second"] if pair["first"] == name else pair["first"]
        for pair in results["comparisons"]
        if name in (pair["first"], pair["second"]) and (pair["p"] or 0) >= 0.05
    ]
    if level:
        sentences.append(
            _("DeLong's test can't tell its AUC from that of %(names)s.", names=", ".join(level))
        )
    return sentences


def _against_the_study(results: Mapping[str, Any]) -> Iterator[str]:
    models, name, measure = results["models"], results["default_model"], results["ranked_by"]
    for other, figures in results["published_figures"].items():
        if measure not in figures or other not in models:
            continue
        if spread := models[other].get("spread"):
            yield _(
                "One split is a matter of luck: over %(splits)s splits the AUC of %(other)s runs "
                "from %(low)s to %(high)s, with a mean of %(mean)s. The study reported "
                "%(published)s from one.",
                splits=len(spread["aucs"]),
                other=other,
                published=significant(figures[measure]),
                **{key: decimal(spread[key]) for key in ("low", "high", "mean")},
            )
        elif models[name][measure] > models[other][measure]:
            yield _(
                "Here %(name)s beats %(other)s, the study's choice: %(measure)s %(own)s against "
                "%(theirs)s.",
                name=name,
                other=other,
                measure=_(_MEASURES[measure]).lower(),
                own=decimal(models[name][measure]),
                theirs=decimal(models[other][measure]),
            )


def _p_value(p: float | None) -> str:
    return f"< {decimal(0.001)}" if p is not None and p < 0.001 else decimal(p)
