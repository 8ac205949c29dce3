import csv
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from pytest import approx

from cascade.errors import CascadeError
from cascade.evaluation.assess import Assessment, assess
from tests.evaluation.scripted import NOTES, ScriptedModel, notes_of


@pytest.fixture(scope="module")
def evaluation():
    return assess(ScriptedModel(blended=True, threshold=0.15), NOTES, oracle=True)


@pytest.fixture(scope="module")
def metrics(evaluation):
    return evaluation.metrics


def test_headline_figures_are_over_the_covered_notes(metrics):
    assert metrics["accuracy"] == metrics["micro_f1"] == approx(3 / 6)
    assert metrics["top_k_accuracy"] == approx(4 / 6)
    # F1 is 2/3 for acné, 1/2 for psoriasis and 0 for melanoma. Nevus has no notes.
    assert metrics["macro_f1"] == approx((2 / 3 + 1 / 2) / 3)
    assert metrics["weighted_f1"] == approx((3 * 2 / 3 + 2 * 1 / 2) / 6)
    assert metrics["top_k_f1"] == approx((6 / 7 + 2 / 3) / 3)


def test_unknown_labels_are_listed_and_count_over_all_notes(metrics):
    assert metrics["unknown_labels"] == {"vitíligo": 2}
    assert metrics["covered_share"] == approx(6 / 8)
    assert metrics["accuracy_all_notes"] == approx(3 / 8)
    assert metrics["empty_notes"] == 1


def test_a_class_without_notes_is_not_evaluated(metrics):
    nevus, acne = metrics["per_class"]["nevus"], metrics["per_class"]["acné"]
    assert (nevus["evaluated"], nevus["accuracy"], nevus["f1"]) == (False, None, None)
    assert (acne["notes"], acne["accuracy"], acne["top_k_accuracy"]) == (3, approx(2 / 3), 1)


def test_giving_a_disease_to_a_note_of_an_unknown_one_lowers_its_precision(metrics):
    psoriasis = metrics["per_class"]["psoriasis"]
    assert (psoriasis["right"], psoriasis["given"], psoriasis["precision"]) == (1, 3, 1 / 3)


def test_each_stage_is_judged_by_its_own_guess(metrics):
    assert metrics["per_stage"]["type"]["accuracy"] == approx(4 / 6)
    assert metrics["per_stage"]["type"]["top_k_accuracy"] == approx(5 / 6)
    assert metrics["per_stage"]["disease"]["accuracy"] == approx(3 / 6)


def test_breakdowns(metrics):
    assert metrics["confusions"] == [
        {"label": "acné", "suggested": "psoriasis", "notes": 1},
        {"label": "melanoma", "suggested": "acné", "notes": 1},
    ]
    assert metrics["accuracy_at_k"] == approx([3 / 6, 4 / 6, 4 / 6, 5 / 6])
    rows = [(r["training_notes"], r["classes"], r["accuracy"]) for r in metrics["by_threshold"]]
    assert rows == [(3, 4, 0.5), (10, 2, 0.6), (50, 1, approx(2 / 3))]


def test_calibration_and_sets(metrics):
    assert metrics["calibration"]["ece"] == approx(0.7 - 3 / 5)
    assert metrics["conformal"][1] == {"target": 0.9, "coverage": approx(4 / 5), "mean_size": 2}
    assert assess(ScriptedModel(), NOTES).metrics["conformal"] == []


def test_each_part_and_the_majority_stand_beside_the_blend(metrics):
    assert metrics["parts"]["words"]["accuracy"] == approx(3 / 6)
    assert metrics["parts"]["cascade"]["model_lead"]["accuracy"]["difference"] == approx(3 / 6)
    assert list(metrics["baselines"]) == ["majority"]
    assert metrics["baselines"]["majority"]["top_k_accuracy"] == approx(4 / 6)


def test_the_oracle_comes_on_request_and_with_the_lookup(metrics):
    assert metrics["oracle"]["model"]["accuracy"] == approx(5 / 6)
    assert metrics["oracle"]["lookup"]["accuracy"] == approx(4 / 6)
    assert "oracle" not in assess(ScriptedModel(), NOTES).metrics


@pytest.mark.parametrize(("k", "expected"), [(1, 3 / 6), (50, 5 / 6)])
def test_any_k(k, expected):
    assert assess(ScriptedModel(), NOTES, k=k).metrics["top_k_accuracy"] == approx(expected)


def test_the_files_hold_results_and_no_text(evaluation, tmp_path):
    evaluation.write(tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_bytes()) == evaluation.metrics
    with (tmp_path / "predictions.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["label_1"] for row in rows[3:6]] == ["psoriasis", "", "acné"]
    assert (rows[5]["id"], rows[5]["label"], rows[5]["code_2"]) == ("n5", "melanoma", "D22")
    assert all(b"confidencial" not in path.read_bytes() for path in tmp_path.iterdir())


def test_evaluation_needs_neither_torch_nor_a_library_with_a_shared_cache():
    code = (
        "import sys, cascade.evaluation.evaluate, cascade.evaluation.compare;"
        "exit(str({'torch', 'datasets', 'evaluate'} & set(sys.modules) or '') or None)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_confidence_table_counts_the_notes_of_unknown_diseases(metrics):
    worded = [replace(note, text=note.text.strip() and f"{note.text} nota") for note in NOTES]
    rows = assess(ScriptedModel(), worded).metrics["by_confidence"]
    row = next(row for row in rows if row["min_confidence"] == 0.5)
    assert (row["answered"], row["accuracy"]) == (approx(7 / 8), approx(3 / 7))
    assert metrics["calibration_all_notes"]["ece"] == approx(0.7 - 3 / 7)
    assert metrics["conformal_all_notes"][1]["coverage"] == approx(4 / 8)


def test_no_coverage_is_listed_that_predict_refuses():
    metrics = assess(ScriptedModel(threshold=0.15, calibrated_on=12), NOTES).metrics
    assert [row["target"] for row in metrics["conformal"]] == [0.8, 0.9]


def test_f1_and_rarity_over_all_notes(metrics):
    # Over all notes, acné is given four times and psoriasis three, and vitíligo is a class too.
    assert metrics["macro_f1_all_notes"] == approx((4 / 7 + 2 / 5) / 4)
    assert metrics["micro_f1_all_notes"] == approx(3 / 8)
    groups = metrics["by_training_notes"]
    assert [(g["diagnoses"], g["accuracy"]) for g in groups.values()] == [
        (2, 0),
        (0, None),
        (6, 0.5),
    ]
    assert metrics["baselines"]["majority"]["by_training_notes"]["5+"]["accuracy"] == approx(3 / 6)


def test_a_miss_is_near_when_its_code_is_in_the_true_chapter(metrics):
    # Of the four wrong suggestions, only psoriasis for acné has two codes to compare.
    assert metrics["near_misses"] == {"misses": 4, "same_category": None, "same_chapter": 1 / 4}


def test_baselines_join_without_the_notes_being_scored_again():
    model = ScriptedModel()
    assessment = Assessment(model, NOTES)
    before, model.score = assessment.evaluation(), None
    assessment.add_baselines(notes_of(*[("acné", "0 1 granos"), ("nevus", "1 0 lunar")] * 3))
    assert list(before.metrics["baselines"]) == ["majority"]
    assert len(assessment.evaluation().metrics["baselines"]) == 4


def test_no_known_label_is_an_error_that_quotes_nothing():
    with pytest.raises(CascadeError, match="label_column") as error:
        assess(ScriptedModel(), notes_of(("vista por Ana Ruiz", "0 1")))
    assert "Ana" not in str(error.value)
