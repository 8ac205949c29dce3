"""The Human Disease Ontology, read from its OWL files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ontology.codes import common_code, parse_code
from ontology.concepts import Concept, agreed, only, roll_up
from ontology.errors import OntologyError
from ontology.resources import read_toml
from ontology.text import plain_key

_OBO = "http://purl.obolibrary.org/obo/"
_OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_ICD = "ICD10CM:"
# "disease has location", and the "located in" of older releases.
_LOCATED_IN = ("RO_0004026", "RO_0001025")
# A parent or a restriction stands alone, or is one part of a definition: "cancer, and in lung".
_PART = f"?whole <{_OWL}intersectionOf> ?list . ?list <{_RDF}rest>* ?at . ?at <{_RDF}first> {{}} ."
_STATED_OF_TERM = (
    f"?term <{_RDFS}subClassOf> {{}} .",
    f"?term <{_RDFS}subClassOf> ?whole . {_PART}",
    f"?term <{_OWL}equivalentClass> ?whole . {_PART}",
)


class DiseaseOntology:
    """Diseases by exact name or exact synonym. Several files, such as two subsets, are joined."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._anchors = read_toml("doid.toml")
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._labels: dict[str, str] = {}
        self._parents: dict[str, set[str]] = defaultdict(set)
        self._locations: dict[str, set[str]] = defaultdict(set)
        self._codes: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            self._read(Path(path))

    def find(self, name: str, language: str) -> Concept | None:
        diseases = sorted(self._names.get((plain_key(name), language), ()))
        return agreed([self._concept(disease) for disease in diseases])

    def _concept(self, disease: str) -> Concept:
        ancestors = self._ancestors(disease)
        regions = self._anchors["site"]
        located = {roll_up(self._ancestors(organ), regions) for organ in self._locations[disease]}
        inherited = {organ for above in ancestors for organ in self._locations[above]}
        around = ancestors.union(*map(self._ancestors, inherited))
        relations = {
            "type": roll_up(ancestors, self._anchors["type"]),
            "site": only(located) if any(located) else roll_up(around, regions),
        }
        return Concept(
            self._labels.get(disease, disease),
            common_code(parse_code(code) for code in self._codes[disease]),
            {relation: value for relation, value in relations.items() if value},
        )

    def _ancestors(self, term: str) -> set[str]:
        found, waiting = {term}, [term]
        while waiting:
            parents = self._parents[waiting.pop()] - found
            found |= parents
            waiting += parents
        return found

    def _read(self, path: Path) -> None:
        graph = _Graph(path)
        try:
            self._read_names(graph)
            self._read_links(graph)
        finally:
            graph.close()

    def _read_names(self, graph: "_Graph") -> None:
        retired = {
            term for term, flag, _ in graph.texts(f"{_OWL}deprecated") if flag.lower() == "true"
        }
        labels = [row for row in graph.texts(f"{_RDFS}label") if row[0].startswith("DOID_")]
        if not labels:
            raise OntologyError(
                f"{graph.path} holds no disease of the Human Disease Ontology. "
                "Give its doid.owl, or one of its subsets."
            )
        for term, name, language in labels + graph.texts(f"{_OBO_IN_OWL}hasExactSynonym"):
            if term.startswith("DOID_") and term not in retired:
                self._names[plain_key(name), language].add(term)
                self._labels.setdefault(term, name)

    def _read_links(self, graph: "_Graph") -> None:
        for stated in _STATED_OF_TERM:
            for term, parent in graph.links(f"{stated.format('?other')} FILTER(ISIRI(?other))"):
                self._parents[term].add(parent)
            for predicate in _LOCATED_IN:
                for term, organ in graph.links(
                    f"?axiom <{_OWL}onProperty> <{_OBO}{predicate}> . {stated.format('?axiom')} "
                    f"?axiom <{_OWL}someValuesFrom> ?other . FILTER(ISIRI(?other))"
                ):
                    self._locations[term].add(organ)
        # A narrower or merely related code is another disease's; a broader one still holds.
        inexact = {
            (term, reference)
            for kind in ("narrowMatch", "relatedMatch")
            for term, reference, _ in graph.texts(f"{_SKOS}{kind}")
        }
        for term, reference, _ in graph.texts(f"{_OBO_IN_OWL}hasDbXref"):
            if reference.startswith(_ICD) and (term, reference) not in inexact:
                self._codes[term].add(reference.removeprefix(_ICD))


class _Graph:
    """One OWL file, in an owlready2 world of its own."""

    def __init__(self, path: Path) -> None:
        import owlready2

        if not path.is_file():
            raise OntologyError(f"{path} is not a file. Give the Disease Ontology's OWL file.")
        self.path = path
        self._world: Any = owlready2.World()
        try:
            with path.open("rb") as file:
                # Not load(), which would download every ontology that the file imports.
                self._world.get_ontology(f"{_OBO}doid.owl").graph.parse(file)
        except (owlready2.OwlReadyOntologyParsingError, ValueError) as error:
            self.close()
            raise OntologyError(
                f"{path} is not a whole OWL file. Give doid.owl, not the OBO or JSON edition."
            ) from error

    def texts(self, predicate: str) -> list[tuple[str, str, str]]:
        """Each term with the text that it has for a predicate, and that text's language."""
        rows = self._select(
            "(STR(?term) AS ?a) (STR(?text) AS ?b) (LANG(?text) AS ?c)",
            f"?term <{predicate}> ?text . FILTER(ISIRI(?term))",
        )
        return [
            (term.removeprefix(_OBO), str(text), (language or "en")[:2])
            for term, text, language in rows
        ]

    def links(self, pattern: str) -> list[tuple[str, str]]:
        rows = self._select("(STR(?term) AS ?a) (STR(?other) AS ?b)", pattern)
        return [(a.removeprefix(_OBO), b.removeprefix(_OBO)) for a, b in rows if a]

    def close(self) -> None:
        self._world.close()

    def _select(self, columns: str, pattern: str) -> list[Any]:
        query = f"SELECT {columns} WHERE {{ {pattern} }}"
        return list(self._world.sparql(query, error_on_undefined_entities=False))
