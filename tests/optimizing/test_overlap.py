"""Prediction with workers gives what it gives without, and ends well however it ends."""

import multiprocessing
import threading
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from cascade import Cascade, CascadeError, train
from cascade.inference import overlap
from cascade.reports.language import in_language
from tests.support.toy import toy_notes

DATA = Path(__file__).parents[1] / "models" / "data"
NOTES = [
    *toy_notes(3, seed=5),
    {"id": "empty", "text": " "},
    {"id": "x", "text": "RUT 12.345.678-5"},
]


@pytest.fixture(autouse=True)
def small_jobs(monkeypatch):
    monkeypatch.setattr(overlap, "JOB_NOTES", 3)
    monkeypatch.setattr(overlap, "worker_count", lambda _: 2)


@pytest.fixture
def model():
    loaded = Cascade.load(DATA / "v1-chain", precision="fp32")
    loaded.scorer.cascade.on_accelerator = True
    return loaded


def workers():
    children = psutil.Process().children()
    return [child for child in children if "popen_loky" in " ".join(child.cmdline())]


def assert_as_without_workers(shared, model, **options):
    model.scorer.cascade.on_accelerator = False
    for one, other in zip(shared, model.predict(NOTES, **options), strict=True):
        assert (one.id, one.text, one.stages) == (other.id, other.text, other.stages)
        close = [
            replace(each, probability=pytest.approx(each.probability, abs=1e-5))
            for each in other.suggestions
        ]
        assert one.suggestions == close


def test_workers_change_no_answer_and_one_thread_drives_the_device(model, caplog):
    drivers, before = set(), workers()
    for network in model.scorer.cascade.architecture.networks.values():
        network.register_forward_hook(lambda *_: drivers.add(threading.current_thread()))
    shared = model.predict(NOTES, explain=True)
    assert len(drivers) == 1
    assert threading.current_thread() not in drivers
    assert "Empty notes, which get no suggestion: 1." in caplog.text
    assert workers() == before

    assert_as_without_workers(shared, model, explain=True)
    assert any(prediction.reasons for prediction in shared)


def test_workers_keep_the_ranker_of_a_blend():
    model = Cascade.load(DATA / "v2-titles", precision="fp32")
    model.scorer.cascade.on_accelerator = True
    assert_as_without_workers(model.predict(NOTES), model)


def test_workers_keep_the_ranker_of_several_diagnoses(quick):
    model = train(toy_notes(8, seed=0), {**quick, "diagnoses": "several", "epochs": 1})
    model.scorer.cascade.on_accelerator = True
    assert_as_without_workers(model.predict(NOTES), model)


def test_a_device_that_fails_ends_the_run_with_its_advice(model, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(overlap, "worker_count", lambda _: 1)
    model.scorer.cascade.architecture.networks[1].register_forward_hook(exhausted)
    before = workers()
    with pytest.raises(CascadeError, match="Lower batch_tokens"):
        model.predict(NOTES)
    assert workers() == before


def test_a_model_on_words_shares_many_notes_among_workers(catalogue_model, monkeypatch):
    texts = ["Neumonía y diabetes tipo 2.", "Nódulo en la mama derecha.", " ", "Gota."] * 7
    notes = [{"id": str(at), "text": text, "age": 60} for at, text in enumerate(texts)]
    counts, started = [], overlap.Workers
    monkeypatch.setattr(overlap, "Workers", lambda *given: counts.append(1) or started(*given))
    with in_language("es"):
        shared = [prediction.to_dict() for prediction in catalogue_model.predict(notes)]
        alone = [catalogue_model.predict([note])[0].to_dict() for note in notes]
    assert counts == [1]
    assert "La nota describe" in shared[-3]["checks"][0]["message"]
    for row in (*shared, *alone):
        for suggestion in (*row["suggestions"], *row["procedures"]):
            suggestion["probability"] = round(suggestion["probability"], 4)
    assert shared == alone


def test_a_process_of_the_callers_own_pool_starts_no_workers(monkeypatch):
    monkeypatch.undo()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(overlap.worker_count, [False, True]) == [0, 0]


def test_a_few_notes_start_no_workers(model, monkeypatch):
    monkeypatch.delattr(overlap, "Workers")
    assert [prediction.id for prediction in model.predict(NOTES[:9])] == [
        n["id"] for n in NOTES[:9]
    ]
