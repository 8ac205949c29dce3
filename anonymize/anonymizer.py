"""The one class that users of this package need."""

from collections.abc import Iterable

from anonymize.alignment import Alignment, as_read
from anonymize.cues import NEVER_NAMES, PARTICLES
from anonymize.errors import AnonymizeError
from anonymize.folding import fold_in_place, folded_words
from anonymize.identifiers import find_measurements
from anonymize.lists import WordLists
from anonymize.paper import PaperRules
from anonymize.phrases import Phrases
from anonymize.spans import Anonymized, Found, Span, merge, replace, replacement, subtract
from anonymize.strict import StrictRules

# Real notes settle in two passes, rarely three. The limit keeps the time linear on any text.
_MOST_PASSES = 8


class Anonymizer:
    """Masks the identifiers in Spanish clinical text, and deletes its other digits.

    `profile` is "strict" or "paper"; the latter needs the official `lists`.
    `keep_measurements` spares sizes and doses, and `allow` the words or phrases given.
    """

    def __init__(
        self,
        profile: str = "strict",
        *,
        lists: WordLists | None = None,
        keep_measurements: bool = False,
        allow: Iterable[str] = (),
    ) -> None:
        if profile not in ("clinical", "strict", "paper"):
            raise AnonymizeError(f"There is no profile '{profile}'. Use clinical, strict or paper.")
        lists = lists or WordLists()
        self._rules = PaperRules(lists) if profile == "paper" else StrictRules(lists)
        self._keeps_numbers = profile == "clinical"
        self._keep_measurements = keep_measurements
        self._allowed = Phrases([*_entries(allow), *lists.allow], "allowed")
        self._denied = Phrases(lists.deny, "listed")

    def anonymize(self, text: str, known: Iterable[str] = ()) -> Anonymized:
        """Mask `text`. `known` are names and numbers that are known to belong to this note."""
        if not isinstance(text, str):
            raise AnonymizeError(f"Expected one note as a string, not {type(text).__name__}.")
        names, numbers = _sort_known(_entries(known))
        found = self._find(text, names, numbers)
        masked = replace(text, found)
        # Taking out digits and names brings other words together. Looking again until nothing
        # turns up catches what that reveals, and so a second pass changes nothing.
        for _ in range(_MOST_PASSES):
            more = found and self._find(masked, names, numbers)
            if not more:
                break
            alignment = Alignment()
            for start, end, kind in found:
                alignment.record(start, end, len(replacement(kind)))
            found = merge(text, found + alignment.to_source(more))
            masked = replace(text, found)
        return Anonymized(masked, tuple(Span(*span) for span in found))

    def _find(self, source: str, names: frozenset[str], numbers: Phrases) -> list[Found]:
        text, alignment = as_read(source)
        folded = fold_in_place(text)
        found = merge(text, self._rules.find(text, folded, names))
        if self._keeps_numbers:
            found = [
                (start, end, "id" if kind == "number" else kind)
                for start, end, kind in found
                if kind != "number" or end - start > 6
            ]
        elif self._keep_measurements:
            digits = [span for span in found if span[2] == "number"]
            found = [span for span in found if span[2] != "number"]
            found += subtract(text, digits, merge(text, find_measurements(folded)))
        if allowed := merge(text, self._allowed.find(folded)):
            addresses = [span for span in found if span[2] in ("email", "url")]
            found = [*subtract(text, merge(text, found), allowed), *addresses]
        if listed := [*self._denied.find(folded), *numbers.find(folded)]:
            found += listed
        if self._keep_measurements or allowed or listed:
            found = merge(text, found)
        return alignment.to_source(found)


def _entries(given: Iterable[str]) -> list[str]:
    """A lone string is one entry, and not a run of letters."""
    return [given] if isinstance(given, str) else list(given)


def _sort_known(known: list[str]) -> tuple[frozenset[str], Phrases]:
    """The words of the names, each masked on its own, and the numbers, masked whole."""
    numbers = [entry for entry in known if any(map(str.isdigit, entry))]
    words = folded_words(" ".join(set(known).difference(numbers)))
    names = frozenset(word for word in words if len(word) > 1) - PARTICLES - NEVER_NAMES
    return names, Phrases((entry for entry in numbers if len(entry) > 3), "id")
