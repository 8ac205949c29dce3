"""Which words a model has met, and which are medicine. Both are stored as hashes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cascade.models.sources.arrays import lookup
from cascade.models.sources.privacy import patients_with
from cascade.models.sources.words import Words, hashed
from cascade.models.stored import Stored

# A word of one patient's notes may be a name that the anonymizer missed.
_FEWEST_PATIENTS = 2
_SHORTEST_WORD = 3
# The weight of a typical term of the catalogue.
_TYPICAL_TERM = 5


@dataclass(frozen=True)
class WordMeasures:
    """Each has an entry for each note."""

    length: np.ndarray
    # The share of its words that are not familiar from training.
    unfamiliar: np.ndarray
    # The share that are neither familiar nor medical terms.
    foreign: np.ndarray
    # How much of its medical terms is not familiar.
    new_terms: np.ndarray
    # How much medicine it speaks of at all.
    terms: np.ndarray


@dataclass(frozen=True)
class Vocabulary(Stored):
    familiar: np.ndarray
    terms: np.ndarray
    term_weights: np.ndarray

    @classmethod
    def of(cls, notes: Words, patients: np.ndarray, terms: Mapping[str, float]) -> "Vocabulary":
        """From the training notes, each one's patient as a number, and the catalogue's terms."""
        common = patients_with(notes.stems.by_note(), patients) >= _FEWEST_PATIENTS
        hashes = hashed(list(terms))
        order = np.argsort(hashes)
        weights = np.array(list(terms.values()), np.float32)
        familiar = np.sort(notes.stems.vocabulary_hashes[common])
        return cls(familiar, hashes[order], weights[order])

    def leaving_one_out(self, notes: Words, patients: np.ndarray) -> "Vocabulary":
        """As it would be without a note's own patient, for measuring the training notes."""
        common = patients_with(notes.stems.by_note(), patients) > _FEWEST_PATIENTS
        familiar = np.sort(notes.stems.vocabulary_hashes[common])
        return Vocabulary(familiar, self.terms, self.term_weights)

    def measure(self, notes: Words) -> WordMeasures:
        stems = notes.stems
        hashes = stems.vocabulary_hashes
        is_word = np.array(
            [w.isalpha() and len(w) >= _SHORTEST_WORD for w in stems.vocabulary], bool
        )
        new = is_word & ~lookup(self.familiar, hashes)[0]
        is_term, index = lookup(self.terms, hashes)
        weights = np.zeros(len(hashes))
        weights[is_term] = self.term_weights[index] / _TYPICAL_TERM
        has = stems.by_note().sign()
        # Shares are pulled toward a quarter, so that a note of two words is not extreme.
        words = has @ is_word.astype(float) + 2
        terms = has @ (weights * is_word)
        return WordMeasures(
            length=notes.lengths,
            unfamiliar=(has @ new.astype(float) + 0.5) / words,
            foreign=(has @ (new & ~is_term).astype(float) + 0.5) / words,
            new_terms=has @ (weights * new) / (terms + 1),
            terms=np.log1p(terms),
        )
