"""Hospitals and streets: a word such as "clínica" or "calle", and the proper name after it."""

from anonymize import endings, patterns, place_cues
from anonymize.place_cues import PLACE_LINKS
from anonymize.spans import Found
from anonymize.tokens import Tokens
from anonymize.words import MAJOR_PLACES, NAME_LIKE, PLACES, PROPER, Kind

_LONGEST_NAME = 12
_STREET_WORDS = PLACE_LINKS | place_cues.DEDICATIONS | place_cues.STREETS | {"a", "xii", "xiii"}


def institution(tokens: Tokens, head: int) -> Found | None:
    if tokens.key(head) == "clinica" and tokens.key(head - 1) in place_cues.BEFORE_CLINICA:
        return None
    last, is_named = proper_name(tokens, head)
    if tokens.key(last) in place_cues.NAMING_KINDS and tokens.key(head) not in (
        "clinica",
        "centro",
    ):
        is_named |= tokens.has_case_of_a_name(last)
    elif tokens.key(last) in place_cues.NAMING_KINDS:
        is_named |= tokens.words[last].title
    return tokens.span(head, last, "institution") if is_named else None


def abbreviated_institution(tokens: Tokens, first: int) -> Found | None:
    """As in "el H. La Fe", "el H. U. de Cruces" and "C.S. Delicias", but not "el H. pylori"."""
    head = first
    while head < first + 2 and _is_dotted_letter(tokens, head + 1):
        head += 1
    letters = "".join(map(tokens.key, range(first, head + 1)))
    is_hospital = letters in place_cues.HOSPITAL_INITIALS and tokens.key(first - 1) in (
        "el",
        "del",
        "al",
    )
    if not tokens.gaps[first + 1].startswith(".") or not (is_hospital or letters == "cs"):
        return None
    if tokens.words[head + 1].is_plainly_clinical:
        return None
    last, is_named = proper_name(tokens, head)
    return tokens.span(first, last, "institution") if is_named else None


def _is_dotted_letter(tokens: Tokens, index: int) -> bool:
    return len(tokens.key(index)) == 1 and tokens.gaps[index + 1].startswith(".")


def street(tokens: Tokens, head: int) -> Found | None:
    key, gap = tokens.key(head), tokens.gaps[head + 1]
    if key in place_cues.TRAILING_STREETS and (found := _basque_street(tokens, head)):
        return found
    by_numbers = patterns.NUMBERED_STREET.match(tokens.folded, tokens.end(head))
    if key in place_cues.PLAIN_STREETS and (key != "c" or "/" in gap):
        by_numbers = by_numbers or patterns.STREET_AND_POSTCODE.match(
            tokens.folded, tokens.end(head)
        )
    if by_numbers:
        return tokens.start(head), by_numbers.end(), "address"
    if not gap or (key == "c" and not gap.lstrip(". ").startswith(("/", "\\"))):
        return None
    is_doubled = key in place_cues.DOUBLED_HEADS
    if is_doubled and tokens.key(head - 1) != place_cues.DOUBLED_HEADS[key]:
        return None
    last, is_named = proper_name(tokens, head)
    number = patterns.HOUSE_NUMBER.match(tokens.folded, tokens.end(last)) if is_named else None
    if is_named and key in place_cues.DOUBTFUL_STREETS:
        is_named = _is_surely_a_street(tokens, head, last, bool(number))
    may_be_plain = key in place_cues.PLAIN_STREETS and (key not in ("av", "jr") or "." in gap)
    may_be_plain &= tokens.key(head - 1) not in place_cues.BEFORE_AV
    if may_be_plain and not (is_named and number) and (plain := _plain_street(tokens, head)):
        return plain
    if not is_named:
        return None
    end = number.end() if number else tokens.end(last)
    return tokens.start(head - is_doubled), end, "address"


