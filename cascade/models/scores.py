"""What the scoring pipeline gives for a batch of notes."""

from dataclasses import dataclass, field

import numpy as np

# The name of the last stage, beside the relations' names.
DISEASE = "disease"


@dataclass(frozen=True)
class Scores:
    """Arrays have a row per note and a column per disease, in the model's label order."""

    log_probs: np.ndarray
    # Each stage's own guess for every note, under the relation's name or DISEASE.
    stages: dict[str, list[str]]
    # Log-probabilities of each expert alone ("cascade", "lexical"), where two were blended.
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    # The rows whose notes were longer than the encoder's windows could hold.
    cut: list[int] = field(default_factory=list)
