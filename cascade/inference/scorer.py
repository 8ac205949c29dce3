"""From anonymized texts to probabilities: the experts, then the blend, then the temperature."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from cascade.errors import CascadeError
from cascade.models.calibration import conformal_threshold
from cascade.models.experts.lexical import LexicalExpert
from cascade.models.folder import LEXICAL_WEIGHTS, required_file, verify
from cascade.models.loading import load_cascade
from cascade.models.manifest import Manifest
from cascade.models.neural import CascadeExpert
from cascade.models.runtime import Placement
from cascade.models.scores import Scores

_CHUNK_NOTES = 512


@dataclass
class Scorer:
    folder: Path
    manifest: Manifest
    cascade: CascadeExpert | None = None
    lexical: LexicalExpert | None = None

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, placement: Placement) -> "Scorer":
        verify(folder, manifest)
        try:
            scorer = cls(folder, manifest, load_cascade(folder, manifest, placement))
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

    @property
    def chunk_notes(self) -> int:
        """How many notes are best scored together."""
        return self.cascade.chunk_notes if self.cascade else _CHUNK_NOTES

    def score(self, texts: Sequence[str], whole: str | None = None) -> Scores:
        """Scores for one text or more. With `whole`, they are copies of it that lack a stretch."""
        assert self.cascade
        components = self.manifest.components
        scores = self.cascade.score(texts, whole)
        log_probs, parts = scores.log_probs, {}
        if self.lexical and (blend := components.lexical):
            lexical = blend.lexical_log_probs(self.lexical.margins(texts))
            parts = {"cascade": log_probs, "lexical": lexical}
            log_probs = blend.mix(log_probs, lexical)
        if components.temperature:
            log_probs = components.temperature.apply(log_probs)
        if not np.isfinite(np.exp(log_probs)).all():
            raise CascadeError(f"{self.folder}: its weights are damaged. Copy the folder again.")
        return dataclasses.replace(scores, log_probs=log_probs, parts=parts)

    def score_oracle(self, texts: Sequence[str], labels: Sequence[str]) -> np.ndarray:
        """The cascade alone, when it is told the relations of each note's true label."""
        assert self.cascade
        prefixes = {path[-1]: path[:-1] for path in self.cascade.architecture.tree.paths}
        return self.cascade.score_given(texts, [prefixes[label] for label in labels])

    def set_threshold(self, coverage: float) -> float | None:
        """The probability that puts a disease in a conformal set, if the model has such sets."""
        calibration = self.manifest.components.conformal
        return conformal_threshold(calibration, coverage) if calibration else None
