"""A note as the rules read it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain

from anonymize.folding import fold_in_place
from cascade.analysis.patterns import pattern
from cascade.analysis.tokens import INVISIBLE
from cascade.analysis.wrapping import unwrapped

Span = tuple[int, int]

# White space other than a space and a line feed. A pattern that opens with one class of characters
# is searched several times faster than one that opens with a choice or looks behind.
_BLANKS = "\t\v-\r\x1c-\x1f\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
# Invisible characters, and the surplus of a run of blanks.
_SKIPPED = re.compile(
    rf"[ {_BLANKS}{INVISIBLE}](?:(?<!\s)[{INVISIBLE}]*|[^\S\n]*(?=\s)|(?<=\n.)[^\S\n]*)"
)
# A wide gap parts a form's columns, or is a scope that was blanked already. No scope crosses it.
_GAP = re.compile(r"(   (?<=[^\s:]   ) *) (?=\S)")
# Tabs part a table's cells, unless they indent a line or follow a label or a bullet.
_TABS = re.compile(r"(?<=[\w\u0300-\u036f?)\]%☐☒])( ?)(\t+)")
_LINE_BREAK = re.compile("[\r\v\x85\u2028\u2029](?!(?<=\r)\n)")
_BLANK = re.compile(f"[{_BLANKS}]")
_ODD = re.compile(f"[{_BLANKS}{INVISIBLE}]")
_MOTHER = re.compile(r"[Mm](?:amá|AMÁ)\b")
# A capital after a word in lower case, where a full stop was left out: "no escozor Toma omeprazol".
_RESTART = re.compile(r"\b[a-záéíóúñ]{4,} ?(?=[A-ZÁÉÍÓÚ][a-záéíóúñ]{2})")
_STOP = re.compile(r"[.!?;\n](?:(?<=\n)|(?=\s|[^\W\d_]{2}|\Z))")


class PlainText:
    """A text in lower case, without accents, wraps or runs of blanks, that knows its way back."""

    def __init__(self, given: str) -> None:
        self.given = given
        # After each stretch left out: where it was in `text`, and how much is missing by then.
        self._positions, self._missing = [0], [0]
        is_untidy = "  " in given or " \n" in given or "\n " in given or _ODD.search(given)
        self._cased = self._tidied(given) if is_untidy else given
        # Without its accent, "mamá" would be the breast.
        self.text = unwrapped(fold_in_place(_MOTHER.sub("mami", self._cased)), self._cased)

    def _tidied(self, text: str) -> str:
        text = _GAP.sub(r"\1|", text)
        if "\t" in text:
            text = _TABS.sub(lambda tabs: tabs[1] + "|" * len(tabs[2]), text)
        text = _LINE_BREAK.sub("\n", text)
        for skipped in _SKIPPED.finditer(text):
            self._missing.append(self._missing[-1] + len(skipped[0]))
            self._positions.append(skipped.end() - self._missing[-1])
        return _BLANK.sub(" ", _SKIPPED.sub("", text))

    def restart(self, start: int, end: int) -> int:
        """Where, before `end`, a sentence seems to begin without a full stop. Else `end`."""
        found = not self._cased[start:end].islower() and _RESTART.search(self._cased, start, end)
        return found.end() if found else end

    def has_capital(self, position: int) -> bool:
        return self._cased[position].isupper()

    def sentences(self, start: int = 0, end: int | None = None) -> Iterator[Span]:
        """Each with its closing sign, and without the blanks around it."""
        text = self.text
        end = len(text) if end is None else min(end, len(text))
        stops = (
            s.end() for s in _STOP.finditer(text, start, end) if self._ends_sentence(s.start())
        )
        for stop in chain(stops, [end]):
            if sentence := text[start:stop].strip():
                first = text.index(sentence[0], start)
                yield first, first + len(sentence)
            start = stop

    def sentence_at(self, position: int, reach: int) -> Span:
        """The sentence around a position, cut to `reach` characters on either side."""
        near = self.sentences(max(0, position - reach), position + reach)
        return next((span for span in near if span[1] > position), (position, position))

    def _ends_sentence(self, stop: int) -> bool:
        if self.text[stop] != ".":
            return True
        numbers_item = pattern(r"(?m)^\d{1,2}\Z").search(self.text, max(0, stop - 2), stop)
        if numbers_item or is_abbreviation(self.text, stop):
            return False
        # "Rodilla izda. con derrame" goes on, and "rodilla izda. Con derrame" does not.
        goes_on = self._cased[stop + 1 : stop + 3].lstrip(" ")[:1].islower()
        return not (
            goes_on and pattern(r"\b<shortened>\Z").search(self.text, max(0, stop - 7), stop)
        )

    def original(self, position: int) -> int:
        return position + self._missing[bisect_right(self._positions, position) - 1]

    def original_span(self, start: int, end: int) -> Span:
        """The same stretch of the given text, without the blanks that were left out after it."""
        if len(self._missing) == 1:
            return start, end
        start, end = self.original(start), self.original(end)
        return start, start + len(self.given[start:end].rstrip())


def is_abbreviation(text: str, stop: int) -> bool:
    """Whether the character at `stop` is the full stop of an abbreviation that ends no sentence."""
    if text[stop] != ".":
        return False
    found = pattern(r"\b<abbreviation>\.").search(text, max(0, stop - 6), stop + 12)
    while found and found.end() <= stop:
        found = found.re.search(text, found.end(), stop + 12)
    return bool(found and found.end() == stop + 1)
