import json
import logging
import signal
import subprocess
import sys

import pytest

from cascade import Cascade, CascadeError, train
from cascade.training.loop import Loop
from cascade.training.workspace import open_workspace
from tests.support.toy import toy_notes, write_jsonl

KILLED_MID_STAGE = """
import os, signal, sys
from cascade import train
from cascade.training.loop import Loop

train_epoch = Loop.train_epoch
def until_killed(loop, epoch, title):
    if title == "type → disease, epoch 3/4":
        os.kill(os.getpid(), signal.SIGKILL)
    return train_epoch(loop, epoch, title)
Loop.train_epoch = until_killed
train(sys.argv[1], {settings}, out=sys.argv[2])
"""


@pytest.fixture
def settings(quick):
    return {**quick, "order": ["type"], "epochs": 4, "test_size": 0, "lexical": False}


def weights_of(model):
    return {path.name: path.read_bytes() for path in (model.folder / "weights").iterdir()}


def interrupt_second_epoch(monkeypatch):
    train_epoch = Loop.train_epoch

    def interrupted(loop, epoch, title):
        if epoch == 2:
            raise KeyboardInterrupt
        return train_epoch(loop, epoch, title)

    monkeypatch.setattr(Loop, "train_epoch", interrupted)


def test_a_killed_run_resumes_from_its_last_epoch_to_the_same_model(tmp_path, settings, caplog):
    data, out = write_jsonl(tmp_path / "notes.jsonl", toy_notes()), tmp_path / "model"
    program = KILLED_MID_STAGE.format(settings=settings)
    assert subprocess.run([sys.executable, "-c", program, data, out]).returncode == -signal.SIGKILL
    assert not out.exists()

    with pytest.raises(CascadeError, match="changed since: epochs"):
        train(data, {**settings, "epochs": 5}, out=out)
    edited = [{**note, "text": note["text"] + " leve"} for note in toy_notes()]
    with pytest.raises(CascadeError, match="changed since: the notes"):
        train(edited, settings, out=out)

    caplog.set_level(logging.INFO)
    resumed = train(data, {**settings, "batch_tokens": 2048}, out=out)
    epochs = [line.split(":")[0] for line in caplog.messages if ": loss" in line]
    assert epochs == ["type → disease, epoch 3/4", "type → disease, epoch 4/4"]
    assert weights_of(resumed) == weights_of(train(data, settings))
    assert {path.name for path in tmp_path.iterdir()} == {"notes.jsonl", "model"}


def test_a_run_that_another_release_began_is_not_resumed(tmp_path, settings, monkeypatch):
    interrupt_second_epoch(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(toy_notes(8), settings, out=tmp_path / "model")
    record = tmp_path / "model.partial" / "run.json"
    begun = json.loads(record.read_bytes())
    del begun["the release"]
    record.write_text(json.dumps(begun))
    with pytest.raises(CascadeError, match="changed since: the release"):
        train(toy_notes(8), settings, out=tmp_path / "model")


def test_two_runs_cant_share_a_folder(tmp_path, settings):
    with open_workspace(tmp_path / "model") as first:
        with pytest.raises(CascadeError, match="Another run is writing"):
            train(toy_notes(), settings, out=tmp_path / "model")
        assert first.folder.is_dir()


def test_the_old_model_stands_until_its_replacement_is_whole(
    tmp_path, settings, chain_model, monkeypatch
):
    out = tmp_path / "model"
    chain_model.save(out)
    with pytest.raises(CascadeError, match="Add overwrite=True"):
        train(toy_notes(), settings, out=out)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_second_epoch(patch)
        train(toy_notes(), settings, out=out, overwrite=True)
    assert weights_of(Cascade.load(out)) == weights_of(chain_model)

    assert train(toy_notes(), settings, out=out, overwrite=True).manifest.order == ["type"]
    assert "stage-3.safetensors" not in weights_of(Cascade.load(out))
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("name", ["model/thesis.docx", "model/README.md", "model.partial/mine.txt"])
def test_other_peoples_files_are_never_replaced(tmp_path, settings, name):
    theirs = tmp_path / name
    theirs.parent.mkdir()
    theirs.write_text("mine")
    with pytest.raises(CascadeError, match=r"(as|change) out\."):
        train(toy_notes(), settings, out=tmp_path / "model", overwrite=True)
    assert theirs.read_text() == "mine"
