"""The review page: each anonymized note beside its suggestions, the doubtful ones first."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cascade.analysis import Scope
from cascade.reports.language import N_
from cascade.reports.names import stage_name
from cascade.reports.page import render_page

if TYPE_CHECKING:
    from cascade.inference.prediction import Prediction, Reason

KIND_NAMES = {
    "negated": N_("negated"),
    "uncertain": N_("suspected"),
    "family": N_("said of a relative"),
    "past": N_("in the past"),
    "hypothetical": N_("a warning or risk"),
}
# In characters. A shorter note is read at a glance.
_LONG_NOTE = 300


class Passage(NamedTuple):
    text: str
    is_reason: bool
    # That of the scope it lies in, if any.
    kind: str | None


def review_page(predictions: Iterable["Prediction"]) -> str:
    """The one page that shows notes, as the model's anonymizer left them."""
    ordered = sorted(predictions, key=_doubtful_first)
    found = {scope.kind for prediction in ordered for scope in prediction.scopes or ()}
    return render_page(
        "review.html",
        notes=[(p, marked_passages(p.text, p.reasons or (), p.scopes or ())) for p in ordered],
        models=sorted({prediction.model for prediction in ordered} - {""}),
        totals={
            N_("marked for review"): sum(bool(prediction.review) for prediction in ordered),
            N_("outside the model"): sum(prediction.outside for prediction in ordered),
            N_("accepted without review"): sum(bool(prediction.accepted) for prediction in ordered),
        },
        explained=any(prediction.reasons for prediction in ordered),
        kinds=[kind for kind in KIND_NAMES if kind in found],
        has_course=any("severity" in prediction.relations for prediction in ordered),
        quotes_evidence=_quotes_evidence,
        kind_names=KIND_NAMES,
        stage_name=stage_name,
    )


def marked_passages(
    text: str, reasons: Sequence["Reason"], scopes: Sequence[Scope]
) -> list[Passage]:
    """Cut a note into passages that are marked alike. Reasons and scopes may overlap."""
    is_reason = [False] * len(text)
    kinds: list[str | None] = [None] * len(text)
    for reason in reasons:
        is_reason[reason.start : reason.end] = [True] * len(text[reason.start : reason.end])
    # Where two overlap, show the one whose words the model ignores.
    for scope in sorted(scopes, key=lambda scope: scope.discounted):
        kinds[scope.start : scope.end] = [scope.kind] * len(text[scope.start : scope.end])
    runs = itertools.groupby(zip(text, is_reason, kinds, strict=True), key=lambda each: each[1:])
    return [Passage("".join(each[0] for each in run), *marks) for marks, run in runs]


def _quotes_evidence(prediction: "Prediction") -> bool:
    """One sentence of a short note, under every suggestion, would only repeat the note."""
    sentences = {each.evidence.sentence for each in prediction.suggestions if each.evidence}
    return not prediction.outside and (len(prediction.text) > _LONG_NOTE or len(sentences) > 1)


def _doubtful_first(prediction: "Prediction") -> tuple[bool, bool, float]:
    confidence = prediction.suggestions[0].probability if prediction.suggestions else 0.0
    return bool(prediction.accepted), not (prediction.review or prediction.outside), confidence
