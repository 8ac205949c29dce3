import numpy as np
import pytest
from scipy import sparse

from cascade.models.sources import linear, svm
from cascade.models.sources.linear import LinearModel
from cascade.models.sources.terms import BUCKETS
from tests.support.toy import DISEASES, toy_notes


def fit(labels):
    notes = [note for note in toy_notes() if note["label"] in labels]
    targets = [[labels.index(note["label"])] for note in notes]
    return LinearModel.fit([note["text"] for note in notes], targets, labels)


@pytest.mark.parametrize("classes", [2, 6])
def test_it_reads_through_case_accents_and_typos(classes):
    model = fit(list(DISEASES)[:classes])
    assert model.margins(["PUSTULAS", "escammas en el codo"]).argmax(axis=1).tolist() == [1, 0]


def test_it_knows_a_disease_by_its_name_and_survives_a_note_without_words():
    margins = fit(list(DISEASES)).margins(["sospecha de melanoma", "¿?"])
    assert margins[0].argmax() == 2
    assert np.isfinite(margins).all()


def test_the_file_holds_no_word_and_gives_the_same_margins(tmp_path):
    model, path = fit(list(DISEASES)), tmp_path / "lexical.safetensors"
    model.save(path)
    assert b"comedones" not in path.read_bytes()
    texts = [note["text"] for note in toy_notes(2, seed=1)]
    np.testing.assert_array_equal(LinearModel.load(path).margins(texts), model.margins(texts))


def test_its_size_is_bounded_whatever_the_classes(monkeypatch):
    assert linear.MAX_COEFFICIENTS * 8 + 2 * BUCKETS * 12 < 200e6
    monkeypatch.setattr(linear, "MAX_COEFFICIENTS", 1200)
    assert fit(list(DISEASES)).coefficients.nnz == 1200


@pytest.mark.parametrize(("patients", "is_kept"), [([0, 0, 1, 2], False), ([0, 3, 1, 2], True)])
def test_a_name_in_one_patients_notes_leaves_no_trace(patients, is_kept):
    def margins(name):
        texts = [f"placas {name}", f"escamas {name}", "comedones", "pústulas"]
        targets = [[0], [0], [1], [1]]
        model = LinearModel.fit(texts, targets, ["psoriasis", "acné"], np.array(patients))
        return model.margins(["Zubizarreta", "placas Zubizarreta"])

    assert np.array_equal(margins("Zubizarreta"), margins("")) != is_kept


def test_among_many_features_a_class_may_have_only_notes_without_any(monkeypatch):
    monkeypatch.setattr(svm, "_FEATURES", 2)
    monkeypatch.setattr(svm, "_FEWEST_FEATURES", 2)
    features = sparse.csr_matrix(np.array([[1, 1, 0], [0, 1, 1], [0, 0, 0]], np.float32))
    coefficients, intercepts = svm.fit_one_against_rest(features, sparse.eye(3))
    assert (features @ coefficients + intercepts).argmax(axis=1).tolist() == [[0], [1], [2]]
