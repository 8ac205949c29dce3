"""Keeps a name that the anonymizer missed from being confirmed through a source's weights."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from anonymize.packaged import packaged_lexicon
from cascade.models.sources.arrays import count_table
from cascade.models.sources.notes import Examples
from cascade.models.sources.terms import count_terms, word_terms
from cascade.models.sources.words import Words

# The packaged lists of Spanish word forms, which hold no proper nouns.
_DICTIONARY = frozenset(("common", "verbs", "rare", "medical"))


def patients_with(terms: sparse.csr_matrix, patients: np.ndarray) -> np.ndarray:
    """For each column of a table, how many patients have it. `patients` has each row's."""
    distinct, number = np.unique(patients, return_inverse=True)
    if len(distinct) < len(number):
        terms = count_table(number, np.arange(len(number)), (len(distinct), len(number))) @ terms
    return terms.getnnz(axis=0)


def public_words(words: Words, examples: Examples, in_catalogue: Callable[[str], bool]) -> Words:
    """Drop each word of a single patient's notes, unless a dictionary or the catalogue has it."""
    allowed = patients_with(words.by_note(), examples.patients) > 1
    for index in np.flatnonzero(~allowed).tolist():
        word = words.vocabulary[index]
        is_listed = not _DICTIONARY.isdisjoint(packaged_lexicon().lists_with(word))
        allowed[index] = is_listed or in_catalogue(word)
    return words.only(allowed)


def public_terms(
    words: Words, patients: np.ndarray, of_names: sparse.csr_matrix
) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The buckets that may be learned from public words, and their counts in notes and names."""
    counts = count_terms(words)
    allowed = (patients_with(counts, patients) > 1) | (of_names.getnnz(axis=0) > 0)
    # What one patient's notes may teach: words, which are public by now, and their letters.
    allowed[word_terms(words.vocabulary).indices] = True
    buckets = np.flatnonzero(allowed).astype(np.int32)
    return buckets, sparse.vstack([counts, of_names], "csr")[:, buckets]
