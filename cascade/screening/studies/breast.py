"""The Wisconsin diagnostic set: XGBoost against four classical models."""

from collections.abc import Sequence
from typing import Any

from sklearn.datasets import load_breast_cancer

from cascade.reports.language import N_
from cascade.screening import learners
from cascade.screening.columns import Column, number
from cascade.screening.features import features_of
from cascade.screening.options import Protocol
from cascade.screening.study import Model, Published, Study, grid

MEASURES = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave_points", "symmetry", "fractal_dimension"),
)
# A summary over the nuclei -> its header in scikit-learn, on Kaggle and in the UCI repository.
SUMMARIES = {
    "Mean": ("mean_{}", "{}_mean", "{}1"),
    "Standard error of the": ("{}_error", "{}_se", "{}2"),
    "Largest": ("worst_{}", "{}_worst", "{}3"),
}
COLUMNS = tuple(
    number(
        role.format(measure),
        f"{summary} {measure.replace('_', ' ')} of the nuclei.",
        (0, 1e6),
        *(alias.format(measure) for alias in aliases),
    )
    for summary, (role, *aliases) in SUMMARIES.items()
    for measure in MEASURES
)

# The defaults of the XGBoost release that the study used.
_AS_PUBLISHED: dict[str, Any] = {
    "n_estimators": [100],
    "tree_method": ["exact"],
    "base_score": [0.5],
}
# Name -> the learner, its published setting, and the settings that `nested` chooses among.
MODELS = {
    "xgboost": (
        learners.XGBOOST,
        grid(learning_rate=[0.65], **_AS_PUBLISHED),
        grid(learning_rate=[0.1, 0.3, 0.65], **_AS_PUBLISHED),
    ),
    "svm": (
        learners.SVM,
        grid(C=[1], gamma=[1 / len(COLUMNS)]),
        grid(kernel=["linear"], C=[0.1, 1]) + grid(C=[1, 10], gamma=[0.01, 1 / len(COLUMNS)]),
    ),
    "knn": (learners.KNN, grid(n_neighbors=[5]), grid(n_neighbors=[3, 5, 9])),
    "decision_tree": (learners.DECISION_TREE, grid(), grid(max_depth=[3, 5, None])),
    "naive_bayes": (learners.NAIVE_BAYES, grid(), grid()),
}


def _models(columns: Sequence[Column], protocol: Protocol) -> list[Model]:
    features = features_of(columns)
    return [
        Model(name, learner, features, nested if protocol == "nested" else published, "accuracy")
        for name, (learner, published, nested) in MODELS.items()
    ]


def _wisconsin() -> Any:
    """The set, with the outcome in words: scikit-learn codes malignant as 0."""
    bunch = load_breast_cancer(as_frame=True)
    return bunch.data.assign(diagnosis=bunch.target_names[bunch.target])


STUDY = Study(
    name="breast",
    title=N_("Is a breast mass malignant?"),
    columns=COLUMNS,
    outcome=Column(
        role="target",
        kind="flag",
        about="Whether the mass is malignant.",
        aliases=("diagnosis", "diagnostico", "resultado", "label"),
        no=("benign", "benigno", "B"),
        yes=("malignant", "maligno", "M"),
    ),
    models=_models,
    published=Published("folds", seed=10, figures={"xgboost": {"accuracy": 0.9789}}),
    bundled=("Wisconsin diagnostic set", _wisconsin),
    ranked_by="accuracy",
)
