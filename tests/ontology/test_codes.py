import itertools

import pytest
import simple_icd_10 as icd
from hypothesis import given
from hypothesis import strategies as st

from ontology.codes import is_exact, parse_code
from ontology.resources import read_toml
from ontology.rules import load_rules, relations_of_code, vocabulary

CODES = [code for code in icd.get_all_codes() if icd.is_category_or_subcategory(code)]


@pytest.mark.parametrize(
    ("written", "code"),
    [
        *((each, "L40.0") for each in ("L40.0", "l400", " L40,0 ", "L 40.0", "L40 0", "(L40.0)")),
        *((each, "L40") for each in ("L40.X", "l40x", "L40.-", "L40.", "L40.XX", "Ｌ４０")),
        ("CIE-10: L40.0", "L40.0"),
        ("L40.5†", "L40.5"),
        ("+L40.5", "L40.5"),
        ("M07.3*", "M07.3"),
        ("L40.5† M07.3*", "L40.5"),
        ("L40.5+ (M07.3*)", "L40.5"),
        ("C44.311", "C44.311"),
        ("s52521a", "S52.521A"),
        ("T78.3XXA", "T78.3XXA"),
        ("c4a.9", "C4A.9"),
        ("D49", "D49"),
        ("K07", "K07"),
        ("L40.7", "L40"),
    ],
)
def test_codes_as_people_write_them(written, code):
    assert parse_code(written) == code


@pytest.mark.parametrize(
    "written",
    [
        "",
        "L4",
        "L39",
        "696.1",
        "8090/3",
        "M8090/3",
        "L40-L45",
        "L40-45",
        "L40 L20",
        "L40.0, L20",
        "XIV",
    ],
)
def test_what_is_not_one_code(written):
    assert parse_code(written) is None
    assert not is_exact(written)


@given(
    st.sampled_from(CODES), st.booleans(), st.sampled_from([".", "", ","]), st.sampled_from(" †*")
)
def test_every_spelling_of_a_real_code_comes_back(code, lower, dot, mark):
    written = code.replace(".", dot) + mark
    assert parse_code(written.lower() if lower else written) == code


@given(st.text(max_size=12) | st.text("LC40.X†* -", max_size=8))
def test_any_text_gives_a_real_code_or_none(text):
    code = parse_code(text)
    assert code is None or (is_exact(code) and parse_code(code) == code)


def test_every_who_code_has_three_relations():
    assert [code for code in CODES if len(relations_of_code(code)) != 3] == []


@pytest.mark.parametrize(
    ("code", "site"),
    [
        ("K02", "boca"),
        ("H52", "ojo"),
        ("H90", "oído"),
        ("L63", "cabeza"),
        ("L40.0", "piel"),
        ("L70.0", "cara"),
        ("B02.9", "torso"),
        ("B02.3", "ojo"),
        ("L23.0", "mano"),
        ("C44.5", "torso"),
        ("B35", "piel"),
        ("B35.1", "uñas"),
        ("C44.311", "cara"),
        ("A41", "todo"),
        ("D49", "sin especificar"),
        ("R69", "sin especificar"),
    ],
)
def test_sites(code, site):
    assert relations_of_code(code)["site"] == site


def test_no_disease_of_one_organ_has_the_site_todo():
    local = [code for code in CODES if code[0] in "FGHIJKLN"]
    assert [code for code in local if relations_of_code(code)["site"] == "todo"] == []


def test_ranges_nest_so_that_the_narrowest_is_well_defined():
    for rules in load_rules().values():
        for inner, outer in itertools.combinations(rules, 2):
            alike = len(inner.first) == len(outer.first)
            if alike and inner.first <= outer.last and outer.first <= inner.last:
                assert outer.first <= inner.first <= inner.last <= outer.last
                assert inner[:2] != outer[:2]


def test_all_sources_share_one_vocabulary():
    assert vocabulary("severity") == ["inofensivo", "leve", "importante", "extrema"]
    for file in ("umls.toml", "doid.toml"):
        for relation, values in read_toml(file).items():
            assert set(values) <= set(vocabulary(relation))
    for relation, finer in read_toml("finer.toml").items():
        assert set(finer).union(*finer.values()) <= set(vocabulary(relation))
