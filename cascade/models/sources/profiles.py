"""Profiles: how like a note is to all that is known of a category. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from cascade.models.sources.arrays import count_table
from cascade.models.sources.base import Source
from cascade.models.sources.evidence import Evidence, GroupEvidence
from cascade.models.sources.findings import categories, findings_by_category, needs_background
from cascade.models.sources.linear import LinearModel
from cascade.models.sources.notes import NAMES_AS_TEXT, AnalysedNotes, Codes, Examples
from cascade.models.sources.privacy import public_words
from cascade.models.sources.terms import count_terms, inverse_frequencies, weigh
from cascade.models.sources.words import Words
from ontology.findings import referrals_of

# The share of notes from which a term is too usual to say much.
_USUAL = 0.03
# A cosine alone would punish a category for having much written about it.
_SIZE_ALLOWANCE = 0.15
_SETTINGS = {
    "proposal": {"profile_lead": 0.8},
    # The groups whose categories are also weighed together.
    "relations": ["site", "chapter", "block"],
    # Added to a note's best cosine before dividing by it, so that a poor best stays low.
    "smoothing": 0.02,
}


@dataclass(frozen=True)
class Profiles(Source):
    name = "profiles"

    # Its margins are cosines with one text for each category, all from the catalogue's side.
    profiles: LinearModel

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        return needs_background(examples)

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        referrals = (referrals_of(codes.system).get(each, ()) for each in categories(codes))
        known = [[*a, *b] for a, b in zip(findings_by_category(codes), referrals, strict=True)]
        for family, names in zip(codes.groups.families.tolist(), codes.names, strict=True):
            known[family] += names[:NAMES_AS_TEXT]
        notes = public_words(examples.notes.affirmed, examples, codes.knows)
        return cls(_SETTINGS, codes.groups, _cosines([". ".join(own) for own in known], notes))

    def refit(self, examples: Examples, codes: Codes) -> Self:
        return self

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        groups, cosines = self.groups, self.profiles.of_terms(notes.terms)
        own = {"profile": 3 * cosines, "profile_lead": self._against_best(cosines)}
        found: list[Evidence] = [GroupEvidence(own, groups.families, groups.leaders)]
        by_value = (np.square(np.square(cosines)) @ self._values_of_category) ** 0.25
        for name, values in zip(groups.relation_names, groups.relations.T, strict=True):
            if name in self.settings["relations"]:
                lead = self._against_best(by_value, self._values[name])
                found.append(GroupEvidence({f"profile_{name}": lead}, values))
        return found

    def _against_best(
        self, table: np.ndarray, among: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        return table / (table[:, among].max(axis=1, keepdims=True) + self.settings["smoothing"])

    @cached_property
    def _values(self) -> dict[str, np.ndarray]:
        columns = map(np.unique, self.groups.relations.T)
        return dict(zip(self.groups.relation_names, columns, strict=True))

    @cached_property
    def _values_of_category(self) -> sparse.csr_matrix:
        """The share of each category's codes that have each value of a relation."""
        families = self.groups.families
        codes = count_table(families, np.arange(len(families)), (families.max() + 1, len(families)))
        codes.data /= np.bincount(families)[families[codes.indices]]
        return codes @ self.groups.membership


def _cosines(profiles: Sequence[str], notes: Words) -> LinearModel:
    """`notes` show which terms are usual."""
    counts = count_terms(Words.of(profiles))
    buckets = np.flatnonzero(counts.getnnz(axis=0)).astype(np.int32)
    counts = counts[:, buckets]
    uses = count_terms(notes)[:, buckets].getnnz(axis=0) / (notes.notes + 100)
    weights = (inverse_frequencies(counts) / (1 + 0.6 * np.log1p(uses / _USUAL))).astype(np.float32)
    sizes = counts.getnnz(axis=1) + 1
    scales = sparse.diags((sizes / sizes.mean()) ** _SIZE_ALLOWANCE, dtype=np.float32)
    table = (scales @ weigh(counts, buckets, weights)).T.tocsr()
    return LinearModel(buckets, weights, table, np.zeros(len(profiles), np.float32))
