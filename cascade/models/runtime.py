"""A runtime turns token windows into logits. Nothing here needs torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cascade.config import Precision
from cascade.models.tokens import NoteTokenizer, Window

# Notes that a CPU scores together: enough to fill the batches of every width.
CPU_CHUNK_NOTES = 512


@dataclass(frozen=True)
class Placement:
    """Where and how the caller wants an encoder run. What is unset suits the machine."""

    device: str | None = None
    precision: Precision = "auto"
    batch_tokens: int | None = None


class Runtime(Protocol):
    """One network, ready to answer."""

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        """A row for each note: the log-sum-exp of its windows' logits."""


@dataclass(frozen=True)
class Networks:
    """A model folder's networks on one runtime, and what it takes to feed them."""

    tokenizer: NoteTokenizer
    # Under the name of the weights file that training wrote for each.
    runtimes: Mapping[str, Runtime]
    batch_tokens: int
    chunk_notes: int = CPU_CHUNK_NOTES
    # Whether they run on a device that leaves the CPU free.
    on_accelerator: bool = False
