"""Which line breaks only wrap a sentence, as in text from a PDF or a fixed-width system."""

from itertools import compress, pairwise

from cascade.analysis.patterns import any_heading, pattern

# No page is narrower. With one long line as the only sign of a margin, it must be wider still.
_NARROWEST, _WIDE = 28, 56
# A line this near the margin is full. Proportional type makes lines uneven.
_FULL = 0.85
_ENDS_LINE = tuple(".:;!?|")
_FORM_ROW = r"\||<box>|[:?] ?(?:si|no(?: \w+)?|niega)\Z"


def unwrapped(text: str, cased: str) -> str:
    """The folded `text` with a space for each such break. `cased` is the same before folding."""
    if "\n" not in text:
        return text
    lines, typed = text.split("\n"), cased.split("\n")
    pieces = [lines[0]]
    for row, at_margin in enumerate(_at_margin(lines, typed)):
        line, following = lines[row : row + 2]
        wraps = _may_wrap(line, following) and _wraps(
            line, following, typed[row : row + 2], at_margin
        )
        pieces += [" " if wraps else "\n", following]
    return "".join(pieces)


def _at_margin(lines: list[str], typed: list[str]) -> list[bool]:
    """For each line but the last, whether the next word would not have fitted on it."""
    width = max(map(len, lines))
    full = [
        width >= _NARROWEST
        and not line.endswith(_ENDS_LINE)
        and len(line) + len(following.partition(" ")[0]) >= _FULL * width
        for line, following in pairwise(lines)
    ]
    # The items of a list may be of one length too, but they don't end or begin in mid-sentence.
    is_prose = any(_dangles(line) or ". " in line for line in compress(lines, full))
    if sum(full) >= 2 and is_prose:
        return full
    return [f and width >= _WIDE and t[:1].islower() for f, t in zip(full, typed[1:], strict=True)]


def _dangles(line: str) -> bool:
    return bool(pattern(r"(?:\b<dangling>|,)\Z").search(line, max(0, len(line) - 12)))


def _may_wrap(line: str, following: str) -> bool:
    if not line or not following or line.endswith(_ENDS_LINE):
        return False
    return not pattern("<bullet>").match(following) and not any_heading().fullmatch(following)


def _wraps(line: str, following: str, typed: list[str], at_margin: bool) -> bool:
    if _dangles(line):
        return True
    if pattern(_FORM_ROW).search(line) or any_heading().fullmatch(line):
        return False
    # A capital begins an item or a sentence, unless it is an acronym's or all are capitals.
    if typed[1][0].isupper() and not typed[1][:3].isupper():
        return False
    if pattern(r"(?:^|[.,] |\b(?:y|que|pero|paciente) )<unfinished>\Z").search(
        line, max(0, len(line) - 50)
    ):
        return True
    in_lower_case = typed[1][0].islower()
    if pattern(r"[^.,:]{1,30}:").match(following) and not (at_margin and in_lower_case):
        return False
    if at_margin or (pattern(r"<continuing>\b").match(following) and line[-1].isalpha()):
        return True
    if ":" in line or pattern(r"\b<closing>\Z").search(line):
        return False
    # One who begins with a capital and ends with a full stop has written one sentence.
    return in_lower_case and typed[0][0].isupper() and "." in following