def home_address(tokens: Tokens, preposition: int) -> Found | None:
    """Any words at all, between "vive en" and a house number: "vive en los aromos 1234"."""
    if tokens.key(preposition) not in ("en", "a", "al", "na", "no"):
        return None
    first = preposition + 1
    while tokens.key(first) in ("el", "la", "l") and tokens.key(first + 1) in place_cues.STREETS:
        first += 1
    street = _plain_street(tokens, preposition)
    if street and patterns.ADDRESS_END.match(tokens.folded, street[1]):
        return tokens.start(first), street[1], "address"
    return None


def _basque_street(tokens: Tokens, head: int) -> Found | None:
    """The name comes first: "Iparragirre kalea 8"."""
    if tokens.gaps[head] != " " or tokens.words[head - 1].kind == Kind.NEVER:
        return None
    number = patterns.HOUSE_NUMBER.match(tokens.folded, tokens.end(head))
    return tokens.start(head - 1), number.end() if number else tokens.end(head), "address"


def unheaded_street(tokens: Tokens, after: int) -> Found | None:
    """A street with no "calle", known by what follows it: "Los Alisos s/n", "Goya, 3 28001"."""
    first = after
    while first > max(after - 6, 0) and (first == after or tokens.gaps[first] == " "):
        word = tokens.words[first - 1]
        is_proper = word.kind in NAME_LIKE or (word.title and word.kind != Kind.NEVER)
        if not (is_proper or word.key in PLACE_LINKS):
            break
        first -= 1
    while first < after and tokens.key(first) in PLACE_LINKS and not tokens.words[first].title:
        first += 1
    number = first < after and patterns.HOUSE_NUMBER.match(tokens.folded, tokens.end(after - 1))
    return (tokens.start(first), number.end(), "address") if number else None


def _is_surely_a_street(tokens: Tokens, head: int, last: int, has_number: bool) -> bool:
    key, kinds = tokens.key(head), {word.kind for word in tokens.words[head + 1 : last + 1]}
    if key == "c" and has_number and not kinds.isdisjoint(PROPER):
        return True
    is_proper = Kind.NAME in kinds or tokens.words[last].title
    is_named = not kinds.isdisjoint((*PROPER, Kind.NAME_OR_WORD))
    return is_proper and (
        has_number
        or key in ("c", "av", "avd", "pza")
        or (key in ("jr", "col", "colonia") and is_named)
    )


def _plain_street(tokens: Tokens, head: int) -> Found | None:
    """A street named with ordinary words, known by its number: "calle mayor 5"."""
    for last in range(head + (tokens.key(head) != "calle"), head + 8):
        if last > head and not (_continues(tokens, last, head) and _fits_street(tokens, last)):
            break
        number = patterns.HOUSE_NUMBER.match(tokens.folded, tokens.end(last))
        if number and tokens.key(last) not in (*PLACE_LINKS, "a"):
            is_other = _is_other_sense(tokens, head, last)
            return None if is_other else (tokens.start(head), number.end(), "address")
    return None


