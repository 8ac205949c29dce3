"""English terms in Spanish, and how each agrees. data/glossary/README.md explains the files."""

import functools
import re
from itertools import pairwise
from typing import NamedTuple

from ontology.resources import list_files, read_text

NOUN, ADJECTIVE, BEFORE, LINK, CONJUNCTION, LABEL = "NABLC#"
# A form is a gender and a number, as an index into the endings.
FORMS = {"m": 0, "f": 1, "mp": 2, "fp": 3}
_ENDINGS = ("o", "a", "os", "as")
_ROLES = {
    **dict.fromkeys(FORMS, NOUN),
    **dict.fromkeys(("adj", "whole", "side", "fixed"), ADJECTIVE),
    **dict.fromkeys(("link", "near", "as"), LINK),
    "before": BEFORE,
    "and": CONJUNCTION,
}
_TOKEN = re.compile(r"\w(?:[\w'/.+-]*\w)?'?(?:\(e?s\))?%?|\S")
_LABEL = re.compile(r"[^a-z]*[A-Z\d][^a-z]*|[IVX]+[a-c]|[A-Z]*\d+[a-z]?")
_MARKED = re.compile(r"@|\w*\|[\w|]+")
_WORD = re.compile(r"[^\W\d_]+(?![\w-])")
_COMPLEMENT = re.compile(r"(?:^| |\()(?:a|al|de|del|en|con|sin|por|para|tipo|como|tras|que) ")
_INVARIABLE = re.compile(r"no|ni|y|o|e|u|muy|casi|mal|bien|más|.*(mente|s|[A-Z].*)")


class Term(NamedTuple):
    """A word or phrase in Spanish. `tail` follows it unchanged, as the B of "hepatitis B"."""

    role: str
    kind: str
    text: str
    tail: str = ""


def tokens(english: str) -> list[str]:
    """The words and marks of a title, in lower case but for labels such as "B12" and "IIIA"."""
    return list(map(_key, _TOKEN.findall(english)))


def look_up(english: str) -> list[tuple[Term, ...]] | None:
    """The senses of each longest phrase of a title, or None if the glossary lacks a word."""
    words = tokens(english)
    entries, longest = _entries()
    lengths = [*map(longest.get, pairwise(words)), None]
    found: list[tuple[Term, ...]] = []
    start = 0
    while start < len(words):
        for size in lengths[start] or ():
            if senses := entries.get(" ".join(words[start : start + size])):
                break
        else:
            size, senses = 1, entries.get(words[start])
        if senses is None:
            if not _LABEL.fullmatch(words[start]):
                return None
            senses = (Term(LABEL, "m", words[start]),)
        found += (look_up(senses[0].text) or []) if senses[0].kind == "as" else [senses]
        start += size
    return found


@functools.cache
def agreeing(term: Term, form: int) -> str:
    """The term in the gender and number of a noun."""
    if term.kind == "aside":
        return term.text.split("\n")[form] + term.tail
    if term.role == NOUN:
        return term.text.partition("~")[0] + term.tail
    if _MARKED.search(term.text) or term.role != ADJECTIVE or term.kind == "fixed":
        text = _MARKED.sub(
            lambda m: _ENDINGS[form] if m[0] == "@" else m[0].split("|")[form], term.text
        )
        return text + term.tail
    # In "inducido por fármacos", only what stands before the preposition agrees.
    end = found.start() if (found := _COMPLEMENT.search(term.text)) else len(term.text)
    inflected = _WORD.sub(lambda word: _inflected(word[0], form), term.text[:end])
    return inflected + term.text[end:] + term.tail


def spanish_words() -> set[str]:
    """Every word of the glossary in lower case, its adjectives in all their forms."""
    terms = {term for senses in _entries()[0].values() for term in senses if term.kind != "as"}
    forms = (agreeing(t, form) for t in terms for form in range(1 if t.role == NOUN else 4))
    return set(_WORD.findall(" ".join(forms).lower()))


def has_complement(term: Term) -> bool:
    """Whether a qualifier goes on, as "inducido por fármacos" or "otros … y los no…" do."""
    return " y " in term.text or (term.kind == "whole" and bool(_COMPLEMENT.search(term.text)))


def _inflected(adjective: str, form: int) -> str:
    is_feminine, is_plural = form % 2, form > 1
    if _INVARIABLE.fullmatch(adjective):
        return adjective
    if adjective.endswith("o"):
        return adjective[:-1] + _ENDINGS[form]
    if is_feminine and adjective.endswith(("dor", "tor", "sor", "xor")):
        adjective += "a"
    if not is_plural:
        return adjective
    if adjective[-1] in "aei":
        return adjective + "s"
    return re.sub("z$", "c", adjective).replace("ún", "un") + "es"


@functools.cache
def _key(token: str) -> str:
    return token if _LABEL.fullmatch(token) else token.lower()


@functools.cache
def _entries() -> tuple[dict[str, tuple[Term, ...]], dict[tuple[str, str], list[int]]]:
    """Each phrase's senses, and the lengths of the phrases that open with each two words."""
    entries: dict[str, tuple[Term, ...]] = {}
    sizes: dict[tuple[str, str], set[int]] = {}
    for file in list_files("glossary", "terms_"):
        for line in read_text(file).splitlines():
            english, spanish, kind = line.split("\t")
            entries[english] = (*entries.get(english, ()), *_senses(kind, spanish))
            if len(words := english.split(" ")) > 1:
                sizes.setdefault((words[0], words[1]), set()).add(len(words))
    return entries, {opening: sorted(found, reverse=True) for opening, found in sizes.items()}


def _senses(kind: str, spanish: str) -> tuple[Term, ...]:
    if kind in ("de", "por"):
        return Term(NOUN, "m", spanish), Term(ADJECTIVE, "fixed", f"{kind} {spanish}")
    return (Term(_ROLES[kind], kind, spanish),)
