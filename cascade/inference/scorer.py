"""From anonymized texts to probabilities: the experts, then the ranker or the blend."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from cascade.analysis import affirmed
from cascade.errors import CascadeError
from cascade.inference.early_exit import score_with_exit
from cascade.inference.outside import OutsideDetector
from cascade.models.calibration import conformal_threshold
from cascade.models.experts.lexical import LexicalExpert
from cascade.models.experts.words import sentence_spans
from cascade.models.folder import LEXICAL_WEIGHTS, required_file, verify
from cascade.models.loading import load_cascade
from cascade.models.manifest import Manifest
from cascade.models.neural import CascadeExpert
from cascade.models.ranking.coder import UNPROPOSED, Coder, spread
from cascade.models.ranking.encoder_evidence import cascade_evidence
from cascade.models.runtime import Placement
from cascade.models.scores import DISEASE, Scores

_CHUNK_NOTES = 512
# Bounds the memory of one chunk's scores, which have a column for every code.
_CHUNK_CELLS = 8_000_000


@dataclass
class Scorer:
    """A ranking model has a `coder`. A blend has a `cascade`, and may have a `lexical` expert."""

    folder: Path
    manifest: Manifest
    cascade: CascadeExpert | None = None
    lexical: LexicalExpert | Coder | None = None
    coder: Coder | None = None
    outside: OutsideDetector | None = None

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, placement: Placement) -> "Scorer":
        verify(folder, manifest)
        components = manifest.components
        try:
            scorer = cls(folder, manifest, load_cascade(folder, manifest, placement))
            if ranking := components.lexical_ranking:
                scorer.lexical = Coder.load(folder, ranking.candidates, assertions=False)
            elif components.lexical:
                scorer.lexical = LexicalExpert.load(required_file(folder, LEXICAL_WEIGHTS))
            if ranking := components.ranking:
                scorer.coder = Coder.load(folder, ranking.candidates, bool(components.assertions))
            scorer.outside = OutsideDetector.load(folder, manifest)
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
        usual = self.cascade.chunk_notes if self.cascade else _CHUNK_NOTES
        return min(usual, 1 + _CHUNK_CELLS // len(self.manifest.diseases))

    @property
    def on_accelerator(self) -> bool:
        return bool(self.cascade and self.cascade.on_accelerator)

    @property
    def has_cheap_experts(self) -> bool:
        return bool(self.lexical or self.coder)

    def score(self, texts: Sequence[str], whole: str | None = None) -> Scores:
        """Scores for one text or more.

        With `whole`, they are copies of it that each lack a stretch, and are affirmed already.
        """
        if rule := self.manifest.components.early_exit:
            scores = score_with_exit(self, rule, texts, whole)
        else:
            scores = self.score_fully(texts, whole)
        if not (scores.log_probs < np.inf).all():
            raise CascadeError(f"{self.folder}: its weights are damaged. Copy the folder again.")
        return scores

    def score_cheaply(self, texts: Sequence[str]) -> Scores:
        """Without the encoder."""
        if self.coder:
            log_probs = self._spread(*self.coder.rank(texts))
            first = [self.manifest.diseases[column].label for column in log_probs.argmax(axis=1)]
            return Scores(log_probs, {DISEASE: first})
        return Scores(self._tempered(self._lexical_log_probs(self._affirmed(texts))), {})

    def score_fully(self, texts: Sequence[str], whole: str | None = None) -> Scores:
        if self.cascade is None:
            return self.score_cheaply(texts)
        kept = self._affirmed(texts) if whole is None else texts
        scores = self.cascade.score(kept, whole)
        if self.coder:
            return self._fused(scores, *self.coder.rank(texts))
        log_probs, parts = scores.log_probs, {}
        if blend := self.manifest.components.lexical:
            parts = {"cascade": log_probs, "lexical": self._lexical_log_probs(kept)}
            log_probs = blend.mix(*parts.values())
        return dataclasses.replace(scores, log_probs=self._tempered(log_probs), parts=parts)

    def score_cascade(self, texts: Sequence[str]) -> Scores:
        """With the encoder alone."""
        assert self.cascade
        return self.cascade.score(self._affirmed(texts))

    def score_oracle(self, texts: Sequence[str], labels: Sequence[str]) -> np.ndarray:
        """The cascade alone, when it is told the relations of each note's true label."""
        assert self.cascade
        order, diseases = self.manifest.order, self.manifest.diseases
        known = self.cascade.architecture.tree.members
        paths = {d.label: tuple(d.relations[name] for name in order) for d in diseases}
        prefixes = [paths[label] if paths[label] in known else () for label in labels]
        return self._widened(self.cascade.score_given(self._affirmed(texts), prefixes))

    def supporting_sentences(
        self, text: str, diseases: Sequence[int]
    ) -> dict[int, tuple[int, int]]:
        """Where the sentence that says most for each of these diseases starts and ends."""
        spans = [(start, end) for start, end in sentence_spans(text) if text[start:end].strip()]
        if not (self.coder and spans):
            return {}
        support = self.coder.support([text[start:end] for start, end in spans], diseases)
        return {d: spans[best] for d, best in zip(diseases, support.argmax(axis=0), strict=True)}

    def set_threshold(self, coverage: float) -> float | None:
        """The probability that puts a disease in a conformal set, if the model has such sets."""
        calibration = self.manifest.components.conformal
        return conformal_threshold(calibration, coverage) if calibration else None

    def _affirmed(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(affirmed, texts)) if self.manifest.components.assertions else texts

    def _lexical_log_probs(self, texts: Sequence[str]) -> np.ndarray:
        blend = self.manifest.components.lexical
        assert blend and self.lexical
        return blend.lexical_log_probs(self.lexical.margins(texts))

    def _tempered(self, log_probs: np.ndarray) -> np.ndarray:
        temperature, log_probs = self.manifest.components.temperature, log_probs.astype(float)
        return temperature.apply(log_probs) if temperature else log_probs

    def _fused(self, scores: Scores, codes: np.ndarray, logits: np.ndarray) -> Scores:
        ranking = self.manifest.components.ranking
        assert self.coder and ranking and ranking.fusion
        evidence = cascade_evidence(scores.log_probs, self.coder.panel.kinship, codes)
        log_probs = self._spread(codes, ranking.fusion.apply(logits, evidence))
        parts = {"words": self._spread(codes, logits)}
        return dataclasses.replace(scores, log_probs=log_probs, parts=parts)

    def _spread(self, codes: np.ndarray, logits: np.ndarray) -> np.ndarray:
        log_probs = self.manifest.task.candidate_log_probs(logits)
        return spread(codes, log_probs, len(self.manifest.diseases))

    def _widened(self, trained: np.ndarray) -> np.ndarray:
        untrained = len(self.manifest.diseases) - trained.shape[1]
        return np.pad(trained, ((0, 0), (0, untrained)), constant_values=UNPROPOSED)
