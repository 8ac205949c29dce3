"""How far a cue reaches, forward or back, in plain text. Every search is bounded by `REACH`."""

import re
from functools import cache

from cascade.analysis.patterns import Cue, pattern
from cascade.analysis.text import Span, is_abbreviation

# The longest scope, in characters.
REACH = 240

_PUNCTUATION = r"[;:()\n!?¿•*|=☐☒☑□]|\[(?=[ x]?\])|(?<!\d)[.,]|[.,](?!\d)|(?<!\w)[-–—]|[-–—](?!\w)"
# An attributive "no" is part of a term: "se descarta testículo no descendido".
_NO = r"no(?! (?:<term_after_no>|complicad))"
_NEXT_CUE = rf"sin|s/|niega|tampoco|{_NO}"
# Spanish denies a list with "ni", so in "sin fiebre y dolor al tragar" there is pain. A last lone
# word is different ("sin dolor abdominal y pélvico"), and so is a second complement ("y de la...").
_NEW_CONJUNCT = r"[ye](?!/| sintomas| del?\b| (?:(?:el|la) )?\w+ ?(?:[.,;)\n]|$))"
# So many words without a "ni" are a note typed without punctuation, and not one denial.
_RUN_ON = r"(?: ?[^ ]+){1,5}+(?=(?: (?!ni |[ou] )[^ ]+){9})"
_LEAD_IN = r"(?: ?<lead_in>(?:(?!\w)|(?<!\w))){0,8}"
# The longest item of a list, in words, and of one that no conjunction closes.
_ITEM_WORDS = 5
_LOOSE_ITEM_WORDS = 3


def after_lead_in(text: str, start: int) -> int:
    """Where the finding itself starts, past words such as "se observan signos de"."""
    lead_in = pattern(_LEAD_IN).match(text, start, start + REACH)
    return lead_in.end() if lead_in else start


def forward(text: str, start: int, cue: Cue, *, cautious: bool) -> int:
    """Where the scope that begins at `start` ends. A cautious one stops at any new finding."""
    limit = min(len(text), start + REACH)
    if cue.only:
        item = rf"(?:[ ,]|\b(?:y|e|el|la|del?|contra|virus)\b)*+{cue.only}"
        run = pattern(f"(?:{item})+").match(text, start, limit)
        return run.end() if run else start
    if cue.reach == "sentence":
        return _next_stop(text, start, limit, pattern(rf"[;\n]|\.(?!\d)|\b(?:{cue.ends})\b"))
    stops = _stops(cue, cautious)
    end = _next_stop(text, start, limit, stops)
    if cautious and (run_on := pattern(_RUN_ON).match(text, start, end)):
        return run_on.end()
    complete = pattern(r" ?<complete>\b").match(text, start, limit) if cautious else None
    if complete and text[complete.end() : end].strip():
        return complete.end()
    return _end_of_list(text, end, limit, stops, cue.lists) if cue.lists else end


def list_below(text: str, end: int, limit: int) -> int:
    """Where the list ends that a colon at `end` announces, as in "Niega:". Else `end`."""
    found = pattern("<list_below>").match(text, end, min(limit, end + 4 * REACH))
    return found.end() if found else end


@cache
def _stops(cue: Cue, cautious: bool) -> re.Pattern[str]:
    words = ["<clause>", _NEXT_CUE, cue.ends, "<new_finding>" if cautious else ""]
    if "y" not in cue.lists.split("|") and cue.lists != "any":
        words.append(_NEW_CONJUNCT)
    return pattern(rf"{_PUNCTUATION}|\b(?:{'|'.join(filter(None, words))})\b")


def _next_stop(text: str, start: int, limit: int, stops: re.Pattern[str]) -> int:
    for stop in stops.finditer(text, start, limit):
        if not is_abbreviation(text, stop.start()):
            return stop.start()
    return limit if limit == len(text) else max(start, text.rfind(" ", start, limit))


def _end_of_list(text: str, end: int, limit: int, stops: re.Pattern[str], lists: str) -> int:
    """Commas carry a scope on only through short items, up to one with the list's conjunction."""
    comma = end
    conjunctions = ("ni|o|u" if lists == "any" else lists).split("|")
    while comma < limit and text[comma] == ",":
        item_end = _next_stop(text, comma + 1, limit, stops)
        words = text[comma + 1 : item_end].split()
        joins = [index for index, word in enumerate(words) if word in conjunctions]
        if not words or (joins[0] if joins else len(words)) > _ITEM_WORDS:
            break
        if joins or (lists == "any" and len(words) <= _LOOSE_ITEM_WORDS):
            end = item_end
        comma = item_end
    return end


def backward(text: str, cue_start: int, *, of_test: bool) -> Span:
    """The term before a cue. With `of_test`, the cue is a result, as in "VIH negativo"."""
    floor = max(0, cue_start - REACH // 3)
    if floor:
        floor = text.find(" ", floor, cue_start) + 1 or cue_start
    link = pattern(r"(?:[ :,(=]|\b<linking>\b){0,12}\Z").search(
        text, max(floor, cue_start - 50), cue_start
    )
    end = link.start() if link else cue_start
    start = floor
    for stop in pattern(
        rf"{_PUNCTUATION}|\b(?:<clause>|<verb>|con|sin|{_NO}|por|que|y (?:el|la)(?! <test>))\b"
    ).finditer(text, floor, end):
        if not is_abbreviation(text, stop.start()):
            start = stop.end()
    tests = r"\b(?:(?:el|la|los|las) )?<test>(?: (?:y|e|de|para) <test>){0,4}\Z"
    test = pattern(tests).search(text, start, end) if of_test else None
    return (test.start() if test else start), end
