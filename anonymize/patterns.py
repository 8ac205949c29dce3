"""Regular expressions. Each repetition is bounded, which keeps matching linear in the text."""

import re

# Tested against folded words.
CLINICAL_ENDING = re.compile(
    r"""(?:itis|osis|iasis|esis|lisis|[a-z]{3}omas?|emias?|algias?|patias?|plasias?|trofias?
    |tomias?|plastias?|scopias?|grafias?|terapias?|logia|metria|penia|rrea|rragias?|fagia|cele
    |[a-z]{4}uria|ectasias?|doncia|[a-z]{3}(?:ic|os|iv)[oa]s?|oides?|oide[oa]s?|formes?|ulares
    |[a-z]{3}ular|cion(?:es)?|sion(?:es)?|mente|mientos?|[a-z]{3}idad|ismos?|citos?|blastos?
    |azol|azolam|azepam|[a-z]{2}olol|pril|sartan|mab|nib|vir|cilina|micina|ciclina|oxacino|statina
    |dipino|parina|caina|asona|isona|olona|profeno|fenaco|platino|taxel|rubicina|tidina|izina
    |[a-z]{7}ina|[a-z]{3}[cx]ina|xima|xona|azida|acida|semida|[ae]ndose(?:l[eoa]s?)?
    |craneal|otid[oa]|oxetina|tadina|amida|amina|idina|limus|trexat[oe]|coccus|bacter|bacterium|myces|virus)$""",
    re.VERBOSE,
)
# Patronymic and other endings of Spanish, Basque, Catalan and Slavic surnames.
SURNAME_ENDING = re.compile(
    r"""[a-z]{2}(?:[^d]ez|[^i]dez|etxea|echea|etxe|egui|egi|aga|zabal|goitia|arte|alde|buru|mendi
    |ondo|berri[a]?|barri[a]?|barren|garay|goyen|eiro|eira|escu|eanu|enko|chuk|ova|ov|eva|sk[iy]
    |ska|vich|aoui|oui|ouch|yan|shvili|sson|mann)$""",
    re.VERBOSE,
)
BRAND_ENDING = re.compile(r"(?:[bcdfgkmpx]|[aeiy]n|[aioy]l|[aeo]ne|[ai]de|cort|derm)$")
# HULP, HGUGM, CHUAC: a (general, clinical) university hospital, or a complex of them.
HOSPITAL_ACRONYM = re.compile("(?:h[gc]?u|chu)[a-z]{1,3}")
VOWEL = re.compile("[aeiouy]")
# Participles, gerunds and adjectives, which often come straight after a name.
INFLECTED_ENDING = re.compile(r"(?:[ai]d[oa]s?|[ae]ndo|ales|ares|ante|ente|bles?|ari[oa]s?)$")

_MONTH = (
    "(?:enero|febrero|marzo|abril|mayo|junio|julio|agosto|sep?tiembre|octubre|noviembre|diciembre)"
)
_SHORT_MONTH = r"(?:ene|feb|mar|abr|may|jun|jul|ago|sept?|set|oct|nov|dic)"
_UNITS = "un[oa]?|dos|tres|cuatro|cinco|seis|siete|ocho|nueve"
_TEENS = rf"diez|once|doce|trece|catorce|quince|(?:dieci|veinti)(?:{_UNITS})|veinte"
_TENS = "treinta|cuarenta|cincuenta|sesenta|setenta|ochenta|noventa"
_UNDER_100 = rf"(?:(?:{_TENS})(?: y (?:{_UNITS}))?|{_TEENS}|{_UNITS})"
_SPELLED_YEAR = rf"(?:dos mil|mil novecientos)(?: {_UNDER_100})?"
_YEAR = r"(?:19|20|1\.9|2\.0)\d\d"
_OF = r"(?:,?\s{1,3}(?:del?\s{1,3})?(?:ano\s)?|\s?[-/.]\s?)"
_DAY = rf"(?:[0-3]?\d[ºo°]?|primero|{_UNDER_100})"
_MEASURE = r"""(?:%|[mcdkµμun]?(?:m|g|l|mol|eq)[23²³]?|mcg|mgr?s|grs?|cms|mms|cc|m?ui?|mmhg|gy|cgy
    |[º°](?!\s?(?:izq|izda|dcha|der|piso|planta))\s?c?
    |kcal|lpm|rpm|fr|mhz|kilos?|(?:mili|micro|centi)?(?:gramos?|metros?|litros?)|micras?
    |unidad(?:es)?|comp|comprimidos?|capsulas?|gotas?|sobres?|ampollas?|puffs?|dosis|ciclos?
    |ve(?:z|ces)|sesion(?:es)?|aplicacion(?:es)?|grados?|dioptrias?|h|hrs?|hs|horas?|min|minutos?|dias?
    |semanas?)(?![a-z])""".replace("\n    ", "")

