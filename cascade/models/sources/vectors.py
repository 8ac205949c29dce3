"""Vectors for terms and for codes, learned together. They need thousands of notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from cascade.models.sources.arrays import best_of_each, count_table, largest_by_row, lookup, ranges
from cascade.models.sources.base import Located, Source, telling_words
from cascade.models.sources.evidence import CodeEvidence, Evidence
from cascade.models.sources.findings import categories, findings_by_category
from cascade.models.sources.notes import NAMES_AS_TEXT, AnalysedNotes, Codes, Examples
from cascade.models.sources.privacy import public_terms, public_words
from cascade.models.sources.softmax import fit_softmax
from cascade.models.sources.terms import Terms, count_terms, inverse_frequencies, weigh
from cascade.models.sources.words import Words
from cascade.models.spelling import Spelling
from ontology.findings import referrals_of

# What a text of the catalogue's counts for, beside a note.
_NAME, _FINDING = 0.3, 0.15
# In a larger catalogue, a code with no notes gets a vector only if it stands for its category.
_MOST_CODES = 20_000
# What a code's vector takes from its relations, beside what it takes from its category.
_RELATIONS = 0.5
# A code whose log-probability is this low has no evidence.
_SETTINGS = {"proposal": {"vector": 1.5}, "least": -10.0, "most_codes": 48}
# So many notes' logits stay in the processor's cache.
_NOTES_AT_A_TIME = 32
_PAIRS_AT_A_TIME = 100_000
_LOGITS_IN_A_MARGIN = 4


class CatalogueExamples(NamedTuple):
    """Texts that need no notes. Only the codes that have one get a vector."""

    terms: sparse.csr_matrix
    # What each text counts for its code.
    targets: sparse.csr_matrix
    # For each code, the groups with which it shares a part of its vector.
    groups: sparse.csr_matrix


@dataclass(frozen=True)
class TermVectors(Terms):
    term_vectors: np.ndarray
    # The codes that have a vector, by their columns.
    columns: np.ndarray
    code_vectors: np.ndarray
    intercepts: np.ndarray
    # The words of the `Spelling` that its notes were read with.
    spelling: list[str] = field(default_factory=list)

    @classmethod
    def learn(
        cls,
        words: Words,
        targets: sparse.csr_matrix,
        patients: np.ndarray,
        catalogue: CatalogueExamples,
        *,
        draft: bool = False,
    ) -> Self:
        buckets, counts = public_terms(words, patients, catalogue.terms)
        weights = inverse_frequencies(counts)
        columns = np.flatnonzero(catalogue.targets.getnnz(axis=0))
        targets = sparse.vstack([targets, catalogue.targets], "csr", np.float32)[:, columns]
        features, groups = weigh(counts, buckets, weights), catalogue.groups[columns]
        terms, codes, intercepts = fit_softmax(
            features, targets, groups, "Learning vectors", draft=draft
        )
        return cls(buckets, weights, terms.astype(np.float16), columns, codes, intercepts)

    def of_terms(self, counts: sparse.csr_matrix) -> np.ndarray:
        """Each row's logit for every code that has a vector, on the scale of an SVM's margins."""
        return self._logits(self.features(counts) @ self._table) / _LOGITS_IN_A_MARGIN

    def best(self, counts: sparse.csr_matrix, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Each note's likeliest codes, and their log-probabilities among those."""
        hidden, most = self.features(counts) @ self._table, min(most, len(self.columns))
        best = np.empty((len(hidden), most), np.intp)
        logits = np.empty(best.shape, np.float32)
        for start in range(0, len(hidden), _NOTES_AT_A_TIME):
            rows = slice(start, start + _NOTES_AT_A_TIME)
            whole = self._logits(hidden[rows])
            best[rows] = largest_by_row(whole, most)
            logits[rows] = np.take_along_axis(whole, best[rows], 1)
        return self.columns[best], log_softmax(logits, axis=1)

    def support(self, terms: sparse.csr_matrix, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """How much these rows of weighted terms say for the codes beside them."""
        known, places = lookup(self.columns, codes)
        says, hidden, rows = np.zeros(len(codes)), terms @ self._table, rows[known]
        parts = np.array_split(np.arange(len(rows)), 1 + len(rows) // _PAIRS_AT_A_TIME)
        says[known] = np.concatenate(
            [np.einsum("ij,ij->i", hidden[rows[p]], self.code_vectors[places[p]]) for p in parts]
        )
        return says

    def _logits(self, hidden: np.ndarray) -> np.ndarray:
        logits = hidden @ self.code_vectors.T
        logits += self.intercepts
        return logits

    @cached_property
    def _table(self) -> np.ndarray:
        return self.term_vectors.astype(np.float32)


@dataclass(frozen=True)
class Vectors(Source):
    name = "vectors"

    vectors: TermVectors

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        return examples.are_many

    @classmethod
    def fit(cls, examples: Examples, codes: Codes, *, draft: bool = False) -> Self:
        spelling = Spelling.of(codes.names)
        words = public_words(spelling.in_words(examples.notes.affirmed), examples, codes.knows)
        catalogue = _catalogue_examples(codes, examples.targets.getnnz(axis=0) > 0)
        learn = partial(TermVectors.learn, catalogue=catalogue, draft=draft)
        vectors = learn(words, examples.targets, examples.patients)
        if by_sentence := not examples.are_simple:
            targets = _by_sentence(vectors, words, examples.targets)
            patients = examples.patients[words.note_of_sentence]
            vectors = learn(words.sentences, targets, patients)
        vectors = replace(vectors, spelling=spelling.words)
        return cls(_SETTINGS | {"by_sentence": by_sentence}, codes.groups, vectors)

    def refit(self, examples: Examples, codes: Codes) -> Self:
        return self.fit(examples, codes, draft=True)

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        words, least = self._spelling.in_words(notes.affirmed), self.settings["least"]
        if self.settings["by_sentence"]:
            filled = np.flatnonzero(words.sentences.lengths)
            terms, owners = count_terms(words.sentences)[filled], words.note_of_sentence[filled]
        else:
            terms, owners = count_terms(words), np.arange(len(notes))
        codes, log_probs = self.vectors.best(terms, self.settings["most_codes"])
        kept = log_probs > least
        found = CodeEvidence(owners[np.nonzero(kept)[0]], codes[kept])
        heights = found.highest(1 - log_probs[kept] / least)
        return [found.saying(vector=heights, vector_chance=np.exp(least * (1 - heights)))]

    def locate(self, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray) -> Located:
        words = self._spelling.in_words(notes.affirmed)
        support = partial(self.vectors.support, self.vectors.of_words(words))
        return telling_words(words, rows, codes, support)

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self.vectors.spelling)


def _by_sentence(
    vectors: TermVectors, words: Words, targets: sparse.csr_matrix
) -> sparse.csr_matrix:
    """Each code of a note, given to the one sentence that says most for it."""
    truth = targets.tocoo()
    edges = np.searchsorted(words.note_of_sentence, np.arange(words.notes + 1))
    pair, sentence = ranges(edges[truth.row], edges[truth.row + 1])
    features = vectors.features(count_terms(words.sentences))
    best = best_of_each(pair, vectors.support(features, sentence, truth.col[pair]))
    return count_table(sentence[best], truth.col[pair[best]], (edges[-1], targets.shape[1]))


def _catalogue_examples(codes: Codes, taught: np.ndarray) -> CatalogueExamples:
    groups, width = codes.groups, len(taught)
    wanted = taught | (width <= _MOST_CODES)
    wanted[groups.leaders] = True
    named, texts, shares = zip(*_catalogue_texts(codes, wanted), strict=True)
    families = count_table(np.arange(width), groups.families, (width, len(groups.leaders)))
    return CatalogueExamples(
        count_terms(Words.of(texts)),
        sparse.csr_matrix((shares, (range(len(texts)), named)), (len(texts), width)),
        sparse.hstack([families, _RELATIONS * groups.membership], "csr"),
    )


def _catalogue_texts(codes: Codes, wanted: np.ndarray) -> Iterator[tuple[int, str, float]]:
    """Each one's code, its text, and what it counts for."""
    for code in np.flatnonzero(wanted).tolist():
        names = codes.names[code][:NAMES_AS_TEXT] or [codes.diseases[code].label]
        yield from ((code, name, _NAME) for name in names)
    known = zip(codes.groups.leaders, categories(codes), findings_by_category(codes), strict=True)
    for code, category, findings in known:
        yield from ((code, text, _NAME) for text in referrals_of(codes.system).get(category, ()))
        yield from ((code, finding, _FINDING) for finding in findings)
