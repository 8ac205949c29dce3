"""One model on one thread, fed with batches of whichever requests are waiting."""

import asyncio
import contextlib
import copy
import gc
import itertools
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from fastapi import HTTPException

from cascade.errors import CascadeError
from cascade.inference.answering import Answerer
from cascade.inference.cascade import Cascade
from cascade.inference.pieces import PIECE_WEIGHT, pieces, weight_of
from cascade.inference.prediction import Prediction, Request
from cascade.inference.scorer import Scorer
from cascade.note import Note
from cascade.serving.metrics import Metrics

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

# Explaining costs several passes, so its pieces are smaller.
_EXPLAINED_WEIGHT = 16
_EXPLAINING_AT_ONCE = 4
# Callers who were just answered are awaited for this share of their batch's time.
_LINGER = 0.1
_WARM_UP = "Acude Ana Ruiz, de Soria, el 3/2/2024 por dolor de dos semanas. No tiene fiebre."


@dataclass
class _Job:
    # One model answers all of a request, even if another takes over halfway.
    model: Cascade
    notes: Sequence[Note]
    request: Request
    answer: asyncio.Future[list[Prediction]]


class _TakingTurns:
    """A scorer for use on another thread. Each of its passes queues for the model's own."""

    def __init__(self, scorer: Scorer, thread: ThreadPoolExecutor) -> None:
        self._scorer, self._thread = scorer, thread

    def __getattr__(self, name: str) -> Any:
        return getattr(self._scorer, name)

    def score(self, *arguments: Any, **options: Any) -> Any:
        return self._thread.submit(self._scorer.score, *arguments, **options).result()


class Engine:
    """All but `__init__` and `close` is for the event loop's thread."""

    def __init__(self, load: Callable[[], Cascade], max_queue: int, metrics: Metrics) -> None:
        self._load = load
        self._max_queue = max_queue
        self._metrics = metrics
        self._thread = ThreadPoolExecutor(1, "model")
        self._explaining = ThreadPoolExecutor(_EXPLAINING_AT_ONCE, "explain")
        self._jobs = deque[_Job]()
        self._weight = 0
        self._arrival = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._reloading = asyncio.Lock()
        # Each is given a new model before it answers, off the event loop.
        self.on_load: list[Callable[[Cascade], None]] = []
        metrics.waiting.set_function(lambda: self._weight)
        self._use(self._thread.submit(self._warm_model).result())

    async def predict(self, notes: Sequence[Note], request: Request) -> list[Prediction]:
        """A long request goes to the back of the queue after each piece, so none waits long."""
        if self._weight >= self._max_queue:
            raise HTTPException(429, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        model = self.model
        predictions: list[Prediction] = []
        self._weight += (weight := weight_of(notes))
        try:
            for piece in pieces(notes, _EXPLAINED_WEIGHT if request.explain else PIECE_WEIGHT):
                job = _Job(model, piece, request, asyncio.get_running_loop().create_future())
                if request.explain:
                    [outcome] = await self.in_turns(_answer_all, model, [job])
                    self._finish(job, outcome)
                else:
                    self._enqueue(job)
                predictions += await job.answer
        finally:
            self._weight -= weight
        return predictions

    async def call(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run other work that needs the model, between two batches."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def in_turns(self, work: Callable[..., Result], model: Cascade, *rest: Any) -> Result:
        """Run work that makes many passes of the model, letting others' batches in between."""
        sharing = copy.copy(model)
        sharing.scorer = cast(Scorer, _TakingTurns(model.scorer, self._thread))
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._explaining, work, sharing, *rest)

    async def reload(self) -> None:
        """Load the model's folder again. The old model answers meanwhile, and stays on failure."""
        async with self._reloading:
            self._use(await asyncio.to_thread(self._warm_model))
            if gc.get_freeze_count():
                settle_memory()
        logger.info("Model %s answers from now on.", self.model.manifest.id)

    def close(self) -> None:
        self._explaining.shutdown()
        self._thread.shutdown()

    def _enqueue(self, job: _Job) -> None:
        self._jobs.append(job)
        self._arrival.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    def _warm_model(self) -> Cascade:
        model = self._load()
        model.predict([Note("", _WARM_UP)])
        for prepare in self.on_load:
            prepare(model)
        return model

    def _use(self, model: Cascade) -> None:
        self.model = model
        self._metrics.model.info({"id": model.manifest.id})

    async def _work(self) -> None:
        while self._jobs:
            batch, start = self._take_batch(), time.monotonic()
            outcomes = await self.call(_answer_all, batch[0].model, batch)
            self._metrics.batch_notes.observe(sum(len(job.notes) for job in batch))
            for job, outcome in zip(batch, outcomes, strict=True):
                self._finish(job, outcome)
            callers = len(batch) + len(self._jobs)
            if callers > 1:
                await self._linger(callers, _LINGER * (time.monotonic() - start))

    def _take_batch(self) -> list[_Job]:
        """The oldest job, and those after it that ask the same of the model."""
        batch, others = [self._jobs.popleft()], []
        room = self.model.scorer.chunk_notes - weight_of(batch[0].notes)
        while self._jobs and room > 0:
            job = self._jobs.popleft()
            if job.request == batch[0].request and job.model is batch[0].model:
                batch.append(job)
                room -= weight_of(job.notes)
            else:
                others.append(job)
        self._jobs.extendleft(reversed(others))
        return batch

    def _finish(self, job: _Job, outcome: list[Prediction] | Exception) -> None:
        if job.answer.cancelled():
            return
        if isinstance(outcome, Exception):
            job.answer.set_exception(outcome)
            return
        self._metrics.notes.inc(len(outcome))
        self._metrics.outside.inc(sum(prediction.outside for prediction in outcome))
        job.answer.set_result(outcome)

    async def _linger(self, callers: int, seconds: float) -> None:
        """Busy callers come straight back, and one large batch is cheaper than two small ones."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self._jobs) < callers and self._weight < self.model.scorer.chunk_notes:
                    self._arrival.clear()
                    await self._arrival.wait()


def settle_memory() -> None:
    """Keep what is loaded out of the collector's rounds, which would pause for half a second."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    # From here on the rounds are short, and a failed request's body should not wait long for one.
    gc.set_threshold(2000)


def _answer_all(model: Cascade, jobs: list[_Job]) -> list[list[Prediction] | Exception]:
    """Each job's predictions, or its error. One caller's failure is not its neighbours'."""
    try:
        answerer = Answerer(model.scorer, jobs[0].request)
    except CascadeError as refusal:
        return [CascadeError(str(refusal)) for _ in jobs]
    except Exception as error:
        return [error for _ in jobs]
    try:
        notes = model.preparer.anonymize(note for job in jobs for note in job.notes)
        predictions = answerer.stream(notes)
        return [list(itertools.islice(predictions, len(job.notes))) for job in jobs]
    except Exception as error:
        if len(jobs) > 1:
            return [outcome for job in jobs for outcome in _answer_all(model, [job])]
        # Such as running out of memory: the server's trouble, and not the caller's mistake.
        return [HTTPException(500, str(error)) if isinstance(error, CascadeError) else error]
