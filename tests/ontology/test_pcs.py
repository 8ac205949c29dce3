import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology import pcs
from ontology.text import plain_key


def coded(name, context=""):
    words = plain_key(f"{name} {context}").split()
    return [pcs.specify(code, words) for code, own in pcs.procedure_names().items() if name in own]


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("0DTJ4ZZ", "Resección de apéndice, abordaje endoscópico percutáneo"),
        ("0TT1", "Resección de riñón, lado izquierdo"),
        ("0GT3", "Resección de glándula suprarrenal, lado derecho"),
        ("B020", "Tomografía computarizada de encéfalo"),
        ("30233N1", "Transfusión en vena periférica, abordaje percutáneo, hematíes, no autólogo"),
        ("0DTJ4Z5", "Resección de apéndice, abordaje endoscópico percutáneo, carácter 7: 5"),
        ("XW033E5", ""),
        ("I10", ""),
        ("", ""),
    ],
)
def test_titles(code, title):
    assert pcs.title(code) == title


@pytest.mark.parametrize(
    ("name", "context", "codes"),
    [
        ("apendicectomía", "", ["0DTJ0ZZ"]),
        ("apendicectomía", "laparoscópica", ["0DTJ4ZZ"]),
        ("colecistectomía", "laparoscópica con conversión a cirugía abierta", ["0FT40ZZ"]),
        ("nefrectomía radical", "izda. Quiste en el riñón derecho", ["0TT10ZZ"]),
        ("prótesis total de rodilla", "izquierda cementada", ["0SRD0J9"]),
        ("prótesis total de cadera", "dcha. no cementada", ["0SR90JA"]),
        ("hernioplastia inguinal", "bilateral TAPP", ["0YUA4JZ"]),
        ("lobectomía pulmonar", "inferior izquierda por VATS", ["0BTJ4ZZ"]),
        ("biopsia cutánea", "del antebrazo izquierdo", ["0HBEXZX"]),
        ("biopsia cutánea", "de la mejilla izquierda", ["0HB1XZX"]),
        ("angioplastia primaria", "con implante de stent farmacoactivo", ["027034Z"]),
        ("angioplastia primaria", "con dos stents farmacoactivos", ["027035Z"]),
        ("anexectomía", "izquierda laparoscópica", ["0UT14ZZ", "0UT64ZZ"]),
        ("ventilación mecánica", "durante 6 días", ["5A1955Z"]),
    ],
)
def test_the_words_around_a_name_choose_its_code(name, context, codes):
    assert coded(name, context) == codes


def test_a_side_that_is_only_guessed_is_told():
    assert pcs.lacks_side("0TT00ZZ", ["nefrectomia"])
    assert not pcs.lacks_side("0TT00ZZ", ["nefrectomia", "derecha"])
    assert not pcs.lacks_side("0DTJ0ZZ", [])
    assert pcs.lacks_side("0HB6XZX", ["biopsia"])
    assert not pcs.lacks_side("0HB6XZX", ["biopsia", "espalda"])


def test_a_bilateral_procedure_has_two_codes_unless_one_holds_both_sides():
    assert pcs.other_side("0SRC0JZ", ["bilateral", "cementada"]) == "0SRD0J9"
    assert pcs.other_side("0SRC0JZ", ["izquierda"]) is None
    assert pcs.other_side("0YU50JZ", ["bilateral"]) is None


def test_a_record_reports_operations_and_not_routine_tests():
    assert all(map(pcs.is_reported, ["0DTJ4ZZ", "0DTJ", "0GTR4ZZ", "30233N1", "B2111ZZ"]))
    assert not any(map(pcs.is_reported, ["BW03ZZZ", "BW20", "4A02X4Z", "0T9B70Z", "F07Z9ZZ"]))


def test_every_code_that_a_name_can_give_has_a_title_of_its_own():
    titles = [pcs.title(code) for code in pcs.possible_codes()]
    assert all(title and "carácter" not in title for title in titles)
    assert len(set(titles)) == len(titles)


def test_no_name_holds_what_is_left_of_a_pattern():
    names = [name for own in pcs.procedure_names().values() for name in own]
    assert [name for name in names if not name or set(name) & set("{}<>|")] == []


def test_a_body_part_or_approach_that_does_not_exist():
    assert pcs.is_possible("0DTJ4ZZ")
    assert not any(map(pcs.is_possible, ["0DTY4ZZ", "0DTJ1ZZ", "0DTJZZZ"]))


WORDS = ["izquierda", "bilateral", "no", "cementada", "abierta", "mano", "superior", "(", "*", ""]


@given(st.data(), st.lists(st.sampled_from(WORDS)))
def test_any_words_give_a_possible_code_of_the_same_operation(data, words):
    code = data.draw(st.sampled_from(list(pcs.procedure_names())))
    specified = pcs.specify(code, words)
    assert specified[:3] == code[:3]
    assert specified in pcs.possible_codes()
