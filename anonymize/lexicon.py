"""The packaged word lists, in a form that loads at once and takes little memory.

A quarter of a million words as Python sets would take 30 MB, and most of a cold start. Here they
stay in a few thousand strings, and a look-up searches one of them.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self
from zlib import crc32

from anonymize.names.spelling import trigram_weights

_BUCKETS = 16_384
_NONE: frozenset[str] = frozenset()
_FIRST_CODE = ord("0")


@dataclass(frozen=True)
class Lexicon:
    """Its fields are plain JSON."""

    # Runs of "!", an entry, "#", and a character that stands for one of `combinations`. Whatever
    # JSON has to unescape, such as a line break, slows loading.
    buckets: list[str]
    combinations: list[list[str]]
    # For finding typos: by list, and then by `shelf`, words with spaces between them.
    shelves: dict[str, dict[str, str]]
    trigrams: dict[str, int]

    @classmethod
    def of(cls, lists: Mapping[str, set[str]]) -> Self:
        holders: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for name, entries in sorted(lists.items()):
            for entry in entries:
                holders[entry] += (name,)
        # The commonest get the ASCII characters.
        combinations = [names for names, _ in Counter(sorted(holders.values())).most_common()]
        codes = {names: chr(_FIRST_CODE + index) for index, names in enumerate(combinations)}
        buckets = [""] * _BUCKETS
        for entry, names in sorted(holders.items()):
            buckets[crc32(entry.encode()) % _BUCKETS] += f"!{entry}#{codes[names]}"

        def joined(*names: str) -> list[str]:
            return [entry for name in names for entry in lists.get(name, ())]

        hispanic, everyday = joined("given", "surnames"), joined("common", "medical")
        towns = set(" ".join(joined("cities", "towns")).split()).difference(everyday)
        return cls(
            buckets,
            [list(names) for names in combinations],
            {
                "words": shelved(everyday),
                "verbs": shelved(joined("verbs")),
                "names": shelved(hispanic),
            },
            # Many surnames come from towns. What is most like a note's words counts the most.
            trigram_weights(
                [*hispanic * 4, *joined("foreign_given", "foreign_surnames"), *towns],
                [*everyday * 2, *sorted(joined("rare"))[::4]],
            ),
        )

    @functools.cached_property
    def _sets(self) -> dict[str, frozenset[str]]:
        return {chr(_FIRST_CODE + i): frozenset(names) for i, names in enumerate(self.combinations)}

    def lists_with(self, entry: str) -> frozenset[str]:
        """The names of the lists that hold this folded word or phrase."""
        rest = self.buckets[crc32(entry.encode()) % _BUCKETS].partition(f"!{entry}#")[2]
        return self._sets[rest[0]] if rest else _NONE


def shelf(first_letter: str, length: int) -> str:
    return f"{first_letter}{length}"


def shelved(words: Iterable[str]) -> dict[str, str]:
    shelves = defaultdict(list)
    for word in sorted(words):
        shelves[shelf(word[0], len(word))].append(word)
    return {name: " ".join(words) for name, words in shelves.items()}
