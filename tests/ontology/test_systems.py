import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology import Enricher
from ontology.codes import (
    ancestors,
    category,
    chapter,
    is_code,
    settle_system,
    standard_code,
    system_named,
)

SYSTEMS = ("icd10", "icd9", "icpc2", "icdo", "snomed", "other")
PAIRS = ("L40.5† M07.3*", "L40.5+M07.3", "l405+, m073*", "M07.3* L40.5†", "L40.5 M07.3*")


@pytest.mark.parametrize(
    ("system", "spellings", "code"),
    [
        ("icd10", ("B86", "B86X", "B86.X", "b86 "), "B86"),
        ("icd10", ("k021", "K02,1"), "K02.1"),
        ("icd10", ("L40.7",), "L40.7"),
        ("icd10", ("t1490xa",), "T14.90XA"),
        ("icd10", PAIRS, "L40.5"),
        ("icd9", ("53.9", "0539", "053,9"), "053.9"),
        ("icd9", ("e8490",), "E849.0"),
        ("icd9", ("V700",), "V70.0"),
        ("icdo", ("M-8140/3", "m8140/3", "81403"), "8140/3"),
        ("icdo", ("8140/31/h",), "8140/31/H"),
        ("icpc2", ("s91", "S 91"), "S91"),
        ("other", (" b86x ",), "b86x"),
    ],
)
def test_each_code_has_one_spelling(system, spellings, code):
    assert {standard_code(spelling, system) for spelling in spellings} == {code}


@pytest.mark.parametrize(
    ("code", "system", "above", "its_chapter"),
    [
        ("K02.1", "icd10", ("K02",), "K00-K95"),
        ("T14.90XA", "icd10", ("T14.90", "T14.9", "T14"), "S00-T98"),
        ("C7A", "icd10", (), "C00-D49"),
        ("D50.9", "icd10", ("D50",), "D50-D89"),
        ("E849.0", "icd9", ("E849",), "E000-E999"),
        ("8140/31", "icdo", ("8140/3", "8140"), "8140-8389"),
        ("8140/3/H", "icdo", ("8140/3", "8140"), "8140-8389"),
        ("S91", "icpc2", (), "S"),
        ("K02.1", "other", (), None),
    ],
)
def test_a_codes_place_in_its_tree(code, system, above, its_chapter):
    assert ancestors(code, system) == above
    assert category(code, system) == (code, *above)[-1]
    assert chapter(code, system) == its_chapter


@given(st.text("LVEMX0189./†*H -", max_size=12), st.sampled_from(SYSTEMS))
def test_a_standard_code_stays_so_and_its_ancestors_are_codes(text, system):
    code = standard_code(text, system)
    assert standard_code(code, system) == code
    assert all(is_code(above, system) for above in ancestors(code, system))


@pytest.mark.parametrize(
    ("codes", "system", "doubt"),
    [
        (["L40.0", "B86X", None], "icd10", None),
        (["K02", "J45"], "icd10", None),
        (["696.1", "V70.0", "E849.0"], "icd9", None),
        (["8140/3", "8000/6"], "icdo", None),
        (["9014002", "88616000"], "snomed", None),
        (["S91", "S96"], "icd10", "CIAP-2"),
        (["S91", "D97"], "icpc2", "CIAP-2"),
        (["V70.0", "V58.1"], "icd10", "ICD-9"),
        (["101", "102"], "other", "no known system"),
        (["L40.0", "L70.0", "696.1"], "icd10", "1 of 3"),
    ],
)
def test_shapes_settle_the_system_or_give_a_message(caplog, codes, system, doubt):
    assert settle_system(codes) == system
    assert doubt in caplog.text if doubt else not caplog.text


def test_the_setting_comes_before_the_source_and_the_source_before_shapes(caplog):
    assert settle_system(["S91"], declared=["icpc2"]) == settle_system(["S91"], "CIAP-2") == "icpc2"
    assert not caplog.text
    assert settle_system(["S91"], "icd10", ["icpc2"]) == "icd10"
    assert "another system for 1" in caplog.text
    assert [system_named(name) for name in ("I10", "CIE-O-3", "código")] == ["icd10", "icdo", None]


@pytest.mark.parametrize(("system", "code"), [("icpc2", "S91"), ("icd9", "V70.0"), ("x", "L40")])
def test_other_systems_codes_lend_no_relations_but_their_labels_do(system, code):
    enricher = Enricher(code_system=system, nomenclature=False)
    for bare in (enricher.enrich(code, code), enricher.enrich(code), enricher.enrich("x", code)):
        assert (bare.code, set(bare.sources.values())) == (code, {"none"})
    named = enricher.enrich(f"{code} Psoriasis", code)
    assert (named.code, named.relations["type"]) == (code, "proceso autoinmune")


@pytest.mark.parametrize(
    ("code", "relations"),
    [
        ("8720/0", ("tumor benigno", "piel", "leve")),
        ("8500/2", ("proceso neoplasico", "sin especificar", "importante")),
        ("9440/34", ("proceso neoplasico", "sistema nervioso", "extrema")),
    ],
)
def test_a_morphology_has_the_relations_of_its_behaviour(code, relations):
    result = Enricher(code_system="icdo").enrich(code, code)
    assert tuple(result.relations.values()) == relations
