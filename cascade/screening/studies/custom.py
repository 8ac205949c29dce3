"""A user's own table, with any columns and a yes/no outcome."""

from collections.abc import Sequence

from cascade.reports.language import N_
from cascade.screening import learners
from cascade.screening.columns import Column
from cascade.screening.features import features_of
from cascade.screening.options import Protocol
from cascade.screening.study import Model, Study, grid


def _models(columns: Sequence[Column], protocol: Protocol) -> list[Model]:
    features = features_of(columns)
    gamma = 1 / len(features)
    return [
        Model("logistic", learners.LOGISTIC, features, grid(C=[0.01, 0.1, 1, 10])),
        Model(
            "svm",
            learners.SVM,
            features,
            grid(C=[1, 10], gamma=[gamma / 10, gamma]),
            most_rows=5000,
        ),
        Model("random_forest", learners.RANDOM_FOREST, features, grid(min_samples_leaf=[3])),
        Model("xgboost", learners.XGBOOST, features, grid(max_depth=[2, 4], learning_rate=[0.1])),
    ]


STUDY = Study(
    name="custom",
    title=N_("Screening on your own table"),
    columns=(),
    models=_models,
    wants=lambda header: True,
)
