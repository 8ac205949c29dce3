"""A linear model over hashed word and character n-grams, and the source that it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.models.sources.arrays import (
    cells_of,
    count_table,
    dense_product,
    largest,
    top_products,
)
from cascade.models.sources.base import Located, Source, telling_words
from cascade.models.sources.evidence import CodeEvidence, Evidence, GroupEvidence
from cascade.models.sources.findings import findings_by_category
from cascade.models.sources.notes import NAMES_AS_TEXT, AnalysedNotes, Codes, Examples
from cascade.models.sources.privacy import public_terms, public_words
from cascade.models.sources.ridge import fit_ridge, suits
from cascade.models.sources.svm import fit_one_against_rest
from cascade.models.sources.terms import Terms, count_terms, inverse_frequencies, weigh
from cascade.models.sources.words import Words

# How many classes a term keeps a weight for. A ridge regression gives every class one.
_CLASSES_PER_TERM, _CLASSES_PER_TERM_OF_RIDGE = 400, 40
# Eight bytes each, so the file stays under 200 MB however many classes there are.
MAX_COEFFICIENTS = 24_000_000
_CLASSES_AT_A_TIME = 64
# Words times classes, since an SVM reads every note once for each class.
_MOST_WORK = 100_000_000


@dataclass(frozen=True)
class LinearModel(Terms):
    # A row for each bucket, and a column for each class.
    coefficients: sparse.csr_matrix | np.ndarray
    intercepts: np.ndarray

    @classmethod
    def learn(
        cls,
        words: Words,
        examples: Examples,
        targets: sparse.csr_matrix,
        names: Words,
        named: np.ndarray,
    ) -> Self:
        """The `names` of the `named` classes are one more example each, which helps rare ones."""
        rows = np.flatnonzero(names.lengths * targets.getnnz(axis=0)[named])
        buckets, counts = public_terms(words, examples.patients, count_terms(names)[rows])
        own = count_table(np.arange(len(rows)), named[rows], (len(rows), targets.shape[1]))
        targets = sparse.vstack([targets, own], "csc")
        weights = _weigh_terms(counts, targets)
        solver: Callable[..., tuple[sparse.csr_matrix, np.ndarray]]
        solver, most = fit_one_against_rest, _CLASSES_PER_TERM
        if suits(targets):
            solver, most = fit_ridge, _CLASSES_PER_TERM_OF_RIDGE
        fitted, intercepts = solver(
            weigh(counts, buckets, weights), targets, title="Weighing words"
        )
        return cls(buckets, weights, _pruned(fitted, most), intercepts)

    def of_terms(self, counts: sparse.csr_matrix) -> np.ndarray:
        """Each row's margin for every class."""
        return dense_product(self.features(counts), self.table) + self.intercepts

    @cached_property
    def table(self) -> sparse.csr_matrix:
        return sparse.csr_matrix(self.coefficients.astype(np.float32, copy=False))


@dataclass(frozen=True)
class Linear(Source):
    """Margins for the codes with training notes, and for every code's type, site and chapter."""

    name = "linear"

    # Its classes are the codes, and then the relations' values.
    lexical: LinearModel

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        return len(examples.notes) > 1 and is_affordable(examples)

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        groups, findings = codes.groups, findings_by_category(codes)
        taught = np.flatnonzero(examples.targets.getnnz(axis=0))
        names = Words.of(
            " ".join(
                [
                    *(codes.names[at][:NAMES_AS_TEXT] or [codes.diseases[at].label]),
                    *findings[groups.families[at]],
                ]
            )
            for at in taught.tolist()
        )
        values = (examples.targets @ groups.membership).sign()
        targets = sparse.hstack([examples.targets, values], "csr")
        words = public_words(examples.notes.affirmed, examples, codes.knows)
        proposal = {"lexical": 1.0} | {f"relation_{name}": 0.08 for name in groups.relation_names}
        settings = {"proposal": examples.earned(proposal), "most_codes": codes.proposals}
        return cls(settings, groups, LinearModel.learn(words, examples, targets, names, taught))

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        features, width = self.lexical.features(notes.terms), len(self.groups.families)
        # Margins run from -1 to 1, and measures from 0.
        intercepts, (of_codes, of_values) = self.lexical.intercepts + 1, self._tables
        best = top_products(features, of_codes, self.settings["most_codes"])
        found = CodeEvidence(best.row, best.col)
        found.intercepts["lexical"] = intercepts[:width]
        by_value = dense_product(features, of_values) + intercepts[width:]
        relations = zip(self.groups.relation_names, self.groups.relations.T, strict=True)
        return [
            found.saying(lexical=found.total(best.data)),
            *(GroupEvidence({f"relation_{name}": by_value}, own) for name, own in relations),
        ]

    def best_other(self, texts: Sequence[str], codes: np.ndarray, trained: int) -> np.ndarray:
        """Each text's highest margin for a trained code that is not the one beside it."""
        features = self.lexical.features(count_terms(Words.of(texts)))
        margins = (features @ self._tables[0][:, :trained]).toarray()
        margins += self.lexical.intercepts[:trained]
        return np.where(np.arange(trained) == codes[:, None], -1, margins).max(axis=1)

    def locate(self, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray) -> Located:
        support = self.lexical.of_words(notes.affirmed) @ self._tables[0]
        return telling_words(notes.affirmed, rows, codes, cells_of(support))

    @cached_property
    def _tables(self) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        width = len(self.groups.families)
        return self.lexical.table[:, :width], self.lexical.table[:, width:]


def is_affordable(examples: Examples) -> bool:
    classes = len(np.unique(examples.targets.indices))
    return not examples.are_many or len(examples.notes.affirmed.ids) * classes <= _MOST_WORK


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
    return (strength * inverse_frequencies(counts)).astype(np.float32)


def _pruned(coefficients: sparse.csr_matrix, most: int) -> sparse.csr_matrix:
    """A common term has a small weight for nearly every class, which is slow and says nothing."""
    counts = np.diff(coefficients.indptr)
    terms = np.repeat(np.arange(len(counts)), counts)
    # Weights are far below 1e3, so this orders each term's from the largest down.
    order = np.argsort(terms * 1e3 - np.abs(coefficients.data))
    rank = np.arange(len(order)) - coefficients.indptr[terms]
    coefficients.data[order[rank >= most]] = 0
    kept = np.zeros(coefficients.nnz, bool)
    kept[largest(np.abs(coefficients.data), MAX_COEFFICIENTS)] = True
    coefficients.data[~kept] = 0
    coefficients.eliminate_zeros()
    return coefficients
