"""The ranker: from each candidate's features to its logit. It never sees which code it scores."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from cascade.models.groups import CodeGroups
from cascade.models.ranking.network import RankerNetwork
from cascade.models.ranking.shortlist import Candidates, Shortlister
from cascade.models.sources.base import Source
from cascade.models.sources.listed import SOURCES
from cascade.models.sources.notes import AnalysedNotes
from cascade.models.stored import required_file, weights_file

NETWORK = weights_file("ranker")


class Weights(BaseModel, frozen=True):
    """A weighted sum of features."""

    weights: dict[str, float]
    bias: float = 0.0

    def of(self, candidates: Candidates) -> np.ndarray:
        weights = np.array(list(self.weights.values()), np.float32)
        return candidates.table(list(self.weights)) @ weights + self.bias


class RankerSettings(BaseModel, frozen=True, extra="forbid"):
    candidates: int
    pool: int | None = None
    # The name of the file of `CodeGroups`, if the codes have any.
    groups: str | None = None
    # How a candidate counts before anything is learned, which is all there is on the first day.
    prior: Weights
    # The kinds of code that the training notes had. For those, a network corrects the prior.
    learned: list[str] = []
    learned_prior: float = 1.0
    # Which of a note's selected diagnoses is the principal one.
    principal: Weights | None = None
    # Whether every code is a candidate, so that "none of these" needs no share.
    exhaustive: bool = False


class Logits(NamedTuple):
    """Tables with a row for each note, and a column for each of its candidates."""

    codes: np.ndarray
    logits: np.ndarray
    principal: np.ndarray


@dataclass(frozen=True)
class Ranker:
    settings: RankerSettings
    shortlister: Shortlister
    network: RankerNetwork | None

    @classmethod
    def load(
        cls, folder: Path, settings: RankerSettings, sources: dict[str, dict], kinds: np.ndarray
    ) -> "Ranker":
        """`sources` has each one's settings under its name, and `kinds` each code's kind."""
        groups = CodeGroups.none(len(kinds))
        if settings.groups:
            groups = CodeGroups.load(required_file(folder, weights_file(settings.groups)))
        loaded = [SOURCES[name].load(folder, own, groups) for name, own in sources.items()]
        network = RankerNetwork.load(required_file(folder, NETWORK)) if settings.learned else None
        shortlister = Shortlister(loaded, groups, kinds, settings.candidates, settings.pool)
        return cls(settings, shortlister, network)

    def save(self, folder: Path) -> None:
        for source in self.sources:
            source.save(folder)
        if self.settings.groups:
            self.shortlister.groups.save(folder / weights_file(self.settings.groups))
        if self.network:
            self.network.save(folder / NETWORK)

    @property
    def sources(self) -> list[Source]:
        return list(self.shortlister.sources)

    def rank(self, notes: AnalysedNotes) -> Logits:
        parts = map(self.logits, self.shortlister.shortlists(notes, self._features))
        return Logits(*map(np.concatenate, zip(*parts, strict=True)))

    def logits(self, candidates: Candidates) -> Logits:
        settings = self.settings
        logits = settings.prior.of(candidates).astype(float)
        if self.network:
            learned = settings.learned_prior * logits + self.network.logits(candidates)
            logits = np.where(self._is_learned[candidates.codes], learned, logits)
        principal = settings.principal.of(candidates) if settings.principal else logits
        return Logits(candidates.codes, logits, principal)

    @cached_property
    def _is_learned(self) -> np.ndarray:
        return np.isin(self.shortlister.kinds, self.settings.learned)

    @cached_property
    def _features(self) -> list[str]:
        sums = filter(None, (self.settings.prior, self.settings.principal))
        own = self.network.names if self.network else []
        return list(dict.fromkeys([*own, *(name for each in sums for name in each.weights)]))
