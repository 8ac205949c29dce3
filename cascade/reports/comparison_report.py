"""The report on an old model against a new one."""

from collections.abc import Iterator

from cascade.reports.cautions import cautions, shortfall
from cascade.reports.diagnoses import named
from cascade.reports.language import _, number, percent
from cascade.reports.page import render_page
from cascade.reports.summary import how_much_accepted
from cascade.reports.tasks import Figures, Measure, columns_of, has_several, record_columns
from cascade.reports.verdict import judge


def comparison_report(metrics: Figures) -> str:
    """The page for the contents of a comparison.json, in the current language."""
    return render_page(
        "comparison.html",
        metrics=metrics,
        columns=_columns(metrics),
        sides=_sides(metrics),
        leads=_leads(metrics),
        named=lambda label, code=None: _named(metrics, label, code),
        shortfall=shortfall,
        cautions=comparison_cautions(metrics),
        summary=_plain_summary(metrics),
        verdict=_statistical_verdict(metrics),
        changed_settings=_changed_settings(metrics["old"]["model"], metrics["new"]["model"]),
    )


def comparison_verdict(metrics: Figures) -> list[str]:
    return _plain_summary(metrics) + _statistical_verdict(metrics)


def comparison_cautions(metrics: Figures) -> Iterator[str]:
    """Why the comparison may mislead."""
    if relabelled := metrics["relabelled_notes"]:
        yield _(
            "The two models label %(notes)s notes differently, by their settings or the depth of "
            "their codes. Each is judged by its own labels, and coarser ones are easier to get "
            "right.",
            notes=number(relabelled),
        )
    for name, side in _sides(metrics).items():
        own = list(cautions(side)) if "notes" in side else []
        if has_several(metrics) and side["model"].get("task") == "one":
            own.append(_("It gives one diagnosis a note, and is judged on all that the note has."))
        yield from (f"{name}: {text}" for text in own)


def _plain_summary(metrics: Figures) -> list[str]:
    outcome = {
        "better": _("Over all, the new model is the better one."),
        "worse": _("Over all, the old model is the better one."),
        "noise": _("Over all, these notes can't tell which model is better."),
    }[metrics["outcome"]]
    accepted = {n: how_much_accepted(s, has_several(metrics)) for n, s in _sides(metrics).items()}
    alike = set(accepted.values())
    fails = _("No disease is missed more often than before.")
    if worse := metrics["diseases_worse"]:
        fails = _(
            "It loses most on “%(disease)s”, which it gets in %(new)s of %(notes)s notes where the "
            "old one got %(old)s.",
            disease=_named(metrics, worse[0]["label"], worse[0].get("code"))["name"],
            new=number(worse[0]["new_right"]),
            old=number(worse[0]["old_right"]),
            notes=number(worse[0]["notes"]),
        )
    return [
        f"{outcome} {_how_often_right(metrics)}.",
        *_other_differences(metrics),
        *(alike if len(alike) == 1 else map(": ".join, accepted.items())),
        fails,
    ]


def _how_often_right(metrics: Figures) -> str:
    old, new, notes = metrics["old"], metrics["new"], number(metrics["notes"])
    if not has_several(metrics):
        return _(
            "Of %(notes)s notes that neither has seen, the new model gets %(new)s right and the "
            "old one %(old)s",
            notes=notes,
            new=percent(new["accuracy_all_notes"]),
            old=percent(old["accuracy_all_notes"]),
        )
    return _(
        "In %(notes)s notes that neither has seen, the new model finds %(new)s of the diagnoses "
        "and is right in %(new_right)s of what it assigns, and the old one %(old)s and "
        "%(old_right)s",
        notes=notes,
        new=percent(new["recall"], 0),
        new_right=percent(new["precision"], 0),
        old=percent(old["recall"], 0),
        old_right=percent(old["precision"], 0),
    )


def _other_differences(metrics: Figures) -> list[str]:
    """The clear differences that go against the verdict, or that it is silent on."""
    leads = {_("the old one on the diagnoses that both know"): metrics["shared_classes"]}
    for column in _columns(metrics):
        leads[_("the old one in “%(figure)s”", figure=column.title)] = _leads(metrics).get(
            column.key
        )
    return [
        judge(_("the new model"), other, lead)
        for other, lead in leads.items()
        if lead and lead["outcome"] not in ("noise", metrics["outcome"])
    ]


def _statistical_verdict(metrics: Figures) -> list[str]:
    gained, lost = (number(len(metrics[f"classes_{name}"])) for name in ("gained", "lost"))
    return [
        judge(_("the new model"), _("the old one"), metrics),
        _(
            "Diseases that it can suggest: %(gained)s gained, %(lost)s lost.",
            gained=gained,
            lost=lost,
        ),
    ]


def _changed_settings(old: Figures, new: Figures) -> dict[str, tuple]:
    before, after = old["settings"], new["settings"]
    # A dash, for a setting that did not exist in one model's release.
    pairs = {name: (before.get(name, "–"), after.get(name, "–")) for name in {**before, **after}}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _sides(metrics: Figures) -> dict[str, Figures]:
    return {_("Old model"): metrics["old"], _("New model"): metrics["new"]}


def _columns(metrics: Figures) -> list[Measure]:
    return [c for c in columns_of(metrics).overall + record_columns() if c.key in metrics["new"]]


def _leads(metrics: Figures) -> Figures:
    older = {"accuracy_all_notes": metrics, "top_k_accuracy_all_notes": metrics["top_k"]}
    return metrics.get("leads", older)


def _named(metrics: Figures, label: str, code: str | None) -> dict[str, str]:
    return named(label, code, metrics["old"].get("titles", {}) | metrics["new"].get("titles", {}))
