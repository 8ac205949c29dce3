"""The report on an old model against a new one."""

from cascade.reports import plots
from cascade.reports.language import _, number
from cascade.reports.model_report import curve_of
from cascade.reports.page import render_page
from cascade.reports.summary import how_much_accepted
from cascade.reports.tasks import Figures, wording_of
from cascade.reports.verdict import judge


def comparison_report(metrics: Figures) -> str:
    """The page for the contents of a comparison.json, in the current language."""
    sides = {_("Old model"): metrics["old"], _("New model"): metrics["new"]}
    older_leads = {"accuracy_all_notes": metrics, "top_k_accuracy_all_notes": metrics["top_k"]}
    return render_page(
        "comparison.html",
        metrics=metrics,
        wording=wording_of(metrics),
        sides=sides,
        leads=metrics.get("leads", older_leads),
        summary=_plain_summary(metrics),
        verdict=_statistical_verdict(metrics),
        changed_settings=_changed_settings(metrics["old"]["model"], metrics["new"]["model"]),
        k_plot=plots.accuracy_against_k({name: curve_of(side) for name, side in sides.items()}),
    )


def comparison_verdict(metrics: Figures) -> list[str]:
    return _plain_summary(metrics) + _statistical_verdict(metrics)


def _plain_summary(metrics: Figures) -> list[str]:
    wording = wording_of(metrics)
    figures = wording.how_often_right_both(metrics["old"], metrics["new"], metrics["notes"])
    outcome = {
        "better": _("The new model is the better one."),
        "worse": _("The old model is the better one."),
        "noise": _("These notes can't tell which model is better."),
    }[metrics["outcome"]]
    accepted = how_much_accepted(metrics["new"], wording)
    fails = _("No disease is missed more often than before.")
    if worse := metrics["diseases_worse"]:
        fails = _(
            "It loses most on “%(disease)s”, which it gets in %(new)s of %(notes)s notes where the "
            "old one got %(old)s.",
            disease=worse[0]["label"],
            new=number(worse[0]["new_right"]),
            old=number(worse[0]["old_right"]),
            notes=number(worse[0]["notes"]),
        )
    return [
        f"{outcome} {figures}.",
        _("With the new model: %(sentence)s", sentence=accepted[0].lower() + accepted[1:]),
        fails,
    ]


def _statistical_verdict(metrics: Figures) -> list[str]:
    sentences = [judge(_("the new model"), _("the old one"), metrics)]
    if worse := metrics["diseases_worse"]:
        sentences.append(
            _(
                "Diseases that got worse: %(worse)s, and by more than noise: %(clear)s.",
                worse=number(len(worse)),
                clear=number(sum(disease["outcome"] == "worse" for disease in worse)),
            )
        )
    gained, lost = metrics["classes_gained"], metrics["classes_lost"]
    if gained or lost:
        sentences.append(
            _(
                "Diseases that it can suggest: %(gained)s gained, %(lost)s lost.",
                gained=number(len(gained)),
                lost=number(len(lost)),
            )
        )
    return sentences


def _changed_settings(old: Figures, new: Figures) -> dict[str, tuple]:
    before, after = old["settings"], new["settings"]
    pairs = {name: (before.get(name), after.get(name)) for name in {**before, **after}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
