"""The device and number format to compute with."""

import logging
from contextlib import suppress
from dataclasses import dataclass

import torch

from cascade.config import Precision
from cascade.errors import CascadeError, option
from cascade.gpus import gpu_problem, has_usable_gpu
from cascade.processes import is_launched, processes
from cascade.workers import all_cores

logger = logging.getLogger(__name__)

# Torch's own count of threads ignores a container's quota of cores.
torch.set_num_threads(min(torch.get_num_threads(), all_cores()))

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# A CPU is fastest while a batch fits its cache; a GPU wants all the work it can hold.
_CPU_BATCH_TOKENS = 2560
_GPU_BATCH_TOKENS = 32768


@dataclass(frozen=True)
class Hardware:
    """Where and how a model predicts."""

    device: torch.device
    dtype: torch.dtype
    batch_tokens: int

    @classmethod
    def choose(
        cls,
        device: str | torch.device | None = None,
        precision: Precision = "auto",
        batch_tokens: int | None = None,
    ) -> "Hardware":
        device = _checked_device(device or _default_device())
        if batch_tokens is not None and batch_tokens < 1:
            raise CascadeError(
                f"{option('batch_tokens')} is {batch_tokens}. Give a count, such as 4096."
            )
        usual = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
        precision = resolve_precision(precision, device)
        logger.info("The encoder runs on %s, in %s.", device_name(device), precision)
        return cls(device, DTYPES[precision], batch_tokens or usual)

    @property
    def chunk_notes(self) -> int:
        """Notes scored together: enough to fill the batches of every width."""
        return 512 if self.device.type == "cpu" else 8192


def _default_device() -> str | torch.device:
    if is_launched():
        return processes().device
    return (has_usable_gpu() and torch.accelerator.current_accelerator()) or "cpu"


def _checked_device(name: str | torch.device) -> torch.device:
    problem = gpu_problem() if str(name).startswith("cuda") else None
    if not problem:
        with suppress(RuntimeError, AssertionError):
            return torch.empty(0, device=name).device
    advice = f"Try {option('device', 'cpu')}."
    raise CascadeError(f"No device {name} is available. {problem or advice}")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return "the CPU" if device.type == "cpu" else str(device)


def resolve_precision(precision: Precision, device: torch.device) -> Precision:
    """bf16 where the hardware has it; otherwise fp16 on a GPU, and fp32 on a CPU."""
    if precision != "auto":
        if precision not in DTYPES:
            raise CascadeError(f"Unknown precision {precision}. Use auto, {', '.join(DTYPES)}.")
        return precision
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return "bf16" if features.get("avx512_bf16") or features.get("amx_bf16") else "fp32"