def _fits_street(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    if word.title or word.key in _STREET_WORDS or word.kind not in (Kind.NEVER, Kind.LETTER):
        return True
    return _is_dotted_letter(tokens, index) or (word.key, tokens.gaps[index]) == ("en", "'")


def _is_other_sense(tokens: Tokens, head: int, last: int) -> bool:
    """As in "c/ caries 36", where it means "with", and "AV. lejos 20/40", an acuity."""
    key = tokens.key(head)
    if key == "av" and patterns.ACUITY.match(tokens.folded, tokens.end(last)):
        return True
    if key not in place_cues.DOUBTFUL_STREETS or tokens.gaps[last + 1].startswith(","):
        return False
    if key != "c" and patterns.THREE_DIGITS.match(tokens.folded, tokens.end(last)):
        return False
    return any(
        word.kind in (Kind.CLINICAL, Kind.WORD, Kind.VERB)
        and not (word.title or word.key in _STREET_WORDS)
        for word in tokens.words[head + 1 : last + 1]
    )


def proper_name(tokens: Tokens, head: int) -> tuple[int, bool]:
    """The last word of the name that follows `head`, and whether it singles anything out."""
    last, is_named = head, False
    for index in range(head + 1, head + _LONGEST_NAME):
        word = tokens.words[index]
        if not word.key or not _continues(tokens, index, head):
            break
        if word.key in PLACE_LINKS or (word.key == "a" and word.upper):
            after = tokens.words[index + 1]
            if word.key == "y" and not (
                after.kind in PROPER or after.key in place_cues.NAMING_KINDS
            ):
                break
            continue
        if word.key == "lo" and not is_named and tokens.words[index + 1].kind in PROPER:
            continue  # Lo Barnechea
        if word.key in place_cues.INSTITUTION_KINDS or (word.key == "hospital" and not is_named):
            last = last if is_named and not word.title else index
        elif _is_proper(tokens, index, head, is_named):
            last, is_named = index, True
        else:
            break
    return last, is_named


def _continues(tokens: Tokens, index: int, head: int) -> bool:
    gap = tokens.gaps[index].strip(" \"'«»“”")
    if tokens.follows_closely(index) or not gap:
        return True
    if gap in (".", "/", "./", "/.", "\\"):
        before = tokens.key(index - 1)
        is_initial = len(before) == 1 and (index - 1 == head or tokens.gaps[index - 1] != "/")
        is_short = before in place_cues.PLACE_ABBREVIATIONS
        return is_initial or is_short or (index - 1 == head and before == "avenida")
    # Hospital 12 de Octubre
    return (
        gap.lstrip(". ").isdigit() and tokens.key(index) == "de" and tokens.words[index + 1].month
    )


def _is_proper(tokens: Tokens, index: int, head: int, is_named: bool) -> bool:
    word = tokens.words[index]
    if word.month:
        return tokens.key(index - 2) != "el"  # not "al hospital el 12 de junio"
    if word.key in place_cues.DEDICATIONS or word.kind == Kind.NAME:
        return True
    if is_named and word.key in place_cues.REGNAL_NUMBERS:
        return tokens.words[index - 1].kind in NAME_LIKE
    is_next_street = word.key in place_cues.STREETS and tokens.key(index - 1) != "del"
    if word.kind == Kind.NEVER or (is_named and (is_next_street or word.kind == Kind.CLINICAL)):
        return False
    is_everyday = tokens.key(head) in place_cues.EVERYDAY_HEADS and not tokens.words[head].title
    is_everyday &= "/" not in tokens.gaps[head + 1]
    if word.title:
        if is_named or word.kind in NAME_LIKE:
            return not (is_everyday and word.kind in (Kind.EPONYM, Kind.UNKNOWN))
        is_finding = tokens.key(head) == "clinica" and endings.CLINICAL.end(word.key)
        return not (is_everyday or is_finding)
    return _is_proper_without_case(tokens, index, head, is_named)


def _is_proper_without_case(tokens: Tokens, index: int, head: int, is_named: bool) -> bool:
    word = tokens.words[index]
    before, second_before = tokens.key(index - 1), tokens.key(index - 2)
    if before in ("los", "las", "les") and second_before in place_cues.HEALTH_CENTRES:
        return True
    if before in PLACE_LINKS and second_before in place_cues.NEIGHBOURHOODS and before != "y":
        return word.kind != Kind.CLINICAL
    if word.key in place_cues.COMPASS_POINTS and (is_named or tokens.key(head) == "hospital"):
        return True
    if tokens.words[head].title and not word.upper and (is_named and tokens.words[index - 1].title):
        return False
    if word.lists & MAJOR_PLACES or word.kind == Kind.LIKELY_NAME:
        return True
    preposition = tokens.key(index - 3) if second_before == "la" else second_before
    is_a_clinic = before == "clinica" and preposition in ("en", "a")
    if tokens.key(head) in place_cues.EVERYDAY_HEADS and not (is_named or is_a_clinic):
        return bool(word.lists & PLACES) and word.kind == Kind.PROPER
    if word.kind in (Kind.PROPER, Kind.UNKNOWN):
        return not tokens.vocabulary.is_typo(word.key)
    is_dedicated = before in place_cues.DEDICATIONS or (before, second_before) == (
        "del",
        "hospital",
    )
    return word.kind in NAME_LIKE or (
        word.kind == Kind.RARE_WORD and (is_dedicated or bool(word.lists & PLACES))
    )
