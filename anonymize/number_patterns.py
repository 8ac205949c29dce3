"""The shapes of dates, identifiers and amounts. Matched against folded text."""

import re

SHORT_MONTH = r"(?:ene|feb|mar|abr|may|jun|jul|ago|sept?|set|oct|nov|dic)"
# Catalan and Galician ones, which need their day and year: "3 gen" is also a generation.
_OTHER_SHORT_MONTH = r"(?:gen|febr|ag|des|xan|mai|xun|xul|out|dec)"
ANY_SHORT_MONTH = f"(?:{SHORT_MONTH}|{_OTHER_SHORT_MONTH})"
SPELLED_UNITS = "un[oa]?|dos|tres|cuatro|cinco|seis|siete|ocho|nueve"
_TEENS = rf"diez|once|doce|trece|catorce|quince|(?:dieci|veinti)(?:{SPELLED_UNITS})|veinte"
_TENS = "treinta|cuarenta|cincuenta|sesenta|setenta|ochenta|noventa"
_UNDER_100 = rf"(?:(?:{_TENS})(?: y (?:{SPELLED_UNITS}))?|{_TEENS}|{SPELLED_UNITS})"
_CATALAN_UNITS = "un?|dos|tres|quatre|cinc|sis|set|vuit|nou"
_GALICIAN_UNITS = "un|dous|tres|catro|cinco|seis|sete|oito|nove"
_OTHER_DAYS = (
    f"(?:vint-i-|trenta-)?(?:{_CATALAN_UNITS})|deu|onze|dotze|tretze|catorze|quinze|setze|disset"
    f"|divuit|dinou|vint|trenta|primer|(?:vinte e |trinta e |deza)?(?:{_GALICIAN_UNITS})|dez|vinte"
    "|trinta|primeiro"
)
_SPELLED_YEAR = rf"(?:dou?s mil|mil novecientos)(?: (?:{_UNDER_100}|{_OTHER_DAYS})\b)?"
_YEAR = r"(?:19|20|1\.9|2\.0)\d\d"
_OF = r"(?:,?\s{1,3}(?:del?\s{1,3}|d'|do\s)?(?:ano\s|l'any\s)?|\s?[-/.]\s?)"
_DAY = rf"(?:[0-3]?\d[ºo°]?|primero|{_UNDER_100}|{_OTHER_DAYS})"
MEASURE = r"""(?:%|[mcdkµμun]?(?:m|g|l|mol|eq)[23²³]?|mcg|mgr?s|grs?|cms|mms|cc|m?ui?|mmhg|gy|cgy
    |[º°](?!\s?(?:izq|izda|dcha|der|piso|planta))\s?c?
    |kcal|lpm|rpm|fr|mhz|kilos?|(?:mili|micro|centi)?(?:gramos?|metros?|litros?)|micras?
    |unidad(?:es)?|comp|comprimidos?|capsulas?|gotas?|sobres?|ampollas?|puffs?|dosis|ciclos?
    |ve(?:z|ces)|sesion(?:es)?|aplicacion(?:es)?|grados?|dioptrias?|h|hrs?|hs|horas?|min|minutos?|dias?
    |semanas?)(?![a-z])""".replace("\n    ", "")

DAY_BEFORE = re.compile(rf"\b{_DAY}(?:\s(?:y|al)\s{_DAY})?{_OF}?\Z")
YEAR_AFTER = re.compile(
    rf"(?:\s[0-3]?\d\b)?{_OF}?(?:{_YEAR}|{_SPELLED_YEAR}|\d\d?(?!\s?(?:{MEASURE}|anos|[.,]\d)))\b"
)
SPELLED_YEAR = re.compile(rf"\b(?:en|ano|any|desde)\s(?:el\s)?(?P<year>{_SPELLED_YEAR})\b")
# These are dates only after a month's name or an article: "dic-19", "el 12/03".
SHORT_DATE = re.compile(r"(?:(?P<day>[0-3]?\d/)\d?|\d)\d(?![\d/%]|[.,]\d)")
SHORT_DATE_BEFORE = re.compile(rf"\b(?:(?P<month>{SHORT_MONTH}[-/'])|(?:el|dia|fecha:?) )\Z")
DATE_START = re.compile(rf"\b(?:{SHORT_MONTH}\.?{_OF}?|ano )\Z")

