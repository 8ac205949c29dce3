"""The finding expert: how many of a category's typical findings a note says. It needs no notes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cascade.models.experts.base import Evidence
from cascade.models.experts.titles import TitleExpert
from cascade.models.experts.words import Words


@dataclass(frozen=True)
class FindingExpert(TitleExpert):
    """Its names are findings, and its codes are categories.

    One title is enough to name a disease, while findings add up.
    """

    def evidence(self, words: Words) -> Evidence:
        if not self.terms:
            return {}
        said = self.said(words)
        notes, findings, share, weight = self.matches(said)
        cells, shape = (notes, self.code_of_name[findings]), (words.notes, len(self.names_of_code))

        def total(values: np.ndarray) -> np.ndarray:
            return np.log1p(sparse.coo_matrix((values, cells), shape).toarray())

        return {
            "finding_count": total(share**4),
            "finding_weight": total(share**4 * weight / 4),
            "finding_topic": np.sqrt(self.topic(said)),
        }
