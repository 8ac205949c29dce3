import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology import codes
from ontology.grammar import split_codes, without_title


@pytest.mark.parametrize(
    ("written", "system", "standard", "kind"),
    [
        ("b2111zz", "icd10pcs", "B2111ZZ", "procedure"),
        ("0DTJ4ZZ", "icd10pcs", "0DTJ4ZZ", "procedure"),
        ("0210093", "icd10pcs", "0210093", "procedure"),
        ("X2C0361", "icd10pcs", "X2C0361", "procedure"),
        ("bw20", "icd10pcs", "BW20", "procedure"),
        ("B020", "icd10", "B02.0", "diagnosis"),
        ("X05XXXA", "icd10", "X05.XXXA", "diagnosis"),
        ("C441121", "icd10", "C44.1121", "diagnosis"),
        ("S52521A", "icd10", "S52.521A", "diagnosis"),
        ("M-8140/3", "icdo", "8140/3", "morphology"),
        ("4280", "icd9", "428.0", "diagnosis"),
    ],
)
def test_a_code_has_a_system_a_spelling_and_a_kind(written, system, standard, kind):
    assert codes.system_by_shape(written) == system
    assert codes.standard_code(written, system) == standard
    assert codes.kind_of(standard) == kind


@pytest.mark.parametrize("label", ["ZZZ", "0", "KO2", "0DTJ4ZO", "cura", ""])
def test_what_is_no_code_has_no_system(label):
    assert codes.system_by_shape(label) is None


def test_an_angiography_is_never_an_hiv_code():
    assert codes.standard_code("b2111zz") == "B2111ZZ"
    assert codes.parse_code("B2111ZZ") is None
    assert codes.ancestors("B2111ZZ") == ("B2111Z", "B2111", "B211")
    assert codes.category("B211", codes.system_of_code("B211")) == "B211"


def test_a_corpus_of_procedures_is_told_by_its_name_or_its_codes():
    names = ["ICD-10-PCS", "I10P", "http://www.cms.gov/Medicare/Coding/ICD10"]
    assert {codes.system_named(name) for name in names} == {codes.PCS}
    assert codes.settle_system(["B020", "0DTJ4ZZ", "BW20", "0016"]) == codes.PCS


def test_a_cancer_is_one_in_its_own_system():
    cancers = [("D01", "icd10"), ("D75", "icpc2"), ("174.9", "icd9"), ("8500/2", "icdo")]
    others = [("D01", "icpc2"), ("D75", "icd10"), ("CP1Z1ZZ", "icd10"), ("C7101ZZ", "icd10")]
    assert all(codes.is_cancer(*each) for each in cancers)
    assert not any(
        codes.is_cancer(*each) for each in [*others, ("8140/0", "icdo"), ("C1", "other")]
    )


@given(
    st.lists(st.sampled_from(["K35.80", "0DTJ4ZZ", "BW20", "B2111ZZ", "8140/3"]), min_size=1),
    st.sampled_from([" ", ", ", ";", "|", " y "]),
)
def test_a_cell_gives_back_its_codes(listed, between):
    assert split_codes(between.join(listed)) == listed


def test_a_procedure_loses_its_title():
    assert without_title("0DTJ4ZZ - Apendicectomía") == "0DTJ4ZZ"
