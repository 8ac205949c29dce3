"""Each note's shortlist of codes, described to the ranker without naming any."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cascade.models.groups import CodeGroups
from cascade.models.sources.arrays import Entries, count_table, highest, top_products
from cascade.models.sources.base import Source
from cascade.models.sources.evidence import Evidence, Measures, Pool, weighted
from cascade.models.sources.notes import AnalysedNotes
from cascade.models.stored import Stored
from ontology.codes import MORPHOLOGY, PROCEDURE

PROPOSAL = "proposal"
# The measures by which the other codes of a category speak for or against a code.
_SHARED_IN_CATEGORY = (
    *("lexical", "phrase_best_credit", "phrase_sureness", "title_strength", "title_claim"),
    *("name_said", "name_coded", "name_count", "record", "record_principal", "vector", PROPOSAL),
)
# Limits on a batch, which bound its memory.
_CELLS_AT_A_TIME, _CHARACTERS_AT_A_TIME = 250_000, 500_000


@dataclass(frozen=True)
class Candidates(Stored):
    """`codes` has a row for each note. `features` adds an axis, whose entries `names` names."""

    codes: np.ndarray
    features: np.ndarray
    names: list[str]

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        codes, features = zip(*((part.codes, part.features) for part in parts), strict=True)
        return cls(np.concatenate(codes), np.concatenate(features), parts[0].names)

    def select(self, rows: np.ndarray) -> "Candidates":
        return Candidates(self.codes[rows], self.features[rows], self.names)

    def table(self, names: Sequence[str]) -> np.ndarray:
        """Just these features, in this order."""
        if list(names) == self.names[: len(names)]:
            return self.features[:, :, : len(names)]
        return self.features[:, :, [self.names.index(name) for name in names]]


@dataclass(frozen=True)
class Shortlister:
    """The sources put a pool of codes forward, and a rough sum of their evidence keeps the best."""

    sources: Sequence[Source]
    groups: CodeGroups
    # Each code's kind.
    kinds: np.ndarray
    candidates: int
    # None pools every code.
    pool: int | None

    def shortlists(
        self, notes: AnalysedNotes, names: Sequence[str] | None = None
    ) -> Iterator[Candidates]:
        """For a batch of the notes at a time. With `names`, just those features."""
        sizes = np.array([len(analysis.text) for analysis in notes.analyses])
        cells = (self.pool or len(self.kinds)) / _CELLS_AT_A_TIME
        batch = np.cumsum(np.maximum(sizes / _CHARACTERS_AT_A_TIME, cells)).astype(int)
        for rows in np.split(np.arange(len(notes)), np.flatnonzero(np.diff(batch)) + 1):
            yield self._shortlist(notes.select(rows.tolist()), names)

    def _shortlist(self, notes: AnalysedNotes, names: Sequence[str] | None) -> Candidates:
        evidence = [each for source in self.sources for each in source.evidence(notes)]
        pool = self._pool(evidence, len(notes))
        pooled = Pool(pool)
        measures = {name: values for each in evidence for name, values in each.at(pooled).items()}
        measures[PROPOSAL] = weighted(measures, self._weights, pool.shape) / 3 + self._prior[pool]
        best = np.argpartition(-measures[PROPOSAL], self.candidates - 1)[:, : self.candidates]
        best += pool.shape[1] * pooled.rows
        codes, own = pool.take(best), {name: values.take(best) for name, values in measures.items()}
        keys = self.groups.families[pool] + (pooled.rows << 32)
        family = np.unique(keys.ravel(), return_inverse=True)[1]

        def feature(name: str) -> np.ndarray:
            measure, _, scope = name.rpartition(":")
            if scope == "best":
                return own[measure].max(axis=1, keepdims=True)
            if scope == "family":
                return highest(family, measures[measure].ravel(), pool.size, -np.inf)[family[best]]
            if name == "length":
                return np.log1p(notes.affirmed.lengths)[:, None] / 4
            return own[name] if name in own else self._code_features[name][codes]

        names = self._feature_names(own) if names is None else list(names)
        table = np.empty((len(names), *codes.shape), np.float32)
        for layer, name in zip(table, names, strict=True):
            layer[:] = feature(name)
        return Candidates(codes, np.moveaxis(table, 0, -1), names)

    def _pool(self, evidence: Sequence[Evidence], notes: int) -> np.ndarray:
        width = len(self.kinds)
        if self.pool is None or self.pool >= width:
            return np.tile(np.arange(width), (notes, 1))
        # The commonest codes come first, and fill the pool of a note that says little.
        rows, codes = np.divmod(np.arange(notes * self.pool), self.pool)
        parts = [each.proposed(self._weights, notes) for each in evidence]
        parts.append(Entries(rows, codes, np.full(len(rows), 1e-3, np.float32)))
        # Each part's rows stand below the last one's. A product adds up each note's, and keeps
        # the best cells of the sum.
        parts = [part._replace(row=part.row + at * notes) for at, part in enumerate(parts)]
        height = len(parts) * notes
        table = Entries(*map(np.concatenate, zip(*parts, strict=True))).table((height, width))
        own = count_table(np.arange(height) % notes, np.arange(height), (notes, height))
        return top_products(own, table, self.pool).col.reshape(notes, self.pool).astype(np.intp)

    def _feature_names(self, measures: Measures) -> list[str]:
        """Each measure for the candidate, for the note's best, and for the best of its category."""
        shared = _SHARED_IN_CATEGORY if self.groups.depths.any() else ()
        return [
            *measures,
            *(f"{name}:best" for name in measures if not name.startswith("relation_")),
            *(f"{name}:family" for name in shared if name in measures),
            *self._code_features,
            "length",
        ]

    @cached_property
    def _weights(self) -> dict[str, float]:
        return {n: w for source in self.sources for n, w in source.settings["proposal"].items()}

    @cached_property
    def _prior(self) -> np.ndarray:
        """What each code adds to its proposal, whatever the note."""
        weights = (each for s in self.sources for each in s.settings.get("prior", {}).items())
        nothing = np.zeros(len(self.kinds), np.float32)
        return sum((weight * self._code_features[name] for name, weight in weights), nothing)

    @cached_property
    def _code_features(self) -> Measures:
        features = self.groups.features() | {k: self.kinds == k for k in (PROCEDURE, MORPHOLOGY)}
        for source in self.sources:
            features |= source.code_features()
        return {name: values.astype(np.float32) for name, values in features.items()}
