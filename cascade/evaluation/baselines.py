"""What a model has to beat: the commonest classes, and three classifiers over TF-IDF."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.metrics import Marks
from cascade.note import Note

MAJORITY = "majority"
# Beyond this much text, the classifiers learn from a sample: some 100,000 referrals.
MOST_CHARACTERS = 20_000_000


def mark_baselines(
    key: AnswerKey, notes: Sequence[Note], training_notes: Sequence[Note], k: int
) -> tuple[dict[str, Marks], dict[str, Any] | None]:
    """Each baseline's marks on the `notes` of `key`.

    Also what the classifiers learned from and which were skipped, or None if none could learn.
    """
    training = AnswerKey.of(training_notes, key.classes, key.task)
    usable = np.flatnonzero(training.covered & training.has_text)
    rows = np.random.default_rng(0).permutation(usable)
    rows = np.sort(rows[np.cumsum([len(training_notes[r].text) for r in rows]) <= MOST_CHARACTERS])
    cells = (training.rows[training.known], training.columns[training.known])
    shape = (len(training), len(key.classes))
    targets = sparse.csr_matrix((np.ones(len(cells[0]), int), cells), shape)[rows]

    # A model from a catalogue alone has no counts of its own.
    kinds = np.array([disease.kind for disease in key.classes.diseases])
    own = key.classes.training_notes
    counts, marks = own if own.any() else targets.getnnz(axis=0), {}
    if counts.any():
        scores = np.where(kinds == kinds[0], counts, -np.inf)
        top, commonest = key.no_answers(k), np.argsort(-scores, kind="stable")[None]
        top.put(np.flatnonzero(key.has_text), commonest, scores[commonest])
        marks[MAJORITY] = Marks.of_baseline(key, top)
    if len(classes := np.unique(targets.indices)) < 2:
        return marks, None

    # Scikit-learn takes a second to import, and most evaluations have no training notes.
    from cascade.evaluation.classifiers import Classifiers

    fitted = Classifiers([training_notes[row].text for row in rows], targets[:, classes])
    for name, score in fitted.scorers(texts_of(notes)):
        marks[name] = Marks.of_baseline(key, key.rank(score, classes, k))
    fit = {"notes": len(rows), "of_notes": len(usable)}
    return marks, fit | {"exact": fitted.exact, "skipped": fitted.skipped}
