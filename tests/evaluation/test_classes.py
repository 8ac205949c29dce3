import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cascade.evaluation.answers import NONE, AnswerKey, TopCodes
from cascade.evaluation.classes import Classes
from cascade.models.tree import Disease
from cascade.note import Diagnosis, Note


def classes(*rows, label_from="label", system=None, **labels):
    diseases = [Disease(label=label, code=code, relations={}, notes=n) for label, code, n in rows]
    return Classes(diseases, system, label_from, **labels)


LABELS = classes(
    ("caries", "K02", 9), ("nevus", "D22", 9), ("nevus azul", "D22", 9), ("tos", None, 9)
)
CATEGORIES = classes(("Caries dental", "K02", 9), ("Pulpitis", "K04", 9), label_from="category")
CODES = classes(
    ("Caries", "K02", 9), ("Otras", "K02.8", 9), ("Otras", "K04.9", 0), label_from="code"
)
CATALOGUE = classes(
    ("Otras", "K02.8", 9),
    ("Caries", "K02.9", 0),
    label_codes={"muela picada": "K02.8", "dental": "K02.8"},
    label_map={"pulpitis": "dental"},
    has_catalogue=True,
)
# A catalogue's stray subcode says nothing of how deep the hospital codes.
WIDE = classes(("Caries", "K02", 9), ("COVID-19", "U07.1", 0), has_catalogue=True)
TAUGHT = classes(("Otras", "K02.8", 9), ("Caries", "K02.9", 9), has_catalogue=True)
MERGED = classes(("dental", "K02", 9), ("K80", "K80", 9), label_from="code")


@pytest.mark.parametrize(
    ("model", "label", "code", "column"),
    [
        (LABELS, "CARIES ", None, 0),
        (LABELS, "Diente picado", "k021", 0),
        (LABELS, None, "K02", 0),
        (LABELS, "K02.1", None, 0),
        (LABELS, "Tos", "R05", 3),
        # Training would have taught this note by its label.
        (LABELS, "tos", "K02", 3),
        (LABELS, "Nevus azul", "D22.9", 2),
        (LABELS, "lunar", "D22", None),
        (LABELS, "pulpitis", "K04", None),
        (CATEGORIES, "Caries", "K02", 0),
        (CATEGORIES, "K02.1", "K02.1", 0),
        # After a label map from K03 to K04.
        (CATEGORIES, "K04", "K03", 1),
        (CODES, "K04.9", "K04.9", 2),
        (CODES, "K02.1", "K02.1", None),
        (CODES, "K02.81", "K02.81", 1),
        (CATALOGUE, "Otras", "K04.9", None),
        (CATALOGUE, "Otras", "K02.9", 1),
        (CATALOGUE, "otras", None, 0),
        (CATALOGUE, "Muela picada", None, 0),
        (CATALOGUE, "muela picada", "K02.9", 1),
        (CATALOGUE, "dental", "K02.9", 0),
        (WIDE, None, "K02.1", 0),
        (TAUGHT, "Otras", "K02.9", 1),
        (MERGED, "dental", "K04", 0),
    ],
)
def test_a_diagnosis_finds_its_class(model, label, code, column):
    assert model.find(Diagnosis(label, code)) == column


def test_codes_are_read_in_the_models_system():
    morphologies = classes(("Adenocarcinoma", "8140/3", 9), label_from="code", system="icdo")
    assert morphologies.find(Diagnosis(None, "M-8140/3")) == 0
    assert morphologies.find(Diagnosis(None, "8140/6")) is None


def test_codes_that_share_a_title_get_names_of_their_own():
    assert CODES.names == ["Caries", "Otras (K02.8)", "Otras (K04.9)"]


def test_what_a_model_of_codes_lacks_is_told_apart_by_code():
    pairs = [("tos", "R05"), ("Tos seca", "R05"), ("Otras", "J98.8"), ("x" * 200, None)]
    notes = [Note(id="", text="a", label=label, code=code) for label, code in pairs]
    assert AnswerKey.of(notes, CATALOGUE).unknown == {
        "tos": 2,
        "Otras (J98.8)": 1,
        "(a label of 200 characters)": 1,
    }


def test_a_category_that_is_now_coded_in_depth_is_not_lost():
    assert CATEGORIES.missing_from(TAUGHT) == ["Pulpitis"]
    assert TAUGHT.missing_from(CATEGORIES) == []


def test_a_class_under_another_name_is_neither_gained_nor_lost():
    assert LABELS.missing_from(CATEGORIES) == ["nevus", "nevus azul", "tos"]
    assert CATEGORIES.missing_from(LABELS) == ["Pulpitis"]
    assert CODES.missing_from(CATALOGUE) == ["Otras (K04.9)"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.sampled_from([-np.inf, 0, 1, 2.5]),
    ),
    st.integers(1, 10),
)
def test_the_best_few_are_the_start_of_the_whole_ranking(scores, depth):
    whole = np.argsort(-scores, axis=1, kind="stable")
    shape = whole[:, :depth].shape
    top = TopCodes(np.zeros(shape, int), np.zeros(shape), np.ones(len(scores), int))
    top.put_best(np.arange(len(scores)), np.arange(scores.shape[1]), scores)
    whole[np.sort(-scores) == np.inf] = NONE
    np.testing.assert_array_equal(top.columns, whole[:, :depth])
