"""Shortlists as tables that compare."""

import numpy as np


def by_code(ranked, part=None):
    """The log-probabilities of shortlists that hold every code, in the model's order of codes."""
    assert (np.sort(ranked.codes) == np.arange(ranked.codes.shape[1])).all()
    ordered = ranked.in_order(np.argsort(ranked.codes))
    return ordered.parts[part] if part else ordered.log_probs
