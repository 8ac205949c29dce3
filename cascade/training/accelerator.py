"""Accelerate's set-up for one training."""

import os
from typing import cast

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState

from cascade.config import Config, Precision
from cascade.errors import CascadeError
from cascade.models.hardware import resolve_precision
from cascade.processes import processes

# A base-size encoder needs about half this memory for a pass of this many tokens.
_LARGE_GPU_BYTES = 20 * 2**30
_LARGE_GPU_BATCH_TOKENS = 16384


def for_this_device(config: Config) -> Config:
    """The settings, with those that were left to the hardware filled in."""
    config = config.replace(precision=training_precision(config.precision))
    device = processes().device
    if device.type == "cuda" and "batch_tokens" not in config.model_fields_set:
        free, _ = torch.cuda.mem_get_info(device)
        if free >= _LARGE_GPU_BYTES:
            return config.replace(batch_tokens=_LARGE_GPU_BATCH_TOKENS)
    return config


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
    # Each training has its own precision. Accelerate keeps the first, with no public way out.
    AcceleratorState._reset_state()  # noqa: SLF001
    return Accelerator(
        mixed_precision="no" if precision == "fp32" else precision,
        cpu=processes().device.type == "cpu",
        # Processes may run different numbers of passes a step, so a pass must not synchronize.
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )
