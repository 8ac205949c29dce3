"""Recall of names in running text, on synthetic sentences.

    python scripts/benchmarks/names_in_text.py LISTS FRAMES [--sentences 3000] [--profile strict]

LISTS holds INE's files, from which names are drawn by frequency. The anonymizer is not given them.
"""

import argparse
import json
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

import wordfreq
from faker.providers.person.es_ES import Provider

from anonymize import Anonymizer
from cascade.deidentify.official_lists import list_files
from cascade.records.tables import read_table

WORD = re.compile(r"[^\W\d_]+")
PARTICLES = {"de", "del", "la", "las", "los", "y"}
Piece = tuple[str, bool]  # text, and whether it is a name
Detector = Callable[[str], set[int]]


def unaccented(text: str) -> str:
    """Without accents but with its ñ, as INE writes."""
    letters = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u0302\u0308]", "", letters))


STYLES: dict[str, Callable[[str], str]] = {
    "title case": str,
    "title case, no accents": unaccented,
    "capitals": str.upper,
    "capitals, no accents": lambda text: unaccented(text.upper()),
    "lower case": str.lower,
    "lower case, no accents": lambda text: unaccented(text.lower()),
}


class Census:
    """Draws people's names as often as Spain's residents bear them."""

    def __init__(self, lists: Path, seed: int) -> None:
        self._random = random.Random(seed)
        self._given = self._read(lists, "given_names", "Nombre", "Frecuencia")
        self._surnames = self._read(lists, "surnames", "Apellido", "Total")
        # INE drops accents, so each word takes its commonest spelling in Spanish text.
        commonest_last = reversed(list(wordfreq.iter_wordlist("es")))
        self._spelling = {unaccented(word): word for word in commonest_last}

    @staticmethod
    def _read(lists: Path, role: str, name: str, count: str) -> tuple[list[str], list[int]]:
        rows = [
            row.cells
            for file_role, path in list_files(lists)
            if file_role == role
            for sheet in ([None] if path.suffix == ".csv" else ["1", "2"])
            for row in read_table(path, sheet=sheet, header_hints=[name, count])
            if row.cells[count].isdecimal()
        ]
        return [row[name] for row in rows], list(accumulate(int(row[count]) for row in rows))

    def _draw(self, names: list[str], weights: list[int]) -> str:
        words = self._random.choices(names, cum_weights=weights)[0].lower().split()
        return " ".join(w if w in PARTICLES else self._spelling.get(w, w).title() for w in words)

    def name(self, form: str) -> str:
        given = self._draw(*self._given)
        first, second = self._draw(*self._surnames), self._draw(*self._surnames)
        return {
            "given": given,
            "surname": first,
            "surnames": f"{first} {second}",
            "name": f"{given} {first}",
            "full": f"{given} {first} {second}",
            "inverted": f"{first} {second}, {given}",
        }[form]


def sentences(frames: Path, census: Census, count: int) -> Iterator[list[Piece]]:
    lines = [line for line in frames.read_text("utf-8").splitlines() if not line.startswith("#")]
    for number in range(count):
        parts = re.split(r"\{(\w+)\}", lines[number % len(lines)])
        yield [(census.name(p), True) if i % 2 else (p, False) for i, p in enumerate(parts)]


def tally(pieces: list[Piece], detect: Detector) -> Counter[str]:
    covered = detect("".join(text for text, _ in pieces))
    counts: Counter[str] = Counter()
    offset = 0
    for text, is_name in pieces:
        for word in WORD.finditer(text):
            group = "name" if is_name else "other"
            counts[group] += 1
            counts[f"masked {group}"] += covered >= set(
                range(offset + word.start(), offset + word.end())
            )
        offset += len(text)
    return counts


def rates(counts: Counter[str]) -> dict[str, float]:
    return {
        "name_recall": round(counts["masked name"] / counts["name"], 4),
        "other_words_masked": round(counts["masked other"] / counts["other"], 4),
    }


def detectors(profile: str) -> dict[str, Detector]:
    anonymizer = Anonymizer(profile)
    listed = set(
        unaccented(" ".join([*Provider.first_names, *Provider.last_names])).lower().split()
    )
    listed -= PARTICLES

    def ours(text: str) -> set[int]:
        return {i for span in anonymizer.anonymize(text).spans for i in range(span.start, span.end)}

    def lookup(text: str) -> set[int]:
        words = (word for word in WORD.finditer(text) if unaccented(word[0]).lower() in listed)
        return {i for word in words for i in range(*word.span())}

    return {profile: ours, "lookup in faker's lists": lookup}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path)
    parser.add_argument("frames", type=Path)
    parser.add_argument("--sentences", type=int, default=3000)
    parser.add_argument("--profile", default="clinical")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    census = Census(arguments.lists, arguments.seed)
    drawn = list(sentences(arguments.frames, census, arguments.sentences))
    for system, detect in detectors(arguments.profile).items():
        total: Counter[str] = Counter()
        for style, write in STYLES.items():
            counts: Counter[str] = Counter()
            for pieces in drawn:
                counts += tally([(write(text), is_name) for text, is_name in pieces], detect)
            total += counts
            print(json.dumps({"system": system, "style": style, **rates(counts)}))
        print(json.dumps({"system": system, "style": "all", **rates(total)}))


if __name__ == "__main__":
    main()
