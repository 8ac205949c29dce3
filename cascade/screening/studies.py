"""The studies: each one's columns, its models, and the method that it published."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import ParameterGrid

from cascade.errors import CascadeError, option
from cascade.reports.language import N_, _
from cascade.screening import learners
from cascade.screening.columns import PATIENT, Column
from cascade.screening.features import Feature, features_of, plain
from cascade.screening.fitting import Model
from cascade.screening.learners import INDEX, LOGISTIC, RANDOM_FOREST, SVM, XGBOOST, Setting
from cascade.screening.measurements import ADNEXAL, BREAST, KERATOCONUS, SIGNS, TOPOGRAPHY
from cascade.screening.options import known
from ontology.text import fold


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    columns: Sequence[Column]
    """The outcome first. There are none where the user brings them all."""
    models: Callable[[Sequence[Column], bool], list[Model]]
    """Takes the columns that the table turned out to have, and whether the protocol is nested."""
    method: Literal["split", "folds", "leave_one_out"] | None = None
    """The published protocol, which `seed` and `full_grid` belong to."""
    figures: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Model -> measure -> the value that the study reported, on its own data."""
    seed: int = 0
    full_grid: Sequence[Setting] = ()
    wants: Callable[[str], bool] | None = None
    """Whether to learn from a further header. Absent where the study takes none."""
    main_model: str | None = None
    """The model that `apply` uses; by default the best by `ranked_by`."""
    ranked_by: Literal["auc", "accuracy"] = "auc"
    if_absent: Mapping[str, str] = field(default_factory=dict)
    """An optional role -> what is done without it."""
    cross_checks: Mapping[str, str] = field(default_factory=dict)
    """A feature -> the header under which tables may bring their own calculation of it."""


def grid(**choices: Sequence[Any]) -> list[Setting]:
    return list(ParameterGrid(choices))


RMI_CUTOFFS = {"rmi1": 200, "rmi2": 200, "rmi3": 200, "rmi4": 450}
WINNER = {"kernel": "linear", "C": 10, "weight": 1.9}
_WEIGHTS = [tenths / 10 for tenths in range(10, 31)]
_GAMMAS = [digit / scale for scale in (1000, 100, 10, 1) for digit in range(1, 10)] + [10.0]
FULL_GRID = [
    *grid(kernel=["linear"], C=[1, 10, 100], weight=_WEIGHTS),
    *grid(kernel=["rbf"], C=[1, 10, 100], weight=_WEIGHTS, gamma=_GAMMAS),
]
SHORT_GRID = [
    *grid(kernel=["linear"], C=[1, 10], weight=[1.0, 1.9]),
    *grid(kernel=["rbf"], C=[1, 10], weight=[1.0, 1.9], gamma=[0.1, 1.0]),
]


def _adnexal(columns: Sequence[Column], nested: bool) -> list[Model]:
    """The risk of malignancy indices against learned models."""
    features, models = [plain(column.role) for column in columns], []
    for name, cutoff in RMI_CUTOFFS.items():
        size = ("diameter",) if name == "rmi4" else ()
        inputs = ("ca125", "menopause", *(sign.role for sign in SIGNS), *size)
        features.append(index := Feature(name=name, formula=name, inputs=inputs))
        about = _(
            "Risk of malignancy index %(index)s, positive from %(cutoff)s",
            index=name[-1],
            cutoff=cutoff,
        )
        models.append(Model(name, INDEX, [index], scaling="none", cutoff=cutoff, description=about))
    if nested:
        # CA-125 spans four orders of magnitude, and the indices are multiples of it.
        features = [
            each.transformed(f"log_{each.name}", "log") if "ca125" in each.inputs else each
            for each in features
        ]
    return models + [
        Model(name, learner, features, settings, "auc" if nested else "youden")
        for name, learner, settings in (
            ("logistic", LOGISTIC, grid(C=[0.01, 0.1, 1, 10])),
            ("svm", SVM, grid(kernel=["linear"], C=[0.1, 1, 10]) + grid(C=[1, 10], gamma=[0.03])),
            ("random_forest", RANDOM_FOREST, grid(min_samples_leaf=[1, 5])),
        )
    ]


def _breast(columns: Sequence[Column], nested: bool) -> list[Model]:
    """XGBoost against four classical models. The published protocol tunes nothing."""
    # The defaults of the XGBoost release that the study used.
    boosting: dict[str, Any] = {
        "n_estimators": [100],
        "tree_method": ["exact"],
        "base_score": [0.5],
    }
    rates, gamma = [0.1, 0.3, 0.65] if nested else [0.65], 1 / len(columns)
    machines = grid(kernel=["linear"], C=[0.1, 1]) + grid(C=[1, 10], gamma=[0.01, gamma])
    return [
        Model(name, learner, features_of(columns), settings, "accuracy")
        for name, learner, settings in (
            ("xgboost", XGBOOST, grid(learning_rate=rates, **boosting)),
            ("svm", SVM, machines if nested else grid(C=[1], gamma=[gamma])),
            ("knn", learners.KNN, grid(n_neighbors=[3, 5, 9] if nested else [5])),
            (
                "decision_tree",
                learners.DECISION_TREE,
                grid(max_depth=[3, 5, None]) if nested else grid(),
            ),
            ("naive_bayes", learners.NAIVE_BAYES, grid()),
        )
    ]


