"""The plain sentences with which a report opens, for a reader who knows no statistics."""

from cascade.reports.diagnoses import diagnosis_rows, worst
from cascade.reports.language import _, number, percent, points
from cascade.reports.names import has_encoder
from cascade.reports.tasks import Figures, columns_of, has_several, span

_ACCEPT = 0.9
# A cause is named when it is behind this share of the misses.
_MAIN_CAUSE = 1 / 2


def plain_summary(metrics: Figures) -> list[str]:
    """How often a model is right, how much could be accepted unseen, and where it fails."""
    sentences = [_how_often_right(metrics)]
    if "whole_record" in metrics:
        text = _(
            "The principal diagnosis was right in %(principal)s of the notes, and the whole "
            "record in %(whole)s.",
            principal=percent(metrics["principal"], 0),
            whole=percent(metrics["whole_record"], 0),
        )
        sentences.append(text)
    sentences += [how_much_accepted(metrics, has_several(metrics)), _where_it_fails(metrics)]
    if has_encoder(metrics["model"]["settings"]):
        sentences.append(_whether_the_encoder_helps(metrics))
    return sentences


def _how_often_right(metrics: Figures) -> str:
    notes = number(metrics["notes"])
    if has_several(metrics):
        if not metrics["recall"]:
            return _(
                "In a test on %(notes)s notes, it assigned none of their diagnoses.", notes=notes
            )
        return _(
            "In a test on %(notes)s notes, it found %(recall)s of their diagnoses, and "
            "%(precision)s of those that it assigned were right.",
            notes=notes,
            recall=percent(metrics["recall"], 0),
            precision=percent(metrics["precision"], 0),
        )
    values = {"notes": notes, "first": percent(metrics["accuracy_all_notes"], 0)}
    if metrics["k"] == 1:
        return _(
            "In a test on %(notes)s notes, the first suggestion was right for %(first)s of them.",
            **values,
        )
    return _(
        "In a test on %(notes)s notes, the first suggestion was right for %(first)s of them, "
        "and one of the first %(k)s for %(top)s.",
        k=metrics["k"],
        top=percent(metrics["top_k_accuracy_all_notes"], 0),
        **values,
    )


def how_much_accepted(figures: Figures, several: bool) -> str:
    row = next((row for row in figures.get("acceptance", ()) if row["target"] == _ACCEPT), None)
    if row is None:
        return _("How much could be accepted without review was not measured.")
    if row["threshold"] is None:
        return _(
            "Every suggestion still needs a person's review, as the model can't yet guarantee "
            "that 9 in 10 of its surest ones are right."
        )
    if not row["accepted"]:
        return _("None of its suggestions was sure enough to be accepted without review.")
    values = {"share": percent(row["share_of_notes"], 0), "right": percent(row["accuracy"], 0)}
    sentence = _(
        "For %(share)s of the notes it was sure enough to be accepted without review, and it was "
        "right for %(right)s of those.",
        **values,
    )
    if several:
        sentence = _(
            "In %(share)s of the notes at least one code was sure enough to be accepted without "
            "review: %(codes)s codes in all, of which %(right)s were right.",
            codes=number(row["accepted"]),
            **values,
        )
    if row["accuracy"] < _ACCEPT:
        sentence += " " + _("That is short of the 90%% promised.")
    return sentence


def too_few_differ(lead: Figures) -> str:
    """Why a lead may be noise, though its interval leaves out zero."""
    low, high = lead["interval"]
    if lead["outcome"] != "noise" or low <= 0 <= high:
        return ""
    return _(", but from only %(count)s of the patients", count=lead["patients_differing"])


def _whether_the_encoder_helps(metrics: Figures) -> str:
    figure, parts = columns_of(metrics).overall[0], metrics["parts"]
    words = parts.get("words") or parts.get("lexical")
    if not (words and figure.key in words["model_lead"]):
        return _(
            "Whether its encoder is worth having was not measured: train one with encoder=none."
        )
    lead = words["model_lead"][figure.key]
    verdict = {
        "better": _("Its encoder was worth having"),
        "worse": _("It did better without its encoder, so train with encoder=none"),
        "noise": _("These notes can't show that its encoder is worth having"),
    }[lead["outcome"]]
    return _(
        "%(verdict)s. %(figure)s: %(whole)s with it and %(words)s without (%(lead)s points, 95%% "
        "interval %(interval)s).",
        verdict=verdict,
        figure=figure.title,
        whole=figure.show(metrics[figure.key]),
        words=figure.show(words[figure.key]),
        lead=points(lead["difference"]),
        interval=span(lead["interval"], points) + too_few_differ(lead),
    )


def _where_it_fails(metrics: Figures) -> str:
    missed = worst(diagnosis_rows(metrics), "missed")
    lacking = sum(metrics["unknown_labels"].values())
    if not (misses := sum(row["missed"] for row in missed)):
        return _("It missed none of these diagnoses, but these notes may not show its weak points.")
    if lacking >= _MAIN_CAUSE * misses:
        return _(
            "It fails above all on diagnoses that are not on its list, which are %(share)s of the "
            "total.",
            share=percent(lacking / metrics.get("diagnoses", metrics["notes"]), 0),
        )
    if rare := _rare_diagnoses(metrics, misses):
        return rare
    return _(
        "It fails most often on “%(disease)s”, which it missed in %(missed)s of %(notes)s notes.",
        disease=missed[0]["name"],
        missed=number(missed[0]["missed"]),
        notes=number(missed[0]["notes"]),
    )


def _rare_diagnoses(metrics: Figures, misses: int) -> str | None:
    """The sentence on those with under five training notes, if they are the weak point."""
    if "by_training_notes" not in metrics:
        return None
    *rare, common = metrics["by_training_notes"].values()
    total = sum(group["diagnoses"] for group in rare)
    found = sum(group["diagnoses"] * (group["accuracy"] or 0) for group in rare)
    if total - found < _MAIN_CAUSE * misses or found / total >= (common["accuracy"] or 0):
        return None
    return _(
        "It fails above all on rare diagnoses: it gets %(rare)s of those that had fewer than five "
        "examples to learn from, and %(common)s of the others.",
        rare=percent(found / total, 0),
        common=percent(common["accuracy"], 0),
    )
