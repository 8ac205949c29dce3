"""The lexical expert: a linear model over hashed word and character n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse

from cascade.console import progress
from cascade.models.experts.arrays import largest
from cascade.models.experts.base import Examples, Stored, target_table
from cascade.models.experts.linear import fit_one_against_rest
from cascade.models.experts.privacy import without_private_words
from cascade.models.experts.ridge import fit_ridge, suits
from cascade.models.experts.terms import count_terms, weigh, word_terms
from cascade.models.experts.words import Words

# Eight bytes each, so the file stays under 200 MB however many classes there are.
MAX_COEFFICIENTS = 24_000_000
_CLASSES_AT_A_TIME = 64


@dataclass(frozen=True)
class LexicalExpert(Stored):
    """Holds numbers only: which hash buckets it uses, and their weights."""

    buckets: np.ndarray
    term_weights: np.ndarray
    coefficients: sparse.csr_matrix
    intercepts: np.ndarray

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        targets: Sequence[int] | Sequence[Sequence[int]],
        labels: Sequence[str],
        patients: np.ndarray | None = None,
    ) -> Self:
        """From each text's index in `labels`, or its several indices."""
        examples = Examples.of(texts, targets, len(labels), patients)
        names = Words.of(labels)
        return cls.learn(without_private_words(examples, set(names.vocabulary).__contains__), names)

    @classmethod
    def learn(cls, examples: Examples, names: Words) -> Self:
        """The first classes' `names` are one more example each, which helps the rare ones most."""
        counts, named = count_terms(examples.words), count_terms(names)
        allowed = (examples.patients_with(counts) > 1) | (named.getnnz(axis=0) > 0)
        # What one patient's notes may teach: words, which are public by now, and their letters.
        allowed[word_terms(examples.words.vocabulary)[np.unique(examples.words.ids)].indices] = True
        buckets = np.flatnonzero(allowed).astype(np.int32)
        has_name = np.flatnonzero(
            named.getnnz(axis=1) * examples.targets.getnnz(axis=0)[: names.notes]
        )
        counts = sparse.vstack([counts, named[has_name]], "csr")[:, buckets]
        own_names = target_table(has_name.tolist(), examples.targets.shape[1])
        targets = sparse.vstack([examples.targets, own_names], "csc")
        weights = _weigh_terms(counts, targets)
        features = weigh(counts, buckets, weights)
        solver = fit_ridge if suits(targets) else fit_one_against_rest
        coefficients, intercepts = solver(features, targets, title="Weighing words")
        return cls(buckets, weights, _pruned(coefficients), intercepts)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_file(path)
        if "coefficients" not in arrays:
            return super().load(path)
        # Version 1 stored them whole, in half precision.
        whole = sparse.csr_matrix(arrays.pop("coefficients").astype(np.float32))
        return cls(**arrays, coefficients=whole)

    def margins(self, notes: Sequence[str] | Words) -> np.ndarray:
        return self.of_terms(count_terms(notes if isinstance(notes, Words) else Words.of(notes)))

    def of_terms(self, counts: sparse.csr_matrix) -> np.ndarray:
        """The margins of notes whose terms are already counted."""
        features = weigh(counts[:, self.buckets], self.buckets, self.term_weights)
        return (features @ self.coefficients).toarray() + self.intercepts


def _weigh_terms(counts: sparse.csr_matrix, targets: sparse.csc_matrix) -> np.ndarray:
    """Inverse document frequency, times how strongly a term points to its likeliest class.

    The second factor is a smoothed log ratio of the term's rates inside and outside the class,
    discounted where few notes back it. It keeps one decisive word from drowning in a long note.
    """
    total, sizes = targets.shape[0], targets.getnnz(axis=0)
    has_term = sparse.csr_matrix(
        (np.ones_like(counts.data), counts.indices, counts.indptr), counts.shape
    )
    notes_with_term = has_term.getnnz(axis=0)
    strength = np.full(counts.shape[1], 0.1)
    for first in progress(range(0, len(sizes), _CLASSES_AT_A_TIME), "Counting words"):
        pairs = (targets[:, first : first + _CLASSES_AT_A_TIME].T @ has_term).tocoo()
        size = sizes[first + pairs.row]
        inside = (pairs.data + 0.1) / (size + 1)
        outside = (notes_with_term[pairs.col] - pairs.data + 1) / (total - size + 1)
        np.maximum.at(strength, pairs.col, np.log(inside / outside) * pairs.data / (pairs.data + 2))
    return (strength * (np.log((1 + total) / (1 + notes_with_term)) + 1)).astype(np.float32)


def _pruned(coefficients: sparse.csr_matrix) -> sparse.csr_matrix:
    kept = np.zeros(coefficients.nnz, bool)
    kept[largest(np.abs(coefficients.data), MAX_COEFFICIENTS)] = True
    coefficients.data[~kept] = 0
    coefficients.eliminate_zeros()
    return coefficients
