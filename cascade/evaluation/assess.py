"""Score a model on labelled notes, beside its baselines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cascade.evaluation import breakdown, confidence
from cascade.evaluation.answers import NONE, AnswerKey, Ranking, texts_of
from cascade.evaluation.baselines import rank_baselines
from cascade.evaluation.classes import Classes
from cascade.evaluation.metrics import Marks
from cascade.evaluation.rubrics import rubric_of
from cascade.evaluation.scoring import ExpertsAndStages, rank_model
from cascade.evaluation.stages import measure_oracle
from cascade.note import Note
from cascade.records.output import write_rows
from cascade.reports.language import in_language
from cascade.reports.model_report import describe_model, model_report

if TYPE_CHECKING:
    from cascade.inference.cascade import Cascade

FORMAT_VERSION = 1
METRICS, REPORT, PREDICTIONS = "metrics.json", "report.html", "predictions.csv"


@dataclass(frozen=True)
class Evaluation:
    """`metrics` is what metrics.json holds, and `predictions` the rows of predictions.csv."""

    metrics: dict[str, Any]
    predictions: list[dict[str, Any]] = field(repr=False)

    def write(self, folder: Path, language: str | None = None) -> None:
        """Write metrics.json, report.html and predictions.csv.

        Args:
            folder: An existing folder.
            language: That of the page, `en` or `es`. English, unless a command has set another.
        """
        with in_language(language):
            page = model_report(self.metrics)
        write_json(self.metrics, Path(folder, METRICS))
        Path(folder, REPORT).write_text(page, encoding="utf-8")
        write_rows(self.predictions, Path(folder, PREDICTIONS))


class Assessment:
    """A model's answers to anonymized, labelled notes. Baselines can join them later.

    Some of the notes must have both a text and a diagnosis that the model knows.
    """

    def __init__(self, model: "Cascade", notes: Sequence[Note], k: int = 2) -> None:
        manifest, scorer = model.manifest, model.scorer
        key = AnswerKey.of(notes, Classes.of(manifest), manifest.task)
        key.require_answerable("the model")
        self._notes, self._k = notes, k
        self._rubric, self._tree = rubric_of(key.task), breakdown.CodeTree(key)

        parts = ExpertsAndStages(scorer, key, k)
        sets, decisions = confidence.ConformalSets(scorer, key), confidence.Decisions(scorer, key)
        ranking = rank_model(scorer, key, notes, k, [parts, sets, decisions])
        self.marks = Marks(key, ranking)
        self.metrics: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "task": key.task.name,
            "k": k,
            **self._figures(self.marks),
            "notes": len(key),
            "diagnoses": len(key.rows),
            "patients": len(set(key.patients)),
            "empty_notes": int(np.sum(~key.has_text)),
            "covered_notes": int(key.covered.sum()),
            "covered_share": float(key.covered.mean()),
            "unknown_labels": key.unknown,
            **self._baselines([]),
            "parts": self._rivals(parts.experts()),
            "per_stage": parts.stages(),
            "per_class": breakdown.per_class(self.marks, k),
            "confusions": breakdown.confusions(self.marks),
            "by_threshold": breakdown.by_threshold(self.marks),
            **confidence.probability_figures(self.marks),
            **sets.figures(),
            **decisions.figures(),
            "model": describe_model(manifest),
        }

    def add_baselines(self, training_notes: Sequence[Note]) -> None:
        """Fit the TF-IDF baselines on anonymized, labelled notes, and set them beside the model."""
        self.metrics |= self._baselines(training_notes)

    def evaluation(self) -> Evaluation:
        return Evaluation(dict(self.metrics), list(self._predictions()))

    def _baselines(self, training_notes: Sequence[Note]) -> dict[str, Any]:
        texts = texts_of(self._notes)
        rankings, fit = rank_baselines(self.marks.key, texts, training_notes, self._k)
        return {"baselines": self._rivals(rankings), "baseline_fit": fit}

    def _figures(self, marks: Marks) -> dict[str, Any]:
        return {
            **self._rubric.figures(marks, self._k),
            "by_training_notes": breakdown.by_training_notes(marks, self._k),
            "near_misses": self._tree.near_misses(marks),
        }

    def _rivals(self, rankings: Mapping[str, Ranking]) -> dict[str, Any]:
        """Each rival's own figures, and by how much the model leads it."""
        results = {}
        for name, ranking in rankings.items():
            rival = Marks(self.marks.key, ranking)
            lead = self._rubric.leads(self.marks, rival, self._k)
            results[name] = {**self._figures(rival), "model_lead": lead}
        return results

    def _predictions(self) -> Iterator[dict[str, Any]]:
        key, ranking, k = self.marks.key, self.marks.ranking, self._k
        diseases = key.classes.diseases
        labels = [disease.label for disease in diseases] + key.names[len(diseases) :]
        truths = np.split(key.columns, np.flatnonzero(np.diff(key.rows)) + 1)
        probabilities = np.exp(ranking.scores[:, :k]).astype(float).round(6).tolist()
        for at, (note, truth) in enumerate(zip(self._notes, truths, strict=True)):
            row: dict[str, Any] = {"id": note.id, "label": "; ".join(labels[c] for c in truth)}
            for position, column in enumerate(ranking.columns[at, :k].tolist()):
                names = [f"{name}_{position + 1}" for name in ("label", "code", "probability")]
                row |= dict.fromkeys(names)
                if column != NONE:
                    cells = (labels[column], diseases[column].code or None)
                    row |= zip(names, (*cells, probabilities[at][position]), strict=True)
            row["code"] = "; ".join(filter(None, (key.codes[c] for c in truth))) or None
            assigned = [c for c in ranking.columns[at, : ranking.assigned[at]] if c != NONE]
            row["selected"] = "; ".join(key.codes[c] or labels[c] for c in assigned) or None
            yield row


def assess(
    model: "Cascade",
    notes: Sequence[Note],
    *,
    k: int = 2,
    oracle: bool = False,
    training_notes: Sequence[Note] | None = None,
) -> Evaluation:
    """An `Assessment` in one call. Without `training_notes` there are no TF-IDF baselines."""
    assessment = Assessment(model, notes, k)
    if training_notes is not None:
        assessment.add_baselines(training_notes)
    if oracle:
        assessment.metrics["oracle"] = measure_oracle(model, notes, k)
    return assessment.evaluation()


def write_json(results: Mapping[str, Any], path: Path) -> None:
    text = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")
