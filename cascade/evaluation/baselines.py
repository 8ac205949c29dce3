"""What a model has to beat: the commonest classes, and three classifiers over TF-IDF."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from cascade.evaluation.answers import AnswerKey, Ranking
from cascade.evaluation.scoring import rank_rival
from cascade.note import Note

logger = logging.getLogger(__name__)

MAJORITY = "majority"
# Beyond this much text, the classifiers learn from a sample: some 100,000 referrals.
MOST_CHARACTERS = 20_000_000


def rank_baselines(
    key: AnswerKey, texts: Sequence[str], training_notes: Sequence[Note], k: int
) -> tuple[dict[str, Ranking], dict[str, Any] | None]:
    """Each baseline's ranking for the notes of `key`, whose `texts` these are.

    Also what the classifiers learned from and which were skipped, or None if none could learn.
    """
    counts = key.classes.training_notes
    rankings = {
        MAJORITY: rank_rival(key, lambda at: majority_scores(counts, at.stop - at.start), k)
    }
    training = AnswerKey.of(training_notes, key.classes, key.task)
    usable = training.covered & training.has_text
    rows = _sample(training_notes, np.flatnonzero(usable))
    targets = _targets(training)[rows]
    if len(np.unique(targets.indices)) < 2:
        return rankings, None

    # Scikit-learn takes a second to import, and most evaluations have no training notes.
    from cascade.evaluation.classifiers import Classifiers

    sampled = f", drawn at random from {usable.sum():,}" if len(rows) < usable.sum() else ""
    logger.info("Fitting the TF-IDF baselines on %s notes%s.", f"{len(rows):,}", sampled)
    classifiers = Classifiers(
        [training_notes[r].text for r in rows], targets, training.patients[rows]
    )
    rankings |= {name: rank_rival(key, score, k) for name, score in classifiers.scorers(texts)}
    return rankings, {
        "notes": len(rows),
        "of_notes": int(usable.sum()),
        "exact": classifiers.exact,
        "skipped": classifiers.skipped,
    }


def majority_scores(counts: Sequence[int] | np.ndarray, notes: int) -> np.ndarray:
    """The same ranking for every note: the classes by their number of training notes."""
    return np.tile(np.array(counts, dtype=np.float32), (notes, 1))


def tfidf_scores(
    training_notes: Sequence[Note], labels: Sequence[str], texts: Sequence[str]
) -> dict[str, np.ndarray]:
    """Each classifier's scores for `texts` over all of `labels`, for a few classes and notes."""
    from cascade.evaluation.classifiers import Classifiers

    training = AnswerKey.of(training_notes, labels)
    rows = np.flatnonzero(training.covered & training.has_text)
    targets = _targets(training)[rows]
    if len(np.unique(targets.indices)) < 2:
        return {}
    classifiers = Classifiers(
        [training_notes[r].text for r in rows.tolist()], targets, training.patients[rows]
    )
    return {name: score(slice(None)) for name, score in classifiers.scorers(texts)}


def _sample(notes: Sequence[Note], rows: np.ndarray) -> np.ndarray:
    rows = np.random.default_rng(0).permutation(rows)
    return np.sort(rows[np.cumsum([len(notes[row].text) for row in rows]) <= MOST_CHARACTERS])


def _targets(key: AnswerKey) -> sparse.csr_matrix:
    """A one for each class of each note."""
    cells = (key.rows[key.known], key.columns[key.known])
    return sparse.csr_matrix(
        (np.ones(len(cells[0]), np.float32), cells), (len(key), len(key.classes))
    )
