import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.notes import read_notes


def read(record, **options):
    (note,) = read_notes([{"text": "a", **record}], ReadOptions(**options))
    return note


def pairs(record, **options):
    return [tuple(diagnosis) for diagnosis in read(record, **options).diagnoses]


@pytest.mark.parametrize(
    "cell",
    [
        *("J45.0; E11.9", "J45.0|E11.9", "J45.0\r\nE11.9\n", "J45.0,E11.9", "J45.0 E11.9"),
        *("J45.0 + E11.9", "J45.0 / E11.9", "J45.0 y E11.9", "J45.0;E11.9;j45.0;NULL"),
        *("['J45.0', 'E11.9']", "['J45.0' 'E11.9']", '["J45.0","E11.9"]', "{J45.0,E11.9}"),
        *(["J45.0", None, " E11.9"], ("J45.0", "E11.9")),
    ],
)
def test_every_way_to_write_two_codes(cell):
    assert pairs({"códigos": cell}) == [(None, "J45.0"), (None, "E11.9")]


@pytest.mark.parametrize(
    "code",
    [
        *("L40,0", "L 40.0", "L40 0", "B86,X", "696,1", "250,00", "L40-L45"),
        *("L40.5† M07.3*", "L40.5+M07.3", "L40.5+, M07.3*", "L40.5† (M07.3*)", "M07.3* L40.5†"),
    ],
)
def test_one_code_stays_whole(code):
    assert pairs({"code": code}) == [(None, code)]
    assert pairs({"code": f"I10; {code}"}) == [(None, "I10"), (None, code)]


CODES = st.sampled_from(["L40,0", "X59", "S72.001A", "L40.5† M07.3*", "I10", "V58.69"])


@settings(derandomize=True, max_examples=60)
@given(st.lists(CODES, unique=True), st.sampled_from([";", " | ", ", ", " ", "\n"]))
def test_joined_codes_read_back(codes, separator):
    assert [code for _, code in pairs({"codes": separator.join(codes)})] == codes


def test_labels_split_only_at_a_sure_separator():
    assert pairs({"label": "Asma, no especificada"}) == [("Asma, no especificada", None)]
    assert pairs({"label": "tiña (pie; mano)"}) == [("tiña (pie; mano)", None)]
    assert pairs({"labels": "asma, leve; gota"}) == [("asma, leve", None), ("gota", None)]
    assert pairs({"label": "asma; leve", "code": "J45"}) == [("asma; leve", "J45")]


def test_labels_pair_with_their_codes():
    both = [("asma", "J45"), ("gota", "M10")]
    assert pairs({"labels": "asma|gota", "codes": "J45 M10"}) == both
    assert pairs({"cie10_2": "M10", "dx2": "gota", "cie10_1": "J45", "dx1": "asma"}) == both
    assert pairs({"label": "asma", "codes": ["J45", "M10"]}) == [both[0], (None, "M10")]
    with pytest.raises(CascadeError, match="item 1: its 2 labels can't be matched to its 3 codes"):
        read({"labels": "asma|gota", "codes": "J45 M10 I10"})


def test_several_columns():
    assert pairs({"dx1": "", "dx2": "J45", "dx3": "NULL"}) == [("J45", "J45")]
    record = {"a": "J45", "b": "M10"}
    assert pairs(record, code_column=("b", "a")) == [(None, "M10"), (None, "J45")]
    assert pairs(record, code_column="a") == [(None, "J45")]
    ranked = {"diagnóstico principal": "asma", "diagnóstico secundario": "gota"}
    assert pairs(ranked, all_diagnoses=False) == [("asma", None)]
    assert pairs(ranked) == [("asma", None), ("gota", None)]


def test_a_parquet_list(tmp_path):
    pd.DataFrame({"text": ["a", "b"], "codes": [["J45", "M10"], []]}).to_parquet(tmp_path / "n")
    assert [len(note.diagnoses) for note in read_notes(tmp_path / "n")] == [2, 0]


@pytest.mark.parametrize(
    ("header", "system"),
    [
        ("CIAP-2", "icpc2"),
        ("cie9", "icd9"),
        ("CIE10_1", "icd10"),
        ("CIE-O", "icdo"),
        ("code", None),
    ],
)
def test_the_header_names_the_system(header, system):
    assert read({header: "S91"}).code_system == system
    assert read({header: "S91"}, code_system="SNOMED CT").code_system == "snomed"


def test_every_dg1(tmp_path):
    segments = ["MSH|^~\\&|||||||MDM^T02|m|P|2.5", "DG1|1||493^asma^I9C", "DG1|2|||gota", "NTE|||a"]
    (tmp_path / "m").write_text("\r".join(segments))
    (one,) = read_notes(tmp_path / "m", ReadOptions(all_diagnoses=False))
    (every,) = read_notes(tmp_path / "m")
    assert (one.diagnoses, one.code_system) == ((("asma", "493"),), "icd9")
    assert every.diagnoses == (("asma", "493"), ("gota", None))


@pytest.mark.parametrize("pair", ["L40.5 M07.3*", "L40.5/M07.3*", "L40.5 (M07.3*)"])
def test_a_pair_needs_no_dagger(pair):
    assert pairs({"code": pair}) == [(None, pair)]
    assert pairs({"code": "I10 M07.3* L40.5†"}) == [(None, "I10"), (None, "M07.3* L40.5†")]


@pytest.mark.parametrize("form", ["{} - {}", "{} {}", "[{}] {}", "{1} ({0})"])
def test_a_code_may_stand_with_its_title(form):
    cell = "; ".join(form.format(*one) for one in [("J45.0", "Asma"), ("D51", "Falta de B12")])
    assert pairs({"Diagnóstico (CIE-10)": cell}) == [(None, "J45.0"), (None, "D51")]


def test_a_header_that_names_a_system_holds_codes():
    note = read({"Diagnóstico CIAP-2": "S91", "diagnóstico": "psoriasis"})
    assert (note.label, note.code, note.code_system) == ("psoriasis", "S91", "icpc2")


@pytest.mark.parametrize("cell", ["J45 Asma, M10", "J45 Asma M10 Gota", "Asma (J45), Gota (M10)"])
def test_a_second_code_is_never_taken_for_a_title(cell):
    assert pairs({"code": cell}) == [(None, cell)]
