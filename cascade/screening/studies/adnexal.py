"""Is an ovarian mass malignant? The risk of malignancy indices against learned models."""

from collections.abc import Sequence

from cascade.reports.language import N_, _
from cascade.screening import learners
from cascade.screening.columns import Column, flag, number
from cascade.screening.features import Feature, plain
from cascade.screening.options import Protocol
from cascade.screening.study import Model, Published, Study, grid

SIGNS = (
    flag("multilocular", "Whether the cyst is multilocular.", "multilocularidad"),
    flag("bilateral", "Whether both sides have a lesion.", "bilateralidad"),
    flag("solid", "Whether it has solid areas.", "cmp_sol", "componente_solido", "solid_areas"),
    flag("ascites", "Whether there is ascites.", "ascitis"),
    flag("metastases", "Whether there are abdominal metastases.", "metastasis"),
)
COLUMNS = (
    Column(
        role="menopause",
        kind="flag",
        about="Whether she is past the menopause.",
        aliases=("menopausica", "menopausia", "menopausal", "postmenopausal"),
        no=("pre", "premenopausal", "premenopáusica", "no", "false"),
        yes=("post", "postmenopausal", "posmenopáusica", "postmenopáusica", "sí", "yes", "true"),
        study_codes=("1", "3"),
    ),
    *SIGNS,
    number("diameter", "The largest diameter, in cm.", (0.1, 70), "diam_lesion", "diameter_cm"),
    number("ca125", "Serum CA-125, in U/mL.", (0, 1e6)),
    number("age", "Age in years.", (0, 120), "edad", required=False),
    number("parity", "Births, or 1 for any.", (0, 30), "paridad", required=False),
    flag("family_history", "Whether there is a family history.", "ant_fam", required=False),
    flag("vascularity", "Whether the mass is vascularized.", "vascularidad", required=False),
)
USUAL_CUTOFFS = {"rmi1": 200, "rmi2": 200, "rmi3": 200, "rmi4": 450}


def _index(name: str) -> Feature:
    size = ("diameter",) if name == "rmi4" else ()
    inputs = ("ca125", "menopause", *(sign.role for sign in SIGNS), *size)
    return Feature(name=name, formula=name, inputs=inputs)


def _models(columns: Sequence[Column], protocol: Protocol) -> list[Model]:
    indices = [
        Model(
            name,
            learners.INDEX,
            [_index(name)],
            scaling="none",
            cutoff=cutoff,
            description=_(
                "Risk of malignancy index %(index)s, positive from %(cutoff)s",
                index=name[-1],
                cutoff=cutoff,
            ),
        )
        for name, cutoff in USUAL_CUTOFFS.items()
    ]
    features = [plain(column.role) for column in columns] + list(map(_index, USUAL_CUTOFFS))
    if protocol == "nested":
        # CA-125 spans four orders of magnitude, and the indices are multiples of it.
        features = [
            each.transformed(f"log_{each.name}", "log") if "ca125" in each.inputs else each
            for each in features
        ]
    learned = {
        "logistic": (learners.LOGISTIC, grid(C=[0.01, 0.1, 1, 10])),
        "svm": (
            learners.SVM,
            grid(kernel=["linear"], C=[0.1, 1, 10]) + grid(C=[1, 10], gamma=[0.03]),
        ),
        "random_forest": (learners.RANDOM_FOREST, grid(min_samples_leaf=[1, 5])),
    }
    return indices + [
        Model(name, learner, features, settings, "auc" if protocol == "nested" else "youden")
        for name, (learner, settings) in learned.items()
    ]


STUDY = Study(
    name="adnexal",
    title=N_("Is an adnexal mass malignant?"),
    columns=COLUMNS,
    outcome=Column(
        role="target",
        kind="flag",
        about="Whether the histology is malignant.",
        aliases=("resultado", "histologia", "histology", "diagnostico", "diagnosis", "outcome"),
        no=("benigno", "benigna", "benign"),
        yes=("maligno", "maligna", "malignant"),
    ),
    models=_models,
    published=Published("split", seed=0, figures={"logistic": {"auc": 0.959}}),
    cross_checks={name: name.replace("rmi", "IRM") for name in USUAL_CUTOFFS},
)
