"""People's names: after a title, in a form's field, on their own evidence, or mentioned again."""

import re
from collections.abc import Iterator
from itertools import compress, count

from anonymize import cues, place_cues
from anonymize.names.evidence import acts, can_be_companion, is_name, is_subject, is_used_as_word
from anonymize.names.fields import name_field, person_field
from anonymize.names.runs import is_initial, name_run, with_left_edge
from anonymize.spans import Found
from anonymize.tokens import Tokens
from anonymize.words import NAME_LIKE, UNLISTED_OR_RARE, Kind, Opens

_TITLES = cues.ANY_TITLE | {"d"}
_LABEL_END = re.compile("[:\t=]")
_BEFORE_A_PREPOSITION = frozenset().union(*cues.PERSON_PREPOSITIONS.values())


def find_names(tokens: Tokens, known: frozenset[str]) -> Iterator[Found]:
    """Names, then other mentions of their words or of those `known` to be the note's."""
    mentioned = set(known)
    covered: set[int] = set()
    for run in _names(tokens):
        yield tokens.span(run[0], run[-1], "name")
        companions = list(_companions(tokens, run))
        yield from (tokens.span(index, index, "name") for index in companions)
        covered.update(run)
        mentioned.update(tokens.key(i) for i in run + companions if _is_memorable(tokens, i))
    if mentioned:
        for index in compress(count(), map(mentioned.__contains__, tokens.keys)):
            if index not in covered and _is_mention(tokens, index, known, mentioned):
                yield tokens.span(index, name_run(tokens, index)[-1], "name")


def _names(tokens: Tokens) -> Iterator[list[int]]:
    done = -1
    for index in tokens.openers(Opens.ANY_NAME):
        if index <= done:
            continue
        word = tokens.words[index]
        run = _announced(tokens, index) if word.opens & Opens.ANNOUNCEMENT else []
        is_candidate = word.opens & Opens.NAME or (
            word.opens & Opens.DOUBTFUL_NAME and _has_support(tokens, index)
        )
        if not run and is_candidate and _can_start(tokens, index):
            run = name_run(tokens, index)
            if not is_name(tokens, run):
                continue
            run = with_left_edge(tokens, run, done)
        if run:
            done = run[-1]
            yield run


def _announced(tokens: Tokens, index: int) -> list[int]:
    key = tokens.key(index)
    if key in _TITLES:
        return _after_title(tokens, index)
    if key not in cues.CLOSINGS and not _LABEL_END.search(
        "".join(tokens.gaps[index + 1 : index + 5])
    ):
        return []
    return name_field(tokens, index) if key in cues.NAME_LABELS else person_field(tokens, index)


def _has_support(tokens: Tokens, index: int) -> bool:
    """Whether a doubtful word with no capital is worth weighing."""
    return (
        tokens.is_lower_case
        or tokens.key(index - 1) in cues.ROLES
        or tokens.key(index - 2) in _BEFORE_A_PREPOSITION
        or tokens.words[index + 1].kind == Kind.NAME
    )


def _after_title(tokens: Tokens, index: int) -> list[int]:
    title, first = tokens.words[index], index + 1
    gap = tokens.gaps[first]
    if title.key in cues.SPELLED_TITLES:
        is_title = gap.strip(" :") == "" or (gap in ("/", "(") and tokens.key(first) == "a")
    elif title.key == "d" and title.upper:
        is_title = gap in (". ", ".ª ") and tokens.words[first].given
        is_title &= tokens.key(index - 1) not in cues.LETTERED and tokens.gaps[index] != "."
    else:
        is_title = title.key in cues.TITLES and gap.strip(" .:,/()") == ""
    if not is_title:
        return []
    if tokens.key(first) in ("a", "ª") and gap in ("/", "(", "."):  # Dr/a. and Dr.ª
        first += 1
    start = first
    while tokens.key(first) in cues.PARTICLES and first < start + 2:
        if is_initial(tokens, first):
            break
        first += 1
    word = tokens.words[first]
    is_plain_word = tokens.key(start) in ("y", "o", "al") and tokens.gaps[first] not in ("-", "'")
    if first > start and (is_plain_word or word.kind not in NAME_LIKE):
        return []
    if word.kind == Kind.NEVER and not is_initial(tokens, first):
        return []
    if _fits_title(tokens, index, first):
        return [*range(start, first), *name_run(tokens, first)]
    return []


