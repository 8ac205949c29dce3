"""How names are compared, from the strictest way to the most forgiving."""

import functools
import itertools
import re
import unicodedata

from ontology.resources import read_toml

# A question mark or a plus sign changes what a label says, so each counts as a word.
_WORD = re.compile(r"[^\W_]+|[?+]")
_MINUS = re.compile(r"\(\s*[-−–]\s*\)|[-−–]\s*$")
_DOUBT = re.compile(r"[¿~±]")
_ACCENT = re.compile("[\u0300-\u036f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SHORTEST_STEM = 4


def fold(text: str) -> str:
    """Drop case, accents and spacing."""
    return " ".join(unaccented(text).split())


def unaccented(text: str) -> str:
    """Drop case, accents and invisible marks. "2º" becomes "2o", and a ligature its letters."""
    if text.isascii():
        return text.lower()
    # Accents go in one quick pass, which leaves few characters to look up.
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _NOT_ASCII.sub(_unless_mark, bare).casefold()


def plain_key(name: str) -> str:
    """Also drop punctuation. A UMLS store holds these keys, so a change needs a new version."""
    return " ".join(_WORD.findall(_MINUS.sub(" negativo ", fold(name))))


def name_key(name: str) -> str:
    """Also drop neutral words, "no especificado", variant spellings, number, gender and order."""
    words = usual_words(name)
    # The first word is a noun, which keeps its place and its gender: "mareo" is not "marea".
    qualifiers = sorted(_stem(word, "aeo") for word in words[1:])
    return " ".join([_stem(word, "e") for word in words[:1]] + qualifiers)


def usual_words(name: str) -> list[str]:
    """The words that count, in order, each in its usual spelling."""
    return [_usual_spellings().get(word, word) for word in _meaningful_words(name)]


def search_terms(name: str) -> tuple[str, ...]:
    """The distinct stems that a search compares. Unlike a name's key, they keep the side."""
    return tuple(dict.fromkeys(itertools.chain.from_iterable(map(_terms_of, name.split()))))


def qualifier_key(words: list[str]) -> str:
    return " ".join(_stem(word, "aeo") for word in words)


def with_plain_doubts(label: str) -> str:
    """Write every mark of doubt as "?", the one that keys keep."""
    return _DOUBT.sub("?", label)


def has_denial(label: str) -> bool:
    """Whether any word denies something, as "sin" does in "migraña sin aura"."""
    return not _word_set("denying").isdisjoint(_meaningful_words(label))


def is_denied(label: str) -> bool:
    """Whether the diagnosis as a whole is denied: "no melanoma", "VIH negativo"."""
    words = _meaningful_words(label)
    return not _word_set("denying").isdisjoint(words[:1] + words[-1:])


@functools.lru_cache(maxsize=1 << 16)
def _terms_of(written: str) -> tuple[str, ...]:
    words = (_usual_spellings().get(word, word) for word in _WORD.findall(fold(written)))
    return tuple(_stem(word, "aeo") for word in words if word not in _word_set("unsearched"))


def _unless_mark(character: re.Match[str]) -> str:
    return "" if unicodedata.category(character[0]) in ("Mn", "Cf") else character[0]


def _meaningful_words(name: str) -> list[str]:
    words = _without_neutral(plain_key(name))
    for ending in _unspecified_endings():
        if len(words) > len(ending) and words[-len(ending) :] == ending:
            return words[: -len(ending)]
    return words


def _without_neutral(key: str) -> list[str]:
    return [word for word in key.split() if word not in _word_set("neutral")]


def _stem(word: str, endings: str) -> str:
    if len(word) >= _SHORTEST_STEM:
        word = word.removesuffix("s")
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] in endings else word


@functools.cache
def _word_set(name: str) -> frozenset[str]:
    return frozenset(read_toml("words.toml")[name].split())


@functools.cache
def _unspecified_endings() -> list[list[str]]:
    endings = map(_without_neutral, read_toml("words.toml")["unspecified"])
    return sorted(endings, key=len, reverse=True)


@functools.cache
def _usual_spellings() -> dict[str, str]:
    spellings = read_toml("words.toml")["spellings"]
    return {other: usual for usual, others in spellings.items() for other in others.split()}
