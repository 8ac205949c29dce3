"""Phrases: how surely and how often a phrase of the note came with a code."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.models.sources.arrays import (
    best_of_each,
    count_table,
    entries_of,
    largest,
    lookup,
)
from cascade.models.sources.base import Located, Source
from cascade.models.sources.evidence import CodeEvidence, Evidence, Measures
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.sources.privacy import patients_with, public_words
from cascade.models.sources.words import Words, hashed
from cascade.models.stored import Stored
from cascade.note import Span

_LONGEST = 3
# Two words this far apart or nearer are a phrase too, in either order.
_REACH = 4
# A word's start stands for its family: "hepatoma", "hepatitis".
_ROOT = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WIDE = np.int64(1 << 32)
_PHRASES_PER_CODE = 150
# Notes without the code that every phrase is assumed to have had.
_PRIOR = 1.0
_CREDIT_ROUNDS = 12
_CREDIT_NOTES = 2_000
# A phrase with less credit than this is no mention of its code.
_LEAST_CREDIT = 0.2


@dataclass(frozen=True)
class _Phrases:
    """Each occurrence of a phrase: its hash, its note and its place."""

    keys: np.ndarray
    notes: np.ndarray
    # Its first and last word, among the notes' stems.
    first: np.ndarray
    last: np.ndarray
    # Whether it may be learned from one patient's notes.
    public: np.ndarray


def _phrases_of(words: Words) -> _Phrases:
    stems = words.stems
    hashes, everywhere = stems.hashes, np.arange(len(stems.ids))
    roots = hashed([f"{stem[:_ROOT]}-" for stem in stems.vocabulary])[stems.ids]
    found = [(hashes, everywhere, everywhere), (roots, everywhere, everywhere)]
    for length in range(2, _LONGEST + 1):
        starts = stems.runs(length)
        keys = hashes[starts]
        for step in range(1, length):
            keys = keys * _MIXER + hashes[starts + step]
        found.append((keys, starts, starts + length - 1))
    for length in range(2, _REACH + 1):
        starts = stems.runs(length)
        ends = starts + length - 1
        found.append((hashes[starts] + hashes[ends], starts, ends))
    keys, first, last = map(np.concatenate, zip(*found, strict=True))
    public = np.arange(len(keys)) < 2 * len(hashes)
    return _Phrases(keys, stems.note_of_word[first], first, last, public)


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
    def fit(cls, words: Words, examples: Examples) -> "PhraseTable":
        phrases = _phrases_of(words)
        keys, column = np.unique(phrases.keys, return_inverse=True)
        table = count_table(phrases.notes, column, (words.notes, len(keys))).sign()
        allowed = patients_with(table, examples.patients) > 1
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

    def evidence(self, words: Words) -> CodeEvidence:
        phrases = _phrases_of(words)
        known, column = lookup(self.keys, phrases.keys)
        # Each of a note's phrases counts once.
        rows, column = np.divmod(np.unique(phrases.notes[known] * _WIDE + column), _WIDE)
        met, entries = entries_of(self.together, column)
        codes = self.together.indices[entries]
        together, credit = self.together.data[entries], self.credit[entries]
        with_phrase = self.notes_with_phrase[column[met]]
        found = CodeEvidence(rows[met], codes)
        return found.saying(
            phrase_sureness=found.highest(together / (with_phrase + _PRIOR)),
            phrase_proof=found.highest((together - 1) / (with_phrase + 3)),
            phrase_overlap=found.highest(
                2 * together / (with_phrase + self.notes_with_code[codes])
            ),
            phrase_credit=-np.expm1(found.total(np.log1p(-credit))),
            phrase_best_credit=found.highest(credit),
        )

    def locate(self, words: Words, rows: np.ndarray, codes: np.ndarray) -> Located:
        """The phrase with the most credit."""
        phrases, width = _phrases_of(words), np.int64(len(self.notes_with_code))
        known, column = lookup(self.keys, phrases.keys)
        met, entries = entries_of(self.together, column)
        credited = self.credit[entries] >= _LEAST_CREDIT
        met, entries = np.flatnonzero(known)[met[credited]], entries[credited]
        order = np.argsort(wanted := rows * width + codes)
        asked, at = lookup(
            wanted[order], phrases.notes[met] * width + self.together.indices[entries]
        )
        best = best_of_each(at, self.credit[entries[asked]])
        spans, met = words.stems.spans, met[asked][best]
        found = map(
            Span, spans[phrases.first[met], 0].tolist(), spans[phrases.last[met], 1].tolist()
        )
        return {pair: (span,) for pair, span in zip(order[at[best]].tolist(), found, strict=True)}


@dataclass(frozen=True)
class Phrases(Source):
    name = "phrases"

    phrases: PhraseTable
    # Some hospitals code "sin fiebre". This one learns whether this hospital does.
    denied_phrases: PhraseTable

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        """Beside vectors, phrases still help to tell apart the codes of one note."""
        return len(examples.notes) > 1 and not (examples.are_many and examples.are_simple)

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        tables = (
            PhraseTable.fit(public_words(words, examples, codes.knows), examples)
            for words in (examples.notes.affirmed, examples.notes.denied)
        )
        proposal = {"phrase_credit": 0.7, "phrase_overlap": 0.5, "denied_credit": 0.5}
        settings = {
            "proposal": examples.earned(proposal),
            "prior": examples.earned({"notes": 0.06}),
        }
        return cls(settings, codes.groups, *tables)

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        denied = self.denied_phrases.evidence(notes.denied)
        denied.measures = {
            "denied_credit": denied.measures["phrase_best_credit"],
            "denied_proof": denied.measures["phrase_proof"],
        }
        return [self.phrases.evidence(notes.affirmed), denied]

    def code_features(self) -> Measures:
        """How much there was to learn of each code, and of those like it."""
        groups, notes = self.groups, self.phrases.notes_with_code
        sizes = groups.membership.getnnz(axis=0)
        usual = np.log((groups.membership.T @ notes + 0.5) / sizes) / 3
        relations = zip(groups.relation_names, groups.relations.T, strict=True)
        return {
            "notes": np.log1p(notes) / 3,
            "no_notes": notes == 0,
            "one_note": notes == 1,
            "family_notes": np.log1p(np.bincount(groups.families, notes))[groups.families] / 3,
            **{f"relation_{name}:notes": usual[values] for name, values in relations},
        }

    def locate(self, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray) -> Located:
        denied = self.denied_phrases.locate(notes.denied, rows, codes)
        marked: Located = {
            at: [spans[0]._replace(status="negated")] for at, spans in denied.items()
        }
        return marked | self.phrases.locate(notes.affirmed, rows, codes)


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