def _fits_title(tokens: Tokens, index: int, first: int) -> bool:
    title, word = tokens.words[index], tokens.words[first]
    is_bare = title.upper and "." not in tokens.gaps[index + 1]
    before = (tokens.key(index - 1), tokens.key(index - 2))
    is_acronym = title.key == "dna" or not cues.BREATH_SOUNDS.isdisjoint(before)
    if title.key == "sra" and (is_acronym or "+" in tokens.gaps[index]):
        return word.kind == Kind.NAME
    if title.upper and (is_acronym or not (word.upper or word.title)):
        return word.kind in (Kind.NAME, Kind.NAME_OR_WORD, Kind.LIKELY_NAME)
    if is_bare and len(title.key) == 2 and not word.title:  # DR is also a detached retina
        return word.upper and word.kind in NAME_LIKE and not tokens.vocabulary.is_typo(word.key)
    if word.is_plainly_clinical and "." in tokens.gaps[first]:  # "Lo pautó el Dr. Hipertensión..."
        return tokens.words[first + 1].listed and tokens.gaps[first + 1] == " "
    if word.title or word.kind in (*NAME_LIKE, Kind.LETTER, Kind.RARE_WORD):
        return True
    if word.kind == Kind.VERB:
        return tokens.words[first + 1].kind == Kind.NAME and tokens.gaps[first + 1] == " "
    return title.key in cues.SURE_TITLES


def _can_start(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    if word.kind == Kind.LETTER:
        return is_initial(tokens, index) and tokens.key(index - 1) not in cues.LETTERED
    if (
        word.key in place_cues.MONTHS
        and (tokens.gaps[index - 1] + tokens.gaps[index]).strip()[-1:].isdigit()
    ):
        return False
    if word.key in cues.ROLES and word.kind != Kind.NAME:  # Nieto, Sobrino
        next_word = tokens.words[index + 1]
        return tokens.is_capitalised(index) or (next_word.kind == Kind.NAME and not next_word.given)
    if word.key in cues.EPONYM_HEADS:  # rojo Congo, Luz de Wood
        is_linked = tokens.key(index + 1) == "de"
        if tokens.words[index + 1 + is_linked].kind == Kind.EPONYM:
            return False
    if word.kind in UNLISTED_OR_RARE and not (word.title or word.given):
        return word.name_score > (0 if word.kind == Kind.RARE_WORD else -2)
    if word.kind == Kind.RARE_WORD and tokens.starts_sentence(index):
        return not tokens.words[index + 1].given
    return True


def _companions(tokens: Tokens, run: list[int]) -> Iterator[int]:
    """A doubtful name is one when "y" ties it to a sure one: "Txema y Koldo"."""
    for own, step in ((run[0], -1), (run[-1], 1)):
        link, other = own + step, own + 2 * step
        if other < 0 or tokens.key(link) not in ("y", "e"):
            continue
        is_tied = tokens.gaps[link] == tokens.gaps[link + 1] == " "
        is_alike = tokens.words[other].title == tokens.words[own].title
        if is_tied and is_alike and can_be_companion(tokens, other):
            yield other


def _is_memorable(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    return len(word.key) > 2 and word.kind not in (Kind.NEVER, Kind.CLINICAL)


def _is_mention(tokens: Tokens, index: int, known: frozenset[str], mentioned: set[str]) -> bool:
    word = tokens.words[index]
    if word.kind in (Kind.NAME, Kind.LIKELY_NAME, Kind.PROPER, Kind.UNKNOWN):
        return word.key in known or not tokens.is_eponym(index)
    if word.kind == Kind.EPONYM:
        return not tokens.is_eponym(index)
    beside_another = (tokens.key(index + 1) in mentioned and tokens.gaps[index + 1] == " ") or (
        tokens.key(index - 1) in mentioned and tokens.gaps[index] == " "
    )
    if beside_another or tokens.is_capitalised(index):
        return True
    if is_used_as_word(tokens, index):
        return False
    if word.title:
        return word.given or word.key in known or acts(tokens, index) or is_subject(tokens, index)
    # Among capitalised names a lower-case "rosa" is the colour; in one case it may be a name.
    return (word.upper or tokens.is_lower_case) and (word.given or word.key in known)
