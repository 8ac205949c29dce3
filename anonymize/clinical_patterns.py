"""What tells a clinical number from an identifying one. Matched against folded text."""

import re

from anonymize.number_patterns import ANY_SHORT_MONTH, MEASURE, SHORT_MONTH, SPELLED_UNITS


def _any_of(words: str) -> str:
    """A star stands for the rest of a word."""
    return f"(?:{'|'.join(words.split())})".replace("*", "[a-z]{0,12}")


# The few runs of digits that could identify someone. Each is no dose or percentage, and has
# three digits or more, the look of a date, an age of 90, or a label or a month just before it.
WORTH_A_LOOK = re.compile(
    rf"""[0-9](?<!\d.)(?<!\d[.,].)(?<!0(?=[.,]\d))
    (?!\d{{0,2}}(?:[.,]\d{{1,3}})?\ ?(?:%|mg|[cm]m|ml|ui?/|[mnp]?g/|kg))(?:
        (?=\d?(?:[ ./()\n-]{{0,3}}\d){{2}}|\d?\ ?[/-]\ ?\d
            |\d?[ ./-]{{0,2}}(?:de\ )?{ANY_SHORT_MONTH}(?![a-z])|\d?[-/.][ivx])
        |(?<=9)(?=\d)|(?<=[a-z][-/'].)|(?<=[:#º°].)|(?<=[:#º°]\ .)
        |(?<=cama\ .)|(?<=cion\ .)|(?<=icha\ .)|(?<=\ ano\ .)
    )\d*(?:[.,/-]\d+){{0,24}}""",
    re.VERBOSE,
)
MORE_DIGITS = re.compile(r"[ ./()\n-]{1,3}\d")

_COUNTED = _any_of(r"""
    leuco* leucos? plaq* plt pqt wbc rbc gb gr neutro* linfo* mono* eosino* hematies
    \w{3,20}citos blastos pmn cel* copias ufc colonias recuento
""")
_PHYSICAL = rf"""[mcdkµμunp]?(?:m|g|l|mol|eq)[23²³]?|mcg|mgr?s|grs?|cc|[mµμuk]?u[il]?|iu|c?gy
    |kcal|kbq|mbq|(?:mili|micro)?(?:gramos|litros)|unidades|calorias|metros|pasos
    |{_COUNTED}(?!\W{{0,3}}\d)"""
_PER = r"\ ?(?:/|x|por\ )\ ?(?:10|[mµμu]{1,2}[lm]|m[mc]|micro|c\b|campo|d?l\b)"
PHYSICAL_UNIT = re.compile(rf"\ {{0,2}}(?:{_PHYSICAL})(?![a-z\d])|{_PER}", re.VERBOSE)
UNIT = re.compile(
    rf"""\ {{0,2}}(?:{_PHYSICAL}|{MEASURE}|sem|mes(?:es)?|anos|ganglios|adenopatias|cilindros
    |puntos|piezas|dientes|euros|pesos)(?![a-z\d])|{_PER}""",
    re.VERBOSE,
)
# No label makes these an identifier: "HC 26.3" is a haematocrit, and "en cama 3 días" a stay.
SMALL_AMOUNT = re.compile(
    rf"\d{{1,3}}[.,]\d{{1,2}}(?![\d./-]?\d)|\d\d?(?![a-z]\b)(?:{UNIT.pattern})", re.VERBOSE
)

