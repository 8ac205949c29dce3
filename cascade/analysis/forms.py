"""A form's boxes and yes-or-no answers, in plain text."""

import re
from collections.abc import Iterator

from cascade.analysis.patterns import pattern
from cascade.analysis.text import Span

# What is asked, and whether the answer is yes.
Answer = tuple[Span, bool]

_LONGEST_QUESTION = 160
_LINE = re.compile(r".+")


def answers(text: str) -> Iterator[Answer]:
    if not pattern("<sign_of_form>").search(text):
        return
    yes_column = None
    for line in _LINE.finditer(text):
        cells = [cell.strip() for cell in line[0].split("|")]
        if "si" in cells and "no" in cells and abs(cells.index("si") - cells.index("no")) == 1:
            # A heading row may leave out the questions' own cell.
            yes_column = max(cells.index("si"), 1 + (cells.index("si") > cells.index("no")))
        elif yes_column and "x" in cells[1:]:
            yield line.span(), cells.index("x") == yes_column
        elif pattern("<box>").search(line[0]):
            yield from _boxes(text, *line.span())
        else:
            yield from _answered_in_words(text, *line.span())


def _answered_in_words(text: str, start: int, end: int) -> Iterator[Answer]:
    if pattern("(?:<short_answer>){2,}").fullmatch(text, start, end):
        for found in pattern("<short_answer>").finditer(text, start, end):
            yield found.span("question"), found["answer"] == "si"
        return
    # An answer may stand on the line after its question.
    for found in pattern("<answer>").finditer(text, max(0, start - 2), end):
        floor = 0
        if found[0] == " no":
            floor = text.rfind(",", start, found.start()) + 1
        if found.end() > start:
            yield _question(text, floor, found.start()), bool(found["yes"])


def _question(text: str, floor: int, end: int) -> Span:
    """The sentence or cell that ends at `end`, but for the signs before its answer."""
    floor = max(floor, end - _LONGEST_QUESTION)
    asked = text[floor:end].rstrip(" |:?.\n-")
    start = asked.rfind("¿")
    if start < 0 or "?" in asked[start:]:
        start = max(asked.rfind(sign) for sign in ("\n", "|", ". ", ";", "?"))
    return floor + start + 1, floor + len(asked)


def _boxes(text: str, start: int, end: int) -> Iterator[Answer]:
    """A line's questions with a box for yes and one for no, or else its items with a box each."""
    if pairs := list(pattern("<yes_no_boxes>").finditer(text, start, end)):
        for floor, pair in zip([0, *(pair.end() for pair in pairs)], pairs, strict=False):
            yield _question(text, floor, pair.start()), _is_ticked(pair[pair.lastindex or 0])
        return
    boxes = list(pattern("<box>").finditer(text, start, end))
    if text[boxes[-1].end() : end].strip(" |."):
        for box, limit in zip(boxes, [*(box.start() for box in boxes[1:]), end], strict=True):
            stop = text.find(". ", box.end() + len(" enf."), limit)
            yield (box.end(), limit if stop < 0 else stop), _is_ticked(box[0])
    else:
        for floor, box in zip([start, *(box.end() for box in boxes)], boxes, strict=False):
            yield _question(text, floor, box.start()), _is_ticked(box[0])


def _is_ticked(box: str) -> bool:
    return bool(pattern("<ticked>").fullmatch(box))
