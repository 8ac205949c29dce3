"""Compose the demo's notes from the phrases in `wording/`."""

import random
import re
import unicodedata
from datetime import date
from importlib import resources
from typing import Any

import yaml
from faker import Faker

_SPLITS = ("train", "test")
_FEWEST_WORDS, _MOST_WORDS = 15, 30
_VAGUE_SHARE = 0.3
# How often a phrase is one that fits the disease's whole family, in a vague note and in any other.
_VAGUE_PHRASES, _USUAL_VAGUE_PHRASES = 0.9, 0.15
_IDENTIFIED_SHARE = 0.2
_CAPITALS_SHARE = 0.1
_UNACCENTED_SHARE = 0.15
# Fixed, because a range counted from today would change the notes from one day to the next.
_VISIT_DATES = (date(2021, 1, 1), date(2024, 12, 31))
_SENTENCE_START = re.compile(r"(?:^|\. )\w")


def synthetic_notes(seed: int = 0) -> list[dict[str, str]]:
    """Return synthetic labelled notes, the same ones for the same seed.

    Each row has id, patient, text, label, code and split ("train" or "test"). The two splits are
    written from different sentence frames and phrases, and every note has a patient of its own.
    """
    chance = random.Random(seed)
    rows = [row for split in _SPLITS for row in _split_rows(split, chance)]
    # Shuffled before numbering, so that an id says nothing about the label.
    chance.shuffle(rows)
    return [
        {"id": f"N{number:04d}", "patient": f"P{number:04d}", **row}
        for number, row in enumerate(rows, start=1)
    ]


def _read_wording(name: str) -> dict[str, Any]:
    file = resources.files("cascade.demo") / "wording" / f"{name}.yaml"
    return yaml.safe_load(file.read_text(encoding="utf-8"))


def _split_rows(split: str, chance: random.Random) -> list[dict[str, str]]:
    writer = _NoteWriter(_read_wording(split), chance)
    return [
        {
            "text": writer.write(label, disease),
            "label": label,
            "code": disease["code"],
            "split": split,
        }
        for label, disease in _read_wording("diseases").items()
        for _ in range(disease["notes"][split])
    ]


class _NoteWriter:
    """Writes notes in the wording of one split, never the same one twice."""

    def __init__(self, wording: dict[str, Any], chance: random.Random) -> None:
        self._wording = wording
        self._chance = chance
        self._faker = Faker("es_ES")
        self._faker.seed_instance(chance.getrandbits(32))
        self._written: set[str] = set()

    def write(self, label: str, disease: dict[str, Any]) -> str:
        # Decided before the retries, which would otherwise favour the shorter kinds of note.
        vague = self._chance.random() < _VAGUE_SHARE
        identified = self._chance.random() < _IDENTIFIED_SHARE
        while True:
            sex = self._chance.choice(("mujer", "varón"))
            body = self._body(label, disease, sex, vague)
            text = self._with_identifier(body, sex) if identified else body
            if body not in self._written and _FEWEST_WORDS <= len(text.split()) <= _MOST_WORDS:
                self._written.add(body)
                return self._as_typed(text)

    def _body(self, label: str, disease: dict[str, Any], sex: str, vague: bool) -> str:
        choose = self._chance.choice
        specific = self._wording["diseases"][label]
        generic = self._wording["vague"][disease["family"]]
        share = _VAGUE_PHRASES if vague else _USUAL_VAGUE_PHRASES
        phrases = {
            slot: choose((generic if self._chance.random() < share else specific)[slot])
            for slot in specific
        }
        text = choose(self._wording["frames"]).format(
            sex=sex,
            age=self._chance.randint(*disease["ages"]),
            site=choose(disease["sites"]),
            duration=choose(disease["durations"]),
            **phrases,
        )
        return _SENTENCE_START.sub(lambda start: start.group().upper(), text)

    def _with_identifier(self, note: str, sex: str) -> str:
        faker = self._faker
        first_name = faker.first_name_female() if sex == "mujer" else faker.first_name_male()
        visit = date.fromordinal(self._chance.randint(*map(date.toordinal, _VISIT_DATES)))
        return self._chance.choice(self._wording["identified"]).format(
            note=note,
            name=f"{first_name} {faker.last_name()} {faker.last_name()}",
            surname=faker.last_name(),
            date=f"{visit:%d/%m/%Y}",
            phone=faker.phone_number(),
        )

    def _as_typed(self, text: str) -> str:
        if self._chance.random() < _UNACCENTED_SHARE:
            # Only the acute accent goes: people who skip accents still type the ñ.
            bare = unicodedata.normalize("NFD", text).replace("\N{COMBINING ACUTE ACCENT}", "")
            text = unicodedata.normalize("NFC", bare)
        return text.upper() if self._chance.random() < _CAPITALS_SHARE else text
