import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontology import cie10es
from ontology.composing import spanish
from ontology.titles import corrected_title, title_of


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("J96.01", "Insuficiencia respiratoria aguda con hipoxia"),
        ("C34.11", "Neoplasia maligna de lóbulo superior, bronquio o pulmón derecho"),
        ("M17.11", "Artrosis primaria unilateral, rodilla derecha"),
        ("D50.9", "Anemia por deficiencia de hierro, no especificada"),
        ("A09", "Gastroenteritis y colitis infecciosas, no especificadas"),
        ("A00.0", "Cólera debido a Vibrio cholerae O1, biotipo cholerae"),
        ("T36.0", "Envenenamiento, efecto adverso e infradosificación de penicilinas"),
        ("E87.0", "Hiperosmolalidad e hipernatremia"),
        ("N18", "Enfermedad renal crónica (ERC)"),
        ("H00.11", "Chalazión de párpado superior derecho"),
        ("I60.4", "Hemorragia subaracnoidea no traumática de arteria basilar"),
        (
            "T36.0X1A",
            "Envenenamiento por penicilinas, accidental (no intencionado), contacto inicial",
        ),
    ],
)
def test_titles_are_composed_in_agreement(code, title):
    assert cie10es.title(code) == title


def test_every_title_is_spanish_keeps_its_meaning_and_differs_from_its_siblings():
    titles = {code: cie10es.title(code) for code in cie10es.codes() if len(code) < 8}
    english = {code: cie10es.english(code).lower() for code in titles}
    assert [c for c in titles if re.search(r"\b(of|with|and|other)\b|[*~@|\n]", titles[c])] == [
        "R29.7"  # National Institutes of Health
    ]
    for word, stem in (("right", "derech"), ("left", "izquierd"), ("without", "sin ")):
        said = re.compile(rf"(?<!accidentally )\b{word}\b")
        assert [c for c in titles if stem not in titles[c] and said.search(english[c])] == []
    distinct = {(cie10es.parent(code), titles[code], english[code]) for code in titles}
    assert Counter((parent, title) for parent, title, _ in distinct).most_common(1)[0][1] == 1


def test_no_title_has_a_doubled_or_dangling_preposition():
    preposition = "(?:a|de|del|por|con|sin|en|para|entre)"
    fault = re.compile(rf" {preposition}(?: {preposition} |$)| (?:por|con)(?:,| y )")
    assert [c for c in cie10es.codes() if len(c) < 8 and fault.search(cie10es.title(c))] == []


def test_every_chapter_has_a_spanish_title():
    chapters = {cie10es.blocks(code)[-1] for code in cie10es.codes() if len(code) == 3}
    assert [each for each in chapters if cie10es.title(each) == cie10es.english(each)] == []


def test_a_title_with_an_unknown_word_is_not_half_translated():
    assert spanish("Acute frobnitis of liver") is None


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                "acute",
                "other",
                "right",
                "heart",
                "ulcer",
                "of",
                "and",
                ",",
                "(",
                ")",
                "[",
                "2",
                "type",
            ]
        )
    )
)
def test_any_order_of_known_words_is_composed(words):
    assert spanish(" ".join(words)) is not None


def test_whos_titles_get_their_accents():
    assert title_of("E14.5").endswith("complicaciones circulatorias periféricas")
    assert title_of("K62.3") == "Prolapso rectal"
    assert title_of("A97.2") == "Dengue grave"


@pytest.mark.parametrize(
    ("code", "stored"),
    [
        ("D49.59", "Tumor ovárico"),
        ("N44.2", "Torsión del testículo"),
        ("H57.11", "Dolor ocular (H57.11)"),
        ("J96.01", "Insuficiencia respiratoria aguda: insuficiencia respiratoria hipoxémica"),
        ("C4A.0", "C4A.0"),
    ],
)
def test_a_stored_title_of_ours_is_corrected(code, stored):
    assert corrected_title(code, stored, "icd10", "cm") == cie10es.title(code)


@pytest.mark.parametrize(
    ("code", "stored", "system"),
    [("L40.9", "Psoriasis", "icd10"), ("N44.2", "quiste teste", "icd10"), ("D01", "D01", "icpc2")],
)
def test_a_hospitals_label_is_left_alone(code, stored, system):
    assert corrected_title(code, stored, system, "cm") == stored


@pytest.mark.parametrize(
    ("code", "facets"),
    [
        ("M17.11", ["artrosis primaria unilateral", "rodilla", "derecho", "", "", ""]),
        ("N18.31", ["enfermedad renal", "aparato urinario", "", "estadio 3a", "crónico", ""]),
        ("I82.412", ["embolia y trombosis", "vena femoral", "izquierdo", "", "agudo", ""]),
        ("T22.211S", ["quemadura", "antebrazo", "derecho", "segundo grado", "", "secuela"]),
        ("ZZZ", [""] * 6),
    ],
)
def test_facets(code, facets):
    names = ["type", "site", "side", "severity", "acuity", "encounter"]
    assert cie10es.facets(code) == dict(zip(names, facets, strict=True))
