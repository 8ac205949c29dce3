"""The names in a note, each with its context."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from cascade.analysis import Analysis, SectionKind, Status
from cascade.coding import typos
from cascade.coding.biopsies import with_biopsies
from cascade.coding.index import Name, NameIndex, terms_of
from cascade.coding.lexicon import (
    BOTH,
    SIDES,
    broader_terms,
    listed,
    same_terms,
    stem,
    term_of,
    terms_listed,
)
from cascade.coding.matching import Match, distant, find_matches, longest
from cascade.coding.morphology import specify_morphology
from cascade.coding.specifying import specify, title_terms
from cascade.coding.spread import join_sites, name_primaries
from cascade.coding.terms import AND, BREAK, DENIED, LINK, NEXT, OF, STOP, NoteTerms, read_terms
from ontology import cie10es, pcs
from ontology.codes import DIAGNOSIS, MORPHOLOGY, PROCEDURE, kind_of
from ontology.text import unaccented

# How many terms after a name may still describe it.
_CONTEXT = 10
_SHORT = 5
_LIMBS = (("pierna", "miembro inferior"), ("brazo", "miembro superior"))
_MISSPELT, _OTHER_SPELLING, _OTHER_FORM, AMBIGUOUS = 0.85, 0.9, 0.65, 0.5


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
    matches = [m for m in find_matches(read, index) if _holds(analysis, read, m)]
    matches = longest(with_biopsies(read, index, matches), _kind)
    heads = {match.places[0] for match in matches}
    matches = sorted([*matches, *distant(read, index, matches)], key=lambda m: min(m.places))
    return [
        mention
        for match in matches
        for mention in _mentions(analysis, read, match, heads, misspelt, index.clinical)
    ]


def _holds(analysis: Analysis, read: NoteTerms, match: Match) -> bool:
    """A denial inside a name undoes it: "ganglios libres de metástasis" are not metastatic."""

    def is_denied(at: int) -> bool:
        return analysis.status_of(read.starts[at], read.ends[at]) == "negated"

    head, *others = match.places
    return not any(
        at > head and at - 1 not in match.places and is_denied(at) and not is_denied(at - 1)
        for at in others
    )


def note_terms(analysis: Analysis) -> NoteTerms:
    """The note's terms, which are kept with its other parts."""
    if "terms" not in vars(analysis):
        starts: list[int] = []

        def opens_sentence(start: int) -> bool:
            if not starts:
                starts.extend(span[0] for span in analysis.sentences)
            before = bisect_left(starts, start + 1) - 1
            return before > 0 and not any(map(str.isalnum, analysis.text[starts[before] : start]))

        read = vars(analysis)["terms"] = read_terms(analysis.text, analysis.tokens, opens_sentence)
        name_primaries(analysis.text, read)
        join_sites(analysis.text, read)
    return vars(analysis)["terms"]


def _correct(text: str, read: NoteTerms, speller: typos.Speller) -> set[int]:
    """Put right the misspelt terms, and give their places."""
    misspelt, known, (terms, starts, ends, _) = set(), speller.known, read
    for at in [at for at, t in enumerate(terms) if t not in known and len(t) >= typos.SHORTEST]:
        if (meant := speller.corrected(terms[at], text[starts[at] : ends[at]])) != terms[at]:
            terms[at] = same_terms().get(meant, meant)
            misspelt.add(at)
    return misspelt


@cache
def _kind(code: str) -> str:
    return code and kind_of(code)


