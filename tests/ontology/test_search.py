import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontology.catalogue import cie10es_catalogue
from ontology.search import CodeSearch


@pytest.fixture(scope="module")
def search():
    return CodeSearch(cie10es_catalogue().titles, procedures=True).search


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("IAM", "I21.9"),
        ("TEP", "I26.99"),
        ("ictus", "I63.9"),
        ("CANCER DE PROSTATA", "C61"),
        ("hipertencion", "I10"),
        ("cáncer de mama izq.", "C50.912"),
        ("fractura de cadera derecha", "S72.001A"),
        ("úlcera por presión sacra", "L89.159"),
        ("colecistectomía laparoscópica", "0FT44ZZ"),
        ("j9601", "J96.01"),
        ("M17,11", "M17.11"),
        ("I10X", "I10"),
        ("b2111zz", "B2111ZZ"),
        ("0DBN8ZX", "0DBN8ZX"),
    ],
)
def test_the_first_hit_is_the_usual_meaning_and_final(search, words, code):
    [hit] = search(words, 1)
    assert (hit.code, hit.final) == (code, True)


def test_the_start_of_a_code_lists_what_is_below_it(search):
    hits = search("J96.0", 3)
    assert [(hit.code, hit.final) for hit in hits] == [
        ("J96.0", False),
        ("J96.00", True),
        ("J96.01", True),
    ]


def test_what_names_nothing_finds_nothing(search):
    assert search("xqzwv") == search(" ¿? ") == []


def test_labels_without_codes_keep_their_order_and_are_all_final():
    labels = ["Acné", "Acné rosácea", "Psoriasis guttata", "Psoriasis ungueal"]
    search = CodeSearch({label: (label,) for label in labels}).search
    assert [hit.code for hit in search("psor")] == labels[2:]
    assert search("acne")[0] == ("Acné", "Acné", True)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=30) | st.from_regex(r"[A-Z0-9][0-9A-Z.]{0,7}", fullmatch=True))
def test_any_text_gives_distinct_codes(search, words):
    codes = [hit.code for hit in search(words, 5)]
    assert len(set(codes)) == len(codes) <= 5
