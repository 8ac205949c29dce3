"""The review page: each anonymized note beside its suggestions, the doubtful ones first."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cascade.reports.page import render_page

if TYPE_CHECKING:
    from cascade.inference.prediction import Prediction


def review_page(predictions: Iterable["Prediction"]) -> str:
    """The one page that shows notes, as the model's anonymizer left them."""
    ordered = sorted(predictions, key=_doubtful_first)
    return render_page(
        "review.html",
        notes=[(prediction, _passages(prediction)) for prediction in ordered],
        flagged=sum(bool(prediction.review) for prediction in ordered),
        explained=any(prediction.reasons for prediction in ordered),
    )


def _doubtful_first(prediction: "Prediction") -> tuple[bool, float]:
    confidence = prediction.suggestions[0].probability if prediction.suggestions else 0.0
    return not prediction.review, confidence


def _passages(prediction: "Prediction") -> list[tuple[str, bool]]:
    """Cut a note into passages, each with whether it is a reason. Reasons may overlap."""
    text, passages, done = prediction.text, [], 0
    for start, end in sorted((reason.start, reason.end) for reason in prediction.reasons or ()):
        start = max(start, done)
        if end > start:
            passages += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [*passages, (text[done:], False)]