def _mentions(
    analysis: Analysis,
    read: NoteTerms,
    match: Match,
    heads: set[int],
    typed: set[int],
    clinical: bool,
) -> Iterator[Mention]:
    start, end = read.starts[min(match.places)], read.ends[max(match.places)]
    status = analysis.status_of(read.starts[match.places[0]], end)
    whole = _phrase_end(read, max(match.places), heads)
    section = analysis.section_at(start)
    is_misspelt = not typed.isdisjoint(match.places)
    around = None
    for (number, code, _, _), worth in _by_spelling(match.names, analysis.text[start:end]):
        exactness = match.exactness * (_MISSPELT if is_misspelt else worth)
        mention = Mention(start, whole, number, code, code, status, section, exactness, _kind(code))
        mention.clinical, mention.place = clinical, match.places
        if mention.kind == MORPHOLOGY:
            mention.specified = specify_morphology(code, analysis, start, end)
        elif mention.kind == PROCEDURE:
            mention.specified = pcs.specify(code, procedure_words(analysis, start))
        elif clinical and mention.kind == DIAGNOSIS:
            around = around or describing(read, match.places, heads)
            _specify(analysis, read, mention, around)
        yield from _on_each_side(analysis, mention)


def _phrase_end(read: NoteTerms, last: int, heads: set[int]) -> int:
    """A span takes in the adjective after its name, as in "varicocele izquierdo"."""
    at = last + 1
    is_next = at < len(read.terms) and read.starts[at] == read.ends[last] + 1 and at not in heads
    return read.ends[
        at if is_next and read.terms[at] in terms_listed("qualifiers", "sites") else last
    ]


def _on_each_side(analysis: Analysis, mention: Mention) -> list[Mention]:
    """What is on both sides, and has no code for that, takes the code of each."""
    if BOTH not in mention.context or BOTH in title_terms(mention.specified):
        return [mention]
    contexts = (mention.context - {BOTH} | {side} for side in sorted(SIDES - {BOTH}))
    sided = {specify_for(analysis, mention.code, context): context for context in contexts}
    both = [replace(mention, specified=code, context=own) for code, own in sided.items()]
    return both if len(both) > 1 else [mention]


def _specify(analysis: Analysis, read: NoteTerms, mention: Mention, around: dict[str, int]) -> None:
    """Give it its final code, and widen it to the words that chose that."""
    mention.context = frozenset(around)
    specified = specify_for(analysis, mention.code, mention.context)
    if specified == mention.code:
        return
    chose = (title_terms(specified) - title_terms(mention.code)) & mention.context
    own = chose - SIDES
    if own and {around[w] for w in own} <= set(mention.place) and cie10es.is_final(mention.code):
        # Whoever gave a name a final code had read its words, so they alone lead nowhere else.
        side, context = chose - own, mention.context - own
        plain = specify_for(analysis, mention.code, context) if side else mention.code
        # A side may need them: L03.116 is the left leg's, and no code is just the left limb's.
        if side <= title_terms(plain):
            specified, mention.context, chose = plain, context, side
    mention.specified, places = specified, {around[term] for term in chose}
    if places:
        mention.start = min(mention.start, read.starts[min(places)])
        mention.end = max(mention.end, read.ends[max(places)])


def specify_for(analysis: Analysis, code: str, context: frozenset[str]) -> str:
    """`specify`, for this patient: the left side is not dominant, and a breast has a sex."""
    if code.startswith(("G81", "G83", "I69")) and term_of("izquierdo") in context:
        context |= {DENIED + term_of("dominante")}
    if code.startswith(("D17", "I70", "M79.60")):
        # These titles say leg and arm for the whole limb.
        said = (part for part, limb in _LIMBS if context.issuperset(terms_of(limb).terms))
        context |= set(map(term_of, said))
    if code.startswith("C50"):
        is_male = analysis.sex == "M"
        code = code[:5] + "2" + code[6:] if is_male and len(code) > 5 else code
        context |= set(map(term_of, ("masculino", "varon") if is_male else ("femenino", "mujer")))
    return specify(code, context)


