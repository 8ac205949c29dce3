"""The report on a sweep."""

from collections import defaultdict

from markupsafe import Markup

from cascade.reports import plots
from cascade.reports.language import _, number
from cascade.reports.model_report import breakdown_context
from cascade.reports.names import design_name, system_name
from cascade.reports.page import render_page
from cascade.reports.summary import plain_summary
from cascade.reports.tasks import Figures, Measure, columns_of
from cascade.reports.verdict import baseline_limits, best_baseline, judge

_PLOTTED_ROWS = 32


def sweep_report(results: Figures) -> str:
    """The page for the contents of a sweep.json, in the current language."""
    threshold, winner, figure = deciding_threshold(results), results["winner"], _figure(results)
    baselines = {system_name(name): figures for name, figures in threshold["baselines"].items()}
    varied = _varied(results)
    plotted = threshold["ranking"][:_PLOTTED_ROWS]
    # Settings can be long, so with a grid the plot points to the table's row numbers.
    names = [
        _describe(row, []) + (f" (#{rank})" if varied else "")
        for rank, row in enumerate(plotted, start=1)
    ]
    baseline = threshold["baselines"][threshold["best_baseline"]][figure.key]
    return render_page(
        "sweep.html",
        results=results,
        threshold=threshold,
        summary=_plain_summary(results),
        verdict=_statistical_verdict(results),
        baselines=baselines,
        describe=lambda row: _describe(row, varied),
        ranking_plot=plots.ranked_intervals(plotted, names, figure, baseline),
        threshold_plot=_threshold_plot(results["thresholds"], figure),
        **breakdown_context(winner, {_("Winner"): winner, **baselines}),
    )


def deciding_threshold(results: Figures) -> Figures:
    """The results at the class threshold within which the winner was chosen."""
    return next(t for t in results["thresholds"] if t["min_examples"] == results["min_examples"])


def sweep_verdict(results: Figures) -> list[str]:
    return _plain_summary(results) + _statistical_verdict(results)


def _plain_summary(results: Figures) -> list[str]:
    """Of the model in best/, if it was tested."""
    return plain_summary(results["best"]) if results.get("best") else []


def _statistical_verdict(results: Figures) -> list[str]:
    threshold, varied, figure = deciding_threshold(results), _varied(results), _figure(results)
    sentences = _comparisons(threshold, varied, figure)
    if threshold["judged_on"] != "test":
        sentences.insert(
            0, _("Nothing was tested: these are the validation notes, which flatter the winner.")
        )
    winner = _describe(threshold["ranking"][0], varied)
    sentences.append(_("The winner on validation, saved in best/: %(winner)s.", winner=winner))
    if results["blended_accuracy"] is not None:
        sentences[-1] += " " + _(
            "There it has its sources on words too, and scores %(figure)s.",
            figure=figure.show(
                (results.get("best") or {}).get(figure.key, results["blended_accuracy"])
            ),
        )
    sentences += baseline_limits(threshold)
    if results["failures"]:
        sentences.append(
            _("Trials that failed: %(count)s.", count=number(len(results["failures"])))
        )
    return sentences


def _comparisons(threshold: Figures, varied: list[str], figure: Measure) -> list[str]:
    """The cascade that validation chose, against the single model and the best baseline."""
    cascade = next((row for row in threshold["ranking"] if row["order"]), None)
    single = next((row for row in threshold["ranking"] if not row["order"]), None)
    name = threshold["best_baseline"]
    baseline = best_baseline(name, figure.show(threshold["baselines"][name][figure.key]))
    the_single = ""
    if single:
        the_single = _(
            "the %(model)s (%(figure)s)",
            model=_describe(single, []),
            figure=figure.show(single[figure.key]),
        )
    if cascade is None:
        lead = threshold["ranking"][0]["lead_over_baseline"]
        return [judge(the_single, baseline, lead), _("No cascade was measured.")]
    the_cascade = _(
        "the best cascade (%(order)s, %(figure)s)",
        order=_describe(cascade, varied),
        figure=figure.show(cascade[figure.key]),
    )
    if single is None:
        lead = cascade["lead_over_baseline"]
        return [judge(the_cascade, baseline, lead), _("The single model was not measured.")]
    return [
        judge(the_cascade, the_single, cascade["lead_over_single"]),
        judge(_("that cascade"), baseline, cascade["lead_over_baseline"]),
    ]


def _figure(results: Figures) -> Measure:
    """The one by which the trials were ranked."""
    return columns_of(results).sweep[0]


def _varied(results: Figures) -> list[str]:
    """The settings that differ among the rows of one ranking."""
    grid = results["grid"]
    return [key for key in grid if grid[key][1:] and key not in ("seed", "min_examples")]


def _describe(row: Figures, varied: list[str]) -> str:
    return ", ".join([design_name(row["order"], row), *(f"{key}={row[key]}" for key in varied)])


def _threshold_plot(thresholds: list[Figures], figure: Measure) -> Markup | None:
    if len(thresholds) < 2:
        return None
    lines: dict[str, dict[int, float]] = defaultdict(dict)
    for threshold in thresholds:
        at, winner = threshold["min_examples"], threshold["ranking"][0]
        lines[figure.title][at] = winner[figure.key]
        lines[_("Accuracy over all notes")][at] = winner["accuracy_all_notes"]
        lines[_("Notes covered")][at] = threshold["covered_notes"] / threshold["notes"]
    axes = plots.canvas(shares="y", xlabel="min_examples")
    return plots.curves(axes, lines, _("Accuracy against the class threshold"))
