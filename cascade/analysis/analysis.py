"""The one object through which every later step reads a note."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

from cascade.analysis.patient import Sex, age_in, sex_in
from cascade.analysis.scopes import Cues, Scope, cues_in, is_idle, scopes_of
from cascade.analysis.sections import Section, SectionKind, kind_at, sections_of
from cascade.analysis.text import PlainText, Span
from cascade.analysis.tokens import Tokens, tokenize
from ontology.text import unaccented

Status = Literal["present", "uncertain", "past", "hypothetical", "family", "negated"]

# Where scopes overlap, the later one here wins: "madre sin diabetes" is a denial.
_STATUSES: tuple[Status, ...] = (
    "present",
    "uncertain",
    "past",
    "hypothetical",
    "family",
    "negated",
)

_LONGEST_IDLE = 12

_Part = TypeVar("_Part")


class _Lazy(Generic[_Part]):
    """`functools.cached_property`, without the lock that doubles a short note's time in 3.11."""

    def __init__(self, compute: Callable[[Any], _Part]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, analysis: Any, owner: type) -> _Part:
        if analysis is None:
            return self  # type: ignore[return-value]
        part = analysis.__dict__[self.compute.__name__] = self.compute(analysis)
        return part


class Analysis:
    """A note, with each of its parts found when first asked for. Offsets are into `text`."""

    def __init__(self, text: str, sex: Sex | None = None, age: float | None = None) -> None:
        self.text = text
        self._sex, self._age = sex, age

    @_Lazy
    def tokens(self) -> Tokens:
        return tokenize(self.text)

    @property
    def words(self) -> list[str]:
        return self.tokens.words

    @property
    def starts(self) -> list[int]:
        return self.tokens.starts

    @property
    def ends(self) -> list[int]:
        return self.tokens.ends

    @_Lazy
    def sentences(self) -> list[Span]:
        """Every word lies in one. An item of a list is a sentence, and a wrapped line ends none."""
        return [self._plain.original_span(*span) for span in self._plain.sentences()]

    @_Lazy
    def sections(self) -> list[Section]:
        """They cover the whole text, and each begins with its heading."""
        found = self._plain_sections
        if len(found) == 1:
            return [Section(0, len(self.text), found[0].kind)]
        starts = [0] + [self._plain.original(section.start) for section in found[1:]]
        ends = [*starts[1:], len(self.text)]
        return list(map(Section, starts, ends, (section.kind for section in found)))

    @_Lazy
    def scopes(self) -> list[Scope]:
        """In the order in which they start. Those of different kinds may overlap."""
        return scopes_of(self._plain, self._cues, self._plain_sections)

    @_Lazy
    def affirmed(self) -> str:
        """The text with spaces in place of what is no evidence, so that offsets stay."""
        pieces, done = [], 0
        for scope in self.scopes:
            if scope.discounted and scope.end > done:
                start = max(done, scope.start)
                pieces += [self.text[done:start], " " * (scope.end - start)]
                done = scope.end
        return "".join([*pieces, self.text[done:]])

    @_Lazy
    def sex(self) -> Sex | None:
        """As given, or else from the note's own words."""
        return self._sex or sex_in(self._plain.text)

    @_Lazy
    def age(self) -> float | None:
        """In years: as given, or else from the note's own words."""
        return age_in(self._plain.text) if self._age is None else self._age

    def says_nothing(self, affirmed: str) -> bool:
        """Whether what counts of it is left with cues and idle words alone, as "Madre con" is."""
        if len(affirmed.split(maxsplit=_LONGEST_IDLE)) > _LONGEST_IDLE:
            return False
        if affirmed != self.text:
            return Analysis(affirmed).says_nothing(affirmed)
        return is_idle(self._plain.text, self._cues)

    def section_at(self, offset: int) -> SectionKind:
        return kind_at(self.sections, offset)

    def status_of(self, start: int, end: int) -> Status:
        """What the note says of the term at `text[start:end]`.

        Its first word decides, so "diabetes sin complicaciones" and "no fumador" are present.
        """
        return _STATUSES[self._statuses[start]] if self.scopes and start < end else "present"

    @_Lazy
    def _statuses(self) -> bytearray:
        """For each character, its status's place in `_STATUSES`."""
        marks = bytearray(len(self.text))
        ranked = sorted(
            (_STATUSES.index(_status(s, self.text)), s.start, s.end) for s in self.scopes
        )
        for rank, start, end in ranked:
            marks[start:end] = bytes([rank]) * (end - start)
        return marks

    @_Lazy
    def _plain(self) -> PlainText:
        return PlainText(self.text)

    @_Lazy
    def _cues(self) -> Cues:
        return cues_in(self._plain)

    @_Lazy
    def _plain_sections(self) -> list[Section]:
        return sections_of(self._plain)


def _status(scope: Scope, text: str) -> Status:
    """A negation may only describe the case ("no oye"), and a doubt deny ("poco probable")."""
    if scope.kind in ("negated", "uncertain") and scope.discounted:
        return "negated"
    if scope.kind != "negated":
        return scope.kind
    # "No metastásico" describes the case too, but nothing is metastatic.
    after_no = text[max(0, scope.start - 3) : scope.start].lower().split() == ["no"]
    return (
        "negated" if after_no and unaccented(text[scope.start : scope.end]).isalpha() else "present"
    )


def analyse(text: str, sex: Sex | None = None, age: float | None = None) -> Analysis:
    """Read a Spanish clinical note.

    Args:
        text: The note, in any case, with or without accents.
        sex: "F" or "M", if the record says. Otherwise it is read from the note.
        age: In years, if the record says. Otherwise it is read from the note.
    """
    return Analysis(text, sex, age)


def find_scopes(text: str) -> list[Scope]:
    """Find what a Spanish note denies, doubts, warns of, or says of a relative or of the past.

    Args:
        text: The note, in any case, with or without accents.

    Returns:
        Its scopes, in the order in which they start. Those of different kinds may overlap.
    """
    return Analysis(text).scopes


def affirmed(text: str) -> str:
    """The text with spaces in place of what is no evidence, so that offsets stay as they are."""
    return Analysis(text).affirmed
