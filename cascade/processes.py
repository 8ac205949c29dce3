"""Sharing work among the processes that `accelerate launch` starts. One alone works the same."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TypeVar, cast

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.state import AcceleratorState
from accelerate.utils import broadcast_object_list, gather_object, parse_flag_from_env

from cascade.config import Precision
from cascade.errors import CascadeError
from cascade.models.hardware import resolve_precision

Item = TypeVar("Item")

# The others wait while the first process reads the notes or fits the baselines.
_PATIENCE = timedelta(hours=6)
_GATHERED_AT_ONCE = 4096


def processes() -> PartialState:
    # `accelerate launch --cpu` sets this.
    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
    return PartialState(cpu=on_cpu, timeout=_PATIENCE)


def training_precision(precision: Precision) -> Precision:
    """The setting, or else the launcher's --mixed_precision, or else the device's best."""
    launched_with = os.environ.get("ACCELERATE_MIXED_PRECISION")
    if precision == "auto" and launched_with in ("bf16", "fp16"):
        precision = cast(Precision, launched_with)
    device = processes().device
    if precision == "fp16" and device.type == "cpu":
        raise CascadeError("Training in fp16 needs a GPU. Set precision=auto.")
    return resolve_precision(precision, device)


def new_accelerator(precision: Precision) -> Accelerator:
    # Accelerate fixes one precision for the whole process, but each training has its own.
    AcceleratorState._reset_state()
    return Accelerator(
        mixed_precision="no" if precision == "fp32" else precision,
        cpu=processes().device.type == "cpu",
        # Processes may run different numbers of passes a step, so a pass must not synchronize.
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )


def on_first_process(work: Callable[[], Item]) -> Item:
    """Do `work` once. Every process gets its result, or its CascadeError."""
    state = processes()
    if state.num_processes == 1:
        return work()
    outcome: Item | CascadeError | None = None
    if state.is_main_process:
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
    return sum(gather_object([counts]), Counter()) if processes().num_processes > 1 else counts


def own_share(items: Iterable[Item]) -> Iterator[Item]:
    """This process's items. Nothing is repeated to even out the shares."""
    state = processes()
    return itertools.islice(items, state.process_index, None, state.num_processes)


def merge_shares(results: Iterable[Item]) -> Iterator[Item]:
    """Every process's results for its `own_share`, back in the items' order."""
    results = iter(results)
    if processes().num_processes == 1:
        yield from results
        return
    while any(shares := gather_object([list(itertools.islice(results, _GATHERED_AT_ONCE))])):
        for place in range(len(shares[0])):
            yield from (share[place] for share in shares if place < len(share))
