"""What a model has to beat: the majority class, and three classifiers over TF-IDF.

Each is fitted and scored in one go, a class or a few trees at a time. Kept whole, a forest over a
thousand classes would take tens of gigabytes.
"""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from cascade.evaluation.answers import AnswerKey
from cascade.note import Note

logger = logging.getLogger(__name__)

MAJORITY = "majority"

# Each linear model's candidates, as (C, whether classes are balanced). The first wins ties.
_LINEAR: dict[str, tuple[Callable[..., Any], list[tuple[float, bool]]]] = {
    "tfidf_svm": (LinearSVC, [(1, True), (0.3, True), (3, True), (1, False)]),
    "tfidf_logistic": (
        partial(LogisticRegression, solver="liblinear", dual=True),
        [(100, True), (10, True), (1000, True), (100, False)],
    ),
}
_MAX_FEATURES = 150_000
_FOLDS = 3
# Non-zero features to tune on: some 2,000 short notes, or 600 of 100 words.
_TUNING_VALUES = 1_000_000
_TUNING_CLASSES = 50
_TREES = 200
_FOREST_FEATURES = 10_000
_FOREST_BYTES = 200_000_000


@dataclass(frozen=True)
class _Examples:
    features: sparse.csr_matrix
    truth: np.ndarray
    patients: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "_Examples":
        return _Examples(self.features[rows], self.truth[rows], self.patients[rows])


def majority_scores(counts: Sequence[int], notes: int) -> np.ndarray:
    """The same ranking for every note: the classes by their number of training notes."""
    return np.tile(np.array(counts, dtype=np.float32), (notes, 1))


def tfidf_scores(
    training_notes: Sequence[Note], labels: Sequence[str], texts: Sequence[str]
) -> dict[str, np.ndarray]:
    """Each TF-IDF baseline's scores for `texts` over `labels`. Only `training_notes` tune them."""
    key = AnswerKey.of(training_notes, labels)
    usable = np.flatnonzero(key.covered & key.has_text)
    if len(set(key.truth[usable])) < 2 or not texts:
        return {}
    logger.info("Fitting the TF-IDF baselines on %d notes.", len(usable))
    options = {"strip_accents": "unicode", "sublinear_tf": True, "max_features": _MAX_FEATURES}
    vectorizer = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]+", **options),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **options),
    )
    features = vectorizer.fit_transform([training_notes[row].text for row in usable.tolist()])
    examples = _Examples(features, key.truth[usable], key.patients[usable])
    unseen = vectorizer.transform(texts)
    scores = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", message="The number of unique classes")
        for name, (model, candidates) in _LINEAR.items():
            chosen = _tune(model, candidates, examples, len(labels))
            scores[name] = _linear_scores(model, chosen, examples, unseen, len(labels))
        scores["tfidf_forest"] = _forest_scores(examples, unseen, len(labels))
    return scores


def _tune(
    model: Callable[..., Any], candidates: list[tuple[float, bool]], examples: _Examples, width: int
) -> tuple[float, bool]:
    """Cross-validate by patient, on a sample of the commonest classes where there are many."""
    common = np.argsort(-np.bincount(examples.truth), kind="stable")[:_TUNING_CLASSES]
    rows = np.flatnonzero(np.isin(examples.truth, common))
    rows = np.random.default_rng(0).permutation(rows)
    sample = examples[rows[np.cumsum(examples.features.getnnz(axis=1)[rows]) <= _TUNING_VALUES]]
    if len(set(sample.patients)) < _FOLDS:
        return candidates[0]
    right = np.zeros(len(candidates))
    for fit_rows, held_rows in GroupKFold(_FOLDS).split(sample.truth, groups=sample.patients):
        fit, held = sample[fit_rows], sample[held_rows]
        for position, candidate in enumerate(candidates):
            scores = _linear_scores(model, candidate, fit, held.features, width)
            right[position] += np.sum(scores.argmax(axis=1) == held.truth)
    return candidates[int(right.argmax())]


def _linear_scores(
    model: Callable[..., Any],
    candidate: tuple[float, bool],
    examples: _Examples,
    unseen: sparse.csr_matrix,
    width: int,
) -> np.ndarray:
    """One class against the rest. A class without training notes ranks last."""
    strength, balanced = candidate
    scores = np.full((unseen.shape[0], width), -np.inf, dtype=np.float32)
    classes, counts = np.unique(examples.truth, return_counts=True)
    if len(classes) < 2:
        return scores
    for label, count in zip(classes, counts, strict=True):
        weight = counts.mean() / count if balanced else 1.0
        fitted = model(C=strength, class_weight={0: 1.0, 1: weight}, tol=1e-2, random_state=0)
        fitted.fit(examples.features, (examples.truth == label).astype(int))
        scores[:, label] = fitted.decision_function(unseen)
    return scores


def _forest_scores(examples: _Examples, unseen: sparse.csr_matrix, width: int) -> np.ndarray:
    # A full-grown tree has about a node per note, and each node holds a float per class.
    at_once = int(np.clip(_FOREST_BYTES // (8 * width * len(examples.truth)), 1, _TREES))
    features = examples.features.astype(np.float32).tocsc()
    telling = _telling_features(features, examples.truth)
    features, unseen = features[:, telling], unseen[:, telling]
    votes = np.zeros((unseen.shape[0], width), dtype=np.float32)
    for first in range(0, _TREES, at_once):
        trees = min(at_once, _TREES - first)
        forest = RandomForestClassifier(
            trees, class_weight="balanced", random_state=first, n_jobs=-1
        ).fit(features, examples.truth)
        # Threads would add the trees' votes in any order, and break ties differently each run.
        forest.set_params(n_jobs=1)
        votes[:, forest.classes_] += trees * forest.predict_proba(unseen)
    return votes


def _telling_features(features: sparse.csc_matrix, truth: np.ndarray) -> np.ndarray:
    """The best by chi-squared. With them a forest is as accurate, and several times faster."""
    # In slices, since the test holds a dense table of classes by features.
    starts = range(0, features.shape[1], _FOREST_FEATURES)
    merits = np.concatenate([chi2(features[:, s : s + _FOREST_FEATURES], truth)[0] for s in starts])
    return np.sort(np.argsort(-merits, kind="stable")[:_FOREST_FEATURES])
