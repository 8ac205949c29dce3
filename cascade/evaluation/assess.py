"""Score a model on labelled notes, beside its baselines."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cascade.evaluation import breakdown, confidence
from cascade.evaluation.answers import NONE, AnswerKey, texts_of
from cascade.evaluation.baselines import MAJORITY, majority_scores, tfidf_scores
from cascade.evaluation.bootstrap import paired_difference, share_interval
from cascade.evaluation.metrics import classification_metrics
from cascade.models.scores import Scores
from cascade.note import Note
from cascade.records.output import write_rows
from cascade.reports.model_report import describe_model, model_report

if TYPE_CHECKING:
    from cascade.inference.cascade import Cascade

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
METRICS, REPORT, PREDICTIONS = "metrics.json", "report.html", "predictions.csv"


@dataclass(frozen=True)
class Evaluation:
    """`metrics` is what metrics.json holds, and `predictions` the rows of predictions.csv."""

    metrics: dict[str, Any]
    predictions: list[dict[str, Any]] = field(repr=False)

    def write(self, folder: Path) -> None:
        """Write metrics.json, report.html and predictions.csv into an existing folder."""
        write_json(self.metrics, Path(folder, METRICS))
        Path(folder, REPORT).write_text(model_report(self.metrics), encoding="utf-8")
        write_rows(self.predictions, Path(folder, PREDICTIONS))


def assess(
    model: "Cascade",
    notes: Sequence[Note],
    *,
    k: int = 2,
    oracle: bool = False,
    training_notes: Sequence[Note] | None = None,
) -> Evaluation:
    """Evaluate on anonymized, labelled notes, of which some must have text and a known label.

    The TF-IDF baselines are fitted on `training_notes`, and left out without them.
    """
    key = AnswerKey.of(notes, model.labels)
    key.require_answerable("the model")
    texts = texts_of(notes)
    scores = model.scorer.score(texts)
    if scores.cut:
        logger.warning("Test notes that were cut short (see max_windows): %d.", len(scores.cut))
    rivals = {} if training_notes is None else tfidf_scores(training_notes, model.labels, texts)
    metrics = measure(model, key, scores, rivals, k)
    if oracle:
        metrics["oracle"] = measure_oracle(model, notes, k)
    return Evaluation(metrics, list(_predictions(model, notes, key, scores, k)))


def measure(
    model: "Cascade", key: AnswerKey, scores: Scores, rivals: Mapping[str, np.ndarray], k: int
) -> dict[str, Any]:
    """Every figure of a report. `rivals` holds the scores of the fitted baselines."""
    diseases = model.manifest.diseases
    counts = [disease.notes for disease in diseases]
    ranking = key.rank(scores.log_probs, k)
    _, by_class = classification_metrics(key.truth[key.covered], ranking[key.covered], k)
    baselines = {MAJORITY: majority_scores(counts, len(scores.log_probs)), **rivals}
    return {
        "format_version": FORMAT_VERSION,
        "k": k,
        **figures(key, ranking, k),
        "notes": len(key.truth),
        "patients": len(set(key.patients)),
        "empty_notes": int(np.sum(~key.has_text)),
        "covered_notes": int(key.covered.sum()),
        "covered_share": float(key.covered.mean()),
        "unknown_labels": key.unknown,
        "baselines": _rivals(key, ranking, baselines, k),
        "parts": _rivals(key, ranking, scores.parts, k),
        "per_stage": breakdown.per_stage(key, scores, diseases, k),
        "per_class": breakdown.per_class(diseases, by_class),
        "confusions": breakdown.confusions(key, ranking),
        "by_threshold": breakdown.by_threshold(key, ranking, counts),
        **_confidence(model, key, scores),
        "model": describe_model(model),
    }


def figures(key: AnswerKey, ranking: np.ndarray, k: int) -> dict[str, Any]:
    """One system's headline figures: over the covered notes, unless the name says all."""
    covered = key.covered
    overall, _ = classification_metrics(key.truth[covered], ranking[covered], k)
    first, top_k = key.hits(ranking), key.hits(ranking, k)
    return {
        **overall,
        "accuracy_interval": share_interval(first[covered], key.patients[covered]),
        "top_k_accuracy_interval": share_interval(top_k[covered], key.patients[covered]),
        "accuracy_all_notes": float(first.mean()),
        "top_k_accuracy_all_notes": float(top_k.mean()),
        "accuracy_at_k": breakdown.accuracy_at_k(key, ranking),
    }


def measure_oracle(model: "Cascade", notes: Sequence[Note], k: int) -> dict[str, Any]:
    """The model when told the true relations, and the lookup that shows what they give away."""
    covered = AnswerKey.of(notes, model.labels).covered
    known = [note for note, is_covered in zip(notes, covered, strict=True) if is_covered]
    key = AnswerKey.of(known, model.labels)
    labels = [model.labels[index] for index in key.truth[key.has_text]]
    systems = {
        "model": model.scorer.score_oracle(texts_of(known), labels),
        "lookup": breakdown.lookup_scores(key, model.manifest.diseases, model.manifest.order),
    }
    return {
        name: classification_metrics(key.truth, key.rank(scores, k), k)[0]
        for name, scores in systems.items()
    }


def write_json(results: Mapping[str, Any], path: Path) -> None:
    text = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def _rivals(
    key: AnswerKey, ranking: np.ndarray, rivals: Mapping[str, np.ndarray], k: int
) -> dict[str, Any]:
    """Each rival's own figures, and by how much the model leads it."""
    covered = key.covered
    results = {}
    for name, scores in rivals.items():
        theirs = key.rank(scores, k)
        lead = {
            figure: paired_difference(
                key.hits(ranking, depth)[covered],
                key.hits(theirs, depth)[covered],
                key.patients[covered],
            )
            for figure, depth in (("accuracy", 1), ("top_k_accuracy", k))
        }
        results[name] = {**figures(key, theirs, k), "model_lead": lead}
    return results


def _confidence(model: "Cascade", key: AnswerKey, scores: Scores) -> dict[str, Any]:
    probabilities = np.exp(scores.log_probs[key.covered[key.has_text]])
    truth = key.truth[key.covered & key.has_text]
    first, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    return {
        "calibration": confidence.calibration(first, right),
        "by_confidence": confidence.accuracy_by_confidence(first, right),
        "conformal": confidence.conformal_sets(probabilities, truth, model.scorer.set_threshold),
    }


def _predictions(
    model: "Cascade", notes: Sequence[Note], key: AnswerKey, scores: Scores, k: int
) -> Iterator[dict[str, Any]]:
    diseases = model.manifest.diseases
    ranking = key.rank(scores.log_probs, k)[:, :k]
    score_rows = np.cumsum(key.has_text) - 1
    for note, truth, suggested, at in zip(notes, key.truth, ranking, score_rows, strict=True):
        label = note.label if truth == NONE else key.labels[truth]
        row: dict[str, Any] = {"id": note.id, "label": label}
        for place, index in enumerate(suggested, start=1):
            names = (f"label_{place}", f"code_{place}", f"probability_{place}")
            row |= dict.fromkeys(names)
            if index != NONE:
                probability = round(float(np.exp(scores.log_probs[at, index])), 6)
                cells = (diseases[index].label, diseases[index].code or None, probability)
                row |= zip(names, cells, strict=True)
        yield row
