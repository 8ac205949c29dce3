"""What pages call the baselines, a model's parts and the relations."""

from collections.abc import Mapping, Sequence
from typing import Any

from cascade.config import NO_ENCODER
from cascade.reports.language import N_, _

_SYSTEMS = {
    "majority": N_("Majority class"),
    "tfidf_logistic": N_("TF-IDF + logistic regression"),
    "tfidf_svm": N_("TF-IDF + linear SVM"),
    "tfidf_forest": N_("TF-IDF + random forest"),
    "cascade": N_("Cascade alone"),
    "lexical": N_("Without the encoder"),
    "words": N_("Without the encoder"),
}
_STAGES = {
    "type": N_("type"),
    "site": N_("site"),
    # It is the disease's, and must never read as the triage of this patient.
    "severity": N_("usual course"),
    "disease": N_("disease"),
}


def system_name(name: str) -> str:
    """A baseline, or a part of the model on its own."""
    return _(_SYSTEMS[name]) if name in _SYSTEMS else name


def stage_name(name: str) -> str:
    """A relation of the user's own keeps its name."""
    return _(_STAGES[name]) if name in _STAGES else name


def order_name(order: Sequence[str]) -> str:
    return " → ".join(map(stage_name, order)) or _("single model")


def has_encoder(settings: Mapping[str, Any]) -> bool:
    return settings.get("encoder") != NO_ENCODER


def design_name(order: Sequence[str], settings: Mapping[str, Any]) -> str:
    return order_name(order) if has_encoder(settings) else _("words-only model")
