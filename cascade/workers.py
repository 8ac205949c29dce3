"""A pool of worker processes for CPU work, which never outlives the process that started it."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

Item = TypeVar("Item")
Job = TypeVar("Job")
Result = TypeVar("Result")

# How torchrun and the MPI launchers say how many processes they started on this machine.
_LOCAL_SIZES = (
    "LOCAL_WORLD_SIZE",
    "MPI_LOCALNRANKS",
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MV2_COMM_WORLD_LOCAL_SIZE",
)
_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")

# Torch's threads spin while they wait for one another, so that on busy cores two are far slower
# than one. With a short spin they are not. OpenMP reads this when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")

_work: Callable[[Any], Any]


def all_cores() -> int:
    """The machine's cores, within the limits of this process's container and affinity."""
    import loky

    return int(loky.cpu_count())


def own_cores() -> int:
    """The cores that this process may fill while a launcher's other ranks work too."""
    if multiprocessing.parent_process():
        # Whoever started it is sharing the work out already.
        return 1
    sizes = (os.environ.get(name, "") for name in _LOCAL_SIZES)
    ranks = next((int(size) for size in sizes if size.isdecimal()), 1)
    return max(all_cores() // max(ranks, 1), 1)


def copies_that_fit() -> int:
    """How many more processes of this one's size would take half of the free memory."""
    import psutil

    free = psutil.virtual_memory().available
    # A container's limit is not in that figure. The file says "max" where there is none.
    with suppress(OSError, ValueError):
        free = min(free, int(_MEMORY_LIMIT.read_text(encoding="ascii")))
    return int(free // 2 // psutil.Process().memory_info().rss)


class Workers(Generic[Job, Result]):
    """`count` processes that each call `work`, for as long as the `with` block lasts.

    `work` is pickled once for each of them, so it may carry a model or word lists. Loky starts
    clean processes, which neither inherit CUDA nor run the caller's script again.
    """

    def __init__(self, work: Callable[[Job], Result], count: int) -> None:
        import loky

        self.count = count
        # Only this process holds the writing end, so the pipe closes however the process dies.
        self._lifeline = multiprocessing.Pipe(duplex=False)
        # A worker's tables fill as it works, which loky would take for a leak, and restart it.
        limit = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
        self._pool = loky.ProcessPoolExecutor(
            count, initializer=_start, initargs=(self._lifeline[0], work), env=limit
        )
        with _interrupts_ignored():
            self._pool.submit(int)  # The first job starts them all.

    def submit(self, job: Job) -> Future[Result]:
        return self._pool.submit(_run, job)

    def map(
        self, items: Iterable[Item], job_of: Callable[[Item], Job]
    ) -> Iterator[tuple[Item, Result]]:
        """Each item with its job's result, in order, reading two items a worker ahead."""
        items = iter(items)
        pending: deque[tuple[Item, Future[Result]]] = deque()
        while True:
            for item in itertools.islice(items, 2 * self.count - len(pending)):
                pending.append((item, self.submit(job_of(item))))
            if not pending:
                return
            item, result = pending.popleft()
            yield item, result.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        for end in self._lifeline:
            end.close()


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Ctrl-C is the parent's to handle. Workers started in this block ignore it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start(lifeline: Connection, work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()


def _exit_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _run(job: Any) -> Any:
    return _work(job)