def _by_spelling(names: list[Name], written: str) -> list[tuple[Name, float]]:
    """Of several codes' names with the same terms, those spelt as in the note come first."""
    if not names[0].spellings:
        return [(names[0], 1.0)] if names[0].code else []
    folded = unaccented(written)
    if len(names) == 1 and folded in names[0].spellings and len(folded) > 3:
        return [(names[0], 1.0)] if names[0].code else []
    forms = {folded, folded.removesuffix("s"), folded.removesuffix("es")}
    forms |= {folded + "s", folded + "es"} if len(folded) > 3 else set()
    forms |= {f[:-1] + "o" for f in forms if len(f) > 5 and f.endswith(("a", "isme"))}
    forms |= {form[:-1] for form in forms if form.endswith("ora")}
    worth = AMBIGUOUS if folded in listed("ambiguous") else 1.0
    exact = [(name, worth) for name in names if not forms.isdisjoint(name.spellings)]
    if exact and not any(name.code for name, _ in exact):
        return []  # "Lesiones diana" are those that a trial measures, and not "en diana".
    # One word in another form is often another word: "irradiada", "gangrenada", "alcohol".
    worth *= _OTHER_FORM if folded.isalpha() else _OTHER_SPELLING if exact else 1.0
    # And a short one nearly always is: "barra" is not "barro", nor "poli" "polio".
    is_other_word = len(folded) <= _SHORT and terms_of(folded).terms == [stem(folded)]
    others = [(n, worth) for n in names if forms.isdisjoint(n.spellings) and not is_other_word]
    return [(name, worth) for name, worth in exact + others if name.code]


def describing(
    read: NoteTerms, places: tuple[int, ...], heads: set[int], reach: int = _CONTEXT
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
        around.setdefault(term, at)
        for each in broader.get(term, ()):
            around.setdefault(each, at)
    return around


def _described_by(
    read: NoteTerms, places: tuple[int, ...], heads: set[int], reach: int
) -> Iterator[int]:
    terms, joints = read.terms, read.joints
    first, last = min(places), max(places)
    yield from places
    item = first
    if AND in joints[first + 1 : last + 1]:
        item = max(at for at in range(first + 1, last + 1) if joints[at] == AND)
        item = first if any(first < at < item for at in places) else item
        yield from (at for at in range(first, item) if terms[at] in terms_listed("acuities"))
    is_denied = is_another = False
    for at in range(item + 1, min(last + 1 + reach, len(terms))):
        if at > last and (
            joints[at] >= BREAK or (joints[at] == AND and _is_next_item(read, at, heads))
        ):
            break
        # A denied quality, as in "no desplazada de radio", ends with its word.
        is_denied &= joints[at] not in (LINK, AND) and not _is_denied_quality(terms[at - 2])
        is_denied |= terms[at][0] == DENIED
        # The type or grade of another diagnosis is not this one's.
        is_another = is_another or (at > last and at in heads)
        if terms[at][0] == DENIED or not (is_denied or (is_another and _is_grade(terms[at]))):
            yield at
    for at in range(first - 1, max(first - 4, -1), -1):
        is_close = joints[at + 1] in (NEXT, OF) or (terms[at] in SIDES and joints[at + 1] < STOP)
        if not is_close or at in heads or (at and terms[at - 1][0] == DENIED):
            break
        if terms[at] in terms_listed("leading"):
            yield at


def _is_grade(term: str) -> bool:
    return term[0].isdigit() or term in terms_listed("resistant")


def _is_denied_quality(term: str) -> bool:
    return term[0] == DENIED and term[1:] in terms_listed("qualifiers")


def _is_next_item(read: NoteTerms, at: int, heads: set[int]) -> bool:
    """Another diagnosis, or another site as in "talón derecho y sacro", but not "y crónica"."""
    is_after_side = read.terms[at - 1] in SIDES or read.terms[at - 1].isdigit()
    has_conjunction = read.starts[at] - read.ends[at - 1] == len(" y ")
    return at in heads or (is_after_side and has_conjunction and read.terms[at] not in SIDES)


def procedure_words(analysis: Analysis, start: int) -> list[str]:
    """The words of a procedure's sentence, the most trusted first: its own, then those before."""
    first, last = analysis.sentences[bisect_left(analysis.sentences, (start + 1,)) - 1]
    opens, at, closes = (bisect_left(analysis.starts, place) for place in (first, start, last))
    return analysis.words[at : min(closes, at + 40)] + analysis.words[max(opens, at - 20) : at]
