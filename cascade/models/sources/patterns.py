"""The Spanish that the sources know in advance. Stored models depend on all of it."""

import re

WORD = re.compile(r"[^\W_]+")
# The endings of number and gender.
INFLECTION = re.compile(r"(?<=[^\W\d_]{3})(?:[aeo]s|[aeos])$")

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """al como con cual de del desde e el en entre es esta este ha la las le lo los o para por
        que se su sus u un una y""",
    )
)

# Folded, these read as a diagnosis's words: the pronoun as lupus, and years as the anus.
PRONOUN = ("les", re.compile("[Ll]es"))
YEARS = ("ano anos", re.compile("(?i)anos|años?"))

# What a catalogue's title says about the catalogue, and no note would.
TITLE_FILLER = re.compile(
    r"""\b(?:
        (?:y\ (?:l[ao]s\ )?)?no\ (?:especificad|clasificad)[ao]s?(?:\ en\ otra\ parte)?
      | (?:de\ (?:tipo|sitio|causa|origen)|parte)\ no\ especificad[ao]s?
      | (?:en\ enfermedades\ )?clasificad[ao]s?\ en\ otra\ parte
      | sin\ (?:otra\ )?(?:especifica(?:cion|r)|mencion\ de\ [^,]*|complicacion(?:es)?)
      | especificad[ao]s? | otr[ao]s? | sai | ncop | neom
    )\b""",
    re.VERBOSE,
)
# "Gonartrosis [artrosis de la rodilla]" gives another name; "Hipertensión (primaria)" is optional.
TITLE_ASIDE = re.compile(r"\[([^\]]*)\]|\(([^)]*)\)")
# A note says "hernia inguinal", and not that it has no gangrene.
TITLE_EXCLUSION = re.compile(r"(?<=\w),? sin .*")
