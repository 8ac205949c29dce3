"""What the encoder says of each candidate, in terms that reach codes it was not trained on."""

import numpy as np

from cascade.models.experts.base import Evidence
from cascade.models.ranking.kinship import Kinship

# A sure and wrong network must not veto the other experts.
_DOUBT = 0.01


def cascade_evidence(log_probs: np.ndarray, kinship: Kinship, codes: np.ndarray) -> Evidence:
    """From the cascade's probabilities for the trained codes, which come first."""
    probabilities, rows = np.exp(log_probs), np.arange(len(codes))[:, None]
    trained = probabilities.shape[1]
    own = np.where(codes < trained, probabilities[rows, codes.clip(max=trained - 1)], 0)
    by_value = probabilities @ kinship.membership[:trained]
    relations = zip(kinship.relation_names, kinship.relations.T, strict=True)
    return {
        "cascade": _gain(own),
        **{f"cascade_{name}": _gain(by_value[rows, values[codes]]) for name, values in relations},
    }


def _gain(probabilities: np.ndarray) -> np.ndarray:
    return np.log1p(probabilities / _DOUBT) / 2
