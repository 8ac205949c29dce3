"""The TF-IDF baselines, from scikit-learn."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, VarianceThreshold, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from cascade.models.sources import ridge
from cascade.models.sources.softmax import fit_softmax

logger = logging.getLogger(__name__)

SVM, LOGISTIC, FOREST = "tfidf_svm", "tfidf_logistic", "tfidf_forest"
# From features to a score for each class.
Score = Callable[[sparse.csr_matrix], np.ndarray]

# Hashed, since sorting a vocabulary of millions takes seconds.
_HASHING: dict[str, Any] = {"strip_accents": "unicode", "alternate_sign": False, "norm": None}
_MOST_FEATURES, _FOREST_FEATURES = 150_000, 10_000
# Beyond this, the three together would take longer than a words-only model takes to train.
_FEW_CLASSES = 100
# An exact fit reads every non-zero feature once for each class.
_EXACT_VALUES, _EXACT_WORK = 15_000_000, 600_000_000
# Notes times classes: a tree has about a node per note, and each node holds a float per class.
_FOREST_CELLS = 200_000


def tfidf_features() -> Any:
    """Sublinear TF-IDF over word 1–2-grams and character 2–5-grams, without case or accents."""
    words = HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]+", **_HASHING)
    return make_union(
        *(
            make_pipeline(
                counter,
                VarianceThreshold(),
                SelectKBest(lambda counts, _: counts.getnnz(axis=0), k=_MOST_FEATURES),
                TfidfTransformer(sublinear_tf=True),
            )
            for counter in (words, FunctionTransformer(_character_ngrams))
        )
    )


def _character_ngrams(texts: Sequence[str]) -> sparse.csr_matrix:
    """They stay within a word, so each distinct word is cut up only once."""
    words = CountVectorizer(analyzer=str.split)
    pieces = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **_HASHING)
    return words.fit_transform(texts) @ pieces.transform(words.get_feature_names_out())


class Classifiers:
    """`targets` has a one for each class of each text, and every class has a text."""

    def __init__(self, texts: Sequence[str], targets: sparse.csr_matrix) -> None:
        self._features, self._targets = tfidf_features(), targets
        with _quietly():
            self._table = self._features.fit_transform(texts, np.zeros(len(texts)))
        values, classes = self._table.nnz, targets.shape[1]
        self.exact = values <= _EXACT_VALUES and values * classes <= _EXACT_WORK
        # Why each classifier that is left out would not serve: "size" or "task".
        self.skipped: dict[str, str] = {}
        if not (self.exact or ridge.suits(targets.tocsc())):
            self.skipped[SVM] = "size"
        elif not self.exact or classes > _FEW_CLASSES:
            self.skipped[LOGISTIC] = "size"
        if targets.nnz > len(texts):
            self.skipped[FOREST] = "task"
        elif len(texts) * classes > _FOREST_CELLS or classes > _FEW_CLASSES:
            self.skipped[FOREST] = "size"

    def scorers(self, texts: Sequence[str]) -> Iterator[tuple[str, Callable[[slice], np.ndarray]]]:
        """Fit each classifier in turn. It then scores any slice of `texts`."""
        features = self._features.transform(texts)
        for name in (SVM, LOGISTIC, FOREST):
            if name not in self.skipped:
                logger.info("Baseline: %s, for %s classes.", name, f"{self._targets.shape[1]:,}")
                linear = self._linear if self.exact else self._approximate
                with _quietly():
                    score = self._forest() if name == FOREST else linear(name)
                yield name, partial(_of_rows, score, features)

    def _approximate(self, name: str) -> Score:
        table, targets = (each.astype(np.float32) for each in (self._table, self._targets))
        if name == SVM:
            # A least-squares SVM. On a few long notes it is far ahead of the softmax.
            weights, intercepts = ridge.fit_ridge(table, targets.tocsc(), "Baseline")
            return lambda features: (features @ weights).toarray() + intercepts
        no_groups = sparse.csr_matrix((targets.shape[1], 0))
        terms, classes, intercepts = fit_softmax(table, targets, no_groups, "Baseline")
        return lambda features: log_softmax(features @ terms @ classes.T + intercepts, axis=1)

    def _linear(self, name: str) -> Score:
        shared = {"dual": True, "tol": 1e-2, "random_state": 0}
        targets = self._targets
        if name == LOGISTIC:
            model = LogisticRegression(C=100, solver="liblinear", class_weight="balanced", **shared)
        else:
            model = LinearSVC(class_weight="balanced", **shared)
            # Scikit-learn's balancing, of each class against the average one, scores higher.
            if targets.nnz == targets.shape[0] and targets.shape[1] > 2:
                return model.fit(self._table, targets.indices).decision_function
        return OneVsRestClassifier(model).fit(self._table, targets).decision_function

    def _forest(self) -> Score:
        trees = RandomForestClassifier(200, class_weight="balanced", random_state=0, n_jobs=-1)
        # On the best features by chi-squared it is as accurate, and several times faster.
        forest = make_pipeline(SelectKBest(chi2, k=_FOREST_FEATURES), trees)
        forest.fit(self._table, self._targets.indices)
        # Threads would add the trees' votes in any order, and break ties differently each run.
        trees.set_params(n_jobs=1)
        return forest.predict_proba


def _of_rows(score: Score, features: sparse.csr_matrix, rows: slice) -> np.ndarray:
    return score(features[rows])


@contextmanager
def _quietly() -> Iterator[None]:
    """Scikit-learn warns of few features, rare classes and loose fits, which are all expected."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield
