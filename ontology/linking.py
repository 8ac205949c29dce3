"""From a name to its concepts and codes. Only a match of the whole name links."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ontology.codes import category, code_of_english_title
from ontology.concepts import Concept
from ontology.doid import DiseaseOntology
from ontology.medcat_linker import MedcatLinker
from ontology.names import code_of_name
from ontology.results import Candidate
from ontology.text import has_denial, is_denied
from ontology.translation import Translator
from ontology.umls.store import UmlsStore


@dataclass
class Links:
    # Both in order of precedence: concepts by their source, codes by how they were found.
    concepts: dict[str, Concept] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    translation: str | None = None

    def add(self, source: str, concept: Concept | None, linked_by: str) -> None:
        if concept:
            self.concepts.setdefault(source, concept)
            self.add_code(concept.code, linked_by)

    def add_code(self, code: str | None, linked_by: str) -> None:
        if code:
            self.codes.setdefault(linked_by, code)


class Linker:
    def __init__(
        self, umls: Path | None, doid: Sequence[Path], medcat: bool | Path, translate: bool
    ) -> None:
        self._umls = UmlsStore(umls) if umls else None
        self._translator = Translator() if translate else None
        sources = {"umls": self._umls, "doid": DiseaseOntology(doid) if doid else None}
        self._sources = {name: source for name, source in sources.items() if source}
        self._medcat = MedcatLinker(None if medcat is True else Path(medcat)) if medcat else None

    def link(self, name: str, code: str | None, *, settled: bool) -> Links:
        """Look a name up. One that has a code, or is `settled` by a table, is never translated."""
        links = Links()
        if is_denied(name):
            return links
        self._link_exactly(name, links)
        if code and self._umls and (coded := self._umls.find_code(code)):
            links.concepts.setdefault("umls", coded)
        if code or links.codes:
            return links
        self._link_with_medcat(name, links, "medcat")
        # A translation can lose a denial.
        if not (links.codes or settled or has_denial(name)):
            self._link_translation(name, links)
        return links

    def _link_exactly(self, name: str, links: Links) -> None:
        # First, since a cross-reference may be of a narrower disease, or of another edition.
        spanish_code = code_of_name(name)
        links.add_code(spanish_code, "name")
        for source_name, source in self._sources.items():
            concept = source.find(name, "es")
            if not concept and (english := source.find(name, "en")):
                # False friends: "rubéola" is rubella, and English "rubeola" is measles.
                differ = category(spanish_code) != category(english.code)
                concept = None if spanish_code and english.code and differ else english
            links.add(source_name, concept, source_name)

    def _link_with_medcat(self, name: str, links: Links, linked_by: str) -> None:
        if not self._medcat or has_denial(name):
            return
        for mention in self._medcat.mentions(name):
            concept = self._umls.find_id(mention.identifier) if self._umls else None
            code = concept.code if concept and concept.code else mention.code
            if mention.whole:
                links.add("umls", concept, linked_by)
                links.add_code(code, linked_by)
            if not (mention.whole and code):
                links.candidates.append(Candidate(mention.name, code))

    def _link_translation(self, name: str, links: Links) -> None:
        english = self._translator.translate(name) if self._translator else None
        if not english:
            return
        known = len(links.concepts)
        for source_name, source in self._sources.items():
            links.add(source_name, source.find(english, "en"), "translation")
        links.add_code(code_of_english_title(english), "translation")
        if not links.codes:
            self._link_with_medcat(english, links, "translation")
        if links.codes or len(links.concepts) > known:
            links.translation = english
