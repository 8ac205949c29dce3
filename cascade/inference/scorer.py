"""The scoring pipeline: an architecture, then the blend, then the temperature."""

import dataclasses
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from cascade.errors import CascadeError
from cascade.models.chain import Chain
from cascade.models.folder import LEXICAL_WEIGHTS, load_architecture, required_file
from cascade.models.fused import Fused
from cascade.models.hardware import Hardware, advising_on_memory
from cascade.models.lexical import LexicalExpert
from cascade.models.manifest import Components, Manifest
from cascade.models.scores import Scores
from cascade.models.tokens import cut_like
from cascade.models.tree import Prefix


@dataclass
class Scorer:
    architecture: Chain | Fused
    components: Components
    batch_tokens: int
    lexical: LexicalExpert | None = None

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, hardware: Hardware) -> "Scorer":
        try:
            with advising_on_memory(
                "The model does not fit. Free the device, or use --device cpu."
            ):
                architecture = load_architecture(folder, manifest, hardware)
            scorer = cls(architecture, manifest.components, hardware.batch_tokens)
            if manifest.components.lexical:
                scorer.lexical = LexicalExpert.load(required_file(folder, LEXICAL_WEIGHTS))
        except CascadeError:
            raise
        except (SafetensorError, RuntimeError, ValueError, OSError) as error:
            raise CascadeError(
                f"{folder}: can't load the model's weights or tokenizer. "
                "If a file is damaged, copy the folder again."
            ) from error
        return scorer

    def score(self, texts: Sequence[str]) -> Scores:
        """Scores for one anonymized text or more."""
        return self._score(texts, self.architecture.tokenizer.encode(texts))

    def score_shortened(self, whole: str, texts: Sequence[str]) -> np.ndarray:
        """Log-probabilities for copies of a text that each lack a stretch of it."""
        original, *notes = self.architecture.tokenizer.encode([whole, *texts])
        if self.components.passages:
            # Cut afresh, every passage would shift, which can outweigh what was removed.
            notes = [cut_like(original, note) for note in notes]
        return self._score(texts, notes).log_probs

    def score_given(self, texts: Sequence[str], prefixes: Sequence[Prefix]) -> np.ndarray:
        """Oracle mode, for the architecture alone."""
        notes = self.architecture.tokenizer.encode(texts)
        with self._advice():
            return _checked(self.architecture.score_given(notes, prefixes, self.batch_tokens))

    def _score(self, texts: Sequence[str], notes: Sequence[np.ndarray]) -> Scores:
        with self._advice():
            scores = self.architecture.score(notes, self.batch_tokens)
        log_probs, parts = _checked(scores.log_probs).astype(np.float64), {}
        if self.lexical and (blend := self.components.lexical):
            lexical = blend.lexical_log_probs(self.lexical.margins(texts))
            parts = {"cascade": log_probs, "lexical": lexical}
            log_probs = blend.mix(log_probs, lexical)
        if self.components.temperature:
            log_probs = self.components.temperature.apply(log_probs)
        cut = [row for row, note in enumerate(notes) if len(note) > self.architecture.capacity]
        return dataclasses.replace(scores, log_probs=log_probs, parts=parts, cut=cut)

    def _advice(self) -> AbstractContextManager[None]:
        return advising_on_memory(
            f"Lower --batch-tokens (in training, batch_tokens), which is now {self.batch_tokens}."
        )


def _checked(log_probs: np.ndarray) -> np.ndarray:
    """NaN would rank as the commonest disease, and look like an answer."""
    if np.isnan(log_probs).any():
        raise CascadeError(
            "The encoder's numbers overflowed. Use --precision fp32 (in training, precision=fp32). "
            "If that fails too, the weights are damaged."
        )
    return log_probs