# The rest are matched against folded text, in which offsets are those of the note.
MONTH = re.compile(_MONTH)
DAY_BEFORE = re.compile(rf"\b{_DAY}(?:\s(?:y|al)\s{_DAY})?{_OF}?\Z")
YEAR_AFTER = re.compile(
    rf"(?:\s[0-3]?\d\b)?{_OF}?(?:{_YEAR}|{_SPELLED_YEAR}|\d\d?(?!\s?(?:{_MEASURE}|anos|[.,]\d)))\b"
)
SPELLED_YEAR = re.compile(rf"\b(?:en|ano|desde)\s(?:el\s)?(?P<year>{_SPELLED_YEAR})\b")
# These are dates only after a month's name or an article: "dic-19", "el 12/03".
SHORT_DATE = re.compile(r"(?P<day>[0-3]?\d/)?\d\d?(?![\d/%]|[.,]\d)")
SHORT_DATE_BEFORE = re.compile(rf"\b(?:(?P<month>{_SHORT_MONTH}[-/'])|(?:el|dia|fecha:?) )\Z")
DATE_START = re.compile(rf"\b(?:{_SHORT_MONTH}\.?{_OF}?|ano )\Z")

# Digits with what joins them; each of the patterns below is tried where such a run starts.
DIGIT_RUN = re.compile(r"\d+(?:[.,/-]\d+)*")
DIGITS = re.compile(r"\d+")
# Most numbers are short amounts, which this turns away before the slower patterns run.
THREE_DIGITS_OR_DATE = re.compile(
    rf"\d(?:[ ./()-]{{0,3}}\d){{2}}|\d\d?(?:{_OF}?{_SHORT_MONTH}(?![a-z])|[-/.][ivx])"
)
# A DNI's letter, set apart. Vowels and y would be words.
_CHECK_LETTER = r"[b-df-hj-np-tv-xz](?=[.,;)\s]|$)"
_END = r"(?![.,/-]?\d)"
NUMERIC_IDENTIFIER = re.compile(
    rf"""(?P<date>
        (?:[0-3]?\d(?P<s>\s?[-/]\s?|\.)[0-3]?\d(?P=s)(?:{_YEAR}|\d\d)
          |[0-3]?\d[-/.](?:i{{1,3}}|i[vx]|vi{{0,3}}|xi{{0,2}})[-/.](?:{_YEAR}|\d\d)
          |{_YEAR}[-/.][01]?\d[-/.][0-3]?\d(?:t[\d:]{{5,8}})?
          |[01]?\d[-/]{_YEAR}|{_YEAR}(?:[-/]{_YEAR})?
          |[0-3]?\d{_OF}?{_SHORT_MONTH}(?![a-z])(?:\.?{_OF}?(?:{_YEAR}|\d\d))?
        ){_END}(?!\s?(?:{_MEASURE}|/)))
    |(?P<id>
        \d{{1,2}}\.?\d{{3}}\.?\d{{3}}(?:-[\da-z]|[a-z]|\s{_CHECK_LETTER})(?![a-z\d]))
    |(?P<phone>
        (?:(?:00)?(?:34|5\d)[ -]?)?[6-9](?:[ .-]?\d){{8}}{_END}(?!\s?{_MEASURE}))
    |(?P<record>
        (?:\d{{1,4}}[ /-]){{0,3}}(?!\d{{3,4}}00(?![\d-]))\d{{5,30}}
        (?:[ /-]\d{{1,12}}(?!\s?[a-z])){{0,3}}
        {_END}(?!\s?(?:{_MEASURE}|/|leuco|plaq|copias|cel|neutro|linfo)))""",
    re.VERBOSE,
)
_NUMBER_SIGN = r"(?:\W{0,3}(?:n[o°º]?|num|numero|nro)\b)?"
LABEL_BEFORE = re.compile(
    rf"""\b(?:(?P<phone>tel|telf?|tlf|tlfno|tfno?|telefonos?|fono|fax|movil|cel|celular|whatsapp)
    |(?P<id>dni|d\.n\.i|nie|nif|rut|run|curp|cedula|pasaporte|nhc|nass|nuss|nss|cipa?|nuhsa|sip|tsi
        |hc|historia(?:\sclinica)?(?=\s?[:n#]|\s$)|ficha|expediente|episodio(?=\s?[:n#])|folio|poliza
        |n[o°º]\.?\s?col|colegiad[oa]|cp|c\.p|codigo\spostal|matricula|seguridad\ssocial
        |habitacion|cama))
    {_NUMBER_SIGN}[\s.:#=°-]{{0,5}}(?P<prefix>[(+]{{0,2}}|\b[a-z]{{1,6}}-?|\b[xyz]\s)\Z""",
    re.VERBOSE,
)
LABELLED_NUMBER = re.compile(
    r"\d[\da-z]{0,24}(?:(?:[./-]|\)?\s)\d{1,12}(?!\d|\s?anos)){0,6}"
    rf"(?:-?[a-z](?![a-z])|(?<=\d{{7}}) (?:{_CHECK_LETTER}|[a-z](?=[.,;)\n]|$)))?"
)
# What belongs to a number though it stands before its first digit: "+34", "X1234567L".
NUMBER_PREFIX = re.compile(r"(?:\(?\+|\b[a-z]{1,5}|\b[xyze]-)\Z")
INTERNATIONAL_PHONE = re.compile(r"\d{1,3}\)?(?:[ .-]?\(?\d\)?){7,12}")
_AMOUNT = r"\d{1,7}(?:[.,'´]\d{1,3}){0,2}"
MEASUREMENT = re.compile(
    rf"{_AMOUNT}(?:\s?(?:[x×*/-]|por|a|y)\s?{_AMOUNT}){{0,3}}\s?(?:{_MEASURE}|/\s?{_MEASURE})"
)
# Letters that make the digits after them part of a unit, as in "mg/m2".
UNIT_BEFORE = re.compile(r"(?:/|\d\s?)[cm]?m\Z")
DOSE_SCHEDULE = re.compile(r"[0-3]-[0-3]-[0-3](?:-[0-3])?(?![\d-])")

