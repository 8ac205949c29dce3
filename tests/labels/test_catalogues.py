import pytest

from cascade.errors import CascadeError
from cascade.labels.catalogues import load_catalogue
from cascade.labels.enrichment import relations_for
from ontology import cie10es


@pytest.fixture
def load(tmp_path):
    def load(text, *arguments):
        (tmp_path / "own.csv").write_text(text, encoding="utf-8")
        return load_catalogue(tmp_path / "own.csv", *arguments)

    return load


def test_cie10_has_titles_synonyms_and_relations_for_every_code():
    catalogue = load_catalogue("cie10")
    assert catalogue.titles["K02.1"][0] == "Caries de la dentina"
    assert "TTM" in catalogue.titles["K07.6"]
    assert catalogue.titles.keys().isdisjoint({"A00-B99", "F17.210"})
    assert catalogue.title("s72001a") == cie10es.title("S72.001A")
    rows = relations_for({code: code for code in catalogue.titles}, code_system=catalogue.system)
    assert len(rows) > 14_000
    assert [row["code"] for row in rows] == list(catalogue.titles)
    assert [row["code"] for row in rows if "none" in row.values()] == []


def test_the_codes_in_use_choose_the_edition_and_its_depth():
    titles = load_catalogue("cie10", in_use=["f17.210", "R51", "S72.001A"]).titles
    assert "fumador" in titles["F17.210"]
    assert "TTM" in titles["M26.609"]
    assert "dolor de cabeza" in titles["R51"]
    assert "S72.001A" in titles
    assert titles.keys().isdisjoint({"K07.6", "R51.9"})


def test_a_hospitals_table(load):
    catalogue = load(
        "CIE-10;Descripción\nC00-C14;Boca\nC00;Tumor maligno del labio\nc000;Labio superior\n"
        "I10X;Hipertensión esencial\nI10;Tensión descompensada\nM54;Dorsalgia\nM542;Cervicalgia\n"
    )
    assert list(catalogue.titles) == ["C00", "C00.0", "I10", "M54", "M54.2"]
    assert catalogue.title("C00.0") == "Tumor maligno del labio: Labio superior"
    assert catalogue.title("M54.2") == "Cervicalgia"
    assert catalogue.titles["I10"][:2] == ("Hipertensión esencial", "Tensión descompensada")
    assert "HTA" in catalogue.titles["I10"]
    assert "lumbalgia" in catalogue.titles["M54"]


def test_other_systems_get_only_their_own_names(load):
    assert load("CIAP-2,title\nK02,Opresión\n").titles == {"K02": ("Opresión",)}
    assert "GBM" in load("code,title\nM-9440/3,Glioblastoma\n").titles["9440/3"]


@pytest.mark.parametrize(
    ("text", "system", "message"),
    [
        ("code,price\nK02,3\n", "auto", "not a catalogue"),
        ("code,title\nK02,\n", "auto", "line 2: the title is empty"),
        ("code,title\nA00-B99,Infecciones\n", "auto", "has no codes"),
        ("CIE-10,title\nS91,Herida\n", "icpc2", "has icd10 codes"),
        ("code,title\nL40.0,Psoriasis\n", "icdo", "has icd10 codes"),
    ],
)
def test_mistakes_are_named(load, text, system, message):
    with pytest.raises(CascadeError, match=message):
        load(text, system)


def test_a_description_that_is_the_categorys_is_no_title(load):
    table = "Codigo,Nombre,Descripcion\nJ450,Asma alérgica,Asma\nJ458,Asma mixta\0,Asma\n"
    assert [titles[0] for titles in load(table).titles.values()] == ["Asma alérgica", "Asma mixta"]


def test_a_hospitals_own_numbers_are_not_icd9(load):
    assert load("code,title\n001,Asma\n002,Gota\nDERM-3,Acné\n").system == "other"


@pytest.mark.parametrize("name", ["cie10", "cie10es"])
def test_no_synonym_or_ancestor_stands_for_a_title(name):
    used = ["D49.59", "N44.2", "T14.91", "E11.00", "H57.10", "H57.11", "H57.12", "I10.7"]
    catalogue = load_catalogue(name, in_use=used)
    assert [catalogue.titles[code][0] for code in used] == [
        "Neoplasia de comportamiento no especificado de otro órgano genitourinario",
        "Quiste benigno de testículo",
        "Intento de suicidio",
        "Diabetes mellitus tipo 2 con hiperosmolaridad sin coma hiperglucémico hiperosmolar no "
        "cetósico (NKHHC)",
        "Dolor ocular, ojo no especificado",
        "Dolor ocular, ojo derecho",
        "Dolor ocular, ojo izquierdo",
        "Hipertensión esencial (primaria) (subcódigo I10.7)",
    ]


def test_cie10es_has_every_final_code_and_its_edition():
    catalogue = load_catalogue("CIE-10-ES")
    finals = list(filter(catalogue.is_final, catalogue.titles))
    assert set(finals) == set(filter(cie10es.is_final, cie10es.codes()))
    assert len(finals) > 74_000
    assert catalogue.edition.startswith("ICD-10-CM")


def test_a_mistyped_name_is_not_taken_for_a_file():
    with pytest.raises(CascadeError, match="no catalogue 'cie11'"):
        load_catalogue("cie11")
