"""The word lists of data/words.toml, and the term that stands for each word."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any

from ontology.resources import expand

_SHORTEST_STEM = 4


def data_lines(name: str) -> list[str]:
    """A data file's lines, without its comments."""
    lines = _read_data(name).splitlines()
    return [line for line in lines if line.strip("#") and not line.startswith("# ")]


def _read_data(name: str) -> str:
    return files("cascade.coding").joinpath("data", name).read_text(encoding="utf-8")


@cache
def table(name: str = "words") -> dict[str, Any]:
    return tomllib.loads(_read_data(f"{name}.toml"))


@cache
def phrase(name: str) -> re.Pattern[str]:
    """One of data/guidelines.toml, as a pattern for `spaced` words."""
    choices = "|".join(table("guidelines")["phrases"][name].strip().split("\n"))
    # A pattern that opens with a space is tried only at words, and so is many times quicker.
    return re.compile(rf" (?:{choices.replace('^', '(?<=^ )')})\b")


def spaced(words: list[str]) -> str:
    return " " + " ".join(words)


@cache
def listed(name: str) -> frozenset[str]:
    """A list's words, as they are written."""
    return frozenset(table()[name].split())


@cache
def terms_listed(*names: str) -> frozenset[str]:
    return frozenset(term_of(word) for name in names for word in listed(name))


def stem(word: str) -> str:
    """Without number and gender. A short word keeps its vowel, as "coma" is not "come"."""
    if word in listed("whole") or not word.isalpha():
        return word
    if word.endswith(("osi", "iasi")):  # Catalan's "artrosi" and "litiasi"
        return word + "s"
    if len(word) >= _SHORTEST_STEM and word[-1] == "s" and word[-2:] not in ("is", "us"):
        word = word[:-1]
    if word.endswith("ce") and len(word) > _SHORTEST_STEM:
        return word[:-2] + "z"
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] in "aeo" else word


def term_of(word: str) -> str:
    """One term for a word's forms and its equivalents: "hígado", "hepático", "hepáticas"."""
    stemmed = stem(word)
    return same_terms().get(stemmed, stemmed)


@cache
def same_terms() -> dict[str, str]:
    groups = table()["same"].items()
    return {stem(word): stem(usual) for usual, words in groups for word in words.split()}


@cache
def broader_terms(*names: str) -> dict[str, tuple[str, ...]]:
    """For each term, the terms that it also counts as, by these tables."""
    broader: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for name in names:
        for above, words in table()[name].items():
            for word in words.split():
                broader[term_of(word)] += tuple(map(term_of, above.split()))
    return dict(broader)


@cache
def pairs() -> dict[str, dict[str, str]]:
    """By its first word and then its second, the one word that a pair is read as."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for word, patterns in table()["pairs"].items():
        for first, second in map(str.split, expand(patterns)):
            found[first][second] = word
    for first, second in (each.split("-") for each in listed("compounds")):
        for form in (second, *(stem(second) + ending for ending in ("a", "as", "os", "es"))):
            found[first][form] = first + form
    return dict(found)


BOTH = term_of("bilateral")
SIDES = frozenset((term_of("derecho"), term_of("izquierdo"), BOTH))
