"""The names in a note, each with its context."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from cascade.analysis import Analysis, SectionKind, Status, fold
from cascade.coding import typos
from cascade.coding.index import Name, NameIndex
from cascade.coding.lexicon import SIDES, broader_terms, listed, term_of, terms_listed
from cascade.coding.matching import Match, find_matches, longest
from cascade.coding.specifying import specify, title_terms
from cascade.coding.terms import AND, BREAK, DENIED, LINK, NEXT, OF, STOP, Terms, read_terms
from ontology import cie10es, pcs
from ontology.codes import DIAGNOSIS, PROCEDURE, kind_of

# How many terms after a name may still describe it.
_CONTEXT = 10
_MISSPELT, _OTHER_SPELLING, _OTHER_FORM, _AMBIGUOUS = 0.85, 0.9, 0.65, 0.5
_SEXES = {"M": frozenset(map(term_of, ("masculino", "varon", "hombre")))}
_FEMALE = frozenset(map(term_of, ("femenino", "mujer")))


@dataclass(slots=True, eq=False)
class Mention:
    """A name in a note.

    Attributes:
        start, end: From its first word to its last, with the words that chose `specified`.
        name: Its number in the index, or -1 for the words that a coding rule read.
        code: The code that has this name.
        specified: The final ICD-10-CM or PCS code that its context chooses, or else `code`.
        status: Whether the note affirms it, denies it, or says it of a relative or of the past.
        section: The kind of section that it stands in.
        exactness: 1 for the name as it was given, and less for each liberty taken to match it.
        kind: "diagnosis", "procedure" or "morphology".
        clinical: Whether its index is ICD-10-CM's.
        context: Its terms and those that describe it.
        place: The places of its terms, which the mentions of the same words share.
    """

    start: int
    end: int
    name: int
    code: str
    specified: str
    status: Status
    section: SectionKind
    exactness: float
    kind: str = DIAGNOSIS
    clinical: bool = False
    context: frozenset[str] = field(default=frozenset(), repr=False)
    place: tuple[int, ...] = field(default=(), repr=False)


def find_mentions(analysis: Analysis, index: NameIndex) -> list[Mention]:
    """The index's names in a note, in the order of the text.

    A name within a longer one is left out. Words that name several codes give a mention for each.
    """
    read = note_terms(analysis)
    misspelt = _correct(analysis.text, read, index.speller)
    matches = longest(find_matches(read, index), _kind)
    heads = {match.places[0] for match in matches}
    return [
        mention
        for match in matches
        for mention in _mentions(analysis, read, match, heads, misspelt, index.clinical)
    ]


def note_terms(analysis: Analysis) -> Terms:
    """The note's terms, which are kept with its other parts."""
    if "terms" not in vars(analysis):
        starts: list[int] = []

        def opens_sentence(start: int) -> bool:
            if not starts:
                starts.extend(span[0] for span in analysis.sentences)
            before = bisect_left(starts, start + 1) - 1
            return before > 0 and not any(map(str.isalnum, analysis.text[starts[before] : start]))

        vars(analysis)["terms"] = read_terms(analysis.text, analysis.tokens, opens_sentence)
    return vars(analysis)["terms"]  # type: ignore[no-any-return]


def _correct(text: str, read: Terms, speller: typos.Speller) -> set[int]:
    """Put right the misspelt terms, and give their places."""
    misspelt, known = set(), speller.known
    for at, term in enumerate(read.terms):
        if term not in known and len(term) >= typos.SHORTEST:
            meant = speller.corrected(term, text[read.starts[at] : read.ends[at]].lower())
            if meant != term:
                read.terms[at] = meant
                misspelt.add(at)
    return misspelt


@cache
def _is_final(code: str) -> bool:
    return cie10es.is_final(code)


@cache
def _kind(code: str) -> str:
    return code and kind_of(code)


