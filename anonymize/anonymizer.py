"""The one class that users of this package need."""

import re
from collections.abc import Iterable

from anonymize.alignment import Alignment, Rewritten
from anonymize.cues import NEVER_NAMES, PARTICLES
from anonymize.errors import AnonymizeError
from anonymize.folding import fold_in_place, folded_words
from anonymize.identifiers import find_measurements
from anonymize.lists import WordLists
from anonymize.paper import PaperRules
from anonymize.phrases import Phrases
from anonymize.reading import as_read
from anonymize.rules import Rules
from anonymize.spans import MASK, Anonymized, Found, Span, merge, replace, replacement, subtract

# Real notes settle in two passes, rarely three. The limit keeps the time linear on any text.
_MOST_PASSES = 8
# No rule looks further than this many characters for what decides it.
_REACH = 56
# A form's lines with nothing left of their values, between two full stops.
_MASKED_FIELD = re.compile(rf"\n(?<=\.\n)(?:[^\n:\[]{{1,30}}: *{re.escape(MASK)}\.\n)+")
_NOTHING_KNOWN: tuple[frozenset[str], Phrases] = frozenset(), Phrases((), "id")


class Anonymizer:
    """Masks the identifiers in Spanish clinical text.

    Args:
        profile: "clinical" keeps the numbers that are medicine. "strict" deletes every digit that
            it does not mask. "paper" is the published recipe, which leaks.
        lists: Word lists to add to the packaged ones. "paper" needs the official ones.
        keep_measurements: Spare sizes and doses, as "clinical" always does.
        allow: Words or phrases never to mask.
        show_kinds: Write `[Nombre]`, `[Fecha]` and so on, in place of `[Entidad]`.

    Raises:
        AnonymizeError: There is no such profile, or "paper" lacks a list.
    """

    def __init__(
        self,
        profile: str = "clinical",
        *,
        lists: WordLists | None = None,
        keep_measurements: bool = False,
        allow: Iterable[str] = (),
        show_kinds: bool = False,
    ) -> None:
        if profile not in ("clinical", "strict", "paper"):
            raise AnonymizeError(f"There is no profile '{profile}'. Use clinical, strict or paper.")
        lists = lists or WordLists()
        is_clinical = profile == "clinical"
        self._rules = PaperRules(lists) if profile == "paper" else Rules(lists, is_clinical)
        self._keep_measurements = keep_measurements and not is_clinical
        self._allowed = Phrases([*_entries(allow), *lists.allow], "allowed")
        self._denied = Phrases(lists.deny, "listed")
        self._show_kinds = show_kinds

    def anonymize(self, text: str, known: Iterable[str] = ()) -> Anonymized:
        """Mask one note. Masking the result again changes nothing.

        Args:
            text: The note.
            known: Names and numbers that are known to belong to this note.

        Returns:
            The masked text, and the spans of `text` that were masked or deleted.

        Raises:
            AnonymizeError: `text` is not a string.
        """
        if not isinstance(text, str):
            raise AnonymizeError(f"Expected one note as a string, not {type(text).__name__}.")
        names, numbers = _sort_known(_entries(known)) if known else _NOTHING_KNOWN
        if not (found := self._find(text, names, numbers)):
            return Anonymized(text, ())
        # Taking out digits and names brings other words together. Looking again until nothing
        # turns up catches what that reveals, and so a second pass changes nothing.
        for _ in range(_MOST_PASSES):
            if not self._find(_around_changes(text, found), names, numbers):
                break
            masked = Rewritten(text)
            masked.apply((start, end, replacement(kind)) for start, end, kind in found)
            if not (more := self._find(masked.text, names, numbers)):
                break
            found = merge(text, found + masked.to_source(more))
        spans = tuple([Span(*span) for span in found])
        return Anonymized(replace(text, found, self._show_kinds), spans)

    def alignment(self, result: Anonymized) -> Alignment:
        """What maps offsets in one of its results back to the note."""
        alignment = Alignment()
        for span in result.spans:
            alignment.record(span.start, span.end, len(replacement(span.kind, self._show_kinds)))
        return alignment

    def _find(self, source: str, names: frozenset[str], numbers: Phrases) -> list[Found]:
        reading = as_read(source)
        self._rules.repair(reading)
        text = reading.text
        folded = fold_in_place(text)
        found = self._rules.find(text, folded, names)
        if self._keep_measurements:
            digits = [span for span in found if span[2] == "number"]
            found = [span for span in found if span[2] != "number"]
            found += subtract(text, digits, merge(text, find_measurements(folded)))
        if allowed := self._allowed.find(folded):
            addresses = [span for span in found if span[2] in ("email", "url")]
            found = [*subtract(text, merge(text, found), merge(text, allowed)), *addresses]
        if listed := self._denied.find(folded) + numbers.find(folded):
            found += listed
        if self._keep_measurements or allowed or listed:
            found = merge(text, found)
        return reading.to_source(found)


def _around_changes(text: str, found: list[Found]) -> str:
    """The masked text without its long unchanged stretches, where nothing new can turn up."""
    pieces: list[str] = []
    position = 0
    for start, end, kind in [*found, (len(text), len(text), "number")]:
        if start - position > 2 * _REACH:
            # Whole words are kept, and the text's own ends need no margin.
            head = text.find(" ", position + _REACH, start) if position else 0
            tail = text.rfind(" ", position, start - _REACH) if start < len(text) else start
            if 0 <= head < tail:
                pieces += text[position:head], " ...\n\n"
                position = tail
        pieces += text[position:start], replacement(kind)
        position = end
    return _MASKED_FIELD.sub("\n", "".join(pieces))


def _entries(given: Iterable[str]) -> list[str]:
    """A lone string is one entry, and not a run of letters."""
    return [given] if isinstance(given, str) else list(given)


def _sort_known(known: list[str]) -> tuple[frozenset[str], Phrases]:
    """The words of the names, each masked on its own, and the numbers, masked whole."""
    numbers = [entry for entry in known if any(map(str.isdigit, entry))]
    words = folded_words(" ".join(set(known).difference(numbers)))
    names = frozenset(word for word in words if len(word) > 1) - PARTICLES - NEVER_NAMES
    return names, Phrases((entry for entry in numbers if len(entry) > 3), "id")
