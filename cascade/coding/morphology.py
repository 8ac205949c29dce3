"""From a tumour's name to its whole morphology code, by the words around it.

The fifth digit says whether this is a metastasis, and the sixth gives the grade.
"""

import re
from bisect import bisect_left, bisect_right
from functools import cache

from cascade.analysis import Analysis
from ontology.resources import read_names
from ontology.text import unaccented

_MALIGNANT, _METASTATIC = "3", "6"
# How many words before and after a name may say that it is a metastasis, or give its grade.
_BEFORE, _AFTER, _GRADE_REACH = 5, 4, 12


def specify_morphology(code: str, analysis: Analysis, start: int, end: int) -> str:
    """`code` is that of the name at `analysis.text[start:end]`."""
    cells, _, digits = code.partition("/")
    if digits[:1] not in (_MALIGNANT, _METASTATIC) or not digits.isdigit():
        return code
    opens, closes = analysis.sentences[bisect_left(analysis.sentences, (start + 1,)) - 1]
    opens, first, closes = (bisect_left(analysis.starts, at) for at in (opens, start, closes))
    last, words = bisect_right(analysis.ends, end), analysis.words
    before = " ".join(words[max(opens, first - _BEFORE) : first])
    after = words[last : min(closes, last + _GRADE_REACH)]
    cues = _cues("metastasis.txt")
    has_spread = cues["before"].search(before) or cues["after"].search(" ".join(after[:_AFTER]))
    grades = ((cue.search(" ".join(after)), digit) for digit, cue in _cues("grades.txt").items())
    nearest = min(((found.start(), digit) for found, digit in grades if found), default=(0, ""))
    return f"{cells}/{_METASTATIC if has_spread else digits[0]}{digits[1:] or nearest[1]}"


@cache
def _cues(file: str) -> dict[str, re.Pattern[str]]:
    """For each heading, any of its phrases in either gender and number."""
    phrases: dict[str, list[str]] = {}
    for heading, phrase in read_names(f"synonyms/{file}"):
        phrases.setdefault(heading, []).append(re.sub(r"o$", "[oa]s?", unaccented(phrase)))
    return {heading: re.compile(rf"\b(?:{'|'.join(own)})\b") for heading, own in phrases.items()}
