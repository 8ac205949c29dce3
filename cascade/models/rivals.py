"""The catalogue's titles that a model can't suggest, set against those that it can."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.sources.arrays import best_of_each, highest
from cascade.models.sources.title_index import TitleIndex
from cascade.models.sources.words import Words
from cascade.models.tree import Disease
from ontology.catalogue import Catalogue, cie10_catalogue
from ontology.codes import ancestors, category, is_cancer, standard_code

# Accidents and circumstances have titles full of everyday words, and explain no note.
_NOT_DISEASES = tuple("UVWXY")
# A rival is named only if the note says this much of one of its names.
_LEAST_SHARE = 0.85
_NAMES_PER_SENTENCE = 1000


@dataclass(frozen=True)
class TitleMatches:
    """How well the titles match some notes. Each array has an entry for each note."""

    # How well the best of the model's own titles explains its words, from 0 to 1.
    own: np.ndarray
    # How much the note says of its best rival's name.
    rival: np.ndarray
    # The rival that explains the note better than any own title, or -1.
    winner: np.ndarray
    # The same among cancers, and whether one of the model's own cancers does best.
    cancer: np.ndarray
    own_cancer: np.ndarray


@dataclass(frozen=True)
class RivalTitles(TitleIndex):
    """A column for each of the model's own codes, and for each category or code that it lacks."""

    codes: list[str]
    titles: list[str]
    is_own: np.ndarray

    def compare(self, notes: Words) -> TitleMatches:
        said = self.in_sentences(notes.stems, self.alike(notes.stems), _NAMES_PER_SENTENCE)
        measures, own, cancer = said.measures, self.is_own[said.codes], self._is_cancer[said.codes]
        strength = measures["title_strength"]

        def best(values: np.ndarray, among: np.ndarray) -> np.ndarray:
            return highest(said.notes, values * among, notes.notes)

        def ahead(among: np.ndarray, bar: np.ndarray) -> np.ndarray:
            at = np.flatnonzero(among & (strength > bar[said.notes]))
            at = at[best_of_each(said.notes[at], strength[at])]
            winners = np.full(notes.notes, -1)
            winners[said.notes[at]] = said.codes[at]
            return winners

        best_own_cancer = best(strength, own & cancer)
        return TitleMatches(
            own=best(measures["title_claim"], own),
            rival=best(measures["title_weight"], ~own),
            winner=ahead(~own & (measures["title_share"] >= _LEAST_SHARE), best(strength, own)),
            cancer=ahead(~own & cancer, best_own_cancer),
            own_cancer=best_own_cancer > best(strength, ~own & cancer),
        )

    @functools.cached_property
    def _is_cancer(self) -> np.ndarray:
        return np.array([is_cancer(code) for code in self.codes])


def find_rivals(diseases: Sequence[Disease]) -> RivalTitles | None:
    """The rivals of diseases with ICD-10 codes, unless they cover most of it, or most lack one."""
    catalogue, index = _catalogue()
    nearest = [_nearest(disease.code, catalogue) for disease in diseases]
    own = {code for code in nearest if code}
    if sum(map(bool, nearest)) < len(diseases) / 2:
        return None
    # A code that stands above an own one, as L40 above L40.0, is too near to be its rival.
    above = {up: code for code in sorted(own) for up in ancestors(code)}
    divided = {category(code) for code in own}

    def column(code: str) -> str:
        line = (code, *ancestors(code))
        rival = code if category(code) in divided else category(code) or code
        return next((each for each in line if each in own), above.get(code, rival))

    columns = [column(code) for code in catalogue.titles]
    if sum(code in own for code in columns) > len(columns) / 2:
        return None
    codes, column_of_code = np.unique(columns, return_inverse=True)
    column_of_name = column_of_code[index.code_of_name].astype(np.int32)
    fields = {field.name: getattr(index, field.name) for field in dataclasses.fields(index)}
    fields |= {
        "code_of_name": column_of_name,
        "names_of_code": np.bincount(column_of_name, minlength=len(codes)),
    }
    return RivalTitles(
        **fields,
        codes=codes.tolist(),
        titles=[catalogue.title(code) or code for code in codes.tolist()],
        is_own=np.isin(codes, list(own)),
    )


def medical_terms() -> dict[str, float]:
    """The words of the catalogue's diseases, each with how much it says."""
    _, index = _catalogue()
    return dict(zip(index.terms, index.term_weights.tolist(), strict=True))


@functools.cache
def _catalogue() -> tuple[Catalogue, TitleIndex]:
    whole = cie10_catalogue()
    titles = {c: names for c, names in whole.titles.items() if not c.startswith(_NOT_DISEASES)}
    return Catalogue(whole.system, titles), TitleIndex.fit(list(titles.values()))


def _nearest(code: str | None, catalogue: Catalogue) -> str | None:
    code = standard_code(code) if code else ""
    return next((each for each in (code, *ancestors(code)) if each in catalogue.titles), None)
