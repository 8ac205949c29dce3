"""An index of a catalogue's titles and synonyms, which finds those that a note says in part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from cascade.models.sources.arrays import (
    Entries,
    RowsByWord,
    count_table,
    entries_of,
    highest,
    lookup,
    top_products,
    unit_rows,
)
from cascade.models.sources.evidence import CodeEvidence
from cascade.models.sources.patterns import TITLE_ASIDE, TITLE_EXCLUSION, TITLE_FILLER
from cascade.models.sources.words import Words, hashed
from cascade.models.stored import Stored
from ontology.text import unaccented

# Words of a note and a title that share this much of their letter trigrams start to count.
_LEAST_LIKENESS = 0.45
_SHORTEST_ALIKE = 5
_MOST_ALIKE = 64
_LEAST_SHARE = 0.25
_LONGEST_MENTION = 8
# The share of notes from which a word is too usual to say much.
_USUAL = 0.03


@dataclass(frozen=True)
class WholeNames:
    """Runs of words that are a whole name, in any order."""

    names: np.ndarray
    # How many codes have that name.
    sharing: np.ndarray
    notes: np.ndarray
    # How far into its note each one starts, from 0 to 1.
    positions: np.ndarray
    # False for "carcinoma" within "carcinoma ductal".
    longest: np.ndarray


@dataclass(frozen=True)
class TitleIndex(Stored):
    """A name is one title or synonym, as a set of terms. All of it comes from the catalogue."""

    terms: list[str]
    term_weights: np.ndarray
    terms_of_name: sparse.csr_matrix
    code_of_name: np.ndarray
    # How many names each code has.
    names_of_code: np.ndarray

    @classmethod
    def fit(cls, titles: Sequence[Sequence[str]], notes: Words | None = None) -> Self:
        """`titles` holds each code's title and synonyms. `notes` show which terms are usual."""
        written = [(code, n) for code, names in enumerate(titles) for t in names for n in _names(t)]
        stems = Words.of(name for _, name in written).stems
        table = stems.by_note().sign()
        codes = np.array([code for code, _ in written], dtype=np.uint64)
        _, distinct = np.unique(_name_keys(table, stems.vocabulary) + codes, return_index=True)
        distinct = np.sort(distinct[table.getnnz(axis=1)[distinct] > 0])
        table, codes = table[distinct], codes[distinct].astype(np.int32)

        by_code = count_table(codes, np.arange(len(codes)), (len(titles), len(codes)))
        weights = np.log1p(len(titles) / (1 + (by_code @ table).getnnz(axis=0)))
        if notes and notes.notes:
            uses = notes.stems.by_note().getnnz(axis=0) / (notes.notes + 100)
            share = dict(zip(notes.stems.vocabulary, uses, strict=True))
            weights /= 1 + 0.3 * np.log1p([share.get(t, 0) / _USUAL for t in stems.vocabulary])
        counts = np.bincount(codes, minlength=len(titles))
        return cls(stems.vocabulary, weights.astype(np.float32), table, codes, counts)

    def alike(self, stems: Words) -> sparse.csr_matrix:
        """For each stem, the terms that it is or resembles, from 0 to 1. This forgives typos."""
        return self._alike.table(stems.vocabulary, len(self.terms), self._likeness)

    def _likeness(self, words: Sequence[str]) -> sparse.csr_matrix:
        near = top_products(_trigrams(words), self._term_trigrams, _MOST_ALIKE, _LEAST_LIKENESS)
        near.data[:] = np.clip((near.data - _LEAST_LIKENESS) / (1 - _LEAST_LIKENESS), 0, 1) ** 0.7
        terms = np.array([self._index.get(word, -1) for word in words], int)
        exact = np.flatnonzero(terms >= 0)
        # A word that is a term itself is less likely to be a misspelling of another.
        near.data[terms[near.row] >= 0] *= 0.7
        shape = (len(words), len(self.terms))
        return near.table(shape).maximum(count_table(exact, terms[exact], shape))

    def said(self, stems: Words, alike: sparse.csr_matrix) -> sparse.csr_matrix:
        """How nearly each note says each term, from 0 to 1."""
        return _best_likeness(stems.note_of_word, stems.notes, stems, alike)

    def matches(self, said: sparse.csr_matrix, most: int | None) -> tuple[np.ndarray, ...]:
        """Where a row says enough of a name: the row, the name, the share, and its weight."""
        # Of the names that are said equally, the weightier ones are kept.
        matched = top_products(said, self._shares, most, _LEAST_SHARE)
        share = matched.data / self._tie_breaks[matched.col]
        kept = share >= _LEAST_SHARE
        rows, names, share = matched.row[kept], matched.col[kept], share[kept]
        return rows, names, share, share * self.name_weights[names]

    def topic(self, said: sparse.csr_matrix, most: int | None) -> Entries:
        """How like each row's terms are to all of a code's."""
        weighted = said.copy()
        weighted.data *= self.term_weights[said.indices]
        found = top_products(unit_rows(weighted), self.topics, most)
        return found._replace(data=3 * found.data)

    def in_sentences(
        self, stems: Words, alike: sparse.csr_matrix, most: int | None
    ) -> CodeEvidence:
        """How much of each code's best name one sentence says."""
        said = _best_likeness(stems.sentence_of_word, len(stems.note_of_sentence), stems, alike)
        sentences, names, share, weight = self.matches(said, most)
        strength = share**2 * np.sqrt(weight)
        found = CodeEvidence(stems.note_of_sentence[sentences], self.code_of_name[names])
        return found.saying(
            title_share=found.highest(share),
            title_weight=found.highest(np.sqrt(weight) * share) / 4,
            title_strength=found.highest(strength) / 4,
            title_claim=found.highest(share * self._claim(said, sentences, names, strength)),
        )

    def whole_names(self, words: Words) -> WholeNames:
        stems = words.stems
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(stems.hashes)])
        keys, names_of_key = self._names_by_key
        found = []
        # The furthest end of a longer mention that starts at or before each word.
        reach = np.zeros(len(stems.ids), int)
        for length in range(min(_LONGEST_MENTION, len(stems.ids) or 1), 0, -1):
            starts = stems.runs(length)
            known, index = lookup(keys, totals[starts + length] - totals[starts])
            starts = starts[known]
            found.append((index, starts, reach[starts] < starts + length))
            reach[starts] = np.maximum(reach[starts], starts + length)
            reach = np.maximum.accumulate(reach)
        index, starts, longest = map(np.concatenate, zip(*found, strict=True))
        met, entries = entries_of(names_of_key, index)
        notes = stems.note_of_word[starts[met]]
        first = np.searchsorted(stems.note_of_word, np.arange(stems.notes + 1))
        positions = (starts[met] - first[notes]) / np.diff(first)[notes]
        sharing = np.diff(names_of_key.indptr)[index[met]]
        return WholeNames(names_of_key.indices[entries], sharing, notes, positions, longest[met])

    def _claim(
        self,
        said: sparse.csr_matrix,
        sentences: np.ndarray,
        names: np.ndarray,
        strength: np.ndarray,
    ) -> np.ndarray:
        """Names compete for a sentence's terms: this is 1 for one that explains its terms best."""
        match, entries = entries_of(self.terms_of_name, names)
        terms = self.terms_of_name.indices[entries]
        cells = Entries.of(said)
        width = np.int64(len(self.terms))
        found, cell = lookup(cells.row * width + cells.col, sentences[match] * width + terms)
        match, weights = match[found], self.term_weights[terms[found]]
        best = highest(cell, strength[match], said.nnz)
        won = np.bincount(match, weights * (strength[match] / best[cell]) ** 2, len(names))
        return won / np.bincount(match, weights, len(names))

    @cached_property
    def _alike(self) -> RowsByWord:
        return RowsByWord()

    @cached_property
    def _index(self) -> dict[str, int]:
        return {term: index for index, term in enumerate(self.terms)}

    @cached_property
    def _term_trigrams(self) -> sparse.csr_matrix:
        return _trigrams(self.terms).T.tocsr()

    @cached_property
    def _shares(self) -> sparse.csr_matrix:
        """Each term's share of each name's weight, with a row for each term."""
        table = self.terms_of_name.multiply(self.term_weights).T.tocsr().astype(np.float32)
        table.data *= (self._tie_breaks / self.name_weights)[table.indices]
        return table

    @cached_property
    def _tie_breaks(self) -> np.ndarray:
        return self.name_weights.clip(min=1) ** 0.25

    @cached_property
    def name_weights(self) -> np.ndarray:
        return self.terms_of_name @ self.term_weights

    @cached_property
    def topics(self) -> sparse.csr_matrix:
        """Each code's terms over all its names."""
        names = np.arange(len(self.code_of_name))
        by_code = count_table(self.code_of_name, names, (len(self.names_of_code), len(names)))
        counts = (by_code @ self.terms_of_name).log1p()
        return unit_rows(counts.multiply(self.term_weights)).T.tocsr()

    @cached_property
    def _names_by_key(self) -> tuple[np.ndarray, sparse.csr_matrix]:
        keys, row = np.unique(_name_keys(self.terms_of_name, self.terms), return_inverse=True)
        return keys, count_table(row, np.arange(len(row)), (len(keys), len(row)))


