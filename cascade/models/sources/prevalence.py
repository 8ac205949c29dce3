"""Prevalence: how common each category is anywhere, for a hospital whose notes can't yet tell."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cascade.models.sources.base import Source
from cascade.models.sources.evidence import Evidence, Measures
from cascade.models.sources.findings import categories, needs_background
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.stored import Stored
from ontology.codes import ICD10
from ontology.resources import read_names

_HIGHEST_TIER = 3
# Symptoms, external causes and circumstances, which are seldom all that a note is about.
_NOT_DISEASES = tuple("RVWXYZ")


@dataclass(frozen=True)
class Tiers(Stored):
    """An entry for each category."""

    tiers: np.ndarray
    is_disease: np.ndarray


@dataclass(frozen=True)
class Prevalence(Source):
    name = "prevalence"

    prevalence: Tiers

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        return needs_background(examples)

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        lines = read_names("prevalence.txt") if codes.system == ICD10 else ()
        tier_of = {code: int(tier) for tier, listed in lines for code in listed.split()}
        own = categories(codes)
        tiers = np.array([tier_of.get(each, 0) for each in own]) / _HIGHEST_TIER
        is_disease = np.array([not (tier_of and each.startswith(_NOT_DISEASES)) for each in own])
        settings = {"proposal": {}, "prior": {"prevalence": 0.15}}
        return cls(settings, codes.groups, Tiers(tiers, is_disease))

    def refit(self, examples: Examples, codes: Codes) -> Self:
        return self

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        return []

    def code_features(self) -> Measures:
        own, families = self.prevalence, self.groups.families
        return {"prevalence": own.tiers[families], "is_disease": own.is_disease[families]}
