"""Compose the Spanish of an English title from the glossary's terms.

Titles are noun phrases joined by prepositions, and CIE-10-ES writes them without articles. So each
noun phrase is turned round, made to agree, and left in its place.
"""

import functools
import re
from collections.abc import Sequence

from ontology.glossary import (
    ADJECTIVE,
    BEFORE,
    CONJUNCTION,
    FORMS,
    LABEL,
    LINK,
    NOUN,
    Term,
    agreeing,
    has_complement,
    look_up,
)

# Over the terms' roles, with commas as themselves: a list of adjectives stays in its noun phrase,
# and so does a list of bare nouns at its end, as in "right ankle and foot".
_PHRASE = re.compile(r"(?:A(?:,A)*,?C(?=A)|[NAB])+(?:(?<=AN)(?:(?:,N)+,?CN(?=L)|CN(?![NAB])))?|.")
_BEFORE_SITES = ("de", "en", ",")
_BRACKETS = {"(": ")", "[": "]"}
_TWO_NOUNS = re.compile("NCN(?![NAB])")
_SPACING = re.compile(r" (?:(?=[,.;:)\]])|(?<=[(\[] ))|,(?= [yo] )")
_EUPHONY = re.compile(r"y(?<!\wy)(?= h?[ií](?![aeo]))|o(?<!\wo)(?= h?[oó])")


def spanish(english: str) -> str | None:
    """A title in Spanish, or None if the glossary lacks one of its words."""
    found = look_up(english)
    if found is None:
        return None
    text = _SPACING.sub("", _composed(_terms(found), None))
    return _EUPHONY.sub(lambda word: "e" if word[0] == "y" else "u", text)


def _terms(found: Sequence[tuple[Term, ...]]) -> list[Term]:
    """One sense of each phrase. What stands in brackets waits for the end of its noun phrase."""
    terms: list[Term] = []
    waiting: list[Term] = []
    at = 0
    while at < len(found):
        senses = found[at]
        at += 1
        if closing := _BRACKETS.get(senses[0].text):
            end = _closing(found, at, closing)
            aside = _aside(_terms(found[at:end]), senses[0].text, closing)
            at = end + 1
            is_qualifier = aside.role == ADJECTIVE and _is_word(found, at)
            if is_qualifier and not (terms and terms[-1].role == NOUN):
                terms.append(aside)
            else:
                waiting.append(aside._replace(role=LINK))
        elif senses[0].role == LABEL:
            _add_label(terms, senses[0].text, _is_word(found, at))
        elif len(senses) == 1 and not _opens_site(senses[0]):
            terms.append(senses[0])
        else:
            _add_word(terms, senses, found[at][0] if _is_word(found, at) else None)
        if waiting and not (_is_word(found, at) and terms and terms[-1].role != LINK):
            terms += waiting
            waiting.clear()
    return terms


def _add_word(terms: list[Term], senses: tuple[Term, ...], following: Term | None) -> None:
    # "Heart" is "corazón", but in "heart valve" it is "cardíaco".
    is_noun = not following or _opens_site(following)
    term = next((sense for sense in senses if (sense.role == NOUN) == is_noun), senses[0])
    # The list often leaves out a preposition: "Chalazion right upper eyelid".
    if following and terms and terms[-1].role == NOUN and _opens_site(term):
        terms.append(Term(LINK, "link", "de"))
    terms.append(term)


def _opens_site(term: Term) -> bool:
    return term.kind == "side" or term.text == "no especificado"


def _closing(found: Sequence[tuple[Term, ...]], start: int, mark: str) -> int:
    return next((at for at in range(start, len(found)) if found[at][0].text == mark), len(found))


def _is_word(found: Sequence[tuple[Term, ...]], at: int) -> bool:
    """Whether the noun phrase goes on here."""
    if at < len(found) and (closing := _BRACKETS.get(found[at][0].text)):
        return _is_word(found, _closing(found, at, closing) + 1)
    return at < len(found) and found[at][0].role in (NOUN, ADJECTIVE, BEFORE, LABEL)


def _add_label(terms: list[Term], label: str, is_followed: bool) -> None:
    if terms and terms[-1].role in (NOUN, ADJECTIVE):
        terms[-1] = terms[-1]._replace(tail=f"{terms[-1].tail} {label}")
    elif is_followed and label[0].isdigit():
        terms.append(Term(LINK, "link", label))
    else:
        terms.append(Term(ADJECTIVE, "fixed", label) if is_followed else Term(NOUN, "m", label))


def _aside(terms: list[Term], opening: str, closing: str) -> Term:
    """What stood in brackets, in each form that it may have to take."""
    role = ADJECTIVE if all(term.role == ADJECTIVE for term in terms) else LINK
    forms = (opening + _composed(terms, form) + closing for form in FORMS.values())
    return Term(role, "aside", "\n".join(forms))