def _refraction(roles: set[str], nested: bool) -> list[Feature]:
    """With a sphere, prescriptions are transposed to minus cylinders, to compare like with like."""
    features = [Feature(name="cylinder", formula="magnitude", inputs=("cylinder",))]
    axis = plain("axis")
    if "sphere" in roles:
        sphere = Feature(name="sphere", formula="minus_sphere", inputs=("sphere", "cylinder"))
        features.insert(0, sphere)
        axis = Feature(name="axis", formula="minus_axis", inputs=("axis", "cylinder"))
    if not nested:
        return [*features, axis]
    return features + [axis.transformed(name, name) for name in ("axis_sin", "axis_cos")]


def _keratoconus(columns: Sequence[Column], nested: bool) -> list[Model]:
    roles = {column.role for column in columns}
    flat_k = Feature(name="k1", formula="flat_k", inputs=("k2", "cylinder"))
    refraction = _refraction(roles, nested)
    keratometry = [*refraction, plain("k1") if "k1" in roles else flat_k, plain("k2")]
    basic = [*keratometry, plain("pachymetry_apex"), plain("pachymetry_thinnest")]
    ladder = {
        "svm_refraction": (_("Refraction alone"), refraction),
        "svm_keratometry": (_("With keratometry"), keratometry),
        "svm": (_("With keratometry and pachymetry"), basic),
    }
    own = {column.role for column in KERATOCONUS}
    if topography := features_of([column for column in columns if column.role not in own]):
        ladder["svm_topography"] = (_("With topography too"), basic + topography)
    settings = SHORT_GRID if nested else [WINNER]
    return [
        Model(name, SVM, features, settings, "youden", "range", description=description)
        for name, (description, features) in ladder.items()
    ]


def _custom(columns: Sequence[Column], nested: bool) -> list[Model]:
    features = features_of(columns)
    gamma = 1 / len(features)
    return [
        Model("logistic", LOGISTIC, features, grid(C=[0.01, 0.1, 1, 10])),
        Model("svm", SVM, features, grid(C=[1, 10], gamma=[gamma / 10, gamma]), most_rows=5000),
        Model("random_forest", RANDOM_FOREST, features, grid(min_samples_leaf=[3])),
        Model("xgboost", XGBOOST, features, grid(max_depth=[2, 4], learning_rate=[0.1])),
    ]


STUDIES = (
    Study(
        "adnexal",
        N_("Is an adnexal mass malignant?"),
        ADNEXAL,
        _adnexal,
        method="split",
        figures={"logistic": {"auc": 0.959}},
        cross_checks={name: name.replace("rmi", "IRM") for name in RMI_CUTOFFS},
    ),
    Study(
        "breast",
        N_("Is a breast mass malignant?"),
        BREAST,
        _breast,
        method="folds",
        figures={"xgboost": {"accuracy": 0.9789}},
        seed=10,
        ranked_by="accuracy",
    ),
    Study(
        "keratoconus",
        N_("Keratoconus screening with basic instruments"),
        KERATOCONUS,
        _keratoconus,
        method="leave_one_out",
        figures={"svm": {"sensitivity": 0.90, "specificity": 0.96, "precision": 0.93}},
        full_grid=FULL_GRID,
        wants=lambda header: bool(TOPOGRAPHY.search(fold(header))),
        main_model="svm",
        if_absent={"k1": N_("K1 is taken as K2 less the cylinder's magnitude.")},
    ),
    Study("custom", N_("Screening on your own table"), (), _custom, wants=lambda header: True),
)


def find_study(name: str) -> Study:
    studies = {study.name: study for study in STUDIES}
    return studies[known("study", name, studies)]


def wisconsin() -> Any:
    """The set, with the outcome in words: scikit-learn codes malignant as 0."""
    bunch = load_breast_cancer(as_frame=True)
    return bunch.data.assign(diagnosis=bunch.target_names[bunch.target])


def template(name: str) -> list[dict[str, str]]:
    """One row for each column that a study expects."""
    study = find_study(name)
    if not study.columns:
        raise CascadeError(
            f"`screen {name}` takes any columns. Name the outcome with {option('target')}."
        )
    return [
        {
            "role": column.role,
            "required": "yes" if column.required else "no",
            "meaning": column.about,
            "values": column.accepted_values() or "any text",
            "other_headers": ", ".join(column.aliases),
        }
        for column in (study.columns[0], PATIENT, *study.columns[1:])
    ]
