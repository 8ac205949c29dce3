"""The patterns of words and addresses. Bounded repetitions keep the time linear."""

import re

# Tested against folded words.
VERB_WITH_PRONOUNS = re.compile(r"(\w+[aei]r)(?:se|me|(?:se)?l[aeo]s?)")
# HULP, HGUGM, CHUAC: a (general, clinical) university hospital, or a complex of them.
HOSPITAL_ACRONYM = re.compile("(?:h[gc]?u|chu)[a-z]{1,3}")
VOWEL = re.compile("[aeiouy]")

# The rest are matched against folded text, in which offsets are those of the note.
EMAIL_USER = re.compile(r"[\w.+%-]{1,64} ?\Z")
EMAIL_HOST = re.compile(r"@(?: ?[\w-]{1,63}(?:[.,][\w-]{1,63}){1,6}|[\w-]{1,63})")
# An address written so that a mail filter won't know it: "ana(at)x.es", "ana arroba x punto es".
SPELLED_EMAIL_HOST = re.compile(
    r"(?:\(at\)|\[at\]|\(arroba\)|arroba) ?[\w-]{1,63}(?:(?:\.| punto )[\w-]{1,63}){1,6}"
)
WEB_HINT = re.compile(r"\.(?:(?<=www\.)|(?:com|es|org|net|cat|eus|cl|mx|edu|gob)\b)")
WEB_HINT_OR_SCHEME = re.compile(f"://|{WEB_HINT.pattern}")
VERB_ES = re.compile(r" (?!y |o |para |donde |con |en |que |el )\w")
WEB_BEFORE = re.compile(r"[a-z\d][a-z\d.-]{0,80}\Z")
WEB_AFTER = re.compile(r"[^\s<>\"\[\]]{0,2000}(?<![.,;:)])")

# What can follow a house number: "-7, 2º dcha", "apto 301", "Col. Centro".
_DWELLING = r"""
    (?:[ ,./-]{0,3}(?:\d{1,3}(?!\d|/\d\d|[.,]\d\b|\ ?(?:anos|mes|dia|sem|[mk]g|[cm]m|ml|%))
    |(?<![a-z])[a-z]-?(?=\d(?![a-z\d]|[.-][a-z]?\d))|[º°ª]|(?<=\d)\.?[oa]\b
    |(?:bajo|atico|piso|planta|puerta|pta|portal|esc|escalera|bloque|bis|edificio|dto
    |dcha|der|derecha|izda|izq|iz|izqda|izquierda|dpto|depto|entresuelo|casa|int|interior|block
    |torre|lote|lt|mz|km|apto|pis|porta|baixos|baixo|atic|andar|esquerda|dereita|esq)(?![a-z])
    |(?<![a-z])[a-z](?=[.,;)\n]|\ \d{5}|$)|(?<=[\dº°ª])[a-z](?![a-z])|[b-df-n](?=\ ))){0,8}
    (?:[ ,]{1,3}(?:col\.|colonia\ |fracc\.|urb\.)[a-z ]{3,30}(?=[,.;)\n]|$))?"""
# What follows a street's name: "nº 5-7, 2º dcha", "s/n", "km 12,5".
HOUSE_NUMBER = re.compile(
    r"""(?:[ ,.]{0,3}(?:s/?n[ºo]?\b|(?:(?:n[. ]?[º°o]?|num|numero|nro|km)\.?\ ?|\#\ ?)?
    \d{1,4}(?!\d)
    (?!(?:[.,]\d{1,2})?\ ?(?:anos|mes|mg|mm|cm|ml|[gh]\b|%|min|hora|dia|semana|ve[cz]))))"""
    + _DWELLING,
    re.VERBOSE,
)
# A house number that makes a street of any name before it: "Goya 34, 2º B", "Jujuy nº 491".
SURE_HOUSE_NUMBER = re.compile(
    r",? (?:(?:n[º°]|no\.|numero|#) ?\d{1,4}\b|\d{1,3}[ ,-]{1,3}\d\d?\.?[º°ª]|\d{3,4}[,.;](?!\d))"
)
# After "vive en X 2" this ends an address, as "hijos" would not.
ADDRESS_END = re.compile(r"\ ?(?:[,.;()\n\[]|$|(?:de|en|con|y|desde)\b)")
ACUITY = re.compile(r"\D{0,8}(?:\d\d?/\d|[01][.,]\d)")
THREE_DIGITS = re.compile(r"\D{0,8}\d{3}(?!\d?/)")
# Latin America's numbered streets and plots, after their head: "45 # 12-30", "C Lote 14".
NUMBERED_STREET = re.compile(
    r"""(?:[ .]{1,3}\d{1,3}\ ?[a-z]?(?:\ (?:bis|sur|norte|este))?\ ?(?:\#|n[o°º]?\.?|numero)\ ?
        \d{1,3}\ ?[a-z]?(?:\ ?-\ ?|\ )\d{1,3}(?:\ (?:sur|norte|este)\b)?
    |[ .]{1,3}\d{1,3}(?:,?\ (?:casa|km\.?)\ ?\d{1,4}|\ entre\ \d{1,3}\ y\ \d{1,3})
    |(?:(?<=mz)|(?<=mza)|(?<=manzana))[ .:]{1,3}["']?(?:[a-z](?:-?\d\d?)?|\d{1,3})\b["']?
        (?:[ ,.-]{1,3}(?:lote|lt|lte|casa|sitio|villa)[ .:]{0,3}\d{1,3}[a-z]?\b
        |(?<=\d)(?=[,.]|$)))"""
    + _DWELLING,
    re.VERBOSE,
)
# After a street's head, a house number and a postcode settle it, whatever the street is called.
STREET_AND_POSTCODE = re.compile(
    r"""[^\n:;\d\[]{3,45}(?:\d{1,3}|s/n)(?!\d)(?:[^\n:;\[]{0,20}?[\w°])??
    (?=[ ,.-]{1,3}(?:e-)?[0-5]\d(?!000)\d{3}[ ,.-]{1,3}[a-z]{3})""",
    re.VERBOSE,
)
# A form field's value ends with its line or sentence, or where the next label starts.
FIELD_VALUE = re.compile(
    r"[^\n:;|\t\[]{1,100}?(?=[ .]{0,4}(?:[\n;|\t\[]|$)|(?<=[a-z\d]{5})\.\s|[ .,]{1,4}"
    r"(?:(?:fecha|lugar|pais)\sde\s)?[a-zº°/]{1,20} ?:)"
)
POSTCODE = re.compile(r"(?:[eE]-)?\d{5}")
HAS_HOUSE_NUMBER = re.compile(r"\d|\bs/?n\b")
POSTCODE_BEFORE = re.compile(r"(?<![\d.,])\d{5}[ ,.-]{1,3}\Z")