_LINK = _any_of("de en a al con total totales nac* viral d")
_FILLER = rf"(?:[\s:=(<>≥≤~.-]{{1,4}}{_LINK}\b){{0,2}}"
# Quantities whose values run into the thousands, and systems of long codes.
_COUNT = _any_of(rf"""
    {_COUNTED} peso pesa pn carga cv rna arn dna adn titulos? dilucion dimeros?(?:.d)? dd
    \w{{0,20}}(?:ferritina|globulina|proteina|troponina|tonina|tropina|granina|lasa|pasa|nasa|tasa)
    triglic* tg ldh c?pk ck got gpt ast alt ggt fa afp cea psa \w{{0,5}}hcg \w{{0,6}}bnp ig[aegm]
    ca\W?(?:125|19\W?9|15\W?3) b12 diuresis debito balance dosis cd4
    pth fev1 vef1 fvc cvf \w{{3,12}}uria densidad volumen fo formula.obstetrica
    (?:cie|icd)\W?(?:o\W?3?|9|10|11)?(?:\W?(?:es|cm|mc))? morfologia snomed(?:\W?ct)?
    loinc omim orpha
""")
COUNT_LABEL = re.compile(rf"(?:\b{_COUNT}{_FILLER}[\s:=(+.~-]{{0,5}}[a-z]?|[<>≥≤]\ ?)\Z")
# Scores, ratios, teeth and schedules, which can look like dates or like a phone's groups.
_SERIES = _any_of(r"""
    piezas? pzas? pzs? pd dientes? dtes? dental(?:es)? dentarias? molares remanentes exodoncias?
    caries eva ena evn dolor intensidad glasgow gcs apgar fuerza soplo sistolico grado escala
    puntuacion score ta pa tension presion arterial av agudeza visual od oi ao
    ganglios? adenopatias ganglionar cilindros insulina nph cristalina pauta dias ciclos?
    glucemias? glicemias? hgt
    exon(?:es)? codon(?:es)? vph hpv (?:geno|sero)?tipos? ck citoqueratinas? segmentos? niveles
    ca embarazo gestacion eg mmse minimental bi.?rads
""")
SERIES_LABEL = re.compile(rf"(?:\b{_SERIES}|pzas|piezas){_FILLER}[\d\s:=(#º°n.,/y-]{{0,36}}\Z")
# A test's normal values: "588 ng/dl (270-1734)".
RANGE = re.compile(r"\d{1,6} ?- ?\d{2,7}")
RANGE_LABEL = re.compile(
    r"(?:/[a-zµμ]{1,3}\d? ?[(\[]|\b(?:normal(?:es)?|rango|v[nr]|entre)[ :(]{1,3})\Z"
)
# Round thousands, dilutions, and series of decimals such as a list of teeth.
AMOUNTS = re.compile(
    r"""(?:(?:[1-9]\d{0,2}[.,]?|[1-9]\d?[.,]\d\d0[.,]|[1-9]\d\d0)000(?:\ ?[-/]\ ?|\ |$)){1,3}
    |1/\d{2,4}[02468]00?|1/\d{4}0
    |(?:\d{1,3}[.,]\d{1,2}(?:[ /-]{1,3}|$)){1,16}\d{0,3}|(?:[1-9]\d?[05][ -]{1,3}){2,5}[1-9]\d?0
    |\d{1,3}(?:-\d{1,3})?-0-\d{1,3}|(?:[1-4][1-8][ -]{1,3}){4,15}[1-4][1-8]""",
    re.VERBOSE,
)
# ICD-O and ICD-10-CM without their slash or dot, and genetic variants.
CLINICAL_CODE = re.compile(
    r"""(?:(?<=\bm)|(?<=\bm-))[89]\d{3}[0-369]\d?(?!\d)|[89]\d{3}/[0-369]\d?(?![\d/])
    |(?<=\b[a-z])\d{5}[ads]\b|(?<=\b[acgt])\d{3,5}[acgt]\b|(?<=\b[a-z])\d\d\.\d{1,4}(?!\.?\d)
    |(?<=\b[cgmp]\.)\d|(?<=\brs)\d|(?<=\bn[mpcg]_)\d|\d{3,6}[acgt]>|(?<=\d_)\d
    |(?<=ca\ )(?:19.9|15.3)
    |(?:(?<=\d\*)|(?<=\d\*\ )|(?<=[a-c]\*))\d{4}(?!\d)""",
    re.VERBOSE,
)

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:19\d\d|20[0-4]\d)"
_APART = r"(?:\s{0,2}[-/.\\_|]{1,2}\s{0,2}|\s{1,2})"
# Shapes that no label and no unit explains away.
SURE_IDENTIFIER = re.compile(
    rf"""\d\s?/\s?\d\d?\s?/\s?\d\d|{SHORT_MONTH}|\d\d?[-.]\w{{1,4}}[-.]{_YEAR}|{_YEAR}[-./]\d\d?[-./]\d
    |\+\d\d[\d\s]{{7}}|(?<![\ds])(?!\d{{0,8}}000)\d{{8}}|\d{{6}}[a-z]{{2,6}}\d|\d{{3}}(?<!000)-[\dk]$
    |(?<![\d.,])[6-9]\d\d(?P<s>[ .-])(?:\d{{3}}(?P=s)\d{{3}}|\d\d(?P=s)\d\d(?P=s)\d\d)""",
    re.VERBOSE,
)
YEARS = re.compile(r"(?:19|20|1\.9|2\.0)\d\d(?:[-/]\d{2,4})?")
YEAR_CUE = re.compile(r"\b(?:en|el|del|ano|any|desde)\s\Z")
LOOSE_DATE = re.compile(
    rf"""(?:(?:{_DAY}[-/])?(?:{_DAY}{_APART}{_MONTH}|{_MONTH}{_APART}{_DAY}){_APART}{_YEAR}
    |{_YEAR}{_APART}{_MONTH}{_APART}{_DAY}
    |(?:{_DAY}-)?{_DAY}(?:\s?/\s?{_MONTH}\s?/\s?|\ (?:0[1-9]|1[0-2])\ |[-./]\ ?{_MONTH}[-./]\ ?)\d\d
    |(?:\d{{1,4}}[-/.]){{0,2}}{_YEAR}(?:[-/]\d{{1,4}}){{0,2}})(?!\d|[.,]\d)""",
    re.VERBOSE,
)
# A leading zero, or a day above its month, is no score. Other pairs need a cue: "el 3/4".
TWO_PART_DATE = re.compile(
    rf"""(?:(?P<plainly>{_DAY}\ ?/\ ?0[1-9]|0[1-9]\ ?/\ ?\d\d?|(?:[12]\d|3[01])/(?:[1-9]|1[12])
        |[0-3]\d-0[1-9])
    |(?!1/[234]\b|2/3\b){_DAY}\ ?/\ ?{_MONTH}|1[0-2]/[12]\d
    |[0-3]\d\ ?-\ ?1[0-2]|[0-3]\d\.(?:0[1-9]|1[0-2])
    )(?![\d/]|[.,]\d|\ ?[-/.]\ ?\d\d|\ (?:19|20)\d\d)""",
    re.VERBOSE,
)
DATE_CUE = re.compile(
    r"""\b(?:el|del|al|dia|fecha|data|desde|hasta|control|cita|alta|ingreso|fu[rm]|fpp|lunes|martes
    |miercoles|jueves|viernes|sabado|domingo)[\s:(]{1,3}\Z""",
    re.VERBOSE,
)

