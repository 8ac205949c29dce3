"""Prediction in worker processes, which fills the cores and keeps an accelerator busy.

Each worker has a copy of the whole model but what is on the accelerator. It anonymizes a job's
notes, runs the sources on words, tokenizes and decides, and asks this process only for logits.
Threads would not do: that work is Python's, and holds its lock.
"""

import io
import itertools
import multiprocessing
import os
import pickle
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from anonymize import Anonymizer
from cascade.deidentify.running import anonymize_notes
from cascade.errors import naming_flags, option
from cascade.inference.answering import Answerer
from cascade.inference.pieces import pieces
from cascade.inference.prediction import Prediction
from cascade.inference.preparing import Preparer
from cascade.models.neural import advising_on_batches
from cascade.models.runtime import Runtime
from cascade.models.tokens import Window
from cascade.note import Note
from cascade.reports.language import current_language, in_language
from cascade.workers import Workers, copies_that_fit, own_cores

# Enough to fill the device's batches, and few enough that its first work comes soon.
JOB_NOTES = 1024
# Fewer jobs are done before workers could start.
_LEAST_JOBS = 4
# Each holds a tokenizer and the word lists.
_MOST_WORKERS = 16

# A job's notes, and the line on which its worker may ask.
_Job = tuple[list[Note], int]


def stream_predictions(
    preparer: Preparer, answerer: Answerer, notes: Iterable[Note]
) -> Iterator[Prediction]:
    """Anonymize and answer notes in order. Workers help if there are many."""

    def alone(jobs: Iterable[Iterable[Note]]) -> Iterator[Prediction]:
        return answerer.stream(preparer.anonymize(itertools.chain.from_iterable(jobs)))

    scorer, jobs = answerer.scorer, pieces(notes, JOB_NOTES)
    if not scorer.on_accelerator:
        # An encoder's layers fill the cores by themselves.
        if (reading := scorer.manifest.components.reading) and reading.layers != 0:
            yield from alone([notes])
            return
        yield from alone(itertools.islice(jobs, _LEAST_JOBS))
    ahead = list(itertools.islice(jobs, _LEAST_JOBS))
    rest = itertools.chain(ahead, jobs)
    if len(ahead) == _LEAST_JOBS and (count := worker_count(scorer.on_accelerator)):
        yield from _with_workers(preparer, answerer, rest, count)
    elif ahead:
        yield from alone(rest)


def worker_count(on_accelerator: bool) -> int:
    """A device takes a core to feed, and two workers at least, as each waits while it works."""
    # A process of `multiprocessing.Pool` may start no others.
    if on_accelerator and not multiprocessing.current_process().daemon:
        return min(max(own_cores() - 1, 2), _MOST_WORKERS)
    count = min(own_cores(), copies_that_fit(), _MOST_WORKERS)
    return count if count > 1 else 0


def _with_workers(
    preparer: Preparer, answerer: Answerer, jobs: Iterator[list[Note]], count: int
) -> Iterator[Prediction]:
    # `Workers.map` has two jobs a worker under way at most, so no two of them share a line.
    lines = itertools.cycle(range(2 * count))
    with (
        _Device((preparer.anonymizer, answerer), 2 * count) as device,
        Workers(_Worker(device.far_ends, option("k") != "k", current_language()), count) as workers,
    ):
        try:
            for _, (predictions, unread) in workers.map(jobs, lambda job: (job, next(lines))):
                answerer.unread.update(unread)
                yield from predictions
        except _RefusedError:
            raise device.failure from None
        finally:
            device.is_open = False


class _RefusedError(Exception):
    """The device has failed, or the run is over."""


class _Device:
    """Answers the workers, who ask first for the model, and then for its networks' logits."""

    failure: Exception

    def __init__(self, model: tuple[Anonymizer | None, Answerer], lines: int) -> None:
        self.is_open = True
        cascade = model[1].scorer.cascade
        self._runtimes = cascade.runtimes if cascade and cascade.on_accelerator else []
        self._model = _without_runtimes(model, self._runtimes)
        near_ends, self.far_ends = zip(*(multiprocessing.Pipe() for _ in range(lines)), strict=True)
        # One thread drives the device, since CUDA's libraries keep their plans for each thread.
        self._driver = ThreadPoolExecutor(1)
        # The others receive the next questions meanwhile.
        for line in near_ends:
            threading.Thread(target=self._listen, args=(line,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for line in self.far_ends:
            line.close()
        self._driver.shutdown()

    def _listen(self, line: Connection) -> None:
        # RuntimeError: Python is exiting, with predictions left unread.
        with line, suppress(EOFError, OSError, RuntimeError):
            while True:
                question = line.recv()
                if question is None:
                    line.send_bytes(self._model)
                else:
                    line.send(self._driver.submit(self._logits, *question).result())

    def _logits(
        self, network: int, notes: Sequence[Sequence[Window]], batch_tokens: int
    ) -> np.ndarray | None:
        try:
            with advising_on_batches(batch_tokens):
                return self._runtimes[network].logits(notes, batch_tokens) if self.is_open else None
        except Exception as error:  # Raised again where the caller is.
            self.failure, self.is_open = error, False
            return None


def _without_runtimes(model: object, runtimes: Sequence[Runtime]) -> bytes:
    """The model for a worker, with each runtime's number in its place."""
    numbers = {id(runtime): number for number, runtime in enumerate(runtimes)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return numbers.get(id(value))

    Pickler(buffer := io.BytesIO()).dump(model)
    return buffer.getvalue()


@dataclass
class _Worker:
    lines: Sequence[Connection]
    names_flags: bool
    language: str
    line: Connection | None = None
    model: tuple[Anonymizer | None, Answerer] | None = None

    def __call__(self, job: _Job) -> tuple[list[Prediction], Counter[str]]:
        notes, self.line = job[0], self.lines[job[1]]
        anonymizer, answerer = self.model = self.model or self._fetch_model(self.line)
        answerer.unread.clear()
        masked = anonymize_notes(notes, anonymizer, cores=1)
        with naming_flags() if self.names_flags else nullcontext(), in_language(self.language):
            return list(answerer.stream(masked)), answerer.unread

    def _fetch_model(self, line: Connection) -> tuple[Anonymizer | None, Answerer]:
        """Sent as a worker starts, it would keep the next one from starting."""
        # The other cores have workers of their own.
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        threadpool_limits(1)
        worker = self

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, network: int) -> Runtime:
                return _DistantRuntime(worker, network)

        line.send(None)
        return Unpickler(io.BytesIO(line.recv_bytes())).load()


@dataclass
class _DistantRuntime:
    worker: _Worker
    network: int

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        assert self.worker.line
        self.worker.line.send((self.network, notes, batch_tokens))
        if (logits := self.worker.line.recv()) is None:
            raise _RefusedError
        return logits
