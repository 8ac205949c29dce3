"""A quick classifier of texts, for the steps of training that need a first opinion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cascade.models.sources.linear import LinearModel, is_affordable
from cascade.models.sources.notes import AnalysedNotes, Examples
from cascade.models.sources.privacy import public_words
from cascade.models.sources.terms import count_terms
from cascade.models.sources.vectors import CatalogueExamples, TermVectors
from cascade.models.sources.words import Words


@dataclass(frozen=True)
class TextClassifier:
    model: LinearModel | TermVectors

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        targets: Sequence[Sequence[int]],
        labels: Sequence[str],
        patients: np.ndarray | None = None,
    ) -> "TextClassifier":
        """From each text's indices in `labels`."""
        notes, names, width = (
            AnalysedNotes.of(texts, assertions=False),
            Words.of(labels),
            len(labels),
        )
        examples = Examples.of(notes, targets, width, patients)
        words = public_words(notes.affirmed, examples, set(names.vocabulary).__contains__)
        if is_affordable(examples):
            return cls(
                LinearModel.learn(words, examples, examples.targets, names, np.arange(width))
            )
        named, groups = sparse.identity(width, format="csr"), sparse.csr_matrix((width, 0))
        catalogue = CatalogueExamples(count_terms(names), named, groups)
        return cls(TermVectors.learn(words, examples.targets, examples.patients, catalogue))

    def margins(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's, for every label."""
        return self.model.of_terms(count_terms(Words.of(texts)))
