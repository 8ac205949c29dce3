"""What the guidelines ask of a note besides its diagnoses: cues, drugs and sentences."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from cascade.analysis import Analysis
from cascade.coding.index import NameIndex
from cascade.coding.lexicon import SIDES, data_lines, phrase, spaced
from cascade.coding.matching import find_matches, longest
from cascade.coding.mentions import Mention, describing, note_terms
from cascade.coding.ranges import classes_of, mapped, within
from ontology import pcs
from ontology.codes import DIAGNOSIS, PROCEDURE
from ontology.resources import expand

BACKGROUND = ("history", "medication")
LISTS = ("principal", "diagnoses")
PLANS = ("treatment", "advice")
# A drug's cue is this mark and its codes.
DRUG = "@"

_AFFIRMED = ("present", "uncertain", "past")
_WORDS_BEFORE, _WORDS_AFTER = 24, 24
_LESION_TERMS, _LONGEST_ITEM = 14, 30
_EXACT = 0.75


class Report:
    """A note with its mentions, and its cues by their names in data/cues.txt."""

    def __init__(self, analysis: Analysis, mentions: Sequence[Mention], clinical: bool) -> None:
        self.analysis, self.mentions, self.clinical = analysis, mentions, clinical
        self.cues: dict[str, list[Mention]] = defaultdict(list)
        self._sentences = [start for start, _ in analysis.sentences] or [0]
        self._items: dict[int, list[Mention]] = {}
        for mention in mentions:
            if mention.section in LISTS and mention.kind == DIAGNOSIS:
                self._items.setdefault(self.sentence(mention), []).append(mention)
        self.listed_codes = {m.specified for item in self._items.values() for m in item}
        # Where each code is last denied.
        self.denied = {m.specified: m.start for m in mentions if m.status == "negated"}
        self._beside: dict[tuple[str, int], list[Mention]] = {}
        self._neighbours: dict[Mention, tuple[str, str]] = {}
        for cue in _cues(analysis) if clinical else ():
            self.cues[cue.code].append(cue)
            self._beside.setdefault((cue.code, self.sentence(cue)), []).append(cue)

    def sentence(self, mention: Mention) -> int:
        return max(bisect_right(self._sentences, mention.start) - 1, 0)

    def beside(self, mention: Mention, cue: str) -> list[Mention]:
        """A cue's mentions in this one's sentence."""
        return self._beside.get((cue, self.sentence(mention)), [])

    def words(self, start: int, end: int) -> str:
        starts = self.analysis.starts
        return spaced(self.analysis.words[bisect_left(starts, start) : bisect_left(starts, end)])

    def before(self, mention: Mention, phrases: str) -> bool:
        """Whether one of these phrases of data/guidelines.toml precedes it in its sentence."""
        return phrase(phrases).search(self._around(mention)[0]) is not None

    def after(self, mention: Mention, phrases: str) -> bool:
        return phrase(phrases).search(self._around(mention)[1]) is not None

    def _around(self, mention: Mention) -> tuple[str, str]:
        if mention not in self._neighbours:
            words, starts, _ = self.analysis.tokens
            start, end = self.analysis.sentences[self.sentence(mention)]
            first, last = bisect_left(starts, mention.start), bisect_left(starts, mention.end)
            opens = max(bisect_left(starts, start), first - _WORDS_BEFORE)
            closes = min(bisect_left(starts, end), last + _WORDS_AFTER)
            self._neighbours[mention] = spaced(words[opens:first]), spaced(words[last:closes])
        return self._neighbours[mention]

    def is_background(self, mention: Mention) -> bool:
        """Whether it stands among the antecedents, under their heading or before the story."""
        if mention.section != "none":
            return mention.section in BACKGROUND
        return mention.start < self._story

    def item(self, mention: Mention) -> list[Mention]:
        """The diagnoses in this one's sentence, which is an item of the list of diagnoses."""
        return self._items.get(self.sentence(mention), [])[:_LONGEST_ITEM]

    @cached_property
    def has_list(self) -> bool:
        return any(classes_of(code).isdisjoint(("vague", "status")) for code in self.listed_codes)

    @property
    def tells_of_accident(self) -> bool:
        return not self.cues.keys().isdisjoint(("#fall", "#trip", "#traffic", "#assault", "#blow"))

    @cached_property
    def operations(self) -> list[Mention]:
        done = (m for m in self._of_this_illness if m.kind == PROCEDURE and m.code[0] in "01")
        return [mention for mention in done if pcs.is_reported(mention.specified)]

    def explains(self, mention: Mention) -> int:
        """1 for a disease that explains the chief complaint, and 2 more if it was operated on."""
        if self.mentions[0].place == self.mentions[-1].place:
            return 0
        complaint, operated = self._pointed_to
        return within(mention.specified, complaint) + 2 * within(mention.specified, operated)

    @cached_property
    def _pointed_to(self) -> tuple[str, str]:
        complaints = (m for m in self._of_this_illness if m.kind == DIAGNOSIS)
        causes = (mapped(mention.specified, "causes") for mention in complaints)
        treated = (mapped(mention.specified, "treated") for mention in self.operations)
        return next(filter(None, causes), ""), next(filter(None, treated), "")

    @cached_property
    def _of_this_illness(self) -> list[Mention]:
        present = (m for m in self.mentions if m.status == "present" and m.section not in PLANS)
        return [mention for mention in present if not self.is_background(mention)]

    @cached_property
    def lesions(self) -> list[frozenset[str]]:
        """The words that describe each lesion of this illness, which say where it is."""
        read = note_terms(self.analysis)
        cues = [cue for cue in self.cues.get("#lesion", ()) if cue.section not in BACKGROUND]
        return [frozenset(describing(read, cue.place, set(), _LESION_TERMS)) for cue in cues[:6]]

    def opens_list(self, mention: Mention) -> bool:
        """Whether it is in the first item of its list of diagnoses."""
        heading = max(start for start, _, _ in self.analysis.sections if start <= mention.start)
        first = bisect_right(self._sentences, heading) - 1
        after_heading = self.analysis.text[heading : self.analysis.sentences[first][1]]
        return self.sentence(mention) <= first + (not after_heading.partition(":")[2].strip())

    @cached_property
    def side(self) -> frozenset[str]:
        """The side that this illness is on, if the note tells of only one."""
        read, section_at = note_terms(self.analysis), self.analysis.section_at
        sides = Counter(
            term
            for term, start in zip(read.terms, read.starts, strict=True)
            if term in SIDES and section_at(start) not in BACKGROUND
        ).most_common()
        is_clear = sides and (len(sides) == 1 or sides[0][1] >= 2 * sides[1][1])
        return frozenset([sides[0][0]] if is_clear else [])

    @cached_property
    def _story(self) -> int:
        """Where a note without headings passes from the antecedents to this illness."""
        words = self.analysis.words
        found = phrase("story").search(joined := spaced(words))
        return self.analysis.starts[joined.count(" ", 0, found.start())] if found else 0


def _cues(analysis: Analysis) -> Iterator[Mention]:
    read = note_terms(analysis)
    for match in longest(find_matches(read, _cue_index()), lambda cue: cue[:1] == DRUG or cue):
        start, end = read.starts[min(match.places)], read.ends[max(match.places)]
        status, section = analysis.status_of(start, end), analysis.section_at(start)
        if match.exactness >= _EXACT and status in _AFFIRMED and section not in (*PLANS, "family"):
            for code in filter(None, (name.code for name in match.names)):
                yield Mention(
                    *(start, end, -1, code, code, status, section, 1.0),
                    context=SIDES.intersection(read.terms[match.places[0] : match.places[-1] + 4]),
                    place=match.places,
                )


@cache
def _cue_index() -> NameIndex:
    names: dict[str, list[str]] = defaultdict(list)
    for mark, file in (("#", "cues.txt"), (DRUG, "drugs.txt")):
        for line in data_lines(file):
            heading, patterns = line.split(": ")
            names[mark + heading] += expand(patterns)
    return NameIndex.build(names)
