"""The title expert: how much of a code's title or synonym a note says. It knows every code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from cascade.models.experts.arrays import count_table, entries_of, highest, lookup, unit_rows
from cascade.models.experts.base import Evidence, Stored
from cascade.models.experts.patterns import INFLECTION, TITLE_ASIDE, TITLE_EXCLUSION, TITLE_FILLER
from cascade.models.experts.words import Words, fold, hashed

# Words of a note and a title that share this much of their letter trigrams start to count.
_LEAST_LIKENESS = 0.45
_SHORTEST_ALIKE = 5
_LEAST_SHARE = 0.25
_LONGEST_MENTION = 8
# The share of notes from which a word is too usual to say much.
_USUAL = 0.03


@dataclass(frozen=True)
class Mentions:
    """Runs of words that are a whole name, in any order."""

    names: np.ndarray
    keys: np.ndarray
    notes: np.ndarray
    # How far into its note each one starts, from 0 to 1.
    positions: np.ndarray
    # False for "carcinoma" within "carcinoma ductal".
    longest: np.ndarray


@dataclass(frozen=True)
class TitleExpert(Stored):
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
        if notes:
            uses = notes.stems.by_note().getnnz(axis=0) / (notes.notes + 100)
            share = dict(zip(notes.stems.vocabulary, uses, strict=True))
            weights /= 1 + 0.3 * np.log1p([share.get(t, 0) / _USUAL for t in stems.vocabulary])
        counts = np.bincount(codes, minlength=len(titles))
        return cls(stems.vocabulary, weights.astype(np.float32), table, codes, counts)

    def evidence(self, words: Words) -> Evidence:
        alike = self._alike(words.stems.vocabulary)
        said = _best_likeness(words.stems.note_of_word, words.notes, words.stems, alike)
        notes, names, share, _ = self.matches(said)
        shape = (words.notes, len(self.names_of_code))
        return {
            **self._in_sentences(words.stems, alike),
            "title_spread": highest(shape, notes, self.code_of_name[names], share),
            "title_topic": self.topic(said),
        }

    def in_sentences(self, words: Words) -> Evidence:
        """Just the evidence that lies within one sentence."""
        return self._in_sentences(words.stems, self._alike(words.stems.vocabulary))

    def said(self, words: Words) -> sparse.csr_matrix:
        """How nearly each note says each term, from 0 to 1."""
        stems = words.stems
        return _best_likeness(stems.note_of_word, stems.notes, stems, self._alike(stems.vocabulary))

    def matches(self, said: sparse.csr_matrix) -> tuple[np.ndarray, ...]:
        """Where a row says enough of a name: the row, the name, the share, and its weight."""
        matched = (said @ self._weighted).tocoo()
        share = matched.data / self._name_weights[matched.col]
        kept = share >= _LEAST_SHARE
        return matched.row[kept], matched.col[kept], share[kept], matched.data[kept]

    def topic(self, said: sparse.csr_matrix) -> np.ndarray:
        """How like each row's terms are to all of each code's."""
        return 3 * (unit_rows(said.multiply(self.term_weights)) @ self._topics).toarray()

    def mentions(self, words: Words) -> Mentions:
        stems = words.stems
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(stems.hashes)])
        keys, names_of_key = self._names_by_key
        found = []
        # The furthest end of a longer mention that starts at or before each word.
        reach = np.zeros(len(stems.ids), int)
        for length in range(_LONGEST_MENTION, 0, -1):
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
        return Mentions(
            names_of_key.indices[entries], keys[index[met]], notes, positions, longest[met]
        )

    def _in_sentences(self, stems: Words, alike: sparse.csr_matrix) -> Evidence:
        said = _best_likeness(stems.sentence_of_word, len(stems.note_of_sentence), stems, alike)
        sentences, names, share, weight = self.matches(said)
        shape = (stems.notes, len(self.names_of_code))
        cells = (shape, stems.note_of_sentence[sentences], self.code_of_name[names])
        strength = share**2 * np.sqrt(weight)
        return {
            "title_share": highest(*cells, share),
            "title_weight": highest(*cells, np.sqrt(weight) * share) / 4,
            "title_strength": highest(*cells, strength) / 4,
            "title_claim": highest(*cells, share * self._claim(said, sentences, names, strength)),
        }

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
        cells = said.tocoo()
        width = np.int64(len(self.terms))
        found, cell = lookup(cells.row * width + cells.col, sentences[match] * width + terms)
        match, weights = match[found], self.term_weights[terms[found]]
        best = np.zeros(said.nnz, np.float32)
        np.maximum.at(best, cell, strength[match])
        won = np.bincount(match, weights * (strength[match] / best[cell]) ** 2, len(names))
        return won / np.bincount(match, weights, len(names))

    def knows(self, word: str) -> bool:
        return INFLECTION.sub("", word) in self._index

    def measure(self, mentions: Mentions, count: int) -> Evidence:
        shape = (count, len(self.names_of_code))
        notes, codes, longest = mentions.notes, self.code_of_name[mentions.names], mentions.longest
        weight = np.sqrt(self._name_weights[mentions.names]) / 4
        sharing = np.diff(self._names_by_key[1].indptr)[
            lookup(self._names_by_key[0], mentions.keys)[1]
        ]
        return {
            "mention_weight": highest(shape, notes, codes, weight),
            "mention_alone": highest(shape, notes, codes, longest / sharing),
            "mention_count": np.log1p(count_table(notes[longest], codes[longest], shape).toarray()),
            "mention_early": highest(shape, notes, codes, longest * (1 - mentions.positions)),
        }

    def _alike(self, words: Sequence[str]) -> sparse.csr_matrix:
        """For each word, the terms that it is or resembles, from 0 to 1. This forgives typos."""
        likeness = (_trigrams(words) @ self._term_trigrams).tocsr()
        likeness.data = np.clip((likeness.data - _LEAST_LIKENESS) / (1 - _LEAST_LIKENESS), 0, 1)
        likeness.data **= 0.7
        likeness.eliminate_zeros()
        pairs = [(row, self._index[w]) for row, w in enumerate(words) if w in self._index]
        rows, columns = np.array(pairs, dtype=int).reshape(-1, 2).T
        # A word that is a term itself is less likely to be a misspelling of another.
        doubt = np.ones(len(words), np.float32)
        doubt[rows] = 0.7
        return (sparse.diags(doubt) @ likeness).maximum(count_table(rows, columns, likeness.shape))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {term: index for index, term in enumerate(self.terms)}

    @cached_property
    def _term_trigrams(self) -> sparse.csr_matrix:
        return _trigrams(self.terms).T.tocsr()

    @cached_property
    def _weighted(self) -> sparse.csr_matrix:
        return self.terms_of_name.multiply(self.term_weights).T.tocsr()

    @cached_property
    def _name_weights(self) -> np.ndarray:
        return self.terms_of_name @ self.term_weights

    @cached_property
    def _topics(self) -> sparse.csr_matrix:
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
    title = TITLE_FILLER.sub(" ", fold(title))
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
    best = np.zeros(len(cells), np.float32)
    np.maximum.at(best, cell, alike.data[entries])
    return sparse.csr_matrix((best, np.divmod(cells, width)), (count, width))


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
