"""The mention expert: what the hospital's coders did when a note named a catalogue's title."""

from dataclasses import dataclass

import numpy as np

from cascade.models.experts.arrays import count_table, highest
from cascade.models.experts.base import Evidence, Examples, Stored
from cascade.models.experts.titles import TitleExpert
from cascade.models.experts.words import Words


@dataclass(frozen=True)
class MentionRecord(Stored):
    """For each name of the catalogue, the notes that said it, and those that then had its code."""

    said: np.ndarray
    coded: np.ndarray

    @classmethod
    def fit(cls, titles: TitleExpert, examples: Examples) -> "MentionRecord":
        mentions = titles.mentions(examples.words)
        shape = (examples.words.notes, len(titles.code_of_name))
        longest = mentions.longest
        said = count_table(mentions.notes[longest], mentions.names[longest], shape).tocoo()
        width = np.int64(examples.targets.shape[1])
        truth = examples.targets.tocoo()
        right = np.isin(
            said.row * width + titles.code_of_name[said.col], truth.row * width + truth.col
        )
        return cls(
            *(np.bincount(names, minlength=shape[1]) for names in (said.col, said.col[right]))
        )

    def evidence(self, titles: TitleExpert, words: Words) -> Evidence:
        mentions, notes = titles.mentions(words), words.notes
        names = mentions.names[mentions.longest]
        shape = (notes, len(titles.names_of_code))
        cells = (shape, mentions.notes[mentions.longest], titles.code_of_name[names])
        said, coded = self.said[names], self.coded[names]
        return {
            **titles.measure(mentions, notes),
            "mention_record": highest(*cells, (coded + 0.5) / (said + 1)),
            "mention_record_size": highest(*cells, np.log1p(said)) / 3,
        }
