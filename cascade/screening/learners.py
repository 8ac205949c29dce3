"""The kinds of model: how each is built, and turned into plain numbers."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from cascade.screening import predictors
from cascade.screening.columns import Array

Setting = dict[str, Any]


@dataclass(frozen=True)
class Learner:
    estimator: Callable[..., Any]
    curve: tuple[str, tuple[float, ...]] | None = None
    """The parameter that its validation curve varies, and the values."""
    cutoff: float = 0.0
    """The score from which the estimator itself calls disease."""
    compress: bool = False

    def build(self, seed: int, weight: float | None = None, **setting: Any) -> Any:
        if weight is not None:
            setting["class_weight"] = {0: 1.0, 1: weight}
        estimator = self.estimator(**setting)
        if hasattr(estimator, "random_state"):
            estimator.random_state = seed
        return estimator

    def fit(self, setting: Setting, x: Array, truth: Array, seed: int) -> predictors.Form:
        if self is INDEX:
            return predictors.Hyperplane(weights=[1.0], intercept=0.0)
        return _export(self.build(seed, **setting).fit(x, truth.astype(int)), x, truth)


def _xgboost(**setting: Any) -> Any:
    # Imported late: it needs an OpenMP library that the other models can do without.
    from xgboost import XGBClassifier

    return XGBClassifier(n_jobs=1, **setting)


_COSTS = ("C", (0.01, 0.1, 1, 10, 100))
# A tied vote is a negative call, as it is in scikit-learn.
_MAJORITY = 0.5 + 1e-9

# A clinical index is its own score, and has no estimator to fit.
INDEX = Learner(object, compress=True)
LOGISTIC = Learner(partial(LogisticRegression, max_iter=2000), _COSTS)
SVM = Learner(SVC, _COSTS)
RANDOM_FOREST = Learner(RandomForestClassifier, ("min_samples_leaf", (1, 3, 10, 30)), _MAJORITY)
DECISION_TREE = Learner(DecisionTreeClassifier, ("max_depth", (1, 2, 4, 8, 16)), _MAJORITY)
XGBOOST = Learner(_xgboost, ("learning_rate", (0.01, 0.1, 0.3, 0.65)))
KNN = Learner(KNeighborsClassifier, ("n_neighbors", (1, 3, 5, 9)), _MAJORITY)
NAIVE_BAYES = Learner(GaussianNB, compress=True)


def _export(fitted: Any, x: Array, truth: Array) -> predictors.Form:
    """Numbers that give its margin or log-odds where it has one, or else its share of votes."""
    match fitted:
        case LogisticRegression() | SVC(kernel="linear"):
            return predictors.Hyperplane(weights=fitted.coef_[0], intercept=fitted.intercept_[0])
        case SVC(support_vectors_=vectors, dual_coef_=weights, gamma=gamma, intercept_=intercept):
            return predictors.Radial(
                vectors=vectors, weights=weights[0], gamma=gamma, intercept=intercept[0]
            )
        case KNeighborsClassifier(n_neighbors=k):
            return predictors.Neighbours(vectors=x.tolist(), outcomes=truth.tolist(), k=k)
        case GaussianNB(theta_=means, var_=variances, class_prior_=priors):
            return predictors.Gaussians(means=means, variances=variances, priors=priors)
        case _ if hasattr(fitted, "get_booster"):
            booster = json.loads(fitted.get_booster().save_raw("json"))["learner"]
            trees = list(map(_boosted_tree, booster["gradient_booster"]["model"]["trees"]))
            [margin] = fitted.predict(x[:1], output_margin=True)
            [of_trees] = predictors.Trees(trees=trees).score(x[:1])
            return predictors.Trees(trees=trees, intercept=margin - of_trees)
    trees = [_voting_tree(member.tree_) for member in getattr(fitted, "estimators_", [fitted])]
    return predictors.Trees(trees=trees, divisor=len(trees))


def _voting_tree(nodes: Any) -> predictors.Tree:
    shares = nodes.value[:, 0, 1] / nodes.value[:, 0].sum(axis=1)
    return _tree(nodes.children_left, nodes.children_right, nodes.feature, nodes.threshold, shares)


def _boosted_tree(nodes: dict[str, Any]) -> predictors.Tree:
    values = np.array(nodes["split_conditions"], dtype=np.float32)
    # XGBoost goes left below its threshold, which is at or below the number just before it.
    thresholds = np.nextafter(values, np.float32(-np.inf))
    left, right = np.array([nodes["left_children"], nodes["right_children"]])
    return _tree(left, right, nodes["split_indices"], thresholds, values)


def _tree(left: Array, right: Array, feature: Any, splits: Array, leaves: Array) -> predictors.Tree:
    return predictors.Tree(
        feature=np.where(left < 0, predictors.LEAF, feature).tolist(),
        left=left.tolist(),
        right=right.tolist(),
        value=np.where(left < 0, leaves, splits).tolist(),
    )
