"""A batch of notes' words as arrays, which all the sources share."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, count

import mmh3
import numpy as np
from scipy import sparse

from cascade.analysis import Analysis
from cascade.models.sources.arrays import count_table, renumbered
from cascade.models.sources.patterns import INFLECTION, PRONOUN, STOP_WORDS, WORD
from ontology.text import unaccented


@dataclass(frozen=True)
class Words:
    """`ids` runs through every word of every note, by its index in `vocabulary`."""

    vocabulary: list[str]
    ids: np.ndarray
    # Each word's start and end in its note.
    spans: np.ndarray
    sentence_of_word: np.ndarray
    note_of_sentence: np.ndarray
    notes: int

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Words":
        """Of a catalogue's texts. Each is one sentence, and keeps no offsets."""
        found = [WORD.findall(unaccented(text)) for text in texts]
        vocabulary, ids = _numbered(chain.from_iterable(found))
        notes = np.arange(len(found), dtype=np.int32)
        sentences = np.repeat(notes, np.fromiter(map(len, found), int, len(found)))
        return cls(vocabulary, ids, np.zeros((len(ids), 2), np.int32), sentences, notes, len(found))

    @classmethod
    def of_notes(cls, analyses: Sequence[Analysis], *, assertions: bool) -> tuple["Words", "Words"]:
        """What the notes affirm, and apart from it what they deny, warn of or say of a relative."""
        tokens = [analysis.tokens for analysis in analyses]
        vocabulary, ids = _numbered(chain.from_iterable(each.words for each in tokens))
        spans = np.empty((len(ids), 2), np.int32)
        spans[:, 0] = list(chain.from_iterable(each.starts for each in tokens))
        spans[:, 1] = list(chain.from_iterable(each.ends for each in tokens))
        # Offsets into all the texts end to end let one search place every word.
        bases = np.cumsum([0, *(len(analysis.text) + 1 for analysis in analyses)])[:-1]
        positions = spans[:, 0] + np.repeat(bases, [len(each.words) for each in tokens])

        def grouped(stretches: list[list[tuple[int, int]]]) -> tuple["Words", np.ndarray]:
            """With these stretches as sentences, and whether each word lies in one."""
            owner = np.repeat(np.arange(len(analyses), dtype=np.int32), list(map(len, stretches)))
            edges = np.array(list(chain(*stretches)), int).reshape(-1, 2) + bases[owner, None]
            number = np.searchsorted(edges[:, 0], positions, "right") - 1
            inside = positions < np.append(np.maximum.accumulate(edges[:, 1]), 0)[number]
            return cls(vocabulary, ids, spans, number, owner, len(analyses)), inside

        whole, _ = grouped([analysis.sentences for analysis in analyses])
        scopes = (analysis.scopes if assertions else () for analysis in analyses)
        denied, inside = grouped(
            [[(s.start, s.end) for s in own if s.discounted] for own in scopes]
        )
        counted = ~whole.written_as(analyses, *PRONOUN)
        return whole.where(~inside & counted), denied.where(inside & counted)

    def written_as(
        self, analyses: Sequence[Analysis], folded: str, pattern: re.Pattern[str]
    ) -> np.ndarray:
        """Which entries of `ids` are among the `folded` words, and match as they are written."""
        found = self._among(frozenset(folded.split()))
        notes, spans = self.note_of_word[found].tolist(), self.spans[found].tolist()
        found[found.copy()] = [
            bool(pattern.fullmatch(analyses[note].text, *span))
            for note, span in zip(notes, spans, strict=True)
        ]
        return found

    @cached_property
    def note_of_word(self) -> np.ndarray:
        return self.note_of_sentence[self.sentence_of_word]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.note_of_word, minlength=self.notes)

    @cached_property
    def stems(self) -> "Words":
        """The same notes without stop words, and without the endings of number and gender."""
        content = self.where(~self._among(STOP_WORDS))
        return content.renamed(map(stem, content.vocabulary))

    @cached_property
    def sentences(self) -> "Words":
        """With each sentence as a note of its own."""
        size = len(self.note_of_sentence)
        return dataclasses.replace(self, note_of_sentence=np.arange(size), notes=size)

    @cached_property
    def hashes(self) -> np.ndarray:
        """A 64-bit hash for each entry of `ids`."""
        return self.vocabulary_hashes[self.ids]

    @cached_property
    def vocabulary_hashes(self) -> np.ndarray:
        return hashed(self.vocabulary)

    def renamed(self, words: Iterable[str]) -> "Words":
        """The same notes with each word of the vocabulary replaced by one of these."""
        vocabulary, ids = _numbered(words)
        return dataclasses.replace(self, vocabulary=vocabulary, ids=ids[self.ids])

    def only(self, allowed: np.ndarray) -> "Words":
        """The same notes with just those words of the vocabulary that are marked."""
        return self.where(allowed[self.ids])

    def where(self, kept: np.ndarray) -> "Words":
        """The same notes with just the entries of `ids` that are marked."""
        if kept.all():
            return self
        used, ids = renumbered(self.ids[kept], len(self.vocabulary))
        return dataclasses.replace(
            self,
            vocabulary=[self.vocabulary[index] for index in used.tolist()],
            ids=ids,
            spans=self.spans[kept],
            sentence_of_word=self.sentence_of_word[kept],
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

    def _among(self, words: frozenset[str]) -> np.ndarray:
        return np.fromiter(map(words.__contains__, self.vocabulary), bool)[self.ids]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return INFLECTION.sub("", word)


def hashed(words: Sequence[str]) -> np.ndarray:
    """The first half of each one's 128-bit MurmurHash3."""
    digests = b"".join(map(mmh3.mmh3_x64_128_digest, map(str.encode, words)))
    return np.frombuffer(digests, "<u8")[::2].copy()


def _numbered(words: Iterable[str]) -> tuple[list[str], np.ndarray]:
    index: dict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(index.__getitem__, words), np.int32)
    return list(index), ids
