"""The phrase expert: how surely and how often a phrase of the note came with a code."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.models.experts.arrays import count_table, entries_of, highest, largest, lookup
from cascade.models.experts.base import Evidence, Examples, Stored
from cascade.models.experts.words import Words, hashed

_LONGEST = 3
# Two words this far apart or nearer are a phrase too, in either order.
_REACH = 4
# A word's start stands for its family: "hepatoma", "hepatitis".
_ROOT = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PHRASES_PER_CODE = 150
# Notes without the code that every phrase is assumed to have had.
_PRIOR = 1.0
_CREDIT_ROUNDS = 12
_CREDIT_NOTES = 2_000


@dataclass(frozen=True)
class _Phrases:
    """Each occurrence of a phrase: its hash and its note."""

    keys: np.ndarray
    notes: np.ndarray
    # Whether it may be learned from one patient's notes.
    public: np.ndarray


def _phrases_of(words: Words) -> _Phrases:
    stems = words.stems
    hashes, everywhere = stems.hashes, np.arange(len(stems.ids))
    roots = hashed([f"{stem[:_ROOT]}-" for stem in stems.vocabulary])[stems.ids]
    found = [(hashes, everywhere), (roots, everywhere)]
    for length in range(2, _LONGEST + 1):
        starts = stems.runs(length)
        keys = hashes[starts]
        for step in range(1, length):
            keys = keys * _MIXER + hashes[starts + step]
        found.append((keys, starts))
    for length in range(2, _REACH + 1):
        starts = stems.runs(length)
        found.append((hashes[starts] + hashes[starts + length - 1], starts))
    keys, starts = map(np.concatenate, zip(*found, strict=True))
    return _Phrases(keys, stems.note_of_word[starts], np.arange(len(keys)) < 2 * len(hashes))


@dataclass(frozen=True)
class PhraseTable(Stored):
    """Hashed phrases by code. Holds no text."""

    keys: np.ndarray
    notes_with_phrase: np.ndarray
    notes_with_code: np.ndarray
    # For each phrase and code, the notes that had both.
    together: sparse.csr_matrix
    # For each entry of `together`, the chance that the phrase is what brings the code.
    credit: np.ndarray

    @classmethod
    def fit(cls, examples: Examples) -> "PhraseTable":
        phrases = _phrases_of(examples.words)
        keys, column = np.unique(phrases.keys, return_inverse=True)
        table = count_table(phrases.notes, column, (examples.words.notes, len(keys))).sign()
        allowed = examples.patients_with(table) > 1
        allowed[column[phrases.public]] = True
        keys, table = keys[allowed], table[:, np.flatnonzero(allowed)]
        notes_with_phrase = table.getnnz(axis=0).astype(np.float32)

        targets = examples.targets.tocsc()
        learned = [(np.empty(0, int),) * 4]
        for code in progress(np.flatnonzero(targets.getnnz(axis=0)), "Counting phrases"):
            own = table[targets.indices[targets.indptr[code] : targets.indptr[code + 1]]]
            best, together, credit = _learn_code(own, notes_with_phrase, table.shape[0])
            learned.append((best, np.full(len(best), code), together, credit))
        best, codes, together, credit = map(np.concatenate, zip(*learned, strict=True))
        used, rows = np.unique(best, return_inverse=True)
        shape = (len(used), targets.shape[1])
        return cls(
            keys[used],
            notes_with_phrase[used],
            targets.getnnz(axis=0).astype(np.float32),
            sparse.csr_matrix((together.astype(np.float32), (rows, codes)), shape),
            credit[np.lexsort((codes, rows))].astype(np.float32),
        )

    def evidence(self, words: Words) -> Evidence:
        phrases, notes = _phrases_of(words), words.notes
        found, column = lookup(self.keys, phrases.keys)
        has = count_table(phrases.notes[found], column, (notes, len(self.keys))).tocoo()
        met, entries = entries_of(self.together, has.col)
        rows, codes = has.row[met], self.together.indices[entries]
        together, credit = self.together.data[entries], self.credit[entries]
        with_phrase = self.notes_with_phrase[has.col[met]]
        shape = (notes, len(self.notes_with_code))
        sureness = together / (with_phrase + _PRIOR)
        overlap = 2 * together / (with_phrase + self.notes_with_code[codes])
        doubt = sparse.coo_matrix((np.log1p(-credit), (rows, codes)), shape).toarray()
        return {
            "phrase_sureness": highest(shape, rows, codes, sureness),
            "phrase_proof": highest(shape, rows, codes, (together - 1) / (with_phrase + 3)),
            "phrase_overlap": highest(shape, rows, codes, overlap),
            "phrase_credit": -np.expm1(doubt),
            "phrase_best_credit": highest(shape, rows, codes, credit),
        }


def _learn_code(
    own: sparse.csr_matrix, notes_with_phrase: np.ndarray, notes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A code's best phrases, how many of its notes had each, and each one's credit.

    The credit is a noisy-or's, by expectation-maximization: the phrases of a note compete to
    explain its code, so one that only travels with the real cause ends with none.
    """
    phrases, together = np.unique(own.indices, return_counts=True)
    usual = own.shape[0] / (notes + 1)
    lift = (together - usual * notes_with_phrase[phrases]) / (notes_with_phrase[phrases] + _PRIOR)
    best = largest(lift * np.sqrt(together), _PHRASES_PER_CODE)
    best = np.sort(best[lift[best] > 0])
    phrases, together = phrases[best], together[best]

    sample = own[:_CREDIT_NOTES].tocoo()
    found, column = lookup(phrases, sample.col)
    has = np.zeros((sample.shape[0], len(phrases)))
    has[sample.row[found], column] = 1
    exposure = (notes_with_phrase[phrases] + _PRIOR) * len(has) / own.shape[0]
    credit = together / (notes_with_phrase[phrases] + _PRIOR) / 2
    for _ in range(_CREDIT_ROUNDS):
        explained = 1 - (1 - usual / 10) * np.exp(has @ np.log1p(-credit))
        credit = np.minimum(credit * (has.T @ (1 / explained)) / exposure, 0.99)
    return phrases, together, credit
