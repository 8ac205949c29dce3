import pickle
import subprocess
import sys
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anonymize import Anonymizer, WordLists

PIECES = """
    Ana ana GARCÍA García Ibáñez Rosa rosa Blanco Dolores Bowen Xuqi de del la y el Dr Dra. doña D.
    Nombre: Domicilio: paciente hija acude refiere enfermedad Hospital clínica calle C/ San
    Madrid vive en marzo tel DNI mg cm años 3 12 2020 28001 600123456 12345678Z 1,5 3/4/21 @
    x.es www. http:// [Entidad] [ ] H. kalea (at) J. O' nº º ª ß İ ǆ ٣ ² 李 😀
    Médico: Ramos Fernán- dez MuÃ±oz ﬁ [Nombre] 93 14/07 pieza Mz. Cra. # gener que ronca Benja ANA
    Mu?oz Con Por Col. s/n 1234,
""".split()  # noqa: SIM905
GAPS = [" ", " ", " ", "", ", ", ". ", "-", "\n", "\r\n", ":", "\u00a0", "\u200b", "\u0301", "/"]
notes = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), max_size=14).map(
    lambda pairs: "".join(piece + gap for piece, gap in pairs)
)
texts = notes | st.text(max_size=60)
many = settings(max_examples=400)

PAPER_LISTS = WordLists(
    given_names=frozenset({"ANA", "ROSA", "ENTIDAD"}),
    surnames=frozenset({"GARCIA"}),
    places=frozenset({"Madrid"}),
    hospitals=frozenset({"Hospital Xuqi"}),
    frequent_words=frozenset({"rosa"}),
)


@pytest.fixture(scope="module", params=["strict", "clinical", "options", "paper"])
def each(request, anonymizer, clinical):
    if request.param == "paper":
        return Anonymizer("paper", lists=PAPER_LISTS)
    if request.param == "options":
        lists = WordLists(deny=frozenset({"hija", "entidad"}))
        return Anonymizer("strict", keep_measurements=True, allow=["Ana García"], lists=lists)
    return clinical if request.param == "clinical" else anonymizer


@many
@given(texts)
def test_a_second_pass_changes_nothing(each, text):
    once = each.anonymize(text).text
    again = each.anonymize(once)
    assert (again.text, again.spans) == (once, ())


@given(notes, notes, st.sampled_from([" ", ".\n", ". Sexo: 3/4/21.\n"]))
def test_a_second_pass_changes_nothing_far_from_the_first_changes(clinical, one, other, joint):
    filler = "sin otros hallazgos de interés " * 6
    once = clinical.anonymize(joint.join([filler, one, filler, other, one])).text
    assert clinical.anonymize(once).text == once


@many
@given(texts)
def test_spans_are_ordered_and_account_for_every_change(each, text):
    result = each.anonymize(text)
    assert all(0 <= span.start < span.end <= len(text) for span in result.spans)
    assert all(one.end <= other.start for one, other in pairwise(result.spans))
    for span in reversed(result.spans):
        text = (
            text[: span.start] + ("" if span.kind == "number" else "[Entidad]") + text[span.end :]
        )
    assert text == result.text


@many
@given(texts)
def test_no_digit_survives(anonymizer, text):
    assert not any(map(str.isdecimal, anonymizer.anonymize(text).text))


@many
@given(notes)
def test_composed_and_decomposed_accents_give_the_same_result(each, text):
    composed, decomposed = (
        each.anonymize(unicodedata.normalize(form, text)).text for form in ("NFC", "NFD")
    )
    assert unicodedata.normalize("NFC", decomposed) == unicodedata.normalize("NFC", composed)


def test_spans_count_the_code_points_of_the_text_as_given(anonymizer):
    text = unicodedata.normalize("NFD", "\ufeffLesión 😀 de Inés Ibá\u00adñez, 3 cm")
    found = [(text[span.start : span.end], span.kind) for span in anonymizer.anonymize(text).spans]
    assert found == [(unicodedata.normalize("NFD", "Inés Ibá\u00adñez"), "name"), ("3", "number")]


@pytest.mark.parametrize(
    "unit",
    [
        "Ana ",
        "1",
        "1 ",
        "1-",
        "a",
        "a.",
        "a@",
        " ",
        "\u0301",
        "Dr. ",
        "calle ",
        "de la ",
        "Nombre:",
        "Ana y ",
        "el H. ",
        "a arroba ",
    ],
)
@pytest.mark.parametrize("profile", ["anonymizer", "clinical"])
def test_a_long_repetitive_text_is_settled(request, profile, unit):
    anonymizer = request.getfixturevalue(profile)
    once = anonymizer.anonymize(unit * 5_000).text
    assert anonymizer.anonymize(once).text == once


def test_a_pickled_anonymizer_works_and_holds_no_word_of_a_note():
    anonymizer = Anonymizer("strict", allow=["Ana"])
    anonymizer.anonymize("Zzmarcador")
    stored = pickle.dumps(anonymizer)
    assert b"marcador" not in stored
    assert pickle.loads(stored).anonymize("Ana y Pedro").text == "Ana y [Entidad]"


def test_the_package_imports_neither_torch_nor_the_application():
    code = (
        "import sys, anonymize; anonymize.Anonymizer().anonymize('Ana');"
        "print({'torch', 'cascade', 'ontology'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