def _mentions(
    analysis: Analysis, read: Terms, match: Match, heads: set[int], typed: set[int], clinical: bool
) -> Iterator[Mention]:
    first, last = min(match.places), max(match.places)
    start, end = read.starts[first], read.ends[last]
    status = analysis.status_of(read.starts[match.places[0]], end)
    section = analysis.section_at(start)
    is_misspelt = not typed.isdisjoint(match.places)
    around = describing(read, match.places, heads) if clinical else {}
    own = {read.terms[at] for at in match.places} - SIDES
    for name, worth in _by_spelling(match.names, analysis.text[start:end]):
        exactness = match.exactness * (_MISSPELT if is_misspelt else worth)
        # A name's own words may choose below its code, but do not lead away from a final one.
        context = frozenset(around.keys() - own if clinical and _is_final(name.code) else around)
        kind, specified, span = _kind(name.code), name.code, (start, end)
        if kind == PROCEDURE:
            specified = pcs.specify(name.code, procedure_words(analysis, start))
        elif clinical and kind == DIAGNOSIS:
            specified = specify_for(analysis, name.code, context)
            if specified != name.code:
                chose = (title_terms(specified) - title_terms(name.code)) & context
                places = [first, last, *(around[term] for term in chose)]
                span = read.starts[min(places)], read.ends[max(places)]
        yield Mention(
            *span, name.number, name.code, specified, status, section, exactness,
            kind, clinical, context, match.places,
        )  # fmt: skip


def specify_for(analysis: Analysis, code: str, context: frozenset[str]) -> str:
    """`specify`, for this patient: by default the left side is not the dominant one."""
    if code.startswith(("G81", "G83", "I69")) and term_of("izquierdo") in context:
        context |= {DENIED + term_of("dominante")}
    if code.startswith("C50"):
        context |= _SEXES.get(analysis.sex or "", _FEMALE)
    return specify(code, context)


def _by_spelling(names: list[Name], written: str) -> list[tuple[Name, float]]:
    """Of several codes' names with the same terms, those spelt as in the note come first."""
    if not names[0].spellings:
        return [(names[0], 1.0)] if names[0].code else []
    folded = fold(written)
    if len(names) == 1 and folded in names[0].spellings and len(folded) > 3:
        return [(names[0], 1.0)] if names[0].code else []
    forms = {folded, folded.removesuffix("s"), folded.removesuffix("es"), folded + "s"}
    forms |= {form[:-1] + "o" for form in forms if len(form) > 5 and form[-1] == "a"}
    forms |= {form[:-1] for form in forms if form.endswith("ora")}
    worth = _AMBIGUOUS if folded in listed("ambiguous") else 1.0
    exact = [(name, worth) for name in names if not forms.isdisjoint(name.spellings)]
    # One word in another form is often another word: "irradiada", "gangrenada", "alcohol".
    worth *= _OTHER_FORM if folded.isalpha() else _OTHER_SPELLING if exact else 1.0
    others = [(name, worth) for name in names if forms.isdisjoint(name.spellings)]
    return [(name, worth) for name, worth in exact + others if name.code]


def describing(
    read: Terms, places: tuple[int, ...], heads: set[int], reach: int = _CONTEXT
) -> dict[str, int]:
    """The terms that describe a name, with their places. Only the nearest side counts."""
    terms, broader = read.terms, broader_terms("broader", "within")
    around: dict[str, int] = {}
    has_side = False
    for at in _described_by(read, places, heads, reach):
        term = terms[at]
        if term in SIDES:
            if has_side:
                continue
            has_side = True
        for each in (term, *broader.get(term, ())):
            around.setdefault(each, at)
    return around


def _described_by(
    read: Terms, places: tuple[int, ...], heads: set[int], reach: int
) -> Iterator[int]:
    terms, joints = read.terms, read.joints
    first, last = min(places), max(places)
    yield from places
    item = max((at for at in range(first + 1, last + 1) if joints[at] == AND), default=first)
    yield from (at for at in range(first, item) if terms[at] in terms_listed("acuities"))
    is_denied = False
    for at in range(item + 1, min(last + 1 + reach, len(terms))):
        if at > last and (joints[at] >= BREAK or (joints[at] == AND and at in heads)):
            break
        is_denied = terms[at][0] == DENIED or (is_denied and joints[at] not in (LINK, AND))
        if terms[at][0] == DENIED or not is_denied:
            yield at
    for at in range(first - 1, max(first - 4, -1), -1):
        is_close = joints[at + 1] in (NEXT, OF) or (terms[at] in SIDES and joints[at + 1] < STOP)
        if not is_close or at in heads or (at and terms[at - 1][0] == DENIED):
            break
        if terms[at] in terms_listed("leading"):
            yield at


def procedure_words(analysis: Analysis, start: int) -> list[str]:
    """The words of a procedure's sentence, the most trusted first: its own, then those before."""
    first, last = analysis.sentences[bisect_left(analysis.sentences, (start + 1,)) - 1]
    opens, at, closes = (bisect_left(analysis.starts, place) for place in (first, start, last))
    return analysis.words[at : min(closes, at + 40)] + analysis.words[max(opens, at - 20) : at]