# Digits with what joins them; each of the patterns below is tried where such a run starts.
DIGIT_RUN = re.compile(r"\d+(?:[.,/-]\d+)*")
DIGITS = re.compile(r"\d+")
# Most numbers are short amounts, which this turns away before the slower patterns run.
THREE_DIGITS_OR_DATE = re.compile(
    rf"\d(?:[ ./()-]{{0,3}}\d){{2}}|\d\d?(?:{_OF}?{ANY_SHORT_MONTH}(?![a-z])|[-/.][ivx])"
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
          |[0-3]?\d{_OF}?{SHORT_MONTH}(?![a-z])(?:\.?{_OF}?(?:{_YEAR}|\d\d))?
          |[0-3]?\d{_OF}?{_OTHER_SHORT_MONTH}\.?{_OF}?(?:{_YEAR}|\d\d)
        ){_END}(?!\s?(?:{MEASURE}|/)))
    |(?P<id>
        \d{{1,2}}\.?\d{{3}}\.?\d{{3}}(?:-[\da-z]|[a-z]|\s{_CHECK_LETTER})
        (?![a-z\d]|[ -]\d(?!\d|\s?[a-z])))
    |(?P<phone>
        (?:(?:00)?(?:34|5\d)[ -]?)?[6-9](?:[ .-]?\d){{8}}{_END}(?!\s?{MEASURE}))
    |(?P<record>
        (?:\d{{1,4}}[ /-]){{0,3}}(?!\d{{3,4}}00(?![\d-]))\d{{5,30}}
        (?:[ /-]\d{{1,12}}(?!\s?[a-z])){{0,3}}
        {_END}(?!\s?(?:{MEASURE}|/|leuco|plaq|copias|cel|neutro|linfo)))""",
    re.VERBOSE,
)
_NUMBER_SIGN = r"(?:\W{0,3}(?:n[o°º]?|num|numero|nro)\b)?"
LABEL_BEFORE = re.compile(
    rf"""\b(?:(?P<phone>tel|telf?|tlf|tlfno|tfno?|telefonos?|fono|fax|movil|cel|celular|whatsapp
        |telefon|mobil|mobel)
    |(?P<id>dni|d\.n\.i|nie|nif|rut|run|curp|cedula|pasaporte|nhc|n\.h\.c|nass|nuss|nss|cipa?|nuhsa|sip|tsi
        |hc|historia(?:\sclinica)?(?=\s?[:n#]|\s$)|ficha|expediente|episodio(?=\s?[:n#])|folio|poliza
        |n[o°º]\.?\s?col|colegiad[oa]|cp|c\.p|codigo\spostal|matricula|seguridad\ssocial
        |habitacion|cama|rfc|cui[lt]|ruc|nit|dui|dpi|imss|issste|ine|elector|c\.i|c\.c|carnet?
        |identidad|afiliacion|afiliad[oa]|tarjeta(?:\ssanitaria)?|iban|ext|anexo(?=\s?\d{3})))
    {_NUMBER_SIGN}[\s.:#=°-]{{0,5}}(?P<prefix>[(+]{{0,2}}|\b[a-z]{{1,12}}-?|\b[xyz]\s)\Z""",
    re.VERBOSE,
)
LABELLED_NUMBER = re.compile(
    r"\d[\da-z]{0,24}(?:(?:[./-]|\)?\s)\d{1,12}(?!\d|\s?anos)){0,6}"
    rf"(?:-?[a-z](?![a-z])|(?<=\d{{7}}) (?:{_CHECK_LETTER}|[a-z](?=[.,;)\n]|$)))?"
)
# What belongs to a number though it stands before its first digit: "+34", "X1234567L".
NUMBER_PREFIX = re.compile(r"(?:\(?\+|\b\d{0,3}[a-z]{1,6}|\b[vxyzejg]-)\Z")
# And after its last: the "HDFRRN09" of a card's number.
NUMBER_SUFFIX = re.compile(r"(?<=\d{6})(?:[a-z]{1,8}\d[a-z\d]{0,8}|[a-z]{1,3}\b)")
# Catalonia's health card, and Mexico's voter key, CURP and RFC. They are known by shape, since
# one that fails its check digit still identifies.
LETTERED_IDENTIFIER = re.compile(
    r"""\b[a-z]{4}\ [01]\ \d{6}\ \d\d\ \d\b|\b[a-z]{6}\d{8}[hm]\d{3}\b
    |\b[a-z&]{3,4}(?P<s>[- ]?)\d\d[01]\d[0-3]\d(?P=s)
    (?:[hmx](?P=s)?[a-z]{2}(?P=s)?[a-z]{3}(?P=s)?[a-z\d]\d|[a-z\d]{2}\d|(?:\d[a-z]|[a-z]\d)a)\b""",
    re.VERBOSE,
)
SIX_DIGITS = re.compile(r"(?:[01] )?\d{6}")
INTERNATIONAL_PHONE = re.compile(r"\d{1,3}\)?(?:[ .-]?\(?\d\)?){7,12}")
_AMOUNT = r"\d{1,7}(?:[.,'´]\d{1,3}){0,2}"
MEASUREMENT = re.compile(
    rf"{_AMOUNT}(?:\s?(?:[x×*/-]|por|a|y)\s?{_AMOUNT}){{0,3}}\s?(?:{MEASURE}|/\s?{MEASURE})"
)
# Letters that make the digits after them part of a unit, as in "mg/m2".
UNIT_BEFORE = re.compile(r"(?:/|\d\s?)[cm]?m\Z")
DOSE_SCHEDULE = re.compile(r"[0-3]-[0-3]-[0-3](?:-[0-3])?(?![\d-])")
