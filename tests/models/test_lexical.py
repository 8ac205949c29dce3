import numpy as np
import pytest

from cascade.models.sources import linear, notes
from cascade.models.sources.terms import BUCKETS
from cascade.training.classifier import TextClassifier
from tests.support.toy import DISEASES, toy_notes


@pytest.fixture(params=["svm", "vectors"])
def solver(request, monkeypatch):
    if request.param == "vectors":
        monkeypatch.setattr(notes, "MANY_NOTES", 1)
        monkeypatch.setattr(linear, "_MOST_WORK", 1)


def fit(labels):
    rows = [note for note in toy_notes() if note["label"] in labels]
    targets = [[labels.index(note["label"])] for note in rows]
    return TextClassifier.fit([note["text"] for note in rows], targets, labels)


@pytest.mark.parametrize("classes", [2, 6])
def test_it_reads_through_case_accents_and_typos(classes, solver):
    model = fit(list(DISEASES)[:classes])
    assert model.margins(["PUSTULAS", "escammas en el codo"]).argmax(axis=1).tolist() == [1, 0]


def test_it_knows_a_disease_by_its_name_and_survives_a_note_without_words(solver):
    margins = fit(list(DISEASES)).margins(["sospecha de melanoma", "¿?"])
    assert margins[0].argmax() == 2
    assert np.isfinite(margins).all()


def test_the_file_holds_no_word_and_gives_the_same_margins(tmp_path, solver):
    model, path = fit(list(DISEASES)), tmp_path / "lexical.safetensors"
    model.model.save(path)
    assert b"comedones" not in path.read_bytes()
    texts = [note["text"] for note in toy_notes(2, seed=1)]
    np.testing.assert_array_equal(
        TextClassifier(type(model.model).load(path)).margins(texts), model.margins(texts)
    )


def test_its_size_is_bounded_whatever_the_classes(monkeypatch):
    assert linear.MAX_COEFFICIENTS * 8 + 2 * BUCKETS * 12 < 200e6
    monkeypatch.setattr(linear, "MAX_COEFFICIENTS", 1200)
    assert fit(list(DISEASES)).model.coefficients.nnz == 1200


@pytest.mark.parametrize(("patients", "is_kept"), [([0, 0, 1, 2], False), ([0, 3, 1, 2], True)])
def test_a_name_in_one_patients_notes_leaves_no_trace(patients, is_kept, solver):
    def margins(name):
        texts = [f"placas {name}", f"escamas {name}", "comedones", "pústulas"]
        targets = [[0], [0], [1], [1]]
        model = TextClassifier.fit(texts, targets, ["psoriasis", "acné"], np.array(patients))
        return model.margins(["Zubizarreta", "placas Zubizarreta"])

    assert np.array_equal(margins("Zubizarreta"), margins("")) != is_kept