def _composed(terms: list[Term], first: int | None) -> str:
    """Each phrase in turn. A lone adjective agrees with the `first` noun, or else the nearest."""
    roles = "".join(["," if term.text == "," else term.role for term in terms])
    if first is None and _TWO_NOUNS.match(roles) and terms[1].text == "y":
        first = _plural([terms[0], terms[2]])
    parts: list[str] = []
    nearest, end = first, 0
    for phrase in _PHRASE.findall(roles):
        own = tuple(terms[end : (end := end + len(phrase))])
        if NOUN in phrase:
            is_site = bool(parts) and parts[-1] in _BEFORE_SITES
            text, nearest = _noun_phrase(own, is_site)
            first = nearest if first is None else first
        elif own[0].role in (ADJECTIVE, BEFORE):
            text, nearest = _qualified("", own, first or 0), first
        else:
            text = agreeing(own[0], (first if own[0].kind == "link" else nearest) or 0)
        parts.append(text)
    return " ".join(filter(None, parts))


@functools.cache
def _noun_phrase(terms: tuple[Term, ...], is_site: bool = False) -> tuple[str, int]:
    """ "Other acute cervical disc disorders" is "otros trastornos agudos de disco cervical"."""
    if len(terms) > 2 and terms[-2].role == CONJUNCTION and terms[-1].role == NOUN:
        return _listed_nouns(terms, is_site)
    *others, head = (at for at, term in enumerate(terms) if term.role == NOUN)
    form = FORMS[terms[head].kind]
    # "intolerancia~a" takes its complement with "a", where most nouns take "de".
    noun, _, preposition = terms[head].text.partition("~")
    own: list[Term] = []
    complements: list[str] = []
    start = 0
    for at in others:
        part = terms[start : at + 1]
        whole = [term for term in part if term.kind == "whole" or term.text.startswith("otr@")]
        own += part[:-1] if whole and any(term.role == CONJUNCTION for term in part) else whole
        text = _noun_phrase(tuple(term for term in part if term is part[-1] or term not in own))[0]
        complements.insert(0, f"{(at == others[-1] and preposition) or 'de'} {text}")
        start = at + 1
    own += terms[start:head]
    # "Inducido por fármacos" would part a noun from its complement, so it comes last.
    is_listed = any(term.role == CONJUNCTION for term in own)
    last = [term for term in own if complements and not is_listed and has_complement(term)]
    text = _qualified(noun + terms[head].tail, [term for term in own if term not in last], form)
    following = (agreeing(term, form) for term in terms[head + 1 :])
    return _qualified(" ".join([text, *following, *complements]), last, form), form


def _listed_nouns(terms: tuple[Term, ...], is_site: bool) -> tuple[str, int]:
    """ "Right ankle and foot" is "tobillo y pie derechos", but a "lumbar" stays with its noun."""
    end = len(terms) - 1
    while terms[end].role != ADJECTIVE:
        end -= 1
    rest = " ".join(agreeing(term, 0) for term in terms[end + 2 :])
    is_shared = all(term.kind in ("whole", "side", "before") for term in terms[: end + 1])
    if not is_shared and (is_site or any(term.role == NOUN for term in terms[:end])):
        text, form = _noun_phrase(terms[: end + 2])
        return f"{text} {rest}", form
    listed = [term for term in terms[end + 1 :] if term.role == NOUN]
    form = _plural(listed) if terms[-2].text == "y" else FORMS[listed[-1].kind]
    before = [term for term in terms[: end + 1] if term.role == BEFORE]
    after = [term for term in terms[: end + 1] if term.role != BEFORE]
    nouns = _qualified(f"{agreeing(terms[end + 1], 0)} {rest}", after, form)
    return _qualified(nouns, before, FORMS[listed[0].kind]), form


def _plural(nouns: Sequence[Term]) -> int:
    return FORMS["fp" if all(noun.kind.startswith("f") for noun in nouns) else "mp"]


def _qualified(noun: str, qualifiers: Sequence[Term], form: int) -> str:
    """The noun with its qualifiers, from the nearest outwards. A list keeps its own order."""
    groups: list[list[Term]] = []
    for term in qualifiers:
        is_joined = groups and (groups[-1][-1].role in (CONJUNCTION, LINK) or term.kind == "aside")
        if term.role in (CONJUNCTION, LINK) or (is_joined and groups[-1][0].role != BEFORE):
            groups[-1].append(term)
        else:
            groups.append([term])
    for group in reversed(groups):
        text = " ".join(agreeing(term, form) for term in group)
        noun = (text.replace("*", noun) if "*" in text else f"{noun} {text}").strip()
    return " ".join(noun.split())
