"""Real launches of two processes on the CPU."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from cascade import Cascade, train
from tests.support.hub import default_encoder_replica
from tests.support.toy import coded_notes, tiny_encoder, toy_notes, write_catalogue, write_jsonl

SCRIPTS = Path(__file__).parents[2] / "scripts"


def launch(script, *arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # --multi_gpu is accelerate's switch for several processes; with no GPU they use the CPU.
    command = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    command += ["--num_processes", 2, "--main_process_port", port, SCRIPTS / script, *arguments]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment, timeout=400
    )
    assert done.returncode == 0, done.stderr
    return done


def test_two_processes_train_the_model_that_one_would(tmp_path, quick):
    # Odd sizes: some steps leave a process with no note, and validation does not divide in two.
    settings = {**quick, "encoder": str(tiny_encoder(tmp_path / "encoder", dropout=0))}
    settings |= {"order": ["type"], "epochs": 2, "batch_size": 2, "context": "predicted"}
    settings |= {"learning_rate": 1e-3, "head_learning_rate": 1e-3, "batch_tokens": 8}
    settings |= {"split": "random"}
    data = write_jsonl(tmp_path / "notes.jsonl", toy_notes(8))
    alone = train(data, settings)
    sizes = alone.manifest.split_sizes
    assert sizes["train"] % 2 == sizes["validation"] % 2 == 1

    assignments = [f"--set={key}={value}" for key, value in settings.items()]
    done = launch("train.py", "--data", data, "--out", tmp_path / "model", *assignments)
    assert done.stderr.count("type, epoch 1/2") == 1
    for stage, history in Cascade.load(tmp_path / "model").manifest.history.items():
        for together, expected in zip(history, alone.manifest.history[stage], strict=True):
            assert together == pytest.approx(expected, abs=1e-3)


def test_two_processes_adapt_an_encoder_and_train_several_diagnoses(tmp_path, quick):
    # Its head for hidden tokens has an untied bias, which the processes must also share.
    encoder = default_encoder_replica(tmp_path / "encoder")
    settings = {**quick, "encoder": encoder, "epochs": 2, "unlabelled_epochs": 2}
    settings |= {"catalogue": write_catalogue(tmp_path)}
    files = [coded_notes(80), [{"text": note["text"]} for note in toy_notes(8)]]
    data = [f"--data={write_jsonl(tmp_path / f'{n}.jsonl', rows)}" for n, rows in enumerate(files)]
    assignments = [f"--set={key}={value}" for key, value in settings.items()]
    done = launch("train.py", *data, "--out", tmp_path / "model", *assignments)
    assert done.stderr.count("hidden tokens, epoch 2/2") == 1
    assert done.stderr.count("fitting the sources") == 1
    [row] = Cascade.load(tmp_path / "model").predict(["placas escamas. comedones pústulas"])
    assert {s.code for s in row.suggestions if s.selected} == {"L40", "L70"}


def test_two_processes_predict_each_note_once_and_in_order(tmp_path, chain_model):
    notes = [*toy_notes(3, seed=1), *({"id": f"empty{n}", "text": ""} for n in range(3))]
    done = launch("predict.py", chain_model.folder, write_jsonl(tmp_path / "notes.jsonl", notes))
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.stderr.count("Empty notes, which get no suggestion: 3") == 1
    assert [row["id"] for row in rows] == [note["id"] for note in notes]
    assert [row["stages"] for row in rows] == [p.stages for p in chain_model.predict(notes)]
