"""The reports' plots, from plain results. Diseases go in tables, which hold any number."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cascade.reports.language import _, percent, significant
from cascade.reports.page import figure_html
from cascade.reports.tasks import Column

_BLUE, _GREY = "#1b62a5", "#7d8894"
# Told apart with the commonest kinds of colour blindness too.
_PALETTE = (
    _BLUE,
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    _GREY,
    "#222222",
    "#8c564b",
)
_SIZE = (4.6, 3.2)
# Of a threshold's label, as a share of the axis.
_LABEL_WIDTH = 0.12
_LEGEND_BESIDE: dict[str, Any] = {
    "frameon": False,
    "fontsize": 9,
    "loc": "center left",
    "bbox_to_anchor": (1, 0.5),
}

Rows = Sequence[Mapping[str, Any]]


def accuracy_against_k(curves: Mapping[str, Sequence[float]]) -> Markup:
    figure, axes = _figure(_("Suggestions shown (k)"), _("True diagnosis among them"))
    for name, curve in curves.items():
        axes.plot(range(1, len(curve) + 1), curve, marker="o", markersize=3, label=_literal(name))
    # The model's own comes first, and must show where others lie on it.
    axes.lines[0].set(zorder=3, linewidth=2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(**_LEGEND_BESIDE)
    return figure_html(figure, _("Accuracy against the number of suggestions"))


def reliability(bins: Rows) -> Markup:
    figure, axes = _figure(_("Stated probability"), _("How often it is right"))
    confidence, accuracy = _column(bins, "confidence"), _column(bins, "accuracy")
    most = max(_column(bins, "notes"))
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    axes.plot(confidence, accuracy, linewidth=1)
    axes.scatter(confidence, accuracy, s=[10 + 150 * row["notes"] / most for row in bins])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure_html(figure, _("Reliability: accuracy against stated probability"))


def accuracy_against_coverage(rows: Rows, marked: Rows) -> Markup:
    """The `marked` rows show their thresholds, where there is room."""
    figure, axes = _figure(_("Notes answered, the surest first"), _("Accuracy on them"))
    axes.plot(_column(rows, "answered"), _column(rows, "accuracy"), marker=".", markersize=3)
    last = 2.0
    for row in marked:
        if last - row["answered"] >= _LABEL_WIDTH:
            last = row["answered"]
            point = (last, row["accuracy"])
            axes.plot(*point, "o", color=_PALETTE[1], markersize=5)
            axes.annotate(
                f"≥{significant(row['min_confidence'])}",
                point,
                xytext=(0, -15 if row["accuracy"] > 0.2 else 8),
                textcoords="offset points",
                ha="center",
                fontsize=9,
                color=_PALETTE[1],
            )
    axes.set_xlim(0, 1.02)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure_html(figure, _("Accuracy against coverage"))


def ranked_intervals(rows: Rows, names: Sequence[str], shown: Column, baseline: float) -> Markup:
    """Each row's figure and interval, the first on top, with a line at the baseline's."""
    label = _("%(figure)s, with its 95%% interval (dashed: best baseline)", figure=shown.title)
    figure, axes = _figure(label, "", shares=False)
    figure.set_size_inches(5.6, 0.6 + 0.26 * len(rows))
    heights = range(len(rows))
    colors = [_BLUE if row["order"] else _PALETTE[1] for row in rows]
    lows, highs = zip(*(row[f"{shown.key}_interval"] for row in rows), strict=True)
    axes.hlines(heights, lows, highs, colors=colors)
    axes.scatter(_column(rows, shown.key), heights, c=colors, zorder=3)
    axes.axvline(baseline, color=_GREY, linestyle="--", linewidth=1)
    axes.set_yticks(heights, [_literal(name) for name in names])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if shown.show is percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure_html(figure, _("Each trial's figure, with its interval"))


def threshold_effect(thresholds: Sequence[int], curves: Mapping[str, Sequence[float]]) -> Markup:
    figure, axes = _figure("min_examples", "")
    for name, curve in curves.items():
        axes.plot(thresholds, curve, marker="o", markersize=3, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(**_LEGEND_BESIDE)
    return figure_html(figure, _("Accuracy against the class threshold"))


def training_curves(history: Mapping[str, Rows]) -> list[Markup]:
    """Each stage's losses and validation accuracy, by epoch."""
    if not history:
        return []
    losses, loss_axes = _figure(_("Epoch"), _("Loss (dashed: validation)"), shares=False)
    accuracies, accuracy_axes = _figure(_("Epoch"), _("Validation accuracy"))
    for number, (stage, epochs) in enumerate(history.items()):
        style: dict[str, Any] = {"color": _PALETTE[number % len(_PALETTE)], "marker": "."}
        for axes, figure, line in (
            (loss_axes, "loss", "-"),
            (loss_axes, "validation_loss", "--"),
            (accuracy_axes, "validation_accuracy", "-"),
        ):
            rows = [row for row in epochs if row.get(figure) is not None]
            if rows:
                label = _literal(stage) if line == "-" else None
                axes.plot(_column(rows, "epoch"), _column(rows, figure), line, label=label, **style)
    plots = []
    for drawn, axes, alt in (
        (losses, loss_axes, _("Loss by epoch")),
        (accuracies, accuracy_axes, _("Validation accuracy by epoch")),
    ):
        if axes.lines:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.legend(frameon=False, fontsize=9)
            plots.append(figure_html(drawn, alt))
    return plots


def _figure(x_label: str, y_label: str, *, shares: bool = True) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_SIZE)
    axes = figure.subplots()
    axes.set_prop_cycle(color=_PALETTE)
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6eaef")
    if shares:
        axes.set_ylim(-0.03, 1.05)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes


def _column(rows: Rows, name: str) -> list[float]:
    return [row[name] for row in rows]


def _literal(text: str) -> str:
    """Matplotlib reads dollar signs as mathematics, and hides a label that starts with `_`."""
    return " " + text.replace("$", r"\$")
