"""A runtime turns token windows into logits. Nothing here needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cascade.config import Precision
from cascade.models.tokens import Window


@dataclass(frozen=True)
class Placement:
    """Where and how the caller wants an encoder run. What is unset suits the machine."""

    device: str | None = None
    precision: Precision = "auto"
    batch_tokens: int | None = None


class Runtime(Protocol):
    """One network, ready to answer."""

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        """A row for each note, pooled over its windows."""