def _names(title: str) -> Iterator[str]:
    """A title without its filler, and the other names that it holds in brackets."""
    title = TITLE_FILLER.sub(" ", unaccented(title))
    yield TITLE_ASIDE.sub(" ", title)
    if TITLE_EXCLUSION.search(title):
        yield TITLE_EXCLUSION.sub(" ", title)
    if asides := TITLE_ASIDE.findall(title):
        yield title
        yield from (other for other, _ in asides if other)


def _name_keys(table: sparse.csr_matrix, terms: Sequence[str]) -> np.ndarray:
    """The sum of a name's hashes, which is the same in any order of its words."""
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashed(terms)[table.indices])])
    return np.diff(totals[table.indptr])


def _best_likeness(
    units: np.ndarray, count: int, stems: Words, alike: sparse.csr_matrix
) -> sparse.csr_matrix:
    """For each sentence or note and each term, the likeness of its word that is nearest."""
    word, entries = entries_of(alike, stems.ids)
    width = alike.shape[1]
    cells, cell = np.unique(
        units[word] * np.int64(width) + alike.indices[entries], return_inverse=True
    )
    best = highest(cell, alike.data[entries], len(cells))
    return Entries(*np.divmod(cells, width), best).table((count, width))


def _trigrams(words: Sequence[str]) -> sparse.csr_matrix:
    """Unit rows of letter trigrams. Short words get none, as they resemble too much."""
    spelled = "".join(
        f" {w}\n" if len(w) >= _SHORTEST_ALIKE and w.isalpha() else "\n" for w in words
    )
    letters = np.frombuffer(spelled.encode("ascii", "replace"), np.uint8).astype(np.int32)
    ends = letters == ord("\n")
    starts = np.flatnonzero(~ends[:-2] & ~ends[1:-1])
    letters = np.where(ends, 0, letters % 32)
    grams = letters[starts] * 1024 + letters[starts + 1] * 32 + letters[starts + 2]
    return unit_rows(count_table(np.cumsum(ends)[starts], grams, (len(words), 32**3)))
