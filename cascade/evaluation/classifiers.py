"""The TF-IDF baselines, fitted a class or a few trees at a time, so that they stop when told."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.svm import LinearSVC

from cascade.console import progress
from cascade.models.sources.arrays import largest
from cascade.models.sources.linear import fit_one_against_rest

logger = logging.getLogger(__name__)

SVM, LOGISTIC, FOREST = "tfidf_svm", "tfidf_logistic", "tfidf_forest"

# From a slice of the texts to their scores for every class.
Score = Callable[[slice], np.ndarray]
# From features and targets to coefficients, with a column for each class, and intercepts.
Solver = Callable[..., tuple[Any, np.ndarray]]

_BUCKETS, _MAX_FEATURES = 2**21, 150_000
_FOLDS = 3
# Non-zero features to tune on: some 2,000 short notes, or 600 of 100 words.
_TUNING_VALUES = 1_000_000
_TUNING_CLASSES = 20
# Beyond this, the three together would take longer than a words-only model takes to train, so
# the SVM stands alone, untuned.
_FEW_CLASSES = 100
# An exact fit reads every non-zero feature for each class, in a call that can't be stopped.
_EXACT_VALUES, _EXACT_WORK = 15_000_000, 600_000_000
# A tree has about a node per note, and each node holds a float per class.
_FOREST_NOTES = 20_000
_TREES, _TREES_AT_ONCE = 200, 10
_FOREST_FEATURES = 10_000
_TEXTS_AT_ONCE = 2_000
# The score of a class that every note has, or none.
_SURE = 30.0


class Features:
    """Sublinear TF-IDF over word 1–2-grams and character 2–5-grams, without case or accents."""

    def __init__(self) -> None:
        # Hashed, since sorting a vocabulary of millions takes seconds, and can't be stopped.
        options = {
            "strip_accents": "unicode",
            "n_features": _BUCKETS,
            "alternate_sign": False,
            "norm": None,
            "dtype": np.float32,
        }
        self._words = HashingVectorizer(
            ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]+", **options
        )
        self._pieces = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **options)
        # For the words and for their pieces: the commonest buckets, and their weights.
        self._kept: list[tuple[np.ndarray, TfidfTransformer]] = []

    def fit(self, texts: Sequence[str]) -> sparse.csr_matrix:
        tables = self._counts(texts, progress(texts, "Counting words"))
        for table in tables:
            totals = np.asarray(table.sum(axis=0)).ravel()
            used = np.flatnonzero(totals)
            kept = np.sort(used[largest(totals[used], _MAX_FEATURES)])
            self._kept.append((kept, TfidfTransformer(sublinear_tf=True).fit(table[:, kept])))
        return self._weighted(tables)

    def of(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self._weighted(self._counts(texts, texts))

    def _counts(self, texts: Sequence[str], shown: Iterable[str]) -> list[sparse.csr_matrix]:
        # Character n-grams stay within a word, so each distinct word is cut up only once.
        counter = CountVectorizer(analyzer=str.split, dtype=np.float32)
        uses = counter.fit_transform(texts)
        pieces = self._pieces.transform(counter.get_feature_names_out())
        return [self._words.transform(shown), uses @ pieces]

    def _weighted(self, tables: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        pairs = zip(self._kept, tables, strict=True)
        parts = [weights.transform(table[:, kept], copy=False) for (kept, weights), table in pairs]
        return sparse.hstack(parts, format="csr")


class Classifiers:
    """`targets` has a one for each class of each text. A class without texts ranks last."""

    def __init__(
        self, texts: Sequence[str], targets: sparse.csr_matrix, patients: np.ndarray
    ) -> None:
        self._width, self._classes = targets.shape[1], np.unique(targets.indices)
        self._targets, self._patients = targets[:, self._classes], patients
        self._features = Features()
        self._table = self._features.fit(texts)
        # Why each classifier that is left out would not serve: "size" or "task".
        self.skipped: dict[str, str] = {}
        values = self._table.nnz
        self.exact = values <= _EXACT_VALUES and values * len(self._classes) <= _EXACT_WORK
        if not self.exact or len(self._classes) > _FEW_CLASSES:
            self.skipped[LOGISTIC] = "size"
        if targets.nnz > len(texts):
            self.skipped[FOREST] = "task"
        elif len(texts) > _FOREST_NOTES or len(self._classes) > _FEW_CLASSES:
            self.skipped[FOREST] = "size"

    def scorers(self, texts: Sequence[str]) -> Iterator[tuple[str, Score]]:
        """Fit each classifier in turn, for these texts. They play no part in tuning it."""
        # The candidates are (C, whether classes are balanced). The first wins ties.
        candidates = [(1, True), (0.3, True), (3, True), (1, False)]
        solve = partial(_fit_exactly, LinearSVC) if self.exact else fit_one_against_rest
        yield SVM, self._linear(solve, candidates, texts, "Linear SVM")
        if LOGISTIC not in self.skipped:
            candidates = [(100, True), (10, True), (1000, True), (100, False)]
            solve = partial(_fit_exactly, partial(LogisticRegression, solver="liblinear"))
            yield LOGISTIC, self._linear(solve, candidates, texts, "Logistic regression")
        if FOREST not in self.skipped:
            votes = self._forest_votes(texts)
            yield FOREST, lambda chunk: self._widened(votes[chunk], 0.0)

    def _linear(
        self, solve: Solver, candidates: list[tuple[float, bool]], texts: Sequence[str], title: str
    ) -> Score:
        logger.info("Baseline: %s, for %s classes.", title, f"{len(self._classes):,}")
        strength, balanced = self._tuned(solve, candidates, title)
        coefficients, intercepts = solve(
            self._table, self._targets, strength=strength, balanced=balanced, title=title
        )

        def score(chunk: slice) -> np.ndarray:
            margins = _margins(self._features.of(texts[chunk]), coefficients, intercepts)
            return self._widened(margins, -np.inf)

        return score

    def _tuned(
        self, solve: Solver, candidates: list[tuple[float, bool]], title: str
    ) -> tuple[float, bool]:
        """Cross-validate by patient, on a sample of the commonest classes."""
        common = np.argsort(-self._targets.getnnz(axis=0), kind="stable")[:_TUNING_CLASSES]
        targets = self._targets[:, common]
        rows = np.random.default_rng(0).permutation(np.flatnonzero(targets.getnnz(axis=1)))
        rows = rows[np.cumsum(self._table.getnnz(axis=1)[rows]) <= _TUNING_VALUES]
        if len(set(self._patients[rows])) < _FOLDS or len(self._classes) > _FEW_CLASSES:
            return candidates[0]
        table, targets = self._table[rows], targets[rows]
        table = table[:, np.unique(table.indices)]
        right = np.zeros(len(candidates))
        for fit, held in GroupKFold(_FOLDS).split(rows, groups=self._patients[rows]):
            for position, (strength, balanced) in enumerate(candidates):
                solved = solve(
                    table[fit],
                    targets[fit],
                    strength=strength,
                    balanced=balanced,
                    title=f"{title}: tuning",
                )
                right[position] += targets[
                    held, _margins(table[held], *solved).argmax(axis=1)
                ].sum()
        return candidates[int(right.argmax())]

    def _forest_votes(self, texts: Sequence[str]) -> np.ndarray:
        """Kept whole, a forest over hundreds of classes would take gigabytes."""
        logger.info("Baseline: random forest.")
        truth, table = self._targets.indices, self._table.tocsc()
        best = _best_features(table, truth)
        table = table[:, best]
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        unseen = [self._features.of(texts[at : at + _TEXTS_AT_ONCE])[:, best] for at in starts]
        votes = np.zeros((len(texts), len(self._classes)), dtype=np.float32)
        for seed in progress(range(0, _TREES, _TREES_AT_ONCE), "Random forest"):
            forest = RandomForestClassifier(
                _TREES_AT_ONCE, class_weight="balanced", random_state=seed, n_jobs=-1
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message="The number of unique classes")
                forest.fit(table, truth)
            # Threads would add the trees' votes in any order, and break ties differently each run.
            forest.set_params(n_jobs=1)
            for at, chunk in zip(starts, unseen, strict=True):
                votes[at : at + _TEXTS_AT_ONCE] += _TREES_AT_ONCE * forest.predict_proba(chunk)
        return votes

    def _widened(self, scores: np.ndarray, lowest: float) -> np.ndarray:
        wide = np.full((len(scores), self._width), lowest, dtype=np.float32)
        wide[:, self._classes] = scores
        return wide


def _margins(table: sparse.csr_matrix, coefficients: Any, intercepts: np.ndarray) -> np.ndarray:
    products = table @ coefficients
    return (products.toarray() if sparse.issparse(products) else products) + intercepts


def _fit_exactly(
    model: Callable[..., Any],
    table: sparse.csr_matrix,
    targets: sparse.spmatrix,
    *,
    strength: float,
    balanced: bool,
    title: str,
) -> tuple[np.ndarray, np.ndarray]:
    """Each class against all the other notes."""
    table, targets = table.astype(float), targets.tocsc()
    sizes = targets.getnnz(axis=0)
    learnable = np.flatnonzero((sizes > 0) & (sizes < table.shape[0]))
    coefficients = np.zeros((table.shape[1], len(sizes)), np.float32)
    intercepts = np.where(sizes > 0, _SURE, -_SURE).astype(np.float32)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        for label in progress(learnable, title):
            weight = sizes[learnable].mean() / sizes[label] if balanced else 1.0
            truth = targets[:, label].toarray().ravel() > 0
            fitted = model(C=strength, dual=True, tol=1e-2, random_state=0)
            fitted.fit(table, truth, sample_weight=np.where(truth, weight, 1.0))
            coefficients[:, label], intercepts[label] = fitted.coef_[0], fitted.intercept_[0]
    return coefficients, intercepts


def _best_features(table: sparse.csc_matrix, truth: np.ndarray) -> np.ndarray:
    """By chi-squared. With them a forest is as accurate, and several times faster."""
    # In slices, since the test holds a dense table of classes by features.
    starts = range(0, table.shape[1], _FOREST_FEATURES)
    merits = np.concatenate([chi2(table[:, s : s + _FOREST_FEATURES], truth)[0] for s in starts])
    return np.sort(np.argsort(-merits, kind="stable")[:_FOREST_FEATURES])
