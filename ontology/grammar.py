"""The shapes of codes as people type them: one by itself, several in a cell, or one with its title.

`ontology.codes` says what each one means.
"""

import functools
import re

_FLAGS = re.VERBOSE | re.IGNORECASE
_CATEGORY = r"(?:[A-Z]\d[0-9AB]|QA0)"
# The first three characters of an ICD-10-PCS code: section, body system and root operation.
_PCS_TABLE = r"""(?:
    0[0-9B-DF-HJ-NP-Y]{2} | 10[29ADEHJPQSTY] | 2[WY][0-6] | 3[0CE][012] | 4[AB][01] | 5A[012]
  | 6A[0-9B] | 7W0 | 8[CE]0 | 9WB | B[02-57-9BDF-HLNP-RT-WY][0-5] | C[0257-9BDF-HPTVW][1-7]
  | D[07-9BDF-HMPT-W][012Y] | F[01][0-9BCDF] | GZ[1-9BCF-HJ] | HZ[2-9]
  | X(?:[02][25-8A-HJ-NP-Z]|[DFHKNRTWXY][0-9A-HJ-NP-Z])
)"""
_PCS_VALUE = "[0-9A-HJ-NP-Z]"

ICD10_CODE = re.compile(
    rf"""
    (?:(?:CIE|ICD)[- ]?10(?:[- ]?(?:CM|ES|MC))?\s*:?\s*)?
    [†‡+*]?\s*
    (?P<category>{_CATEGORY}|[A-Z]\ \d[0-9AB])
    (?:\s*\.\s*|,(?=[0-9X])|[\ -](?=[0-9X](?![0-9])))?    # "L40-45" and "L40 L45" are not one code
    (?P<detail>[0-9A-Z]{{1,4}})?
    [.-]*\s*[†‡+*!]?
    """,
    re.VERBOSE | re.ASCII,
)
# Coders who can't tell the approach stop at the body part, which is the fourth character.
PCS_CODE = re.compile(rf"{_PCS_TABLE}{_PCS_VALUE}{{1,4}}", re.VERBOSE)
# A spreadsheet takes 053.9 for a number, and drops its zero.
ICD9_CODE = re.compile(
    r"(?P<category>E\d{3}|V\d\d|\d{3}|\d\d?(?=[.,]\d))[.,]?(?P<detail>\d{0,2})X*"
)
ICDO_CODE = re.compile(r"(?:M[- ]?)?(?P<cells>[89]\d{3})\s*(?:/?\s*(?P<kind>\d\d?(?:/H)?))?")
# Rubrics 30 to 69 are procedures, and no diagnosis.
ICPC2_CODE = re.compile(r"[ABDFHKLNPRSTUWXYZ](?:0[1-9]|[12789]\d)")
SNOMED_CODE = re.compile(r"[1-9]\d{2,14}[01]0\d")

# Among others a code holds no spaces, which there part one code from the next.
_CODE = rf"""(?:
    (?:M-?)?[89]\d{{3}}/\d\d?(?:/H)?                                        # ICD-O
  | {_CATEGORY}(?:\.[0-9A-Z]{{0,4}}-?|,(?:\d[0-9A-Z]{{0,3}}|X\d?(?!\d))|[0-9A-Z]{{0,4}})
  | (?:E?\d{{3}}|V\d\d)(?:[.,]\d\d?|\d{{0,15}})                             # ICD-9, SNOMED CT
  | (?=[A-Z]{{0,6}}\d|GZ.ZZZZ){_PCS_TABLE}{_PCS_VALUE}{{1,4}}
)(?![0-9A-Z])"""
# A dagger code, which is the underlying disease, and its asterisk code are one diagnosis.
_MARKS = frozenset("†‡+*")
_PAIR = rf"""
    ({_CODE})\ ?[†‡+][\s,;/|]*(?:\(\*?{_CODE}\ ?\*\)|{_CODE}\ ?\*|\*{_CODE})
  | ({_CODE})(?:\ ?[†‡]\ ?|\+\ ?)(?:\(\*?{_CODE}\)|{_CODE})
  | ({_CODE})[\ /]*(?:\((?:{_CODE}\ ?\*|\*{_CODE})\)                        # no dagger typed
      | (?:{_CODE}\ ?\*|(?<=[\ /])\*{_CODE})(?![\s,;/|(]*{_CODE}\ ?[†‡+]))
  | {_CODE}\ ?\*[\s,;/|]*(?:\(({_CODE})\ ?[†‡+]\)|({_CODE})\ ?[†‡+])
"""
_LISTED = rf"{_PAIR} | [†‡*]?{_CODE}(?:\ ?[†‡*]|[+!])?"
_BETWEEN = re.compile(r"(?:[\s,;|/]|(?<=\s)(?:\+|y|and)(?=\s))*")
# "L40.0 - Psoriasis" or "Psoriasis (L40.0)", as a form's list shows a code. A title may end in
# "B12", but holds no second diagnosis.
_TITLE = r"[^\W\d_]{3}(?:(?![,/]\s*[A-Z]\d\d|\b[A-Z]\d\d(?:\.?\d|\W+\w(?!\d))).)*?"
_SURE_CODE = rf"(?=[A-Z]\d\d|\d+[./]\d|(?!\d{{7}})[0-9A-Z]{{7}}\b){_CODE}[†*+]?"
_TITLED = (
    rf"[(\[]?({_SURE_CODE})[)\]]?[\s:\u2013-]+{_TITLE}",
    rf"{_TITLE}[(\[]({_SURE_CODE})[)\]]",
)


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """The long patterns take 50 ms to compile, and a prediction needs none of them."""
    return re.compile(pattern, _FLAGS)


def split_codes(text: str) -> list[str]:
    """The codes in a text that holds nothing else, as they are written; otherwise none."""
    codes: list[str] = []
    position = 0
    while position < len(text):
        code = _compiled(_LISTED).match(text, position)
        gap = code and _BETWEEN.match(text, code.end())
        if not code or not gap:
            return []
        codes.append(code[0])
        position = gap.end()
    return codes


def without_title(text: str) -> str:
    """The code of "L40.0 - Psoriasis" or "Psoriasis (L40.0)". Any other text is left as it is."""
    titled = _compiled(_TITLED[0]).fullmatch(text) or _compiled(_TITLED[1]).fullmatch(text)
    return titled[1] if titled else text


def dagger_of(text: str) -> str:
    """The dagger code of a pair such as "L40.5† M07.3*". Any other text is left as it is."""
    pair = not _MARKS.isdisjoint(text) and _compiled(_PAIR).fullmatch(" ".join(text.split()))
    return next(filter(None, pair.groups())) if pair else text
