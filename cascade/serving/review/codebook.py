"""The codes that a coder can enter: the model's own, and every other valid one."""

from collections.abc import Sequence
from typing import cast

from cascade.labels.catalogues import load_catalogue
from cascade.models.tree import Disease
from cascade.records.cells import header_key
from cascade.records.exports.record import ICD10CM
from cascade.serving.review.sheets import Kind, Poa, SheetRow
from ontology import cie10es, pcs
from ontology.checks import is_poa_exempt
from ontology.codes import ICD10, ICDO, PCS, is_code, kind_of, standard_code, system_by_shape
from ontology.editions import WHO, exists
from ontology.search import CodeSearch
from ontology.synonyms import synonyms_of

RESULTS = 20


class Codebook:
    def __init__(self, diseases: Sequence[Disease], system: str) -> None:
        """`system` is the model's, as `records.exports.system_of` gives it."""
        self.is_clinical_edition = system == ICD10CM
        self.system = ICD10 if self.is_clinical_edition else system
        self.is_icd10 = self.system == ICD10
        # Ties in a search go to the earlier, so the commonest come first.
        self._own: dict[str, Disease] = {}
        for disease in sorted(diseases, key=lambda disease: -disease.notes):
            is_first = disease.code and disease.code not in self._own
            self._own[disease.code if disease.code and is_first else disease.label] = disease
        self._titles: dict[str, Sequence[str]] = {key: (d.label,) for key, d in self._own.items()}
        for code, names in self._further_titles().items():
            self._titles[code] = tuple(dict.fromkeys((*self._titles.get(code, ()), *names)))
        self._search = CodeSearch(self._titles)

    def find(self, typed: str) -> list[SheetRow]:
        """The very code that was typed, if it is one, and then what else it may mean."""
        found = [self._entry(hit.code) for hit in self._search.search(typed, RESULTS)]
        if exact := self.exact(typed):
            below = (entry for entry in found if (entry.code or "").startswith(exact.code or ""))
            found = [exact, *below, *self.children(exact.code)]
        return list(dict.fromkeys(found))[:RESULTS]

    def exact(self, typed: str) -> SheetRow | None:
        """A valid code in any spelling, at its own depth, whatever the model's is."""
        typed = typed.strip()
        code = standard_code(typed, self.system)
        for own in (typed, code, typed.upper()):
            if own in self._own and self._own[own].code == own:
                return self._entry(own)
        if exists(code) if self.system == ICD10 else is_code(code, self.system):
            return self._entry(code)
        if "/" in typed and is_code(typed, ICDO):
            return self._entry(standard_code(typed, ICDO))
        code = standard_code(typed, PCS)
        return self._entry(code) if len(code) == pcs.LENGTH and pcs.is_possible(code) else None

    def is_mistyped(self, typed: str, found: list[SheetRow]) -> bool:
        """Whether it is meant as a code, and no code that was found starts with it."""
        start = header_key(typed)
        is_start = any(header_key(entry.code or "").startswith(start) for entry in found)
        return bool(system_by_shape(typed)) and not is_start and not self.exact(typed)

    def usual_poa(self, entry: SheetRow) -> Poa:
        return "E" if entry.code and self.is_clinical_edition and is_poa_exempt(entry.code) else "S"

    def children(self, code: str | None) -> list[SheetRow]:
        """The codes just below this one, which add a side, a site, a stage and so on."""
        if not code or self.system != ICD10:
            return []
        below = set(cie10es.children(code))
        if not self.is_clinical_edition:
            finer = (f"{code}{'.' * ('.' not in code)}{digit}" for digit in range(10))
            below.update(each for each in finer if exists(each, WHO))
        return [self._entry(each) for each in sorted(below)]

    def __contains__(self, entry: SheetRow) -> bool:
        if entry.code and (found := self.exact(entry.code)) and found.code == entry.code:
            return found.kind == entry.kind
        return entry.label in self._own and self._own[entry.label].code == entry.code

    def _further_titles(self) -> dict[str, Sequence[str]]:
        codes = [disease.code for disease in self._own.values() if disease.code]
        if self.system != ICD10 or not codes:
            return {}
        catalogue = load_catalogue("cie10es" if self.is_clinical_edition else "cie10", in_use=codes)
        # A model's own procedures have only their titles, so they need these names too.
        procedures = {c: (pcs.title(c) or n[0], *n) for c, n in pcs.procedure_names().items()}
        return {**catalogue.titles, **procedures, **synonyms_of(ICDO, WHO)}

    def _entry(self, key: str) -> SheetRow:
        if own := self._own.get(key):
            return SheetRow(own.label, own.code, self._kind(own.code))
        kind = self._kind(key)
        title = pcs.title(key) if kind == "procedure" else self._titles.get(key, [""])[0]
        return SheetRow(title or (self.is_icd10 and cie10es.title(key)) or key, key, kind)

    def _kind(self, code: str | None) -> Kind:
        """For a model of morphologies, say, those are the diagnoses."""
        is_own = self.system != ICD10 and (code in self._own or is_code(code or "", self.system))
        return cast(Kind, kind_of(code)) if code and not is_own else "diagnosis"
