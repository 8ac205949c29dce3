"""From a tumour's name to its whole morphology code, by the words around it.

The fifth digit says whether this is a metastasis, and the sixth gives the grade.
"""

from bisect import bisect_left

from cascade.analysis import Analysis
from cascade.coding.lexicon import phrase, spaced

_BENIGN, _METASTATIC = "0", "6"
# How many words before and after a name may say that it is a metastasis, or give its grade.
_BEFORE, _AFTER = 5, 14


def specify_morphology(code: str, analysis: Analysis, start: int, end: int) -> str:
    """`code` is that of the name at `analysis.text[start:end]`."""
    cells, _, digits = code.partition("/")
    if not digits.isdigit() or digits[0] == _BENIGN:
        return code
    opens, closes = analysis.sentences[bisect_left(analysis.sentences, (start + 1,)) - 1]
    places = (bisect_left(analysis.starts, at) for at in (opens, start, end, closes))
    (opens, first, last, closes), words = places, analysis.words
    before = spaced(words[max(opens, first - _BEFORE) : first])
    closes = min(closes, last + _AFTER)
    own, after = spaced(words[first:closes]), spaced(words[last:closes])
    has_spread = phrase("metastasis_of").search(before) or phrase("spread").search(after)
    grades = ((phrase(f"grade_{digit}").search(own), digit) for digit in "1234")
    nearest = min(((found.start(), digit) for found, digit in grades if found), default=(0, ""))
    return f"{cells}/{_METASTATIC if has_spread else digits[0]}{digits[1:] or nearest[1]}"
