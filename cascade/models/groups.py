"""What codes have in common, which lets evidence for one speak for those like it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cascade.models.sources.arrays import count_table
from cascade.models.stored import Stored
from cascade.models.tree import Disease
from ontology.codes import ICDO, ancestors, chapter


@dataclass(frozen=True)
class CodeGroups(Stored):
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
    def of(cls, diseases: Sequence[Disease], system: str) -> "CodeGroups":
        codes = [disease.code or "" for disease in diseases]
        lines = [ancestors(code, d.system(system)) for code, d in zip(codes, diseases, strict=True)]
        tops = [line[-1] if line else code for code, line in zip(codes, lines, strict=True)]
        families = [top or disease.label for top, disease in zip(tops, diseases, strict=True)]
        values = {name: [d.relations[name] for d in diseases] for name in diseases[0].relations}
        systems = dict(zip(tops, (disease.system(system) for disease in diseases), strict=True))
        chapters = {top: chapter(top, own) or "" for top, own in systems.items()}
        values["chapter"] = [chapters[top] for top in tops]
        if system == ICDO:
            values["behaviour"] = [code[len("8140/") :][:1] for code in codes]
            values["grade"] = [code[len("8140/3") :] for code in codes]
        # Neighbouring categories are alike in every system whose codes have a tree.
        values["block"] = [top[:-1] for top in tops]
        # A relation with as many values as codes, or with one, groups nothing.
        values = {n: v for n, v in values.items() if 1 < len(set(v)) <= len(diseases) / 2}
        relations = _numbered((name, v) for name, column in values.items() for v in column)
        parents = {code for line in lines for code in line}
        return cls(
            _numbered(families),
            relations.reshape(len(values), len(diseases)).T,
            list(values),
            np.array([len(line) for line in lines]),
            np.array([code in parents for code in codes]),
        )

    @classmethod
    def none(cls, codes: int) -> "CodeGroups":
        """Each code stands alone."""
        nothing = np.zeros(codes, int)
        return cls(np.arange(codes), np.zeros((codes, 0), int), [], nothing, nothing)

    @cached_property
    def membership(self) -> sparse.csr_matrix:
        """A row for each code, with a one under each of its relations' values."""
        codes, kinds = self.relations.shape
        shape = (codes, self.relations.max(initial=-1) + 1)
        return count_table(np.repeat(np.arange(codes), kinds), self.relations.ravel(), shape)

    @cached_property
    def leaders(self) -> np.ndarray:
        """The code that stands for each category: its first, as the commonest codes come first."""
        return np.unique(self.families, return_index=True)[1]

    def features(self) -> dict[str, np.ndarray]:
        return {"depth": self.depths / 3, "has_children": self.has_children}


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=int)
