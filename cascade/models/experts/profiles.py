"""The profile expert: how like a note is to all that is known of a category. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from cascade.models.experts.lexical import LexicalExpert
from cascade.models.experts.terms import count_terms, weigh
from cascade.models.experts.words import Words

# The share of notes from which a term is too usual to say much.
_USUAL = 0.03
# A cosine alone would punish a category for having much written about it.
_SIZE_ALLOWANCE = 0.15


@dataclass(frozen=True)
class ProfileExpert(LexicalExpert):
    """Its margins are cosines with one text for each category, all from the catalogue's side."""

    @classmethod
    def of(cls, profiles: Sequence[str], notes: Words) -> Self:
        """`notes` show which terms are usual."""
        counts = count_terms(Words.of(profiles))
        buckets = np.flatnonzero(counts.getnnz(axis=0)).astype(np.int32)
        counts = counts[:, buckets]
        uses = count_terms(notes)[:, buckets].getnnz(axis=0) / (notes.notes + 100)
        weights = np.log((1 + len(profiles)) / (1 + counts.getnnz(axis=0))) + 1
        weights = (weights / (1 + 0.6 * np.log1p(uses / _USUAL))).astype(np.float32)
        sizes = counts.getnnz(axis=1) + 1
        scales = sparse.diags((sizes / sizes.mean()) ** _SIZE_ALLOWANCE, dtype=np.float32)
        table = (scales @ weigh(counts, buckets, weights)).T.tocsr()
        return cls(buckets, weights, table, np.zeros(len(profiles), np.float32))
