"""The report on a sweep."""

from collections import defaultdict

from markupsafe import Markup

from cascade.reports import plots
from cascade.reports.language import _, number
from cascade.reports.model_report import breakdown_context
from cascade.reports.names import design_name, system_name
from cascade.reports.page import render_page
from cascade.reports.summary import plain_summary
from cascade.reports.tasks import Column, Figures, columns_of
from cascade.reports.verdict import baseline_limits, best_baseline, judge

_PLOTTED_ROWS = 32


def sweep_report(results: Figures) -> str:
    """The page for the contents of a sweep.json, in the current language."""
    contest, winner, figure = deciding_contest(results), results["winner"], _figure(results)
    baselines = {system_name(name): figures for name, figures in contest["baselines"].items()}
    varied = _varied(results)
    plotted = contest["ranking"][:_PLOTTED_ROWS]
    # Settings can be long, so with a grid the plot points to the table's row numbers.
    names = [
        _describe(row, []) + (f" (#{rank})" if varied else "")
        for rank, row in enumerate(plotted, start=1)
    ]
    baseline = contest["baselines"][contest["best_baseline"]][figure.key]
    return render_page(
        "sweep.html",
        results=results,
        contest=contest,
        summary=_plain_summary(results),
        verdict=_statistical_verdict(results),
        baselines=baselines,
        describe=lambda row: _describe(row, varied),
        ranking_plot=plots.ranked_intervals(plotted, names, figure, baseline),
        threshold_plot=_threshold_plot(results["thresholds"], figure),
        **breakdown_context(winner, {_("Winner"): winner, **baselines}),
    )


def deciding_contest(results: Figures) -> Figures:
    """The results at the class threshold within which the winner was chosen."""
    return next(t for t in results["thresholds"] if t["min_examples"] == results["min_examples"])


def sweep_verdict(results: Figures) -> list[str]:
    return _plain_summary(results) + _statistical_verdict(results)


def _plain_summary(results: Figures) -> list[str]:
    """Of the model in best/, if it was tested."""
    return plain_summary(results["best"]) if results.get("best") else []


def _statistical_verdict(results: Figures) -> list[str]:
    contest, varied, figure = deciding_contest(results), _varied(results), _figure(results)
    sentences = _comparisons(contest, varied, figure)
    if contest["judged_on"] != "test":
        sentences.insert(
            0, _("Nothing was tested: these are the validation notes, which flatter the winner.")
        )
    winner = _describe(contest["ranking"][0], varied)
    sentences.append(_("The winner on validation, saved in best/: %(winner)s.", winner=winner))
    if results["blended_accuracy"] is not None:
        sentences[-1] += " " + _(
            "There it has its sources on words too, and scores %(figure)s.",
            figure=figure.show(
                (results.get("best") or {}).get(figure.key, results["blended_accuracy"])
            ),
        )
    sentences += baseline_limits(contest)
    if results["failures"]:
        sentences.append(
            _("Trials that failed: %(count)s.", count=number(len(results["failures"])))
        )
    return sentences


def _comparisons(contest: Figures, varied: list[str], figure: Column) -> list[str]:
    """The cascade that validation chose, against the single model and the best baseline."""
    cascade = next((row for row in contest["ranking"] if row["order"]), None)
    single = next((row for row in contest["ranking"] if not row["order"]), None)
    name = contest["best_baseline"]
    baseline = best_baseline(name, figure.show(contest["baselines"][name][figure.key]))
    the_single = ""
    if single:
        the_single = _(
            "the %(model)s (%(figure)s)",
            model=_describe(single, []),
            figure=figure.show(single[figure.key]),
        )
    if cascade is None:
        lead = contest["ranking"][0]["lead_over_baseline"]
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


def _figure(results: Figures) -> Column:
    """The one by which the trials were ranked."""
    return columns_of(results).sweep[0]


def _varied(results: Figures) -> list[str]:
    """The settings that differ among the rows of one ranking."""
    grid = results["grid"]
    return [key for key in grid if grid[key][1:] and key not in ("seed", "min_examples")]


def _describe(row: Figures, varied: list[str]) -> str:
    return ", ".join([design_name(row["order"], row), *(f"{key}={row[key]}" for key in varied)])


def _threshold_plot(thresholds: list[Figures], figure: Column) -> Markup | None:
    if len(thresholds) < 2:
        return None
    lines: dict[str, dict[int, float]] = defaultdict(dict)
    for contest in thresholds:
        at, winner = contest["min_examples"], contest["ranking"][0]
        lines[figure.title][at] = winner[figure.key]
        lines[_("Accuracy over all notes")][at] = winner["accuracy_all_notes"]
        lines[_("Notes covered")][at] = contest["covered_notes"] / contest["notes"]
    axes = plots.canvas(shares="y", xlabel="min_examples")
    return plots.curves(axes, lines, _("Accuracy against the class threshold"))
