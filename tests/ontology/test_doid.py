import pytest

from ontology import Enricher, OntologyError
from tests.ontology.local_server import serving

OBO = "http://purl.obolibrary.org/obo/"


def _term(identifier, name, *facts, parent=None):
    is_a = f'<rdfs:subClassOf rdf:resource="{OBO}{parent}"/>' if parent else ""
    label = f'<rdfs:label xml:lang="en">{name}</rdfs:label>'
    return f'<owl:Class rdf:about="{OBO}{identifier}">{label}{is_a}{"".join(facts)}</owl:Class>'


def _code(code):
    return f"<oio:hasDbXref>ICD10CM:{code}</oio:hasDbXref>"


def _restriction(organ):
    return (
        f'<owl:Restriction><owl:onProperty rdf:resource="{OBO}RO_0004026"/>'
        f'<owl:someValuesFrom rdf:resource="{OBO}{organ}"/></owl:Restriction>'
    )


def _located(organ):
    return f"<rdfs:subClassOf>{_restriction(organ)}</rdfs:subClassOf>"


def _defined(genus, organ):
    return (
        '<owl:equivalentClass><owl:Class><owl:intersectionOf rdf:parseType="Collection">'
        f'<rdf:Description rdf:about="{OBO}{genus}"/>{_restriction(organ)}'
        "</owl:intersectionOf></owl:Class></owl:equivalentClass>"
    )


def _owl(*terms):
    return f"""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:skos="http://www.w3.org/2004/02/skos/core#"
  xmlns:oio="http://www.geneontology.org/formats/oboInOwl#">{"".join(terms)}</rdf:RDF>"""


TERMS = (
    _term("DOID_0050117", "disease by infectious agent"),
    _term("UBERON_9", "nail plate", parent="UBERON_0001705"),
    _term(
        "DOID_91",
        "nail rot",
        '<rdfs:label xml:lang="es">podredumbre ungueal</rdfs:label>',
        "<oio:hasExactSynonym>rotten nail</oio:hasExactSynonym>",
        "<oio:hasBroadSynonym>rot</oio:hasBroadSynonym>",
        _code("B35.1"),
        _located("UBERON_9"),
        parent="DOID_0050117",
    ),
    _term("DOID_92", "old rot", "<owl:deprecated>true</owl:deprecated>", _code("B35.1")),
    _term(
        "DOID_93",
        "retired rot",
        '<owl:deprecated rdf:datatype="http://www.w3.org/2001/XMLSchema#boolean">true'
        "</owl:deprecated>",
        _code("B35.1"),
    ),
    _term("DOID_94", "two codes", _code("A00"), _code("B00"), parent="DOID_91"),
    _term("DOID_95", "wide", _code("B25.9"), "<skos:narrowMatch>ICD10CM:B25.9</skos:narrowMatch>"),
    # As in doid.owl, these organs are only named: what they are part of is in an import.
    _term("DOID_96", "corneal rot", _defined("DOID_0050117", "UBERON_0000964")),
    _term("DOID_97", "deep corneal rot", parent="DOID_96"),
    _term("DOID_98", "gullet rot", _located("UBERON_0001043"), parent="DOID_0050117"),
    _term("DOID_99", "asthma", '<rdfs:label xml:lang="es">asma</rdfs:label>', _code("J98.01")),
)


@pytest.fixture(scope="module")
def enricher(tmp_path_factory):
    path = tmp_path_factory.mktemp("doid") / "doid.owl"
    path.write_text(_owl(*TERMS), encoding="utf-8")
    return Enricher(doid=path)


@pytest.mark.parametrize("label", ["Podredumbre ungueal", "nail rot", "Rotten nail"])
def test_names_in_both_languages_with_location_and_code(enricher, label):
    result = enricher.enrich(label)
    assert (result.code, result.linked_by) == ("B35.1", "doid")
    assert result.relations == {"type": "infeccion", "site": "uñas", "severity": "leve"}
    assert result.sources == {"type": "doid", "site": "doid", "severity": "icd10"}


@pytest.mark.parametrize(
    "label", ["rot", "old rot", "retired rot", "nail plate", "two codes", "wide"]
)
def test_loose_retired_and_ambiguous_entries_lend_no_code(enricher, label):
    assert enricher.enrich(label).code is None


@pytest.mark.parametrize(
    ("label", "site"),
    [("corneal rot", "ojo"), ("deep corneal rot", "ojo"), ("gullet rot", "aparato digestivo")],
)
def test_definitions_and_imported_organs_give_type_and_site(enricher, label, site):
    result = enricher.enrich(label)
    assert (result.relations["type"], result.relations["site"]) == ("infeccion", site)


def test_a_cross_reference_never_replaces_a_built_in_code(enricher):
    result = enricher.enrich("asma")
    assert (result.code, result.linked_by) == ("J45", "name")
    assert result.doubts == ("codes differ: J45 (name), J98.01 (doid)",)


def test_imports_are_not_fetched(tmp_path):
    with serving() as server:
        header = (
            f'<owl:Ontology rdf:about="{OBO}doid.owl"><owl:imports rdf:resource="{server.url}"/>'
        )
        (tmp_path / "doid.owl").write_text(_owl(header, "</owl:Ontology>", *TERMS))
        assert Enricher(doid=tmp_path / "doid.owl").enrich("nail rot").code == "B35.1"
    assert server.asked == []


@pytest.mark.parametrize(
    "text",
    [None, "", "format-version: 1.2\n[Term]\n", '{"graphs": []}', _owl(), _owl(*TERMS)[:-200]],
)
def test_a_file_that_is_not_the_ontology_is_named(tmp_path, text):
    if text is not None:
        (tmp_path / "x.owl").write_text(text)
    with pytest.raises(OntologyError, match=r"x\.owl"):
        Enricher(doid=tmp_path / "x.owl")


def test_the_published_subsets(shared):
    enricher = Enricher(doid=sorted(shared.glob("data/ontology/doid/*.owl")), nomenclature=False)
    tularemia, lung, rubella = enricher.enrich_all(["Tularemia", "lung cancer", "rubéola"])
    assert (tularemia.relations["type"], tularemia.sources["type"]) == ("infeccion", "doid")
    assert (lung.relations["site"], lung.sources["site"]) == ("aparato respiratorio", "doid")
    assert rubella.code == "B06"
