"""The masked-language-model phase."""

import logging

import pytest
import torch

from cascade import CascadeError, train
from cascade.config import load_config
from cascade.training import adapting, stages
from cascade.training.corpus import split_notes
from cascade.training.loop import Loop
from tests.support.toy import tiny_encoder, toy_notes
from tests.training.test_resume import interrupt_second_epoch, weights_of

UNLABELLED = [{"id": note["id"], "text": note["text"]} for note in toy_notes(10, seed=3)]


@pytest.fixture
def settings(quick):
    return {
        **quick,
        "order": [],
        "epochs": 2,
        "unlabelled_epochs": 3,
        "lexical": False,
        "test_size": 0,
    }


def test_only_words_are_hidden_and_a_fifth_of_them():
    present = torch.arange(22) < torch.tensor([[22], [7], [2]])
    places, counted = adapting._places_to_hide(present)
    assert counted.sum(dim=1).tolist() == [4, 1, 0]
    for row, length in enumerate([22, 7]):
        assert all(0 < place < length - 1 for place in places[row][counted[row]])


@pytest.mark.parametrize("family", ["roberta", "bert"])
def test_the_stages_start_from_an_encoder_that_learned_the_notes(
    settings, family, tmp_path, monkeypatch
):
    adapted, real = [], adapting.adapt_encoder
    monkeypatch.setattr(stages, "adapt_encoder", lambda *a: adapted.append(real(*a)) or adapted[0])
    starts, run = [], Loop.run

    def record(loop, *arguments, **options):
        starts.append({key: value.clone() for key, value in loop.network.trained_weights().items()})
        return run(loop, *arguments, **options)

    monkeypatch.setattr(Loop, "run", record)
    encoder = str(tiny_encoder(tmp_path, family))
    train([toy_notes(), UNLABELLED], settings | {"encoder": encoder, "order": ["type"]})
    [(history, weights)] = adapted
    assert history[-1]["loss"] < 0.9 * history[0]["loss"]
    assert all(torch.equal(starts[1][f"encoder.{key}"], value) for key, value in weights.items())
    assert not all(torch.equal(starts[0][f"encoder.{k}"], value) for k, value in weights.items())


def test_unlabelled_notes_are_anonymized_and_no_held_out_patients(caplog):
    labelled, config = toy_notes(), load_config({"unlabelled_epochs": 1})
    held_out = split_notes(labelled, config).parts["test"][0]
    others = [
        {"id": "a", "text": "Control. Escribir a ana.soto@example.com"},
        {"id": "b", "text": "vuelve a consulta", "patient": held_out.patient},
        {"id": "c", "text": " "},
    ]
    with caplog.at_level(logging.WARNING):
        [text] = split_notes(labelled + others, config).unlabelled
    assert text.startswith("Control.")
    assert "soto" not in text
    assert "held-out patients, parts or dates, set aside: 1" in caplog.text
    assert "empty notes, set aside: 1" in caplog.text


@pytest.mark.parametrize(
    ("split", "inside", "beyond"),
    [("column", "train", "test"), ("date", "2020-01-01", "2024-01-01")],
)
def test_unlabelled_notes_beyond_the_users_split_are_left_out(split, inside, beyond):
    column = "split" if split == "column" else "date"
    labelled = [n | {column: inside if row % 10 else beyond} for row, n in enumerate(toy_notes())]
    others = [
        {"id": "a", "text": "control", column: inside},
        {"id": "b", "text": "alta", column: beyond},
    ]
    config = load_config({"unlabelled_epochs": 1, "split": split})
    assert split_notes(labelled + others, config).unlabelled == ["control"]


def test_with_no_encoder_the_setting_is_said_to_do_nothing(caplog):
    settings = {"encoder": "none", "catalogue": "none", "unlabelled_epochs": 1, "test_size": 0}
    train(toy_notes(8) + UNLABELLED, settings)
    assert "unlabelled_epochs has no effect" in caplog.text
    assert "Rows with no label, set aside: 60" in caplog.text


def test_a_killed_phase_resumes_unless_its_notes_changed(settings, tmp_path, monkeypatch):
    whole = train([toy_notes(8), UNLABELLED], settings)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_second_epoch(patch)
        train([toy_notes(8), UNLABELLED], settings, out=tmp_path / "model")
    with pytest.raises(CascadeError, match="changed since: the notes"):
        train([toy_notes(8), UNLABELLED[1:]], settings, out=tmp_path / "model")
    resumed = train([toy_notes(8), UNLABELLED], settings, out=tmp_path / "model")
    assert weights_of(resumed) == weights_of(whole)
