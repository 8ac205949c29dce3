"""The columns that each study expects, the outcome first, with their other headers and units."""

import re

from cascade.screening.columns import NO, YES, flag, number

SIGNS = (
    flag("multilocular", "Whether the cyst is multilocular.", "multilocularidad"),
    flag("bilateral", "Whether both sides have a lesion.", "bilateralidad"),
    flag("solid", "Whether it has solid areas.", "cmp_sol", "componente_solido", "solid_areas"),
    flag("ascites", "Whether there is ascites.", "ascitis"),
    flag("metastases", "Whether there are abdominal metastases.", "metastasis"),
)
ADNEXAL = (
    flag(
        "target",
        "Whether the histology is malignant.",
        *("resultado", "histologia", "histology", "diagnostico", "diagnosis", "outcome"),
        no=("benigno", "benigna", "benign"),
        yes=("maligno", "maligna", "malignant"),
    ),
    flag(
        "menopause",
        "Whether she is past the menopause.",
        *("menopausica", "menopausia", "menopausal", "postmenopausal"),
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

_MEASURES = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave_points", "symmetry", "fractal_dimension"),
)
# A summary over the nuclei -> its header in scikit-learn, on Kaggle and in the UCI repository.
_SUMMARIES = {
    "Mean": ("mean_{}", "{}_mean", "{}1"),
    "Standard error of the": ("{}_error", "{}_se", "{}2"),
    "Largest": ("worst_{}", "{}_worst", "{}3"),
}
BREAST = (
    flag(
        "target",
        "Whether the mass is malignant.",
        *("diagnosis", "diagnostico", "resultado", "label"),
        no=("benign", "benigno", "B"),
        yes=("malignant", "maligno", "M"),
    ),
    *(
        number(
            role.format(measure),
            f"{summary} {measure.replace('_', ' ')} of the nuclei.",
            (0, 1e6),
            *(alias.format(measure) for alias in aliases),
        )
        for summary, (role, *aliases) in _SUMMARIES.items()
        for measure in _MEASURES
    ),
)

KERATOCONUS = (
    flag(
        "target",
        "Whether the eye has keratoconus.",
        *("keratoconus", "queratocono", "label", "diagnosis", "diagnostico"),
        no=(*NO, "normal", "sano", "healthy", "control"),
        yes=(*YES, "keratoconus", "queratocono"),
    ),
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
