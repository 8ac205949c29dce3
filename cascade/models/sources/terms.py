"""Notes as hashed words, word pairs and character n-grams."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import mmh3
import numpy as np
from scipy import sparse

from cascade.models.sources.arrays import count_table, unit_rows
from cascade.models.sources.words import Words
from cascade.models.stored import Stored

# Stored models depend on these: changing the features needs a new format version.
BUCKETS = 2**18
_WORD_SHARE = 0.5
_GRAM_LENGTHS = (3, 4, 5)
_NOTES_AT_A_TIME = 10_000
_LONGEST_KEPT = 40


@dataclass(frozen=True)
class Terms(Stored):
    """The terms that a model knows, as numbers only: their hash buckets and their weights."""

    buckets: np.ndarray
    term_weights: np.ndarray

    def features(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return weigh(self._known(counts), self.buckets, self.term_weights)

    def of_words(self, words: Words) -> sparse.csr_matrix:
        """The weighted terms of each word of the vocabulary."""
        terms = self._known(word_terms(words.vocabulary))
        terms.data *= self.term_weights[terms.indices]
        return terms

    def _known(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """With a column for each of its buckets. Indexing would walk all the buckets there are."""
        rows = self._row_of_bucket[counts.indices]
        kept = rows >= 0
        starts = np.append(0, np.cumsum(kept))[counts.indptr]
        shape = (counts.shape[0], len(self.buckets))
        return sparse.csr_matrix((counts.data[kept], rows[kept], starts), shape)

    @cached_property
    def _row_of_bucket(self) -> np.ndarray:
        rows = np.full(2 * BUCKETS, -1, np.int32)
        rows[self.buckets] = np.arange(len(self.buckets))
        return rows


def count_terms(words: Words) -> sparse.csr_matrix:
    """Words and word pairs in the first BUCKETS columns, character n-grams in the rest."""
    notes, vocabulary, terms = words.note_of_word, words.vocabulary, word_terms(words.vocabulary)
    starts = np.flatnonzero(notes[:-1] == notes[1:])
    size = np.int64(len(vocabulary))
    pairs, pair = np.unique(words.ids[starts] * size + words.ids[starts + 1], return_inverse=True)
    firsts, seconds = (side.tolist() for side in np.divmod(pairs, size))
    written = (f"{vocabulary[a]} {vocabulary[b]}" for a, b in zip(firsts, seconds, strict=True))
    buckets = _buckets(np.fromiter(map(mmh3.hash, written), np.int32))
    # Each pair is one more word, with a single term. A product walks all its columns, so only
    # those in use take part.
    used, columns = np.unique(np.append(terms.indices, buckets), return_inverse=True)
    edges = np.append(terms.indptr, terms.nnz + 1 + np.arange(len(pairs)))
    shape = (len(edges) - 1, len(used))
    terms = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, edges), shape)
    said = (np.append(notes, notes[starts]), np.append(words.ids, size + pair))
    counts = count_table(*said, (words.notes, shape[0])) @ terms
    shape = (words.notes, 2 * BUCKETS)
    return sparse.csr_matrix((counts.data, used[counts.indices], counts.indptr), shape)


def word_terms(vocabulary: Sequence[str]) -> sparse.csr_matrix:
    """Character n-grams stay within a word, so each distinct word is cut up only once."""
    hashes = [(_kept_hashes_of if len(w) <= _LONGEST_KEPT else _hashes_of)(w) for w in vocabulary]
    starts = np.fromiter(accumulate(map(len, hashes), initial=0), np.int32) // 4
    terms = _buckets(np.frombuffer(b"".join(hashes), np.int32)) + BUCKETS
    terms[starts[:-1]] -= BUCKETS
    shape = (len(vocabulary), 2 * BUCKETS)
    return sparse.csr_matrix((np.ones(len(terms), np.float32), terms, starts), shape)


def _hashes_of(word: str) -> bytes:
    """The word's own, and then those of its n-grams."""
    padded = f" {word} "
    grams = [padded[i : i + n] for n in _GRAM_LENGTHS for i in range(len(padded) - n + 1)]
    return array("i", map(mmh3.hash, (word, *grams))).tobytes()


_kept_hashes_of = lru_cache(maxsize=1 << 16)(_hashes_of)


def _buckets(hashes: np.ndarray) -> np.ndarray:
    return np.abs(hashes) & (BUCKETS - 1)


def inverse_frequencies(counts: sparse.csr_matrix) -> np.ndarray:
    return (np.log((1 + counts.shape[0]) / (1 + counts.getnnz(axis=0))) + 1).astype(np.float32)


def weigh(counts: sparse.csr_matrix, buckets: np.ndarray, weights: np.ndarray) -> sparse.csr_matrix:
    """Turn counts into weights, in place. Words and characters are each scaled as a whole."""
    first_character = np.searchsorted(buckets, BUCKETS)
    for start in range(0, counts.shape[0], _NOTES_AT_A_TIME):
        edges = counts.indptr[start : start + _NOTES_AT_A_TIME + 1]
        values, terms = (part[edges[0] : edges[-1]] for part in (counts.data, counts.indices))
        values[:] = (1 + np.log(values)) * weights[terms]
        is_character = terms >= first_character
        half = 2 * np.repeat(np.arange(len(edges) - 1), np.diff(edges)) + is_character
        values *= (
            np.where(is_character, 1, _WORD_SHARE) / np.sqrt(np.bincount(half, values**2))[half]
        )
    return unit_rows(counts)
