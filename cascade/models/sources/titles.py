"""Titles: how much of a code's title or synonym a note says, and what coders did when one did."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np

from cascade.models.sources.arrays import cells_of, count_table
from cascade.models.sources.base import Located, Source, telling_words
from cascade.models.sources.evidence import CodeEvidence, Evidence, Measures
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.sources.title_index import TitleIndex
from cascade.models.sources.words import Words
from cascade.models.stored import Stored

_PROPOSAL = {
    "title_strength": 0.6,
    "title_claim": 0.5,
    "title_topic": 0.7,
    "mention_weight": 0.4,
    "mention_record": 0.5,
    "denied_record": 0.3,
}
_NAMES_PER_SENTENCE, _NAMES_PER_LINE = 48, 16


@dataclass(frozen=True)
class NameCounts(Stored):
    """For each name of the catalogue, the notes that said it, and those that then had its code."""

    said: np.ndarray
    coded: np.ndarray

    @classmethod
    def of(cls, titles: TitleIndex, words: Words, examples: Examples) -> "NameCounts":
        found, size = titles.whole_names(words), len(titles.code_of_name)
        longest = found.longest
        said = count_table(found.notes[longest], found.names[longest], (words.notes, size)).tocoo()
        right = examples.has(said.row, titles.code_of_name[said.col])
        return cls(*(np.bincount(names, minlength=size) for names in (said.col, said.col[right])))

    def shares(self, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each name was coded, and on how much that rests."""
        said = self.said[names]
        return (self.coded[names] + 0.5) / (said + 1), np.log1p(said) / 3


@dataclass(frozen=True)
class Titles(Source):
    name = "titles"

    titles: TitleIndex
    mentions: NameCounts
    denied_mentions: NameCounts

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        titles = TitleIndex.fit(codes.names, examples.notes.affirmed)
        limits = {"most_names": _NAMES_PER_SENTENCE, "most_codes": codes.proposals}
        settings = {"proposal": _PROPOSAL, "ageless": True, **limits}
        if examples.are_many_lines:
            # A line is its own sentence, and the vectors know how its words are coded.
            settings |= {"sentences_only": True, "most_names": _NAMES_PER_LINE}
        return cls(settings, codes.groups, titles, *_counts(titles, examples))

    def refit(self, examples: Examples, codes: Codes) -> Self:
        affirmed, denied = _counts(self.titles, examples)
        return dataclasses.replace(self, mentions=affirmed, denied_mentions=denied)

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        words = self._words(notes)
        titles, stems, most = self.titles, words.stems, self.settings["most_codes"]
        alike = titles.alike(stems)
        in_sentences = titles.in_sentences(stems, alike, self.settings["most_names"])
        if self.settings.get("sentences_only"):
            return [in_sentences]
        said = titles.said(stems, alike)
        rows, names, share, _ = titles.matches(said, most)
        spread = CodeEvidence(rows, titles.code_of_name[names])
        topics = titles.topic(said, most)
        topic = CodeEvidence(topics.row, topics.col)
        return [
            in_sentences,
            spread.saying(title_spread=spread.highest(share)),
            topic.saying(title_topic=topic.total(topics.data)),
            self._whole_names(words),
            self._denied_names(notes.denied),
        ]

    def code_features(self) -> Measures:
        return {"names": np.log1p(self.titles.names_of_code) / 3}

    def locate(self, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray) -> Located:
        stems = self._words(notes).stems
        return telling_words(
            stems, rows, codes, cells_of(self.titles.alike(stems) @ self.titles.topics)
        )

    def _words(self, notes: AnalysedNotes) -> Words:
        """Those that its ranker learned from."""
        return notes.ageless if self.settings.get("ageless") else notes.affirmed

    def _whole_names(self, words: Words) -> CodeEvidence:
        said = self.titles.whole_names(words)
        longest, (coded, seen) = said.longest, self.mentions.shares(said.names)
        found = CodeEvidence(said.notes, self.titles.code_of_name[said.names])
        return found.saying(
            mention_weight=found.highest(np.sqrt(self.titles.name_weights[said.names]) / 4),
            mention_alone=found.highest(longest / said.sharing),
            mention_count=np.log1p(found.total(longest)),
            mention_early=found.highest(longest * (1 - said.positions)),
            mention_record=found.highest(longest * coded),
            mention_record_size=found.highest(longest * seen),
        )

    def _denied_names(self, words: Words) -> CodeEvidence:
        said = self.titles.whole_names(words)
        names = said.names[said.longest]
        coded, seen = self.denied_mentions.shares(names)
        found = CodeEvidence(said.notes[said.longest], self.titles.code_of_name[names])
        return found.saying(
            denied_record=found.highest(coded), denied_record_size=found.highest(seen)
        )


def _counts(titles: TitleIndex, examples: Examples) -> tuple[NameCounts, NameCounts]:
    notes = examples.notes
    return NameCounts.of(titles, notes.ageless, examples), NameCounts.of(
        titles, notes.denied, examples
    )
