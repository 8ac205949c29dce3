"""One trial of a sweep: a bare cascade of one order, and the record of how it did."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from cascade.config import Config
from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.assess import figures, measure, measure_oracle
from cascade.files import atomic_file
from cascade.inference.cascade import Cascade
from cascade.training.assemble import assemble
from cascade.training.corpus import Corpus
from cascade.training.splits import TEST, VALIDATION
from cascade.training.stages import Job
from cascade.training.sweeps.plan import Order

FIGURES = (
    "accuracy",
    "micro_f1",
    "macro_f1",
    "weighted_f1",
    "top_k_accuracy",
    "top_k_f1",
    "accuracy_all_notes",
)


class Record(BaseModel):
    """A finished trial, as it is kept for resuming."""

    format_version: Literal[1] = 1
    validation: dict[str, float]
    # What a metrics.json would hold for the judged part.
    metrics: dict[str, Any]
    # Whether the first suggestion was right, for each covered note of that part.
    right: list[bool]


@dataclass(frozen=True)
class Trial:
    """The little that stays in memory of a record, or else why there is none."""

    config: Config
    record: Path
    validation: dict[str, float]
    figures: dict[str, float]
    right: np.ndarray
    error: str | None = None

    @classmethod
    def load(cls, config: Config, path: Path) -> "Trial":
        record = Record.model_validate_json(path.read_bytes())
        found = {name: record.metrics[name] for name in FIGURES}
        for stage, result in record.metrics["per_stage"].items():
            found[f"stage_{stage}_accuracy"] = result["accuracy"]
        if oracle := record.metrics.get("oracle"):
            found |= {f"oracle_{name}": value for name, value in oracle["model"].items()}
            found["lookup_accuracy"] = oracle["lookup"]["accuracy"]
        return cls(config, path, record.validation, found, np.array(record.right))

    @classmethod
    def failed(cls, config: Config, error: str) -> "Trial":
        return cls(config, Path(), {}, {}, np.empty(0), error)


@dataclass(frozen=True)
class Candidate:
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
        """For each note, the share of the seeds that got it right."""
        return np.mean([trial.right for trial in self.trials], axis=0)

    def validation(self, name: str) -> float:
        return round(float(np.mean([trial.validation[name] for trial in self.trials])), 9)

    @property
    def merit(self) -> tuple[float, ...]:
        """From validation alone. A tie goes to the order with fewer stages to run."""
        stages = len(self.config.order)
        return self.validation("accuracy"), -stages, self.validation("top_k_accuracy")


def judged_part(corpus: Corpus) -> str:
    """The notes that a sweep reports on: the test notes, where there are any."""
    return TEST if corpus.kept(TEST) else VALIDATION


def record_trial(job: Job, order: Order, path: Path, *, k: int, oracle: bool) -> None:
    """Put the trained stages together, score them, and keep nothing but the record."""
    folder = job.folder / ".model"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        record = _score(assemble(job, order, folder), job.corpus, k, oracle and bool(order))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    with atomic_file(path) as draft:
        draft.write_text(record.model_dump_json(), encoding="utf-8")


def _score(model: Cascade, corpus: Corpus, k: int, oracle: bool) -> Record:
    notes = corpus.kept(VALIDATION)
    key = AnswerKey.of(notes, model.labels)
    validation = figures(key, key.rank(model.scorer.score(texts_of(notes)).log_probs, k), k)

    notes = corpus.split.parts[judged_part(corpus)]
    key = AnswerKey.of(notes, model.labels)
    scores = model.scorer.score(texts_of(notes))
    metrics = measure(model, key, scores, {}, k)
    if oracle:
        metrics["oracle"] = measure_oracle(model, notes, k)
    return Record(
        validation={name: validation[name] for name in ("accuracy", "macro_f1", "top_k_accuracy")},
        metrics=metrics,
        right=key.hits(key.rank(scores.log_probs, k))[key.covered].tolist(),
    )
