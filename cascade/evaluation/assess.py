"""Score a model on labelled notes, beside its baselines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cascade.evaluation import breakdown, records
from cascade.evaluation.answers import NONE, AnswerKey
from cascade.evaluation.baselines import mark_baselines
from cascade.evaluation.classes import Classes
from cascade.evaluation.confidence import confidence_figures
from cascade.evaluation.metrics import Marks
from cascade.evaluation.scoring import Answers
from cascade.evaluation.stages import measure_oracle
from cascade.files import write_json
from cascade.models.task import Task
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
        write_rows(self.predictions, Path(folder, PREDICTIONS), private=True)


class Assessment:
    """A model's answers to anonymized, labelled notes. Baselines can be added later.

    Some of the notes must have both a text and a diagnosis that the model knows. `task` is the one
    to judge it on, if not its own, and `name` what a refusal calls it.
    """

    def __init__(
        self,
        model: "Cascade",
        notes: Sequence[Note],
        k: int = 2,
        task: Task | None = None,
        name: str = "the model",
    ) -> None:
        manifest = model.manifest
        key = AnswerKey.of(notes, Classes.of(manifest), task or manifest.task)
        key.require_answerable(name)
        self._notes, self._k = notes, k
        answers = Answers(model.scorer, key, notes, k)
        self.marks = marks = Marks(key, answers.top)
        parts = {part: Marks.of_baseline(key, top) for part, top in answers.parts.items()}
        shown = np.union1d(key.columns, marks.mistakes[1])
        self.metrics: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "task": key.task.name,
            "k": k,
            **self._figures(marks),
            "notes": len(key),
            "diagnoses": len(key.rows),
            "patients": len(set(key.patients)),
            "empty_notes": int(np.sum(~key.has_text)),
            "covered_notes": int(key.covered.sum()),
            "covered_share": float(key.covered.mean()),
            "other_depth": records.other_depth(marks),
            "several_codes": records.several_codes(marks, notes),
            "unknown_labels": key.unknown,
            **self._baselines([]),
            "parts": self._beside(parts),
            "per_stage": {stage: guesses.figures() for stage, guesses in answers.stages.items()},
            "per_class": breakdown.per_class(marks, k),
            "titles": key.classes.titles(key.names[column] for column in shown),
            "confusions": breakdown.confusions(marks),
            "by_threshold": breakdown.by_threshold(marks),
            **confidence_figures(marks, answers),
            "model": describe_model(manifest),
        }
        if not key.task.is_exclusive:
            self.metrics |= records.record_figures(marks, notes, answers.other_codes)

    def add_baselines(self, training_notes: Sequence[Note]) -> None:
        """Fit the TF-IDF baselines on anonymized, labelled notes, and set them beside the model."""
        self.metrics |= self._baselines(training_notes)

    def evaluation(self) -> Evaluation:
        return Evaluation(dict(self.metrics), list(self._predictions()))

    def _baselines(self, training_notes: Sequence[Note]) -> dict[str, Any]:
        marks, fit = mark_baselines(self.marks.key, self._notes, training_notes, self._k)
        return {"baselines": self._beside(marks), "baseline_fit": fit}

    def _figures(self, marks: Marks) -> dict[str, Any]:
        return {
            **marks.figures(self._k),
            "by_training_notes": breakdown.by_training_notes(marks, self._k),
            "near_misses": breakdown.near_misses(marks),
        }

    def _beside(self, systems: Mapping[str, Marks]) -> dict[str, Any]:
        """Each system's own figures, and by how much the model leads it."""
        return {
            name: {**self._figures(marks), "model_lead": self.marks.leads(marks, self._k)}
            for name, marks in systems.items()
        }

    def _predictions(self) -> Iterator[dict[str, Any]]:
        key, top, k = self.marks.key, self.marks.top, self._k
        diseases = key.classes.diseases
        labels = [disease.label for disease in diseases] + key.names[len(diseases) :]
        truths = np.split(key.columns, key.firsts[1:])
        probabilities = np.exp(top.scores[:, :k]).round(6).tolist()
        for at, (note, truth) in enumerate(zip(self._notes, truths, strict=True)):
            row: dict[str, Any] = {"id": note.id, "label": "; ".join(labels[c] for c in truth)}
            for position, column in enumerate(top.columns[at, :k].tolist()):
                names = [f"{name}_{position + 1}" for name in ("label", "code", "probability")]
                row |= dict.fromkeys(names)
                if column != NONE:
                    cells = (labels[column], diseases[column].code or None)
                    row |= zip(names, (*cells, probabilities[at][position]), strict=True)
            row["code"] = "; ".join(filter(None, (key.codes[c] for c in truth))) or None
            assigned = [c for c in top.columns[at, : top.assigned[at]] if c != NONE]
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
