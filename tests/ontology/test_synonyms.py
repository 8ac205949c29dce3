import pytest

from ontology.catalogue import cie10_catalogue
from ontology.codes import ICD10, ICDO, is_code, standard_code
from ontology.editions import CM, WHO, exists
from ontology.resources import list_files, read_names
from ontology.synonyms import synonyms_of

# In the edition of WHO's that the Spanish titles follow, and withdrawn since.
WITHDRAWN = ("A90", "A91", "B59", "H54.7", "K35.9", "K58.9")


def codes_in_tables(edition):
    headings = {h for file in list_files("synonyms", "icd10_") for h, _ in read_names(file)}
    sides = (heading.split("|")[-1 if edition == CM else 0] for heading in headings)
    return {code for side in sides for code in side.split()}


@pytest.mark.parametrize("edition", [WHO, CM])
def test_every_code_exists_in_its_edition(edition):
    codes = codes_in_tables(edition)
    unreal = {c for c in codes if not exists(c, edition) or standard_code(c) != c}
    assert sorted(c for c in unreal if edition == CM or not c.startswith(WITHDRAWN)) == []


def test_every_morphology_is_well_formed():
    assert [code for code in synonyms_of(ICDO, WHO) if not is_code(code, ICDO)] == []


@pytest.mark.parametrize(("system", "edition"), [(ICD10, WHO), (ICD10, CM), (ICDO, WHO)])
def test_every_pattern_expands_to_plain_words(system, edition):
    names = (name for names in synonyms_of(system, edition).values() for name in names)
    assert [name for name in names if not name or set(name) & set("{}<>|")] == []


def test_a_graded_morphology_has_its_names_with_the_grade():
    names = synonyms_of("icdo", "who")
    assert "carcinoma epidermoide moderadamente diferenciado" in names["8070/32"]
    assert "8140/01" not in names


@pytest.mark.parametrize(
    ("name", "in_who", "in_cm"),
    [
        ("encefalopatía hepática", "K72.9", "K76.82"),
        ("fibrilación auricular permanente", "I48.2", "I48.21"),
        ("fractura de Colles", "S52.5", "S52.53"),
        ("hiperhidrosis axilar", "R61.0", "L74.510"),
        ("nefropatía diabética", "E14.2", "E11.21"),
    ],
)
def test_a_name_stands_as_deep_as_it_determines_in_each_edition(name, in_who, in_cm):
    for edition, code in ((WHO, in_who), (CM, in_cm)):
        assert [c for c, names in synonyms_of(ICD10, edition).items() if name in names] == [code]


def test_a_name_without_its_prepositions_does_not_stay_at_the_category():
    assert "celulitis miembro inferior" not in synonyms_of(ICD10, CM).get("L03", ())


def test_notes_coded_before_a_split_keep_its_names_under_the_older_code():
    before = cie10_catalogue(["F32.9", "R10.9", "I10", "M17.11"]).titles
    assert "depresión" in before["F32.9"]
    assert "dolor en flanco" in before["R10.9"]
    assert "crisis hipertensiva" not in before["I10"]
    assert "depresión" not in cie10_catalogue(["F32.9", "F32.A", "M17.11"]).titles["F32.9"]
