"""Adding the encoder's evidence to the ranker's logits, with weights from the validation notes."""

import numpy as np
from pydantic import BaseModel

from cascade.models.experts.base import Evidence
from cascade.models.task import Task

_PRIOR = 8.0


class Fusion(BaseModel, frozen=True):
    """A logistic regression over the candidates."""

    slope: float = 1.0
    bias: float = 0.0
    weights: dict[str, float]

    @classmethod
    def fit(cls, logits: np.ndarray, evidence: Evidence, truth: np.ndarray, task: Task) -> "Fusion":
        """A prior holds it near the ranker alone, so a few notes can do little harm."""
        from scipy.optimize import minimize

        features = np.stack([logits, np.ones_like(logits), *evidence.values()], axis=-1)
        usual = np.array([1.0, *np.zeros(1 + len(evidence))])

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            fused, pull = features @ weights, _PRIOR * (weights - usual)
            errors = np.exp(task.candidate_log_probs(fused)) - truth
            loss = task.candidate_loss(fused, truth) + pull @ (weights - usual) / 2
            return loss, np.tensordot(errors, features, 2) + pull

        slope, bias, *weights = minimize(cost, usual, jac=True, method="L-BFGS-B").x.tolist()
        return cls(slope=slope, bias=bias, weights=dict(zip(evidence, weights, strict=True)))

    def apply(self, logits: np.ndarray, evidence: Evidence) -> np.ndarray:
        added = sum(weight * evidence[name] for name, weight in self.weights.items())
        return self.slope * logits + self.bias + added
