"""Findings: how many of a category's typical findings a note says. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cascade.models.sources.arrays import Entries
from cascade.models.sources.base import Source
from cascade.models.sources.evidence import Evidence, GroupEvidence
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.sources.title_index import TitleIndex
from ontology.codes import category
from ontology.findings import findings_of


def needs_background(examples: Examples) -> bool:
    """Longer notes name their diagnoses, and many notes learn the background as vectors."""
    return examples.are_short and not examples.are_many


def categories(codes: Codes) -> list[str]:
    leaders = (codes.diseases[at] for at in codes.groups.leaders)
    return [category(each.code, each.system(codes.system)) or "" for each in leaders]


def findings_by_category(codes: Codes) -> list[Sequence[str]]:
    return [findings_of(codes.system).get(each, ()) for each in categories(codes)]


@dataclass(frozen=True)
class Findings(Source):
    """One title is enough to name a disease, while findings add up."""

    name = "findings"

    # Its names are findings, and its codes are categories.
    findings: TitleIndex

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        return needs_background(examples)

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        index = TitleIndex.fit(findings_by_category(codes), examples.notes.affirmed)
        return cls({"proposal": {"finding_weight": 0.2, "finding_topic": 0.4}}, codes.groups, index)

    def refit(self, examples: Examples, codes: Codes) -> Self:
        return self

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        index, stems = self.findings, notes.affirmed.stems
        if not index.terms:
            return []
        said = index.said(stems, index.alike(stems))
        rows, findings, share, weight = index.matches(said, None)
        categories, shape = index.code_of_name[findings], (len(notes), len(index.names_of_code))

        def total(values: np.ndarray) -> np.ndarray:
            return np.log1p(Entries(rows, categories, values).table(shape).toarray())

        measures = {
            "finding_count": total(share**4),
            "finding_weight": total(share**4 * weight / 4),
            "finding_topic": np.sqrt(index.topic(said, None).table(shape).toarray()),
        }
        return [GroupEvidence(measures, self.groups.families, self.groups.leaders)]
