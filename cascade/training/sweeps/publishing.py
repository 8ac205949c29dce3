"""Writes a sweep's folder: first the winner and the trials, and then the baselines beside them."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cascade.errors import CascadeError, option
from cascade.evaluation.assess import METRICS, REPORT, Assessment
from cascade.evaluation.inputs import check_out
from cascade.files import atomic_file, atomic_folder, write_json
from cascade.models.folder import check_destination
from cascade.records.output import write_rows
from cascade.reports.sweep_report import sweep_report
from cascade.training.assemble import assemble
from cascade.training.corpus import Corpus
from cascade.training.splits import VALIDATION
from cascade.training.sweeps.results import rankings, summarize, trial_rows
from cascade.training.sweeps.runner import Runner
from cascade.training.train import add_baselines, write_assessment

SUMMARY, TABLE, BEST = "sweep.json", "sweep.csv", "best"


@dataclass(frozen=True)
class Sweep:
    """`best` is the winner's model folder, `trials` the rows of sweep.csv, `metrics` sweep.json."""

    best: Path
    trials: list[dict[str, Any]] = field(repr=False)
    metrics: dict[str, Any] = field(repr=False)


def check_sweep_destination(out: Path, overwrite: bool) -> None:
    check_out(out, SUMMARY, TABLE, REPORT, BEST)
    if (out / SUMMARY).exists() and not overwrite:
        raise CascadeError(
            f"{out} already holds a sweep. Add {option('overwrite', True)} to replace it."
        )
    check_destination(out / BEST, overwrite)


class Publisher:
    """Every process makes one, and only the first calls it."""

    def __init__(self, runner: Runner, corpora: dict[int, Corpus], out: Path) -> None:
        self._runner, self._corpora, self._out = runner, corpora, out
        self._winner, self._job = runner.finished_winner()
        self._assessment: Assessment | None = None

    def publish(self, overwrite: bool) -> Sweep:
        runner, winner, job = self._runner, self._winner, self._job
        # Built inside the workspace, so that a kill leaves nothing beside `out`.
        staged = runner.folder / ".sweep"
        shutil.rmtree(staged, ignore_errors=True)
        (staged / BEST).mkdir(parents=True)
        best = assemble(job, winner.config.order, staged / BEST)
        self._assessment = write_assessment(best, job.corpus)

        rows = trial_rows(runner.variants, winner, self._corpora)
        write_rows(rows, staged / TABLE)
        summary = summarize(runner.plan, runner.variants, winner, job.corpus.split.task, runner.k)
        summary = self._write_summary(summary, staged, baselines=False)

        check_sweep_destination(self._out, overwrite)
        with atomic_folder(self._out) as draft:
            draft.rmdir()
            staged.rename(draft)
        return Sweep(self._out / BEST, rows, summary)

    def add_baselines(self, published: Sweep) -> Sweep:
        if self._assessment:
            add_baselines(self._assessment, self._job.corpus, published.best)
        summary = self._write_summary(published.metrics, self._out, baselines=True)
        return Sweep(published.best, published.trials, summary)

    def _write_summary(
        self, summary: dict[str, Any], folder: Path, *, baselines: bool
    ) -> dict[str, Any]:
        runner, job = self._runner, self._job
        best = json.loads((folder / BEST / METRICS).read_bytes()) if self._assessment else None
        is_blended = job.config.lexical and VALIDATION not in job.corpus.learned_parts
        summary = summary | {
            "thresholds": rankings(runner.variants, self._corpora, runner.k, baselines=baselines),
            "best": best,
            "blended_accuracy": best["accuracy"] if best and is_blended else None,
        }
        with atomic_file(folder / SUMMARY) as results, atomic_file(folder / REPORT) as page:
            write_json(summary, results)
            page.write_text(sweep_report(summary), encoding="utf-8")
        return summary
