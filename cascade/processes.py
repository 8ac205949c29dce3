"""Sharing work among the processes that `accelerate launch` starts.

One alone works the same, and imports no torch for it.
"""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar, cast

from cascade.errors import CascadeError

if TYPE_CHECKING:
    from accelerate import PartialState

Item = TypeVar("Item")

# The others wait while the first process reads the notes or fits the baselines.
_PATIENCE = timedelta(hours=6)
_GATHERED_AT_ONCE = 4096
# What torchrun and the MPI launchers set.
_LAUNCHER_SIZES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")


def processes() -> "PartialState":
    import torch
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    # `accelerate launch --cpu` sets this.
    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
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

    outcome: Item | CascadeError | None = None
    if process_index() == 0:
        try:
            outcome = work()
        except CascadeError as error:
            outcome = error
    [outcome] = broadcast_object_list([outcome])
    if isinstance(outcome, CascadeError):
        raise outcome
    return cast(Item, outcome)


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
