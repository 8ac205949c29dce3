"""A note as the rules read it."""

import re
from bisect import bisect_right

from anonymize.folding import fold_in_place
from cascade.analysis.patterns import pattern

Span = tuple[int, int]

# Accents typed as marks of their own, invisible characters, and the surplus of a run of blanks.
_SKIPPED = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]+|[^\S\n]+(?=\s)|(?<=\n)[^\S\n]+")
# A wide gap parts a form's columns, or is a scope that was blanked already. No scope crosses it.
_GAP = re.compile(r"(?<=[^\s:])( {3,}) (?=\S)")
_MOTHER = re.compile(r"[Mm](?:amá|AMÁ)\b")
_BLANK = re.compile(r"[^\S\n ]")
# A line that ends in one of these words was wrapped, and goes on in the next.
_WRAPPED = re.compile(
    r"\b(de|del|con|sin|ni|y|o|la|el|un|una|se|que|por|para|descarta|niega)\n(?=\w)"
)
# A capital after a word in lower case, where a full stop was left out: "no escozor Toma omeprazol".
_RESTART = re.compile(r"\b[a-záéíóúñ]{4,} ?(?=[A-ZÁÉÍÓÚ][a-záéíóúñ]{2})")


class PlainText:
    """A text in lower case, without accents and with single spaces, that knows its way back."""

    def __init__(self, original: str) -> None:
        self.given = original
        original = _GAP.sub(r"\1|", original)
        # After each stretch left out: where it was in `text`, and how much is missing by then.
        self._positions, self._missing = [0], [0]
        for skipped in _SKIPPED.finditer(original):
            self._missing.append(self._missing[-1] + len(skipped[0]))
            self._positions.append(skipped.end() - self._missing[-1])
        kept = _SKIPPED.sub("", original) if len(self._missing) > 1 else original
        self._cased = kept
        # Without its accent, "mamá" would be the breast.
        folded = fold_in_place(_MOTHER.sub("mami", kept))
        self.text = _WRAPPED.sub(r"\1 ", _BLANK.sub(" ", folded))

    def restart(self, start: int, end: int) -> int:
        """Where, before `end`, a sentence seems to begin without a full stop. Else `end`."""
        found = _RESTART.search(self._cased, start, end)
        return found.end() if found else end

    def opens_phrase(self, position: int) -> bool:
        """Whether the word here follows a sentence's end, or has a capital."""
        return self._cased[position].isupper() or self.text.endswith((". ", "; "), 0, position)

    def sentences(self) -> list[Span]:
        spans, start = [], 0
        for stop in re.finditer(r"[.!?;](?= )|\n|\Z", self.text):
            if not is_abbreviation(self.text, stop.start()):
                if self.text[start : stop.end()].strip():
                    spans.append((start, stop.end()))
                start = stop.end()
        return spans

    def original(self, position: int) -> int:
        return position + self._missing[bisect_right(self._positions, position) - 1]

    def original_span(self, start: int, end: int) -> Span:
        return (
            start + self._missing[bisect_right(self._positions, start) - 1],
            end + self._missing[bisect_right(self._positions, end) - 1],
        )


def is_abbreviation(text: str, stop: int) -> bool:
    """Whether the character at `stop` is the full stop of an abbreviation."""
    return bool(pattern(r"\b<abbreviation>\.$").search(text, max(0, stop - 6), stop + 1))
