"""Runs a sweep's trials one after another, keeping only the weights that are still needed."""

import gc
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cascade.config import Config
from cascade.errors import CascadeError
from cascade.models.encoders import Pretrained
from cascade.processes import on_first_process, process_count, process_index
from cascade.training.corpus import Corpus
from cascade.training.jobs import Training
from cascade.training.splits import VALIDATION
from cascade.training.sweeps.plan import Order, Plan, trial_columns
from cascade.training.sweeps.trials import Trial, Variant, record_trial

logger = logging.getLogger(__name__)


@dataclass
class Runner:
    """`corpora` are keyed by min_examples. A corpus or encoder that failed is its message."""

    plan: Plan
    corpora: Mapping[int, Corpus | str]
    encoders: Mapping[str, Pretrained | str | None]
    folder: Path
    k: int
    oracle: bool

    variants: list[Variant] = field(default_factory=list)
    winner: Variant | None = None
    # Settled by the first trial: with `auto`, two tokenizers could otherwise choose differently.
    _passages: bool | None = None
    _winners_job: "Training | None" = None
    _winners_stages: set[Path] = field(default_factory=set)
    # Not kept on disk: a resumed sweep tries these again, as their cause may have been mended.
    _failed_stages: dict[Path, str] = field(default_factory=dict)

    def run(self) -> None:
        for number, cell in enumerate(self.plan.cells()):
            corpus, encoder = self.corpora[cell[0].min_examples], self.encoders[cell[0].encoder]
            orders = self.plan.orders_of(cell[0])
            if isinstance(corpus, str) or isinstance(encoder, str):
                error = corpus if isinstance(corpus, str) else str(encoder)
                self.variants += [
                    Variant([Trial.failed(config.replace(order=order), error) for config in cell])
                    for order in orders
                ]
                continue
            jobs = [self._bare_job(corpus, config, encoder, number) for config in cell]
            for position, order in enumerate(orders):
                self._run_variant(jobs, order, orders[position + 1 :])

    def finished_winner(self) -> tuple[Variant, Training]:
        """The winner, and its first seed's job with the words and temperature switched on."""
        if not (self.winner and self._winners_job):
            error = next(t.error for c in self.variants for t in c.trials if t.error)
            raise CascadeError(f"No trial finished with all its seeds. The first failure: {error}")
        bare, order, base = self._winners_job, self.winner.config.order, self.plan.base
        # They are there already, unless a seed that had failed has now made this one the winner.
        bare.train_stages(order)
        config = bare.config.replace(lexical=base.lexical, temperature=base.temperature)
        return self.winner, replace(bare, config=config.replace(passages=self._passages or False))

    def _bare_job(
        self, corpus: Corpus, config: Config, encoder: Pretrained | None, cell: int
    ) -> Training:
        passages = config.passages if self._passages is None else self._passages
        # A retry would change the learning rate, which may be what the trials compare.
        words = VALIDATION in corpus.learned_parts
        bare = config.replace(lexical=words, temperature=False, passages=passages, retries=0)
        job = Training(corpus, bare, encoder, self.folder / f"{cell}-seed-{config.seed}")
        if job.networks:
            self._passages = bool(job.networks.tokenizer.passages)
        return job

    def _run_variant(self, jobs: Sequence[Training], order: Order, later: Sequence[Order]) -> None:
        needed_later = _stages(jobs, later)
        trials: list[Trial] = []
        for job in jobs:
            trials.append(self._run_trial(job, order, len(trials)))
            # Only the first seed can end up in best/: taking the luckiest would fit the noise.
            if job is not jobs[0]:
                _discard(_stages([job], [order]) - needed_later)
        variant = Variant(trials)
        self.variants.append(variant)
        own, former = _stages(jobs[:1], [order]), self._winners_stages
        if self._wins(variant):
            self.winner, self._winners_job, self._winners_stages = variant, jobs[0], own
        _discard((own | former) - needed_later - self._winners_stages)

    def _wins(self, variant: Variant) -> bool:
        if not variant.complete or self.winner is None:
            return variant.complete
        # Fewer classes make an easier task, so thresholds never compete: the first one decides.
        same_task = variant.config.min_examples == self.winner.config.min_examples
        return same_task and variant.merit > self.winner.merit

    def _run_trial(self, job: Training, order: Order, seeds_done: int) -> Trial:
        config = job.config.replace(order=order)
        number = len(self.variants) * len(self.plan.grid["seed"]) + seeds_done + 1
        path = self.folder / "trials" / f"{number}.json"
        if not on_first_process(path.is_file):
            self._announce(number, config)
            error = self._attempt(job, order, path)
            if error:
                # Its network is caught in reference cycles, and may be filling the GPU.
                gc.collect()
                logger.warning("Trial %d failed, and the sweep goes on: %s", number, error)
                return Trial.failed(config, error)
        return on_first_process(lambda: Trial.load(config, path))

    def _attempt(self, job: Training, order: Order, path: Path) -> str | None:
        """Train and score a trial. Returns why it failed, if it did."""
        stage = None
        try:
            for stage, key in job.stages(order).items():
                if stage in self._failed_stages:
                    return self._failed_stages[stage]
                job.train_stage(key)
            stage = None
            on_first_process(lambda: record_trial(job, order, path, k=self.k, oracle=self.oracle))
        except Exception as error:
            if _ends_the_sweep(error):
                raise
            # A library's message may quote a note.
            known = isinstance(error, CascadeError)
            message = str(error) if known else f"Internal error: {type(error).__name__}."
            if stage:
                self._failed_stages[stage] = message
            return message
        return None

    def _announce(self, number: int, config: Config) -> None:
        columns = trial_columns(config, config.order)
        varied = [f"{key}={columns[key]}" for key, values in self.plan.grid.items() if values[1:]]
        name = ", ".join([columns["order"], *varied])
        logger.info("Trial %d of %d: %s", number, self.plan.trials, name)


def _stages(jobs: Iterable[Training], orders: Sequence[Order]) -> set[Path]:
    own = {stage for job in jobs for order in orders for stage in job.stages(order)}
    return own | {job.networks.adapted_folder for job in jobs if job.networks and orders}


def _discard(stages: Iterable[Path]) -> None:
    if process_index() == 0:
        for stage in stages:
            shutil.rmtree(stage, ignore_errors=True)


def _ends_the_sweep(error: Exception) -> bool:
    """A full disk is no trial's fault, and a process that fails alone can't rejoin the others."""
    out_of_memory = isinstance(error.__context__, RuntimeError | MemoryError)
    in_every_process = isinstance(error, CascadeError) and not out_of_memory
    return isinstance(error, OSError) or (process_count() > 1 and not in_every_process)
