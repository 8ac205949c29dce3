"""The diagnoses that a coder can pick from, found by code or by words."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from cascade.labels.catalogues import BUILT_IN, load_catalogue
from cascade.models.tree import Disease
from cascade.note import Diagnosis
from cascade.records.cells import fold, name_key
from ontology.codes import ICD10, settle_system, standard_code

RESULTS = 20
_SHORTEST_CODE = 3
_WORD = re.compile(r"[^\W_]+")


class CodeSearch:
    """A model's own diagnoses and, where they are ICD-10's, the rest of that catalogue."""

    def __init__(self, diseases: Sequence[Disease]) -> None:
        names = {Diagnosis(d.label, d.code): [d.label] for d in diseases}
        codes = [disease.code for disease in diseases if disease.code]
        if codes and settle_system(codes, quiet=True) == ICD10:
            # A model with a catalogue of its own gets the synonyms, but no further code.
            is_closed = all(disease.notes for disease in diseases)
            _add_cie10(names, codes, is_closed)
        trained = {Diagnosis(d.label, d.code): d.notes for d in diseases}
        # The commonest first, then the most general, which is also the order of the results.
        ranked = sorted(names, key=lambda d: (-trained.get(d, 0), len(d.code or ""), d.code or ""))
        self._diagnoses = set(ranked)
        self._titles = [(_searched([d.label or "", d.code or ""]), d) for d in ranked]
        self._synonyms = [(_searched([name]), d) for d in ranked for name in names[d][1:]]
        coded = sorted((d for d in ranked if d.code), key=_code_key)
        self._codes = [_code_key(diagnosis) for diagnosis in coded], coded

    def __contains__(self, diagnosis: Diagnosis) -> bool:
        return diagnosis in self._diagnoses

    def find(self, typed: str) -> list[Diagnosis]:
        """Codes and titles that start so, then any name in which each word starts a word."""
        words = [f" {word}" for word in _WORD.findall(fold(typed))]
        if not words:
            return []
        coded = list(itertools.islice(self._with_code(name_key(typed)), RESULTS))
        if coded and any(map(str.isdigit, typed)):
            return coded
        start = "".join(words)
        opening = (diagnosis for title, diagnosis in self._titles if title.startswith(start))
        words.sort(key=len, reverse=True)
        named = (
            diagnosis
            for name, diagnosis in itertools.chain(self._titles, self._synonyms)
            if words[0] in name and all(word in name for word in words)
        )
        found: dict[Diagnosis, None] = {}
        for diagnosis in itertools.chain(coded, opening, named):
            found[diagnosis] = None
            if len(found) == RESULTS:
                break
        return list(found) or self._above(name_key(typed))

    def _above(self, code: str) -> list[Diagnosis]:
        """The catalogue's code that a finer one falls under, as K40.90 does under K40."""
        if any(map(str.isdigit, code[:_SHORTEST_CODE])):
            for length in range(len(code) - 1, _SHORTEST_CODE - 1, -1):
                start = code[:length]
                if found := [d for d in self._with_code(start) if _code_key(d) == start]:
                    return found
        return []

    def _with_code(self, start: str) -> Iterator[Diagnosis]:
        keys, coded = self._codes
        position = bisect.bisect_left(keys, start)
        while position < len(keys) and keys[position].startswith(start):
            yield coded[position]
            position += 1


def _add_cie10(names: dict[Diagnosis, list[str]], codes: list[str], further_codes: bool) -> None:
    own: dict[str, list[Diagnosis]] = {}
    for diagnosis in names:
        own.setdefault(standard_code(diagnosis.code or ""), []).append(diagnosis)
    for code, titles in load_catalogue(BUILT_IN, in_use=codes).titles.items():
        if len(own.get(code, ())) == 1:
            names[own[code][0]] += titles
        elif further_codes:
            names.setdefault(Diagnosis(titles[0], code), list(titles))


def _searched(names: Iterable[str]) -> str:
    return " " + " ".join(_WORD.findall(fold(" ".join(names))))


def _code_key(diagnosis: Diagnosis) -> str:
    return name_key(diagnosis.code or "")
