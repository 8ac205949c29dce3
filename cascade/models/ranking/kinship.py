"""What codes have in common, which lets evidence for one speak for its kin."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cascade.models.experts.arrays import count_table
from cascade.models.experts.base import Stored
from cascade.models.tree import Disease
from ontology.codes import ICDO, ancestors, category, chapter


@dataclass(frozen=True)
class Kinship(Stored):
    """Group numbers, with a row for each code."""

    # Its category.
    families: np.ndarray
    # A column for each relation, such as site or chapter. No two columns share a number.
    relations: np.ndarray
    relation_names: list[str]
    # How many codes stand above it, and whether any stands below it.
    depths: np.ndarray
    has_children: np.ndarray

    @classmethod
    def of(cls, diseases: Sequence[Disease], system: str) -> "Kinship":
        codes = [disease.code or "" for disease in diseases]
        families = [category(d.code, system) or d.label for d in diseases]
        values = {name: [d.relations[name] for d in diseases] for name in diseases[0].relations}
        if len(set(chapters := [chapter(code, system) or "" for code in codes])) > 1:
            values["chapter"] = chapters
        if system == ICDO:
            values["grade"] = [code[len("8140/3") :] for code in codes]
        # Neighbouring categories are alike in every system whose codes have a tree.
        values["block"] = [(category(code, system) or "")[:-1] for code in codes]
        # A relation with as many values as codes, or with one, groups nothing.
        values = {n: v for n, v in values.items() if 1 < len(set(v)) <= len(diseases) / 2}
        relations = _numbered((name, v) for name, column in values.items() for v in column)
        lines = [ancestors(code, system) for code in codes]
        parents = {code for line in lines for code in line}
        return cls(
            _numbered(families),
            relations.reshape(len(values), len(diseases)).T,
            list(values),
            np.array([len(line) for line in lines]),
            np.array([code in parents for code in codes]),
        )

    @cached_property
    def membership(self) -> sparse.csr_matrix:
        """A row for each code, with a one under each of its relations' values."""
        codes, kinds = self.relations.shape
        shape = (codes, self.relations.max(initial=-1) + 1)
        return count_table(np.repeat(np.arange(codes), kinds), self.relations.ravel(), shape)

    def best_in_family(self, values: np.ndarray) -> np.ndarray:
        """From a column for each code to a column for each family."""
        order, starts = self._by_family
        return np.maximum.reduceat(values[:, order], starts, axis=1)

    @cached_property
    def _by_family(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.families, kind="stable")
        return order, np.flatnonzero(np.diff(self.families[order], prepend=-1))


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=int)
