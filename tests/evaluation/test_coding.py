"""`evaluate`, `compare` and `sweep` with real models that have a catalogue and no encoder."""

import json
from itertools import pairwise

import pytest

from cascade import Cascade, CascadeError, compare, evaluate, sweep, train
from cascade.training.sweeps.plan import load_plan
from tests.support.toy import CODED, coded_notes, write_catalogue, write_jsonl

FRESH = coded_notes(30, seed=7)
# The words of two notes, under the codes of one: whatever the model answers, some of it is wrong.
MUDDLED = [{**note, "text": f"{note['text']}. {other['text']}"} for note, other in pairwise(FRESH)]


def test_the_figures_are_those_of_predicts_rows(cli, coding_model, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", MUDDLED)
    outcome = cli(
        "evaluate", coding_model.folder, notes, "--out", tmp_path / "out", "--language", "es"
    )
    assert outcome.status == 0, outcome.err
    assert outcome.err.count("En una prueba con 29 notas, encontró el") == 1
    assert "Informe del modelo" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    precisions, right, total = [], 0, 0
    for note, row in zip(MUDDLED, coding_model.predict(MUDDLED, k=100), strict=True):
        ranks = [n for n, s in enumerate(row.suggestions, 1) if s.code in note["codes"]]
        precisions.append(sum(found / n for found, n in enumerate(ranks, 1)) / len(note["codes"]))
        selected = {s.code for s in row.suggestions if s.selected}
        right += len(selected & set(note["codes"]))
        total += len(selected) + len(note["codes"])
    headline = json.loads(outcome.out)
    assert headline["map"] == pytest.approx(sum(precisions) / len(precisions))
    assert headline["micro_f1"] == pytest.approx(2 * right / total)
    assert headline["micro_f1"] < 1


@pytest.fixture(scope="module")
def labelled_model(tmp_path_factory):
    """One diagnosis a note, under the hospital's own label, which a title then replaces."""
    catalogue = write_catalogue(tmp_path_factory.mktemp("catalogue"))
    notes = [own_labels(note) for note in coded_notes(60, seed=3, most=1)]
    return train(notes, {"encoder": "none", "catalogue": catalogue, "baselines": False})


def own_labels(note):
    code = note["codes"][0]
    return {"text": note["text"], "code": code, "label": f"motivo {list(CODED).index(code)}"}


@pytest.mark.parametrize("column", ["label", "code"])
def test_either_the_label_or_the_code_finds_a_catalogues_class(labelled_model, column):
    notes = map(own_labels, coded_notes(20, seed=8, most=1))
    metrics = evaluate(
        labelled_model, [{"text": n["text"], column: n[column]} for n in notes]
    ).metrics
    assert metrics["covered_share"] == 1
    assert metrics["accuracy_all_notes"] > 0.9


def test_against_a_model_of_one_diagnosis_all_of_them_count(labelled_model, coding_model, tmp_path):
    metrics = compare(coding_model, labelled_model, FRESH, out=tmp_path / "out").metrics
    old, new = metrics["old"], metrics["new"]
    assert (metrics["task"], metrics["classes_lost"], metrics["relabelled_notes"]) == (
        "several",
        [],
        0,
    )
    assert metrics["difference"] == pytest.approx(new["map"] - old["map"])
    assert metrics["leads"]["micro_f1_all_notes"]["outcome"] == "worse"
    lost = sum(
        d["old_right"] - d["new_right"]
        for d in metrics["diseases_worse"] + metrics["diseases_better"]
    )
    assert lost == round((old["recall"] - new["recall"]) * sum(len(n["codes"]) for n in FRESH))


def test_words_alone_have_no_order_to_try():
    work = load_plan({"encoder": ["none", "tiny"], "orders": [["type"], ["site"]]}).work()
    assert [(row["encoder"], row["order"]) for row in work] == [
        ("none", "single"),
        ("tiny", "site"),
        ("tiny", "type"),
    ]


def test_a_sweep_sets_an_encoder_beside_words_alone(quick, tmp_path):
    settings = {
        **quick,
        "baselines": True,
        "encoder": ["none", quick["encoder"]],
        "orders": [["type"]],
        "epochs": 1,
        "catalogue": write_catalogue(tmp_path),
    }
    # Codes that the words don't give away: only a model that saw the notes could be right.
    notes = coded_notes(90)
    notes = [
        {**note, "codes": other["codes"]}
        for note, other in zip(notes, coded_notes(90, seed=1), strict=True)
    ]
    result = sweep(notes, settings, out=tmp_path / "out", language="es")
    assert [(t["order"], t["status"]) for t in result.trials] == [("single", "ok"), ("type", "ok")]
    assert all(trial["validation_map"] < 0.85 for trial in result.trials)
    [winner] = [trial for trial in result.trials if trial["best"]]
    assert winner["validation_map"] == max(trial["validation_map"] for trial in result.trials)
    assert result.metrics["best"]["map"] == pytest.approx(winner["map"], abs=1e-6)
    assert "tfidf_svm" in result.metrics["best"]["baselines"]
    assert Cascade.load(result.best).manifest.task.name == "several"
    assert "Informe del barrido" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_models_that_rank_need_test_notes_to_be_swept(tmp_path):
    with pytest.raises(CascadeError, match="Raise test_size"):
        sweep(coded_notes(), {"encoder": "none", "test_size": 0}, out=tmp_path / "out")


@pytest.mark.parametrize("finer", ["code", "label"])
def test_a_comparison_warns_that_coarser_classes_are_easier(labelled_model, finer, tmp_path):
    def divided(count, seed):
        notes = [own_labels(note) for note in coded_notes(count, seed=seed, most=1)]
        for at, note in enumerate(notes):
            note[finer] += f".{at % 2}" if note["code"] == "L40" else ""
        return notes

    settings = {"encoder": "none", "label_from": finer, "min_examples": 2, "baselines": False}
    finer_model, notes = train(divided(60, seed=3), settings), divided(20, seed=9)
    metrics = compare(labelled_model, finer_model, notes, out=tmp_path / "out").metrics
    assert metrics["relabelled_notes"] == sum(n["code"].startswith("L40") for n in notes) > 0
    assert "coarser ones" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_sweep_stopped_in_its_baselines_is_whole_without_them(tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cascade.evaluation.classifiers.Classifiers.scorers", stop)
    settings = {"encoder": "none", "catalogue": write_catalogue(tmp_path)}
    with pytest.raises(KeyboardInterrupt):
        sweep(coded_notes(60), settings, out=tmp_path / "out")
    results = json.loads((tmp_path / "out" / "sweep.json").read_bytes())
    assert list(results["thresholds"][0]["baselines"]) == ["majority"]
    assert Cascade.load(tmp_path / "out" / "best").predict(FRESH[:1])[0].suggestions
    assert not (tmp_path / "out.partial").exists()
