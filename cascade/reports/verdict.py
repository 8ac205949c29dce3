"""A model against its baselines, in sentences."""

from cascade.reports.language import _, number, percent, points
from cascade.reports.names import has_encoder, system_name
from cascade.reports.summary import plain_summary, too_few_differ
from cascade.reports.tasks import Figures, columns_of, has_several, span


def model_verdict(metrics: Figures) -> list[str]:
    """What a command prints of one model's evaluation: the plain sentences come first."""
    return plain_summary(metrics) + statistical_verdict(metrics)


def statistical_verdict(metrics: Figures) -> list[str]:
    figure, baselines, sentences = columns_of(metrics).overall[0], metrics["baselines"], []
    if baselines:
        # The best baseline is chosen on the test notes, which can only count against the model.
        best = max(baselines, key=lambda name: baselines[name][figure.key])
        other = best_baseline(best, figure.show(baselines[best][figure.key]))
        # Older results have a lead on the covered notes only.
        leads = baselines[best]["model_lead"]
        sentences.append(judge(_("the model"), other, leads.get(figure.key) or leads["accuracy"]))
    sentences += _coverage(metrics)
    sentences += baseline_limits(metrics)
    if metrics["model"]["order"] and has_encoder(metrics["model"]["settings"]):
        sentences.append(
            _(
                "Whether the cascade beats a single model was not measured: cascade sweep "
                "trains both."
            )
        )
    return sentences


def _coverage(metrics: Figures) -> list[str]:
    """How much of the notes the model's diseases cover, where that is not all."""
    if not (lacking := sum(metrics["unknown_labels"].values())):
        return []
    if has_several(metrics):
        text = _(
            "Its diseases cover %(share)s of the %(diagnoses)s diagnoses.",
            share=percent(1 - lacking / metrics["diagnoses"]),
            diagnoses=number(metrics["diagnoses"]),
        )
        return [text]
    text = _(
        "Its diseases cover %(share)s of the notes. Its first suggestion is right for %(accuracy)s "
        "of those %(notes)s (95%% interval %(interval)s).",
        share=percent(metrics["covered_share"]),
        accuracy=percent(metrics["accuracy"]),
        notes=number(metrics["covered_notes"]),
        interval=span(metrics["accuracy_interval"], percent),
    )
    return [text]


def best_baseline(name: str, figure: str) -> str:
    return _("the best baseline (%(name)s, %(figure)s)", name=system_name(name), figure=figure)


def baseline_limits(results: Figures) -> list[str]:
    """Where the baselines had less than the model, or were left out."""
    if not any(name.startswith("tfidf") for name in results["baselines"]):
        return [
            _(
                "The TF-IDF baselines were not measured: give the training notes to "
                "cascade evaluate --baseline-data."
            )
        ]
    sentences, fit = [], results.get("baseline_fit")
    if fit and fit["notes"] < fit["of_notes"]:
        sentences.append(
            _(
                "The TF-IDF baselines learned from a sample of %(notes)s of the %(total)s training "
                "notes, which favours the model.",
                notes=number(fit["notes"]),
                total=number(fit["of_notes"]),
            )
        )
    if fit and not fit["exact"]:
        sentences.append(
            _("To save time the baseline was fitted approximately, which may weaken it.")
        )
    if fit and (slow := [name for name, cause in fit["skipped"].items() if cause == "size"]):
        names = ", ".join(map(system_name, slow))
        sentences.append(
            _("Left out as slow for so many notes or diseases: %(names)s.", names=names)
        )
    return sentences


def judge(subject: str, other: str, lead: Figures) -> str:
    """Say whether `subject` beats `other`, from their paired difference."""
    size = _(
        "%(difference)s points, 95%% interval %(interval)s",
        difference=points(lead["difference"]),
        interval=span(lead["interval"], points),
    )
    size += too_few_differ(lead)
    values = {"subject": subject, "other": other, "size": size}
    sentence = {
        "better": _("%(subject)s is better than %(other)s: %(size)s.", **values),
        "worse": _("%(subject)s is worse than %(other)s: %(size)s.", **values),
        "noise": _(
            "%(subject)s can't be told apart from %(other)s: the difference may be noise "
            "(%(size)s).",
            **values,
        ),
    }[lead["outcome"]]
    return sentence[0].upper() + sentence[1:]