EMAIL_USER = re.compile(r"[\w.+%-]{1,64} ?\Z")
EMAIL_HOST = re.compile(r"@(?: ?[\w-]{1,63}(?:[.,][\w-]{1,63}){1,6}|[\w-]{1,63})")
# An address written so that a mail filter won't know it: "ana(at)x.es", "ana arroba x punto es".
SPELLED_EMAIL_HOST = re.compile(
    r"(?:\(at\)|\[at\]|\(arroba\)|arroba) ?[\w-]{1,63}(?:(?:\.| punto )[\w-]{1,63}){1,6}"
)
WEB_HINT = re.compile(
    r"[:.](?:(?<=:)//|(?<=www\.)|(?<=\.)(?:com|es|org|net|cat|eus|cl|mx|edu|gob)\b)"
)
VERB_ES = re.compile(r" (?!y |o |para |donde |con |en |que |el )\w")
WEB_BEFORE = re.compile(r"[a-z\d][a-z\d.-]{0,80}\Z")
WEB_AFTER = re.compile(r"[^\s<>\"\[\]]{0,2000}(?<![.,;:)])")

# What follows a street's name: "nº 5-7, 2º dcha", "s/n", "km 12,5".
HOUSE_NUMBER = re.compile(
    r"""(?:[ ,.]{0,3}(?:s/?n[ºo]?\b|(?:(?:n[. ]?[º°o]?|num|numero|km)\.?\ ?|\#\ ?)?\d{1,4}(?!\d)
    (?!(?:[.,]\d{1,2})?\ ?(?:anos|mes|mg|mm|cm|ml|[gh]\b|%|min|hora|dia|semana|ve[cz]))))
    (?:[ ,.-]{0,3}(?:\d{1,3}(?!\d|\ anos)|[º°ª]|(?<=\d)\.?[oa]\b
    |(?:bajo|atico|piso|planta|puerta|pta|portal|esc|escalera|bloque|bis|edificio|dto
    |dcha|der|derecha|izda|izq|iz|izqda|izquierda|dpto|depto|entresuelo|casa)(?![a-z])
    |(?<![a-z])[a-z](?=[.,;)\n]|\ \d{5}|$)|(?<=[\dº°ª])[a-z](?![a-z])|[b-df-n](?=\ ))){0,8}""",
    re.VERBOSE,
)
# A form field's value ends with its line or sentence, or where the next label starts.
FIELD_VALUE = re.compile(
    r"[^\n:;|\t\[]{1,100}?(?=[ .]{0,4}(?:[\n;|\t\[]|$)|(?<=[a-z\d]{5})\.\s|[ .,]{1,4}"
    r"(?:(?:fecha|lugar|pais)\sde\s)?[a-zº°/]{1,20} ?:)"
)
POSTCODE_BEFORE = re.compile(r"(?<![\d.,])\d{5}[ ,.-]{1,3}\Z")
