"""How the cascade's evidence joins the ranker's logits.

The other sources are fitted again for each fold, so the ranker learns from thousands of notes.
That would take the cascade days. Its few weights come from the validation notes alone.
"""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from cascade.models.groups import CodeGroups
from cascade.models.logistic import fit_weights
from cascade.models.ranking.ranker import Logits
from cascade.models.sources.arrays import largest_by_row
from cascade.models.sources.evidence import Measures
from cascade.models.task import Task

# How many notes' worth of evidence the starting weights count for.
_PRIOR_STRENGTH = 8.0


class EncoderWeights(BaseModel, frozen=True, extra="forbid"):
    # Of the ranker's logit.
    slope: float = 0.85
    bias: float = 0.0
    weights: dict[str, float] = {"cascade": 0.35}
    # A probability far below this counts as this, so a sure and wrong network vetoes nothing.
    floor: float = 0.001
    # How many of its best codes join a shortlist that lacks them.
    proposals: int = 10
    # The logit among the shortlist's that they start from.
    start: Literal["mean", "least"] = "mean"

    @classmethod
    def alone(cls, codes: int) -> "EncoderWeights":
        """For a model with no other source: the logits are the cascade's log-probabilities."""
        return cls(weights={"cascade": 2.0}, floor=1e-30, proposals=codes)

    def widened(self, ranked: Logits, log_probs: np.ndarray, codes: int) -> Logits:
        """With the cascade's own best codes.

        With no answers from it they only fill the table, and come last.
        """
        notes, listed = ranked.codes.shape
        count = min(self.proposals, codes - listed)
        if count <= 0:
            return ranked
        width = min(codes, max(log_probs.shape[1], listed + count))
        # The last column takes the shortlist's codes that lie beyond the cascade's.
        merit = np.full((notes, width + 1), -1e30, np.float32)
        np.maximum(log_probs, -1e29, out=merit[:, : log_probs.shape[1]])
        np.put_along_axis(merit, ranked.codes.clip(max=width), -np.inf, axis=1)
        merit[:, -1] = -np.inf
        more = largest_by_row(merit, count)

        def extended(values: np.ndarray) -> np.ndarray:
            level = np.mean if log_probs.size and self.start == "mean" else np.min
            added = level(values, axis=1, keepdims=True) if listed else np.zeros((notes, 1))
            return np.hstack([values, np.repeat(added, count, axis=1)])

        return Logits(np.hstack([ranked.codes, more]), *map(extended, ranked[1:]))

    def evidence(self, log_probs: np.ndarray, groups: CodeGroups, codes: np.ndarray) -> Measures:
        """From its answers, which are for the model's first codes. Relations reach the rest."""
        trained = log_probs.shape[1]
        own = np.take_along_axis(log_probs, codes.clip(max=trained - 1), 1).astype(float)
        own = np.exp(own) * (codes < trained)
        by_value = (np.exp(log_probs) @ groups.membership[:trained]).astype(float)
        relations = zip(groups.relation_names, groups.relations.T, strict=True)
        found = {f"cascade_{n}": np.take_along_axis(by_value, v[codes], 1) for n, v in relations}
        return {name: np.log1p(p / self.floor) / 2 for name, p in {"cascade": own, **found}.items()}

    def apply(self, logits: np.ndarray, evidence: Measures) -> np.ndarray:
        added = sum(weight * evidence[name] for name, weight in self.weights.items())
        return self.slope * logits + self.bias + added

    def fitted(
        self,
        logits: np.ndarray,
        evidence: Measures,
        truth: np.ndarray,
        judged: np.ndarray,
        task: Task,
    ) -> "EncoderWeights":
        """Held near these weights, so that a few notes can do little harm."""
        table = np.stack([logits, np.ones_like(logits), *evidence.values()], axis=-1)
        start = [self.slope, self.bias, *(self.weights.get(name, 0) for name in evidence)]
        slope, bias, *weights = fit_weights(
            table, truth & judged, task, start, _PRIOR_STRENGTH, offsets=np.where(judged, 0, -1e4)
        )
        own = dict(zip(evidence, weights, strict=True))
        return self.model_copy(update={"slope": slope, "bias": bias, "weights": own})
