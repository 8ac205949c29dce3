"""The plain words with which a report opens."""

from collections.abc import Mapping
from typing import Any

from cascade.reports.language import percent, points

# How reports name the baselines and the two experts of a blend.
NAMES = {
    "majority": "Majority class",
    "tfidf_logistic": "TF-IDF + logistic regression",
    "tfidf_svm": "TF-IDF + linear SVM",
    "tfidf_forest": "TF-IDF + random forest",
    "cascade": "Cascade alone",
    "lexical": "Lexical expert alone",
}


def order_name(order: list[str]) -> str:
    return " → ".join(order) or "single model"


def judge(subject: str, rival: str, lead: Mapping[str, Any]) -> str:
    """Say whether `subject` beats `rival`, from their paired difference in accuracy."""
    low, high = lead["interval"]
    size = f"{points(lead['difference'])} points, 95% interval {points(low)} to {points(high)}"
    subject = subject[0].upper() + subject[1:]
    if lead["outcome"] != "noise":
        return f"{subject} is {lead['outcome']} than {rival}: {size}."
    if not low <= 0 <= high:
        size += f", but from only {lead['patients_differing']} of the patients"
    return f"{subject} can't be told apart from {rival}: the difference may be noise ({size})."


def model_verdict(metrics: Mapping[str, Any]) -> list[str]:
    """The sentences that sum up one model's evaluation."""
    rivals = dict(metrics["baselines"])
    if "lexical" in metrics["parts"]:
        rivals["lexical"] = metrics["parts"]["lexical"]
    # The strongest on these very notes, which can only make the model's case harder.
    best = max(rivals, key=lambda name: rivals[name]["accuracy"])
    rival = f"the best baseline ({NAMES[best]}, {percent(rivals[best]['accuracy'])})"
    sentences = [
        judge("the model", rival, rivals[best]["model_lead"]["accuracy"]),
        _accuracy(metrics),
    ]
    if metrics["unknown_labels"]:
        sentences.append(
            f"Its diseases cover {percent(metrics['covered_share'])} of the {metrics['notes']:,} "
            f"notes. Over all of them, it is right for {percent(metrics['accuracy_all_notes'])}."
        )
    if "tfidf_svm" not in rivals:
        sentences.append(
            "The TF-IDF baselines were not measured: they need the training notes "
            "(cascade evaluate --baseline-data)."
        )
    if metrics["model"]["order"]:
        sentences.append(
            "Whether the cascade beats a single model was not measured: cascade sweep trains both."
        )
    return sentences


def _accuracy(metrics: Mapping[str, Any]) -> str:
    low, high = metrics["accuracy_interval"]
    sentence = (
        f"Its first suggestion is right for {percent(metrics['accuracy'])} of "
        f"{metrics['covered_notes']:,} notes (95% interval {percent(low)} to {percent(high)})"
    )
    if metrics["k"] > 1:
        sentence += (
            f", and one of its first {metrics['k']} for {percent(metrics['top_k_accuracy'])}"
        )
    return sentence + "."
