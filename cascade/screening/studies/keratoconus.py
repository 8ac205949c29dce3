"""Screening for keratoconus with basic instruments: refraction, keratometry and pachymetry."""

import re
from collections.abc import Sequence

from cascade.records.cells import fold
from cascade.reports.language import N_, _
from cascade.screening import learners
from cascade.screening.columns import NO, YES, Column, number
from cascade.screening.features import Feature, features_of, plain
from cascade.screening.options import Protocol
from cascade.screening.study import Model, Published, Study, grid

COLUMNS = (
    number("sphere", "Sphere, in dioptres.", (-40, 40), "esfera", "sph", required=False),
    number("cylinder", "Cylinder, in dioptres.", (-40, 40), "cilindro", "cyl", "astig_value_D"),
    number("axis", "The cylinder's axis, in degrees.", (0, 180), "eje", "astig_axis_deg"),
    number("k1", "Flat keratometry, in dioptres.", (20, 120), "k_flat", "k_plana", required=False),
    number(
        "k2", "Steep keratometry, in dioptres.", (20, 120), "k_steep", "k_curva", "kmax_value_D"
    ),
    number(
        "pachymetry_apex",
        "Thickness at the apex or the centre, in µm.",
        (100, 1200),
        *("pachy_apex", "paquimetria_apex", "paquimetria_central", "pachy_central_um"),
    ),
    number(
        "pachymetry_thinnest",
        "Thickness at the thinnest point, in µm.",
        (100, 1200),
        *("pachy_thinnest", "pachy_min", "paquimetria_minima", "pachy_thinnest_um"),
    ),
)
# Words in the headers that corneal topographers export. A further column is not taken merely for
# being numeric, since it may be a grade or a stage that gives the diagnosis away.
TOPOGRAPHY = re.compile(
    r"topo|eleva|aspheri|asferic|eccentr|excentr|aberra|posterior|anterior|irregular|volum"
    r"|(?<![a-z])(?:isv|iva|ki|cki|iha|ihd|rmin|rm|kisa|sai|sri|srax|bad|art|artmax|ppi|rpi"
    r"|rms|hoa|coma|bfs|acd|q|front|back|kmax(?!.*(?:axis|eje)))(?![a-z])"
)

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


def _refraction(roles: set[str], protocol: Protocol) -> list[Feature]:
    """With a sphere, prescriptions are transposed to minus cylinders, to compare like with like."""
    features = [Feature(name="cylinder", formula="magnitude", inputs=("cylinder",))]
    axis = plain("axis")
    if "sphere" in roles:
        sphere = Feature(name="sphere", formula="minus_sphere", inputs=("sphere", "cylinder"))
        features.insert(0, sphere)
        axis = Feature(name="axis", formula="minus_axis", inputs=("axis", "cylinder"))
    if protocol == "published":
        return [*features, axis]
    return features + [axis.transformed(name, name) for name in ("axis_sin", "axis_cos")]


def _models(columns: Sequence[Column], protocol: Protocol) -> list[Model]:
    roles = {column.role for column in columns}
    flat_k = Feature(name="k1", formula="flat_k", inputs=("k2", "cylinder"))
    refraction = _refraction(roles, protocol)
    keratometry = [*refraction, plain("k1") if "k1" in roles else flat_k, plain("k2")]
    basic = [*keratometry, plain("pachymetry_apex"), plain("pachymetry_thinnest")]
    ladder = {
        "svm_refraction": (_("Refraction alone"), refraction),
        "svm_keratometry": (_("With keratometry"), keratometry),
        "svm": (_("With keratometry and pachymetry"), basic),
    }
    own = {column.role for column in COLUMNS}
    if topography := features_of([column for column in columns if column.role not in own]):
        ladder["svm_topography"] = (_("With topography too"), basic + topography)
    settings = SHORT_GRID if protocol == "nested" else [WINNER]
    return [
        Model(name, learners.SVM, features, settings, "youden", "range", description=description)
        for name, (description, features) in ladder.items()
    ]


STUDY = Study(
    name="keratoconus",
    title=N_("Keratoconus screening with basic instruments"),
    columns=COLUMNS,
    outcome=Column(
        role="target",
        kind="flag",
        about="Whether the eye has keratoconus.",
        aliases=("keratoconus", "queratocono", "label", "diagnosis", "diagnostico"),
        no=(*NO, "normal", "sano", "healthy", "control"),
        yes=(*YES, "keratoconus", "queratocono"),
    ),
    models=_models,
    published=Published(
        "leave_one_out",
        seed=0,
        figures={"svm": {"sensitivity": 0.90, "specificity": 0.96, "precision": 0.93}},
        full_grid=FULL_GRID,
    ),
    wants=lambda header: bool(TOPOGRAPHY.search(fold(header))),
    main_model="svm",
    if_absent={"k1": N_("K1 is taken as K2 less the cylinder's magnitude.")},
)
