"""A form's boxes and yes-or-no answers, in plain text."""

import re
from collections.abc import Iterator

from cascade.analysis.patterns import pattern
from cascade.analysis.text import Span

# What is asked, and whether the answer is yes.
Answer = tuple[Span, bool]

_LONGEST_QUESTION = 160
_SIGN_OF_FORM = re.compile(r"[|?\[(☐☒☑□■❏⬜\uf0a8\n]|\.\.| no\Z")
_HAS_FORM = r"[|?☐□❏⬜\uf0a8]|\[[ _]?\]|\([ _]\)|\.\.|no(?<= no)(?:\n|\Z)"
_GAP = r"[ |:/,]{0,4}"
_YES_NO_BOXES = (
    rf"\bsi{_GAP}(?P<yes><box>){_GAP}no{_GAP}<box>|(?P<yes2><box>){_GAP}si{_GAP}<box>{_GAP}no\b"
    rf"|\bno{_GAP}<box>{_GAP}si{_GAP}(?P<yes3><box>)|<box>{_GAP}no{_GAP}(?P<yes4><box>){_GAP}si\b"
)
_ANSWER = (
    r"(?:\?[ :|\n-]{0,4}(?:r(?:espuesta)?: )?|\| ?|(?<!\.)\.{2,}+ ?| - |(?<=\w) (?=no(?:\n|\Z)))"
    r"(?:(?P<yes>si)|<answer_no>)(?= ?(?:[|.,;¿(\n]|\Z))"
)


def answers(text: str) -> Iterator[Answer]:
    if not _SIGN_OF_FORM.search(text) or not pattern(_HAS_FORM).search(text):
        return
    for found in pattern(_ANSWER).finditer(text):
        # "Fuma o no" is no row of a form.
        if not pattern(r"\b(?:<dangling>|pero|aunque) \Z").search(
            text, max(0, found.start() - 8), found.start() + 1
        ):
            floor = (
                text.rfind(",", max(0, found.start() - _LONGEST_QUESTION), found.start()) + 1
                if found[0] == " no"
                else 0
            )
            yield _question(text, floor, found.start()), bool(found["yes"])
    yes_column = None
    for line in re.finditer(r".+", text):
        cells = [cell.strip() for cell in line[0].split("|")]
        if "si" in cells and "no" in cells and abs(cells.index("si") - cells.index("no")) == 1:
            # Counted from the question's cell, which a heading row may leave out.
            yes_column = max(cells.index("si"), 1 + (cells.index("si") > cells.index("no")))
        elif yes_column and "x" in cells[1:]:
            yield line.span(), cells.index("x") == yes_column
        if pattern("<box>").search(text, *line.span()):
            yield from _boxes(text, *line.span())


def _question(text: str, floor: int, end: int) -> Span:
    """The sentence or cell that ends at `end`, but for the signs before its answer."""
    floor = max(floor, end - _LONGEST_QUESTION)
    asked = text[floor:end].rstrip(" |:?.\n-")
    opening = asked.rfind("¿")
    start = max(asked.rfind(sign) for sign in ("\n", "|", ". ", ";", "?", "¿"))
    if opening >= 0 and "?" not in asked[opening:]:
        start = opening
    return floor + start + 1, floor + len(asked)


def _boxes(text: str, start: int, end: int) -> Iterator[Answer]:
    """A line's questions with a box for yes and one for no, or else its items with a box each."""
    pairs = list(pattern(_YES_NO_BOXES).finditer(text, start, end))
    floor = 0
    for pair in pairs:
        yield _question(text, floor, pair.start()), _is_ticked(pair[pair.lastgroup or 0])
        floor = pair.end()
    if pairs:
        return
    boxes = list(pattern("<box>").finditer(text, start, end))
    if text[boxes[-1].end() : end].strip(" |."):
        ends = [box.start() for box in boxes[1:]] + [end]
        for box, limit in zip(boxes, ends, strict=True):
            stop = text.find(". ", box.end() + 5, limit)
            yield (box.end(), limit if stop < 0 else stop), _is_ticked(box[0])
    else:
        floors = [start] + [box.end() for box in boxes[:-1]]
        for floor, box in zip(floors, boxes, strict=True):
            yield _question(text, floor, box.start()), _is_ticked(box[0])


def _is_ticked(box: str) -> bool:
    return bool(pattern("<ticked>").fullmatch(box))
