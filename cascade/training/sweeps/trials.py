"""One trial of a sweep: a bare cascade of one order, and the record of how it did."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from cascade.config import Config
from cascade.evaluation.answers import AnswerKey, TopCodes
from cascade.evaluation.assess import Assessment
from cascade.evaluation.bootstrap import Ratio
from cascade.evaluation.classes import Classes
from cascade.evaluation.metrics import ByNote, Marks, within
from cascade.evaluation.scoring import Answers
from cascade.evaluation.stages import measure_oracle, serves_oracle
from cascade.files import atomic_file
from cascade.inference.cascade import Cascade
from cascade.inference.held_out import HeldOut
from cascade.models.task import OneDiagnosis
from cascade.training.assemble import assemble_with_answers
from cascade.training.corpus import Corpus
from cascade.training.jobs import Training
from cascade.training.splits import TEST, VALIDATION
from cascade.training.sweeps.plan import Order

# The columns of sweep.csv, of those that the task has.
FIGURES = (
    "map",
    "precision",
    "recall",
    "accuracy",
    "micro_f1",
    "macro_f1",
    "weighted_f1",
    "top_k_accuracy",
    "top_k_f1",
    "accuracy_all_notes",
)


class TrialRecord(BaseModel):
    """A finished trial, as it is kept for resuming."""

    format_version: Literal[1] = 1
    validation: dict[str, float]
    # The validation figures that choose among trials: the deciding one, and the one for ties.
    headline: tuple[str, ...] = OneDiagnosis.headline
    # What a metrics.json would hold for the judged part.
    metrics: dict[str, Any]
    # The deciding figure of each note of that part that it counts.
    right: list[bool] | list[float]


@dataclass(frozen=True)
class Trial:
    """The little that stays in memory of a record, or else why there is none."""

    config: Config
    record: Path
    validation: dict[str, float]
    figures: dict[str, float]
    right: np.ndarray
    error: str | None = None
    headline: tuple[str, ...] = ()

    @classmethod
    def load(cls, config: Config, path: Path) -> "Trial":
        record = TrialRecord.model_validate_json(path.read_bytes())
        found = {name: record.metrics[name] for name in FIGURES if name in record.metrics}
        for stage, result in record.metrics["per_stage"].items():
            found[f"stage_{stage}_accuracy"] = result["accuracy"]
        if oracle := record.metrics.get("oracle"):
            found |= {f"oracle_{name}": value for name, value in oracle["model"].items()}
            found["lookup_accuracy"] = oracle["lookup"]["accuracy"]
        right = np.array(record.right)
        return cls(config, path, record.validation, found, right, headline=record.headline)

    @classmethod
    def failed(cls, config: Config, error: str) -> "Trial":
        return cls(config, Path(), {}, {}, np.empty(0), error)


@dataclass(frozen=True)
class Variant:
    """The trials that differ in their seed alone."""

    trials: Sequence[Trial]

    @property
    def config(self) -> Config:
        return self.trials[0].config

    @property
    def complete(self) -> bool:
        return not any(trial.error for trial in self.trials)

    @property
    def right(self) -> np.ndarray:
        """Each note's deciding figure, averaged over the seeds."""
        return np.mean([trial.right for trial in self.trials], axis=0)

    def validation(self, name: str) -> float:
        return round(float(np.mean([trial.validation[name] for trial in self.trials])), 9)

    @property
    def merit(self) -> tuple[float, ...]:
        """From validation alone. A tie goes to the order with fewer stages to run."""
        deciding, second = map(self.validation, self.trials[0].headline)
        return deciding, -len(self.config.order), second


def judged_part(corpus: Corpus) -> str:
    """The notes that a sweep reports on: the test notes, where there are any."""
    return TEST if corpus.kept(TEST) else VALIDATION


def record_trial(job: Training, order: Order, path: Path, *, k: int, oracle: bool) -> None:
    """Put the trained stages together, score them, and keep nothing but the record."""
    folder = job.folder / ".model"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        record = _score(*assemble_with_answers(job, order, folder), job.corpus, k, oracle)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    with atomic_file(path) as draft:
        draft.write_text(record.model_dump_json(), encoding="utf-8")


def _score(
    model: Cascade, held_out: HeldOut | None, corpus: Corpus, k: int, oracle: bool
) -> TrialRecord:
    task = model.manifest.task
    validation = _validation_marks(model, held_out, corpus, k).figures(k)

    notes = corpus.split.parts[judged_part(corpus)]
    assessment = Assessment(model, notes, k)
    if oracle and serves_oracle(model.manifest):
        assessment.metrics["oracle"] = measure_oracle(model, notes, k)
    right = deciding_by_note(assessment.marks, k)
    kept = ("accuracy", "macro_f1", "top_k_accuracy", *task.headline)
    return TrialRecord(
        validation={name: validation[name] for name in kept},
        headline=task.headline,
        metrics=assessment.metrics,
        right=(right.earned if isinstance(right, Ratio) else right).tolist(),
    )


def _validation_marks(model: Cascade, held_out: HeldOut | None, corpus: Corpus, k: int) -> Marks:
    notes, classes, task = corpus.kept(VALIDATION), Classes.of(model.manifest), model.manifest.task
    if not (model.scorer.ranker and held_out):
        key = AnswerKey.of(notes, classes, task)
        return Marks(key, Answers(model.scorer, key, notes, k).top)
    # The sources on words were fitted on these notes too, so use their out-of-fold answers.
    own = set(map(id, notes))
    answers = held_out.select([row for row, note in enumerate(held_out.notes) if id(note) in own])
    key = AnswerKey.of(answers.notes, classes, task)
    assigned = task.selected(answers.probabilities).sum(axis=1)
    return Marks(key, TopCodes(answers.diseases, answers.probabilities, assigned))


def deciding_by_note(marks: Marks, k: int) -> ByNote:
    """The figure by which trials are ranked, for each note that it counts."""
    return within(marks.by_note(k)[marks.key.task.headline[0]], marks.key.counted)
