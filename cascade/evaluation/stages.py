"""Each stage's own guess at its relation, and oracle mode, where the model is told them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from cascade.evaluation.answers import AnswerKey, Ranking, texts_of
from cascade.evaluation.classes import Classes
from cascade.evaluation.metrics import Marks
from cascade.evaluation.rubrics import rubric_of
from cascade.models.manifest import Manifest
from cascade.models.scores import DISEASE
from cascade.models.tree import Disease
from cascade.note import Note

if TYPE_CHECKING:
    from cascade.inference.cascade import Cascade

_FIGURES = ("accuracy", "micro_f1", "macro_f1", "weighted_f1", "top_k_accuracy", "top_k_f1")


class Stage:
    """Gathers a stage's rankings of its values, a chunk of notes at a time.

    The first is its own guess. The others follow by their diseases' summed probability.
    """

    def __init__(self, name: str, diseases: Sequence[Disease], k: int) -> None:
        named = [d.label if name == DISEASE else d.relations.get(name, "") for d in diseases]
        self._values = {value: index for index, value in enumerate(dict.fromkeys(named))}
        self._value_of = np.array([self._values[value] for value in named])
        # A last column takes the guesses that are no disease's value.
        shape = (len(diseases), len(self._values) + 1)
        cells = (np.arange(len(diseases)), self._value_of)
        self._members = sparse.csr_matrix((np.ones(len(diseases), np.float32), cells), shape)
        self._k = k
        self._chunks: list[Ranking] = []

    def add(self, guesses: Sequence[str], probabilities: sparse.csr_matrix) -> None:
        mass = (probabilities @ self._members).toarray()
        guessed = [self._values.get(guess, len(self._values)) for guess in guesses]
        mass[np.arange(len(mass)), guessed] = np.inf
        self._chunks.append(Ranking.of(mass, self._k))

    def figures(self, key: AnswerKey) -> dict[str, float]:
        values = Classes.labelled([*self._values, ""])
        # The column after those stands for every diagnosis that the model lacks.
        columns = np.append(self._value_of, len(values))[np.minimum(key.columns, len(key.classes))]
        by_value = AnswerKey(
            values, key.task, key.rows, columns, key.lacking, key.patients, key.has_text
        )
        ranking = Ranking.joined(self._chunks, key.has_text)
        return {"values": len(self._values), **_figures(by_value, ranking, self._k)}


def serves_oracle(manifest: Manifest) -> bool:
    return bool(manifest.order) and rubric_of(manifest.task).judges_stages


def measure_oracle(model: "Cascade", notes: Sequence[Note], k: int) -> dict[str, Any]:
    """The model when told the true relations, and the lookup that shows what they give away."""
    manifest = model.manifest
    # The cascade has an output for the diseases that it was trained on, which come first.
    classes, trained = Classes.of(manifest), manifest.trained_diseases
    truth = AnswerKey.of(notes, classes).truth
    known = [note for note, column in zip(notes, truth, strict=True) if 0 <= column < len(trained)]
    key = AnswerKey.of(known, classes)
    columns = key.truth[key.has_text]
    systems = {
        "model": model.scorer.score_oracle(texts_of(known), [trained[c].label for c in columns]),
        "lookup": _lookup_scores(columns, trained, manifest.order),
    }
    return {name: _figures(key, key.rank(scores, k), k) for name, scores in systems.items()}


def _figures(key: AnswerKey, ranking: Ranking, k: int) -> dict[str, float]:
    figures = rubric_of(key.task).figures(Marks(key, ranking), k)
    return {name: figures[name] for name in _FIGURES}


def _lookup_scores(
    truth: np.ndarray, diseases: Sequence[Disease], order: Sequence[str]
) -> np.ndarray:
    """A rival that never reads the note: the commonest disease with the true relations."""
    paths: dict[tuple[str, ...], int] = {}
    path_of = np.array(
        [paths.setdefault(tuple(d.relations[r] for r in order), len(paths)) for d in diseases]
    )
    counts = np.array([disease.notes for disease in diseases], dtype=np.float32)
    return (path_of[truth, None] == path_of) * (counts.max() + 1) + counts
