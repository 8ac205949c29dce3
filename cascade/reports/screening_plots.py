"""The plots of a screening report, from its plain results."""

from collections.abc import Iterator, Mapping
from typing import Any

from markupsafe import Markup

from cascade.reports.language import _, decimal, significant
from cascade.reports.plots import COLOURS, GUIDE, canvas, inlined, literal

Models = Mapping[str, Mapping[str, Any]]

_MOST_FEATURES = 10
_LONGEST_NAME = 28


def roc_curves(models: Models) -> Markup:
    axes = canvas(4.7, 4.4, xlabel=_("1 − specificity"), ylabel=_("Sensitivity"))
    axes.plot([0, 1], [0, 1], **GUIDE)
    for name, model, colour in _having(models, "roc"):
        label = f"{name} ({decimal(model['auc'])})"
        curve = model["roc"]["false_positive_rate"], model["roc"]["true_positive_rate"]
        axes.plot(*curve, color=colour, linewidth=1.3, label=label)
        axes.plot(1 - model["specificity"], model["sensitivity"], "o", color=colour)
    axes.legend(title="AUC", loc="lower right", fontsize=9, edgecolor="none", framealpha=1)
    return inlined(axes, _("ROC curves"))


def calibration_curves(models: Models) -> Markup | None:
    axes = canvas(4.7, 4.4, xlabel=_("Predicted risk"), ylabel=_("Share with the disease"))
    for name, model, colour in _having(models, "calibration"):
        bins = model["calibration"]
        label = f"{name} ({decimal(bins['brier'])})"
        axes.plot(bins["predicted"], bins["observed"], ".-", color=colour, lw=1, label=label)
    if not axes.lines:
        return None
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.legend(title=_("Brier score"), loc="lower right", fontsize=9, frameon=False)
    return inlined(axes, _("Calibration curves"))


def split_spread(models: Models, published: Mapping[str, Mapping[str, float]]) -> Markup:
    axes = canvas(7, 0.6 + 0.38 * len(models), xlabel=_("AUC on a split's test rows"))
    for row, (name, model, colour) in enumerate(_having(models, "spread")):
        areas = model["spread"]["aucs"]
        axes.plot(areas, [row] * len(areas), "o", color=colour, alpha=0.35, mew=0)
        axes.plot(model["spread"]["mean"], row, "|", color="black", markersize=18, mew=2)
        if "auc" in published.get(name, {}):
            axes.plot(published[name]["auc"], row, "*", color="black", markersize=13)
    axes.set_yticks(range(len(models)), list(models))
    axes.set_ylim(len(models) - 0.5, -0.5)
    return inlined(axes, _("The AUC over repeated splits"))


def validation_curves(models: Models) -> list[Markup]:
    plots = []
    for name, model, colour in _having(models, "validation_curve"):
        curve = model["validation_curve"]
        axes = canvas(2.8, 2.3, xlabel=curve["parameter"], ylabel="AUC", title=name)
        steps = range(len(curve["values"]))
        axes.set_xticks(steps, list(map(significant, curve["values"])))
        axes.plot(steps, curve["training_auc"], ".--", color=colour, alpha=0.6)
        axes.plot(steps, curve["validation_auc"], ".-", color=colour)
        plots.append(inlined(axes, _("Validation curve of %(name)s", name=name)))
    return plots


def importances(models: Models) -> list[Markup]:
    plots = []
    for name, model, colour in _having(models, "importance"):
        features = dict(list(model["importance"].items())[:_MOST_FEATURES])
        axes = canvas(2.3, 0.7 + 0.22 * len(features), xlabel=_("AUC lost"), title=name)
        axes.barh(range(len(features)), list(features.values()), color=colour)
        names = [
            literal(f if len(f) <= _LONGEST_NAME else f[:_LONGEST_NAME] + "…") for f in features
        ]
        axes.set_yticks(range(len(features)), names, fontsize=9)
        axes.locator_params(axis="x", nbins=3)
        axes.grid(False, axis="y")
        axes.invert_yaxis()
        plots.append(inlined(axes, _("Feature importance of %(name)s", name=name)))
    return plots


def _having(models: Models, key: str) -> Iterator[tuple[str, Mapping[str, Any], str]]:
    """Each with its colour, which it keeps in every plot."""
    for number, (name, model) in enumerate(models.items()):
        if key in model:
            yield name, model, COLOURS[number % len(COLOURS)]
