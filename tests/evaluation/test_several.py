"""Several diagnoses a note, against scikit-learn's figures and ones worked out on paper."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score, label_ranking_average_precision_score, precision_score

from cascade.evaluation import bootstrap
from cascade.evaluation.assess import assess
from cascade.evaluation.bootstrap import Ratio, paired_difference
from cascade.models.tree import Disease
from cascade.reports.language import in_language
from cascade.reports.model_report import model_report
from cascade.reports.verdict import model_verdict
from tests.evaluation.scripted import TableModel, coded_note


def diseases_of(notes_by_code):
    return [Disease(label="Otras", code=c, relations={}, notes=n) for c, n in notes_by_code.items()]


SMALL = TableModel(
    diseases_of({"K02.1": 9, "K02.9": 2, "K04.0": 7, "L40.0": 0}),
    np.array([[0.9, 0.6, 0.3, 0.05], [0.7, 0.1, 0.2, 0.4], [0.2, 0.3, 0.4, 0.1]]),
)
NOTES = [
    coded_note(0, ["K02.1", "K04.0"]),
    coded_note(1, ["K02.9", "Z99.9"]),
    coded_note(2, ["K04.0"]),
]


@pytest.fixture(scope="module")
def evaluation():
    return assess(SMALL, NOTES)


def test_a_code_that_the_model_lacks_counts_against_it(evaluation):
    metrics = evaluation.metrics
    assert metrics["map"] == approx(((1 + 2 / 3) / 2 + (1 / 4) / 2 + 1) / 3)
    assert (metrics["precision"], metrics["recall"]) == (approx(1 / 3), approx(1 / 5))
    assert metrics["micro_f1"] == approx(2 / (3 + 5))
    assert metrics["unknown_labels"] == {"Z99.9": 1}
    assert [group["diagnoses"] for group in metrics["by_training_notes"].values()] == [1, 1, 3]
    # K02.9 for K04.0 shares its chapter, and K02.1 for K02.9 its category too.
    assert metrics["near_misses"] == {"misses": 2, "same_category": 0.5, "same_chapter": 1}
    assert list(metrics["per_class"]) == ["Otras (K02.1)", "Otras (K02.9)", "Otras (K04.0)"]


def test_each_row_gives_the_true_codes_and_the_assigned_ones(evaluation):
    rows = [(row["code"], row["selected"]) for row in evaluation.predictions]
    assert rows == [("K02.1; K04.0", "K02.1; K02.9"), ("K02.9; Z99.9", "K02.1"), ("K04.0", None)]


def test_a_baseline_assigns_from_its_best_threshold(evaluation):
    # The two commonest codes, given to all three notes, hold three of the five.
    assert evaluation.metrics["baselines"]["majority"]["micro_f1"] == approx(2 * 4 / (9 + 5))


def test_the_figures_agree_with_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.random((50, 30)) < 0.15
    truth[np.arange(50), np.arange(50) % 30] = True
    probabilities = (0.3 * truth + 0.7 * random.random(truth.shape)).clip(0.01)
    codes = np.array([f"A{number:02}" for number in range(30)])
    model = TableModel(diseases_of(dict.fromkeys(codes.tolist(), 3)), probabilities)
    notes = [coded_note(row, codes[own].tolist()) for row, own in enumerate(truth)]
    metrics, selected = assess(model, notes).metrics, probabilities >= 0.5
    assert metrics["map"] == approx(label_ranking_average_precision_score(truth, probabilities))
    assert metrics["precision"] == approx(precision_score(truth, selected, average="micro"))
    for average in ("micro", "macro", "weighted"):
        assert metrics[f"{average}_f1"] == approx(f1_score(truth, selected, average=average))


def test_the_linear_baselines_learn_several_codes():
    words = {"K02.1": "caries", "K02.9": "picado", "K04.0": "pulpitis"}
    sets = [["K02.1", "K04.0"], ["K02.9"], ["K04.0"], ["K02.9", "K02.1"]] * 3
    training = [coded_note(0, own, " ".join(map(words.get, own))) for own in sets]
    metrics = assess(SMALL, training[:4], training_notes=training).metrics
    assert metrics["baselines"]["tfidf_svm"]["map"] == 1
    assert metrics["baselines"]["tfidf_logistic"]["micro_f1"] == 1
    assert metrics["baseline_fit"]["skipped"] == {"tfidf_forest": "task"}


def test_many_kinds_of_patient_get_the_interval_that_resampling_gives(monkeypatch):
    random = np.random.default_rng(0)
    possible = random.integers(2, 40, (2, 250)).astype(float)
    own, other = map(Ratio, random.binomial(possible.astype(int), 0.5).astype(float), possible)
    by_formula = paired_difference(own, other, np.arange(250))
    monkeypatch.setattr(bootstrap, "_MOST_KINDS", 1000)
    resampled = paired_difference(own, other, np.arange(250))
    assert by_formula["difference"] == approx(own.value - other.value)
    assert by_formula["interval"] == approx(resampled["interval"], abs=1e-3)


def test_the_report_speaks_of_several_diagnoses_in_both_languages(evaluation):
    assert model_verdict(evaluation.metrics)[0] == (
        "In a test on 3 notes, it found 20% of their diagnoses, and 33% of those that it assigned "
        "were right."
    )
    with in_language("es"):
        page = model_report(evaluation.metrics)
    assert "encontró el 20\xa0% de sus diagnósticos" in page
    assert "0,653" in page


def test_an_empty_note_is_given_no_wrong_code():
    empty = replace(NOTES[2], text=" ")
    assert assess(SMALL, [*NOTES, empty]).metrics["precision"] == approx(1 / 3)
