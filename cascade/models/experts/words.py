"""A batch of notes cut into sentences and words once, for all the experts."""

import dataclasses
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import mmh3
import numpy as np
from scipy import sparse

from cascade.models.experts.arrays import count_table, ranges
from cascade.models.experts.patterns import ACCENT, INFLECTION, SENTENCE_BREAK, STOP_WORDS, WORD


@dataclass(frozen=True)
class Words:
    """`ids` runs through every word of every note, by its index in `vocabulary`."""

    vocabulary: list[str]
    ids: np.ndarray
    sentence_of_word: np.ndarray
    note_of_sentence: np.ndarray
    notes: int

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Words":
        index: dict[str, int] = {}
        ids: list[int] = []
        lengths, sentences = [], []
        for text in texts:
            pieces = SENTENCE_BREAK.split(text)
            sentences.append(len(pieces))
            for piece in pieces:
                found = WORD.findall(fold(piece))
                ids += [index.setdefault(word, len(index)) for word in found]
                lengths.append(len(found))
        flat = np.array(ids, dtype=np.int32)
        return cls(list(index), flat, _repeated(lengths), _repeated(sentences), len(sentences))

    @cached_property
    def note_of_word(self) -> np.ndarray:
        return self.note_of_sentence[self.sentence_of_word]

    @cached_property
    def stems(self) -> "Words":
        """The same notes without stop words, and without the endings of number and gender."""
        index: dict[str, int] = {}
        stem_of = [index.setdefault(INFLECTION.sub("", w), len(index)) for w in self.vocabulary]
        content = self.only(np.array([word not in STOP_WORDS for word in self.vocabulary], bool))
        ids = np.array(stem_of, dtype=np.int32)[content.ids]
        return dataclasses.replace(content, vocabulary=list(index), ids=ids)

    @cached_property
    def hashes(self) -> np.ndarray:
        """A 64-bit hash for each entry of `ids`."""
        return hashed(self.vocabulary)[self.ids]

    def only(self, allowed: np.ndarray) -> "Words":
        """The same notes with just those words of the vocabulary that are marked."""
        kept = allowed[self.ids]
        return dataclasses.replace(
            self, ids=self.ids[kept], sentence_of_word=self.sentence_of_word[kept]
        )

    def select(self, rows: np.ndarray) -> "Words":
        """Some of the notes. `rows` must ascend."""
        sentences = _members(self.note_of_sentence, rows)
        words = _members(self.sentence_of_word, sentences)
        used, ids = np.unique(self.ids[words], return_inverse=True)
        return Words(
            [self.vocabulary[index] for index in used.tolist()],
            ids.astype(np.int32),
            np.searchsorted(sentences, self.sentence_of_word[words]).astype(np.int32),
            np.searchsorted(rows, self.note_of_sentence[sentences]).astype(np.int32),
            len(rows),
        )

    def by_note(self) -> sparse.csr_matrix:
        """How often each note has each word of the vocabulary."""
        return count_table(self.note_of_word, self.ids, (self.notes, len(self.vocabulary)))

    def runs(self, length: int) -> np.ndarray:
        """Where a run of so many words starts that stays within one sentence."""
        sentence = self.sentence_of_word
        return np.flatnonzero(
            sentence[length - 1 :] == sentence[: max(0, len(sentence) - length + 1)]
        )


def fold(text: str) -> str:
    """In lower case and without accents."""
    return ACCENT.sub("", unicodedata.normalize("NFKD", text).lower())


def hashed(words: Sequence[str]) -> np.ndarray:
    return np.array([mmh3.hash64(word, signed=False)[0] for word in words], dtype=np.uint64)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for found in SENTENCE_BREAK.finditer(text):
        yield start, found.start()
        start = found.end()
    yield start, len(text)


def _members(owners: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The indices at which the ascending `owners` has one of `chosen`."""
    chosen = chosen.astype(owners.dtype)
    return ranges(np.searchsorted(owners, chosen), np.searchsorted(owners, chosen, "right"))[1]


def _repeated(counts: Sequence[int]) -> np.ndarray:
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)
