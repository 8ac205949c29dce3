"""The tree that the known diseases' relations form: type → site → severity → disease."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cascade.models.scores import DISEASE
from ontology.codes import DIAGNOSIS, ICDO, MORPHOLOGY, PCS, PROCEDURE

# The values of the first relations of the order: a node of the tree. The root is ().
Prefix = tuple[str, ...]


class Disease(NamedTuple):
    """One thing that a model can suggest. A catalogue has a hundred thousand, so it is light."""

    label: str
    code: str | None
    relations: dict[str, str]
    # How many training notes it had.
    notes: int
    kind: str = DIAGNOSIS
    # The Ministry's, if the catalogue came from its tables.
    flags: tuple[str, ...] = ()

    def system(self, of_model: str) -> str:
        """Procedures and morphologies have their own, whatever the diagnoses'."""
        return {PROCEDURE: PCS, MORPHOLOGY: ICDO}.get(self.kind, of_model)


class RelationTree:
    def __init__(self, diseases: Sequence[Disease], order: Sequence[str]) -> None:
        self.targets = (*order, DISEASE)
        self.paths = [(*(d.relations[name] for name in order), d.label) for d in diseases]
        self.counts = np.array([disease.notes for disease in diseases])
        # The diseases under each node, by their place in the label order.
        self.members: dict[Prefix, list[int]] = {}
        self.children: dict[Prefix, list[str]] = {}
        for disease, path in enumerate(self.paths):
            for depth in range(len(path) + 1):
                node = path[:depth]
                if node and node not in self.members:
                    self.children.setdefault(node[:-1], []).append(node[-1])
                self.members.setdefault(node, []).append(disease)
        # What each stage chooses among, in the order of its outputs.
        self.classes = [list(dict.fromkeys(level)) for level in zip(*self.paths, strict=True)]

    @cached_property
    def forks(self) -> list[Prefix]:
        """The nodes with several children, those with the most training notes first."""
        forks = [node for node, children in self.children.items() if len(children) > 1]
        return sorted(forks, key=lambda n: (-self.counts[self.members[n]].sum(), len(n), n))

    @cached_property
    def branches(self) -> list[Prefix]:
        """The children of each fork in turn."""
        return [(*fork, child) for fork in self.forks for child in self.children[fork]]

    def guesses(self, log_probs: np.ndarray) -> dict[str, list[str]]:
        """Each stage's likeliest value, with the probabilities of its diseases added up."""
        probabilities, guesses = np.ascontiguousarray(np.exp(log_probs).T), {}
        for target, classes, table in zip(self.targets, self.classes, self._tables, strict=True):
            guesses[target] = [classes[best] for best in (table @ probabilities).argmax(axis=0)]
        return guesses

    def columns(self, depth: int) -> list[int]:
        """Each disease's class in the stage at this depth."""
        column = {value: index for index, value in enumerate(self.classes[depth])}
        return [column[path[depth]] for path in self.paths]

    @cached_property
    def _tables(self) -> list[sparse.csr_matrix]:
        """For each stage, a row for each class with a one under each of its diseases."""
        ones, diseases = np.ones(len(self.paths), np.float32), np.arange(len(self.paths))
        depths = range(len(self.targets))
        return [sparse.csr_matrix((ones, (self.columns(depth), diseases))) for depth in depths]


def describe(prefix: Prefix) -> str:
    """The words by which a stage reads the relations before it."""
    return ", ".join(prefix)
