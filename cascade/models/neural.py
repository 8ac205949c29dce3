"""The cascade as a source: texts in, the trained diseases' probabilities out, on any runtime."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import numpy as np

from cascade.errors import CascadeError, option
from cascade.models.chain import Chain
from cascade.models.fused import Fused
from cascade.models.runtime import Runtime
from cascade.models.scores import Scores
from cascade.models.tokens import cut_like
from cascade.models.tree import Prefix


@dataclass
class CascadeSource:
    architecture: Chain | Fused
    batch_tokens: int
    # Notes to score together: enough to fill the batches of every width.
    chunk_notes: int
    on_accelerator: bool = False

    @property
    def runtimes(self) -> list[Runtime]:
        if isinstance(self.architecture, Fused):
            return [self.architecture.network]
        return list(self.architecture.networks.values())

    def score(self, texts: Sequence[str], whole: str | None = None) -> Scores:
        """With `whole`, the texts are copies of it that each lack a stretch."""
        tokenizer = self.architecture.tokenizer
        notes = tokenizer.encode(texts)
        if whole is not None and tokenizer.passages:
            # Cut afresh, every passage would shift, which can outweigh what was removed.
            [original] = tokenizer.encode([whole])
            notes = [cut_like(original, note) for note in notes]
        with advising_on_batches(self.batch_tokens):
            scores = self.architecture.score(notes, self.batch_tokens)
        cut = [row for row, note in enumerate(notes) if len(note) > self.architecture.capacity]
        return dataclasses.replace(scores, log_probs=_checked(scores.log_probs), cut=cut)

    def score_given(self, texts: Sequence[str], prefixes: Sequence[Prefix]) -> np.ndarray:
        """Oracle mode: log-probabilities once the true relations are known."""
        notes = self.architecture.tokenizer.encode(texts)
        with advising_on_batches(self.batch_tokens):
            given = self.architecture.score_given(notes, prefixes, self.batch_tokens)
        return _checked(given).astype(float)


def advising_on_batches(batch_tokens: int) -> AbstractContextManager[None]:
    return advising_on_memory(
        f"Lower {option('batch_tokens')} (in training, batch_tokens), which is now {batch_tokens}."
    )


@contextmanager
def advising_on_memory(advice: str) -> Iterator[None]:
    """Turn running out of memory into a message that names the setting to lower."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # Torch's own class is told by its name, and its CPU allocator raises a plain RuntimeError.
        exhausted = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
        if exhausted or "can't allocate memory" in str(error):
            raise CascadeError(f"Out of memory. {advice}") from None
        raise


def _checked(log_probs: np.ndarray) -> np.ndarray:
    """NaN would rank as the commonest disease, and look like an answer."""
    if np.isnan(log_probs).any():
        raise CascadeError(
            f"The encoder's numbers overflowed. Use {option('precision', 'fp32')} (in training, "
            "precision=fp32). If that fails too, the weights are damaged."
        )
    return log_probs
