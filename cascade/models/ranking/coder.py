"""The words-only half of a ranking model: texts in, candidates and their logits out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cascade.models.folder import expert_weights, required_file
from cascade.models.ranking.candidates import batches, proposal_scores, propose
from cascade.models.ranking.panel import Panel, Statements
from cascade.models.ranking.ranker import Ranker

# The log-probability of a code that no expert proposed.
UNPROPOSED = -40.0
_RANKER = expert_weights("ranker")


@dataclass(frozen=True)
class Coder:
    panel: Panel
    ranker: Ranker
    candidates: int
    assertions: bool

    @classmethod
    def load(cls, folder: Path, candidates: int, assertions: bool) -> "Coder":
        ranker = Ranker.load(required_file(folder, _RANKER))
        return cls(Panel.load(folder), ranker, candidates, assertions)

    def save(self, folder: Path) -> None:
        self.panel.save(folder)
        self.ranker.save(folder / _RANKER)

    def rank(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's candidate codes, and their logits."""
        notes = Statements.of(texts, assertions=self.assertions)
        ranked = []
        for batch in batches(notes, len(self.panel.notes_with_code)):
            candidates = propose(self.panel, batch, self.panel.evidence(batch), self.candidates)
            ranked.append((candidates.codes, self.ranker.logits(candidates)))
        codes, logits = map(np.concatenate, zip(*ranked, strict=True))
        return codes, logits

    def margins(self, texts: Sequence[str]) -> np.ndarray:
        """For a blend: each text's logit for every code."""
        return every_logit(*self.rank(texts), len(self.panel.notes_with_code))

    def support(self, sentences: Sequence[str], codes: Sequence[int]) -> np.ndarray:
        """How much each sentence, taken alone, says for each of these codes.

        What it denies counts half, since some hospitals code that too.
        """

        def scores(assertions: bool) -> np.ndarray:
            notes = Statements.of(sentences, assertions=assertions)
            parts = batches(notes, len(self.panel.notes_with_code))
            return np.vstack([proposal_scores(self.panel.evidence(p))[:, codes] for p in parts])

        whole = scores(False)
        return whole + scores(True) if self.assertions else whole


def spread(codes: np.ndarray, log_probs: np.ndarray, width: int) -> np.ndarray:
    """From the candidates' log-probabilities to a column for every code."""
    table = np.full((len(codes), width), UNPROPOSED)
    np.put_along_axis(table, codes, np.maximum(log_probs, UNPROPOSED + 1), axis=1)
    return table


def every_logit(codes: np.ndarray, logits: np.ndarray, width: int) -> np.ndarray:
    """A code that was not proposed is level with the last that was, so the cascade can lift it."""
    table = np.repeat(logits.min(axis=1, keepdims=True), width, axis=1)
    np.put_along_axis(table, codes, logits, axis=1)
    return table