DIGIT_GROUPS = re.compile(
    r"""\d{1,12}(?:(?:\.\d{3}){2,3}|(?:\.\d{2,4}){3,5}|(?<=\d{3})(?:\.\d{1,3}){3}
    |(?:(?:\)?\ {0,2}-\ {0,2}|\)?\ {1,2}|\)|(?<=\d{3})\n(?=\d{3}))
        \d{1,12}(?!\d|[.,/:]\d|\ ?(?:anos|mg|%))){1,14})""",
    re.VERBOSE,
)
# Five digits in a row that are no decimals, or four after a leading zero.
LONG_NUMBER = re.compile(r"(?<![\d.,])(?:\d{5}|0\d{3})|\d{7}")

OLD_AGE = re.compile(
    r"""(?<![a-z.,/])(?P<age>9\d|1[01]\d)(?![\d/%]|[.,]\d)
    (?P<years>[\s-]{0,2}(?:an[oy]s?\b(?![ /-]paq)|anios|aa\b
        |a\b(?!\ ?(?:\d|l[aoe]s?\b|pesar|nivel))))?""",
    re.VERBOSE,
)
AGE_LABEL = re.compile(
    r"\b(?:edad|edat|idade|(?:mujer|varon|hombre|paciente|ancian[oa]|senora?) de)"
    r"[\s:=]{0,4}(?:de\s)?\Z"
)
SPELLED_OLD_AGE = re.compile(
    rf"(?:noventa(?: y (?:{SPELLED_UNITS}))?|cien(?:to (?:{SPELLED_UNITS}))?)(?= anos\b)"
)
SHORT_LABEL = re.compile(
    r"\b(?:(?:cama|habitacion|ficha|historia(?= n)|nhc|cp)(?: n)?[\s:#º°]{1,4}"
    r"|(?P<year>d?el ano ))\Z"
)
