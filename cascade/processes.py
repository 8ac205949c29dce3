"""Sharing work among the processes that `accelerate launch` starts.

Each function also works in a single process, and then imports no torch.
"""

import itertools
import os
import secrets
import signal
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from cascade.errors import CascadeError
from cascade.gpus import has_usable_gpu

if TYPE_CHECKING:
    from accelerate import PartialState

Item = TypeVar("Item")

# The others wait while the first process reads the notes or fits the baselines.
_PATIENCE = timedelta(hours=6)
_GATHERED_AT_ONCE = 4096
# How long a network disk may take to show a new file, and a stopped process to tidy up.
_DISK_SECONDS = 30
_STOP_SECONDS = 10
# What torchrun and the MPI launchers set.
_LAUNCHER_SIZES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")


def processes() -> "PartialState":
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    # `accelerate launch --cpu` sets this.
    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not has_usable_gpu()
    return PartialState(cpu=on_cpu, timeout=_PATIENCE)


def is_launched() -> bool:
    return any(name in os.environ for name in (*_LAUNCHER_SIZES, "ACCELERATE_USE_CPU"))


def process_count() -> int:
    return processes().num_processes if is_launched() else 1


def process_index() -> int:
    return processes().process_index if process_count() > 1 else 0


def on_first_process(work: Callable[[], Item]) -> Item:
    """Do `work` once. Every process gets its result, or its CascadeError."""
    if process_count() == 1:
        return work()
    from accelerate.utils import broadcast_object_list

    if process_index() == 0:
        try:
            result = work()
        except Exception as error:
            # Or else the others would wait for hours, on machines where no launcher stops them.
            broadcast_object_list([error if isinstance(error, CascadeError) else SystemExit(1)])
            raise
        broadcast_object_list([result])
        return result
    [outcome] = broadcast_object_list([None])
    if isinstance(outcome, CascadeError | SystemExit):
        raise outcome
    return cast(Item, outcome)


def on_every_process(work: Callable[[], Item]) -> Item:
    """Do `work` in each process. A CascadeError in any of them is raised in all."""
    if process_count() == 1:
        return work()
    result = failure = None
    try:
        result = work()
    except CascadeError as error:
        failure = CascadeError(f"On {socket.gethostname()}: {error}")
    if failure := next(filter(None, _from_each(failure)), None):
        raise failure
    return cast(Item, result)


def require_shared(folder: Path) -> None:
    """Refuse to go on unless every process sees the first one's `folder`."""
    if process_count() == 1:
        return
    probe = folder / on_first_process(lambda: f".probe-{secrets.token_hex(8)}")

    def look() -> None:
        deadline = time.monotonic() + _DISK_SECONDS
        while not probe.exists():
            if time.monotonic() > deadline:
                raise CascadeError(
                    f"{folder} is not the folder that the first machine writes. Put the output on "
                    "a disk that all the machines share, under the same path."
                )
            time.sleep(0.1)

    on_first_process(probe.touch)
    try:
        on_every_process(look)
    finally:
        probe.unlink(missing_ok=True)


def end_soon_after_signals() -> None:
    """Make sure that a launched command ends when told to. Call it from the main thread.

    Python runs no signal handler while a process waits for the others, but it does write the
    signal's number to a socket, which another thread can read.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        while (number := reader.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_STOP_SECONDS)
        os._exit(128 + number)

    threading.Thread(target=watch, daemon=True).start()


def total_of(counts: Counter[Item]) -> Counter[Item]:
    """Every process's counts, added up."""
    return sum(_from_each(counts), Counter()) if process_count() > 1 else counts


def own_share(items: Iterable[Item]) -> Iterator[Item]:
    """This process's items. Nothing is repeated to even out the shares."""
    return itertools.islice(items, process_index(), None, process_count())


def merge_shares(results: Iterable[Item]) -> Iterator[Item]:
    """Every process's results for its `own_share`, back in the items' order."""
    results = iter(results)
    if process_count() == 1:
        yield from results
        return
    while any(shares := _from_each(list(itertools.islice(results, _GATHERED_AT_ONCE)))):
        for index in range(len(shares[0])):
            yield from (share[index] for share in shares if index < len(share))


def _from_each(value: Item) -> list[Item]:
    from accelerate.utils import gather_object

    return gather_object([value])
