"""The reports' plots, from plain results. Diseases go in tables, which hold any number."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cascade.reports.language import _, percent, significant
from cascade.reports.tasks import Measure

# Okabe and Ito's, which are told apart with the commonest kinds of colour blindness too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GUIDE: dict[str, Any] = {"color": "#7d8894", "linestyle": "--", "linewidth": 1}

Rows = Sequence[Mapping[str, Any]]


def canvas(width: float = 4.6, height: float = 3.2, shares: str = "", **labels: str) -> Axes:
    """Numbers are in the page's language, and the axes named in `shares` show percentages."""
    axes = Figure(figsize=(width, height)).add_subplot(axisbelow=True, **labels)
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6eaef")
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        axis.set_major_formatter(_share if name in shares else _number)
    if "y" in shares:
        axes.set_ylim(-0.03, 1.05)
    return axes


def inlined(axes: Axes, alt: str) -> Markup:
    """As an SVG image, which keeps its ids and styles apart from the page's."""
    figure, image = axes.figure.figure, io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "cascade"}), warnings.catch_warnings():
        # A label may hold a character that the font lacks.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.savefig(image, format="svg", bbox_inches="tight", metadata={"Date": None})
    tag = Markup('<img class="plot" alt="{}" src="data:image/svg+xml;base64,{}">')
    return tag.format(alt, base64.b64encode(image.getvalue()).decode())


def curves(axes: Axes, lines: Mapping[str, Mapping[int, float]], alt: str) -> Markup:
    """Named lines over whole numbers. The first shows where others lie on it."""
    for place, (name, line) in enumerate(lines.items()):
        axes.plot(
            list(line), list(line.values()), ".-", label=literal(name), zorder=2 + (not place)
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False, fontsize=9, loc="center left", bbox_to_anchor=(1, 0.5))
    return inlined(axes, alt)


def accuracy_against_k(systems: Mapping[str, Sequence[float]]) -> Markup:
    axes = canvas(
        shares="y", xlabel=_("Suggestions shown (k)"), ylabel=_("True diagnosis among them")
    )
    lines = {name: dict(enumerate(line, start=1)) for name, line in systems.items()}
    return curves(axes, lines, _("Accuracy against the number of suggestions"))


def reliability(bins: Rows) -> Markup:
    axes = canvas(shares="xy", xlabel=_("Stated probability"), ylabel=_("How often it is right"))
    stated, right, notes = ([row[n] for row in bins] for n in ("confidence", "accuracy", "notes"))
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.plot(stated, right, linewidth=1)
    axes.scatter(stated, right, s=[10 + 150 * count / max(notes) for count in notes])
    return inlined(axes, _("Reliability: accuracy against stated probability"))


def ranked_intervals(rows: Rows, names: Sequence[str], shown: Measure, baseline: float) -> Markup:
    """Each row's figure and interval, the first on top, with a line at the baseline's."""
    label = _("%(figure)s, with its 95%% interval (dashed: best baseline)", figure=shown.title)
    axes = canvas(5.6, 0.6 + 0.26 * len(rows), "x" * (shown.show is percent), xlabel=label)
    heights, colours = range(len(rows)), [COLOURS[not row["order"]] for row in rows]
    lows, highs = zip(*(row[f"{shown.key}_interval"] for row in rows), strict=True)
    axes.hlines(heights, lows, highs, colors=colours)
    axes.scatter([row[shown.key] for row in rows], heights, c=colours, zorder=3)
    axes.axvline(baseline, **GUIDE)
    axes.set_yticks(heights, [literal(name) for name in names])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    return inlined(axes, _("Each trial's figure, with its interval"))


def training_curves(history: Mapping[str, Rows]) -> list[Markup]:
    """Each stage's losses and validation accuracy, by epoch."""
    plots = []
    for figure, title, shares in (
        ("loss", _("Training loss"), ""),
        ("validation_loss", _("Validation loss"), ""),
        ("validation_accuracy", _("Validation accuracy"), "y"),
    ):
        lines = {
            stage: {row["epoch"]: row[figure] for row in epochs if row.get(figure) is not None}
            for stage, epochs in history.items()
        }
        if any(lines.values()):
            plots.append(
                curves(canvas(3.4, 2.6, shares, xlabel=_("Epoch"), ylabel=title), lines, title)
            )
    return plots


def literal(text: str) -> str:
    """Matplotlib reads dollar signs as mathematics, and hides a label that starts with `_`."""
    return " " + text.replace("$", r"\$")


def _share(value: float, _place: float) -> str:
    return percent(round(value, 9), 0)


def _number(value: float, _place: float) -> str:
    return significant(round(value, 9) + 0.0)
