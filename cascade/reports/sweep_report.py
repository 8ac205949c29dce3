"""The report on a sweep."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from cascade.reports import plots
from cascade.reports.language import percent
from cascade.reports.model_report import training_context
from cascade.reports.page import render_page
from cascade.reports.verdict import NAMES, judge, order_name

_PLOTTED_ROWS = 32


def sweep_report(summary: Mapping[str, Any]) -> str:
    """The page for the contents of a sweep.json."""
    contest, winner = deciding_contest(summary), summary["winner"]
    baselines = {NAMES[name]: figures for name, figures in contest["baselines"].items()}
    varied = _varied(summary)
    plotted = contest["ranking"][:_PLOTTED_ROWS]
    # Settings can be long, so with a grid the plot points to the table's row numbers.
    names = [
        order_name(row["order"]) + (f" (#{rank})" if varied else "")
        for rank, row in enumerate(plotted, start=1)
    ]
    best_baseline = contest["baselines"][contest["best_baseline"]]["accuracy"]
    curves = {name: figures["accuracy_at_k"] for name, figures in baselines.items()}
    return render_page(
        "sweep.html",
        summary=summary,
        contest=contest,
        verdict=sweep_verdict(summary),
        baselines=baselines,
        describe=lambda row: _describe(row, varied),
        ranking_plot=plots.ranked_intervals(plotted, names, best_baseline),
        threshold_plot=_threshold_plot(summary["thresholds"]),
        metrics=winner,
        k_plot=plots.accuracy_against_k({"Winner": winner["accuracy_at_k"], **curves}),
        **training_context(winner["model"]),
    )


def deciding_contest(summary: Mapping[str, Any]) -> Mapping[str, Any]:
    """The results at the class threshold within which the winner was chosen."""
    return next(t for t in summary["thresholds"] if t["min_examples"] == summary["min_examples"])


def sweep_verdict(summary: Mapping[str, Any]) -> list[str]:
    contest, varied = deciding_contest(summary), _varied(summary)
    winner = contest["ranking"][0]
    sentences = _comparisons(contest, varied)
    if contest["judged_on"] != "test":
        sentences.insert(
            0, "Nothing was tested: these are the validation notes, which flatter the winner."
        )
    sentences.append(
        f"The winner on validation is the {'order ' if winner['order'] else ''}"
        f"{_describe(winner, varied)}. It is saved in best/."
    )
    if summary["blended_accuracy"] is not None:
        sentences[-1] += (
            f" There it is blended with the lexical expert, and gets "
            f"{percent(summary['blended_accuracy'])} right."
        )
    if summary["failures"]:
        sentences.append(f"Trials that failed: {len(summary['failures'])}.")
    return sentences


def _comparisons(contest: Mapping[str, Any], varied: list[str]) -> list[str]:
    """The cascade that validation chose, against the single model and the best baseline."""
    cascade = next((row for row in contest["ranking"] if row["order"]), None)
    single = next((row for row in contest["ranking"] if not row["order"]), None)
    name = contest["best_baseline"]
    baseline = (
        f"the best baseline ({NAMES[name]}, {percent(contest['baselines'][name]['accuracy'])})"
    )
    the_single = f"the single model ({percent(single['accuracy'])})" if single else ""
    if cascade is None:
        lead = contest["ranking"][0]["lead_over_baseline"]
        return [judge(the_single, baseline, lead), "No cascade was measured."]
    the_cascade = f"the best cascade ({_describe(cascade, varied)}, {percent(cascade['accuracy'])})"
    if single is None:
        lead = cascade["lead_over_baseline"]
        return [judge(the_cascade, baseline, lead), "The single model was not measured."]
    return [
        judge(the_cascade, the_single, cascade["lead_over_single"]),
        judge("that cascade", baseline, cascade["lead_over_baseline"]),
    ]


def _varied(summary: Mapping[str, Any]) -> list[str]:
    """The settings that differ among the rows of one ranking."""
    grid = summary["grid"]
    return [key for key in grid if grid[key][1:] and key not in ("seed", "min_examples")]


def _describe(row: Mapping[str, Any], varied: list[str]) -> str:
    return ", ".join([order_name(row["order"]), *(f"{key}={row[key]}" for key in varied)])


def _threshold_plot(thresholds: list[Mapping[str, Any]]) -> Markup | None:
    if len(thresholds) < 2:
        return None
    return plots.threshold_effect(
        [t["min_examples"] for t in thresholds],
        {
            "Accuracy on the kept diseases": [t["ranking"][0]["accuracy"] for t in thresholds],
            "Accuracy over all notes": [t["ranking"][0]["accuracy_all_notes"] for t in thresholds],
            "Notes covered": [t["covered_notes"] / t["notes"] for t in thresholds],
        },
    )
