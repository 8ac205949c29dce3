import csv
import json
import logging
import signal
import subprocess
import sys

import pytest

from cascade import Cascade, CascadeError, evaluate, train
from cascade.training import stages
from cascade.training.sweeps import runner as sweep_runner
from cascade.training.sweeps.sweep import sweep
from tests.reports.browser import open_page
from tests.support.toy import toy_notes, write_jsonl
from tests.training.test_launch import launch

NOTES = toy_notes(per_class=10)
# Dies without a chance to tidy up, in the middle of its fourteenth stage.
KILLED_SWEEP = """
import gc, logging, os, signal, sys
from cascade.cli.main import main

class Killer(logging.Handler):
    started = 0
    def emit(self, record):
        gc.freeze()
        self.started += "epoch 1/2" in record.getMessage()
        if self.started == 14:
            os.kill(os.getpid(), signal.SIGKILL)

logging.getLogger("cascade").addHandler(Killer())
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def brief(quick):
    return {**quick, "epochs": 2, "batch_size": 8, "anonymize": "none", "test_size": 0.25}


def arguments(folder, settings):
    notes = write_jsonl(folder / "notes.jsonl", NOTES)
    assignments = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    return ["--data", str(notes), "--out", str(folder / "out"), *assignments]


def table(folder):
    with (folder / "sweep.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, brief):
    """A sweep of every order, and how many stages' weights were on disk at each trial."""
    out, held = tmp_path_factory.mktemp("sweep") / "out", []
    record_trial = sweep_runner.record_trial

    def counting(*given, **named):
        held.append(len(list(out.parent.rglob("weights.safetensors"))))
        record_trial(*given, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep_runner, "record_trial", counting)
        return sweep(NOTES, {**brief, "baselines": True}, out=out), held


def test_killed_and_resumed_it_trains_31_stages_and_gives_the_same_table(
    cli, tmp_path, brief, unbroken
):
    given = ["sweep", *arguments(tmp_path, brief)]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_SWEEP, *given], capture_output=True, text=True
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert not (tmp_path / "out").exists()

    changed = cli(*given, "--set", "seed=[0, 1]")
    assert changed.status == 2
    assert "have changed since: seed" in changed.err

    resumed = cli(*given)
    assert resumed.status == 0, resumed.err
    assert "resuming after epoch 1" in resumed.err
    assert [run.count("epoch 2/2: loss") for run in (killed.stderr, resumed.err)] == [13, 31 - 13]
    assert table(tmp_path / "out") == table(unbroken[0].best.parent)
    assert json.loads(resumed.out)["best"] is True
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.jsonl", "out"]
    assert "--overwrite" in cli(*given).err


def test_only_the_weights_of_the_trial_and_of_the_leader_are_on_disk(unbroken):
    result, held = unbroken
    assert len(held) == 16
    assert max(held) <= 4 + 4
    assert {p.name for p in result.best.parent.iterdir()} == {
        "best",
        "report.html",
        "sweep.csv",
        "sweep.json",
    }


def test_the_winner_leads_on_validation_and_is_ready_to_predict(unbroken):
    result, _ = unbroken
    [winner] = [trial for trial in result.trials if trial["best"]]
    assert winner["validation_accuracy"] == max(t["validation_accuracy"] for t in result.trials)
    model = Cascade.load(result.best)
    assert (" > ".join(model.manifest.order) or "single") == winner["order"]
    assert model.predict(["comedones pústulas espalda"])[0].suggestions[0].label == "acné"
    # The trial was bare, and best/ adds the blend to those same weights.
    metrics = json.loads((result.best / "metrics.json").read_bytes())
    assert metrics["parts"]["cascade"]["accuracy"] == pytest.approx(winner["accuracy"], abs=1e-6)
    assert result.metrics["blended_accuracy"] == metrics["accuracy"]


def test_a_trial_is_what_train_gives_for_its_order(unbroken, brief):
    bare = {**brief, "order": ["site", "type"], "lexical": False, "temperature": False}
    model = train(NOTES, bare)
    metrics = json.loads((model.folder / "metrics.json").read_bytes())
    trial = next(trial for trial in unbroken[0].trials if trial["order"] == "site > type")
    for name in ("accuracy", "macro_f1", "top_k_f1"):
        assert trial[name] == pytest.approx(metrics[name], abs=1e-6)


def test_the_report_answers_both_questions(unbroken):
    with open_page(unbroken[0].best.parent / "report.html") as page:
        verdict = page.inner_text("#verdict")
        assert "the single model (" in verdict
        assert "the best baseline (TF-IDF" in verdict
        assert page.locator("#orders tbody tr").count() == 16
        assert page.locator("#baselines tbody tr").count() == 4
        assert page.locator("#oracle").count() == 0
        assert "comedones" not in page.content()


def test_a_grid_averages_seeds_within_one_threshold_and_outlives_failures(tmp_path, brief):
    # Two classes are common. The others' notes say nothing, so the task is easier without them.
    common = [n for n in toy_notes(per_class=20) if n["label"] in ("acné", "psoriasis")]
    rare = [n for n in toy_notes(per_class=10, seed=1) if n["label"] not in ("acné", "psoriasis")]
    notes = common + [{**note, "text": f"control {at}"} for at, note in enumerate(rare)]
    grid = {
        "orders": [["type"]],
        "min_examples": [5, 15, 1000],
        "learning_rate": [1e30, 1e-2],
        "epochs": 4,
        "seed": [7, 8],
        "split": "random",
    }
    result = sweep(notes, {**brief, **grid}, out=tmp_path / "out", oracle=True)
    assert [t["status"] for t in result.trials] == ["failed", "failed", "ok", "ok"] * 2 + [
        "failed"
    ] * 4
    assert "not a number" in result.trials[0]["error"]
    assert "Lower min_examples" in result.trials[-1]["error"]

    settings = Cascade.load(result.best).manifest.settings
    assert (settings["min_examples"], settings["seed"]) == (5, 7)
    hard, easy = (threshold["ranking"][0] for threshold in result.metrics["thresholds"])
    assert easy["validation_accuracy"] > hard["validation_accuracy"]
    seeds = [trial["validation_accuracy"] for trial in result.trials[2:4]]
    assert hard["validation_accuracy"] == pytest.approx(sum(seeds) / 2, abs=1e-6)
    with open_page(tmp_path / "out" / "report.html") as page:
        assert "The single model was not measured" in page.inner_text("#verdict")
        assert page.locator("#thresholds tbody tr").count() == 2
        assert page.locator("#failures tbody tr").count() == 8
        assert "Lookup's accuracy" in page.inner_text("#oracle")


def test_a_stage_that_fails_is_tried_once_and_its_message_stays_out(tmp_path, brief, monkeypatch):
    tried, train_stage = [], stages.train_stage

    def failing(job, prefix, target):
        if target == "type":
            tried.append(target)
            raise KeyError("Ana Ruiz")
        return train_stage(job, prefix, target)

    monkeypatch.setattr(stages, "train_stage", failing)
    orders = {"orders": [[], ["type"], ["type", "site"]], "encoder": [brief["encoder"], "./absent"]}
    result = sweep(NOTES, {**brief, **orders}, out=tmp_path / "out")
    errors = [trial["error"] for trial in result.trials]
    assert errors[:3] == [None, "Internal error: KeyError.", "Internal error: KeyError."]
    assert all("no such folder" in error for error in errors[3:])
    assert tried == ["type"]


@pytest.mark.parametrize("settings", [{"architecture": "fused"}, {"context": "predicted"}])
def test_without_test_notes_nothing_is_called_a_test(tmp_path, brief, settings, caplog):
    caplog.set_level(logging.INFO)
    orders = {"orders": [["type"], ["type", "site"]], "test_size": 0}
    result = sweep(NOTES, {**brief, **orders, **settings}, out=tmp_path / "out")
    assert caplog.text.count("epoch 2/2: loss") == (2 if "architecture" in settings else 4)
    assert "accuracy" not in result.trials[0]
    assert "Nothing was tested" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert evaluate(result.best, toy_notes(3, seed=2)).metrics["notes"] == 18


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"validation_size": 0}, "Raise validation_size"),
        ({"orders": [["colour"]]}, "no relation is called colour"),
        ({"encoder": "./absent"}, "no such folder"),
        ({"orders": [[]], "learning_rate": 1e30}, "No trial finished"),
    ],
)
def test_a_sweep_that_cannot_succeed_says_why_and_leaves_nothing(tmp_path, brief, settings, words):
    with pytest.raises(CascadeError, match=words):
        sweep(NOTES, {**brief, **settings}, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_files_is_left_alone(tmp_path, brief):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(CascadeError, match="did not write"):
        sweep(NOTES, brief, out=tmp_path, overwrite=True)


def test_two_processes_share_a_sweep_and_its_failures(tmp_path, brief):
    grid = {"orders": [[], ["type"]], "learning_rate": [1e30, 0.01], "lexical": False}
    done = launch("sweep.py", *arguments(tmp_path, {**brief, **grid}))
    assert [row["status"] for row in table(tmp_path / "out")] == ["failed", "failed", "ok", "ok"]
    assert json.loads(done.stdout)["order"] in ("single", "type")
    assert len(Cascade.load(tmp_path / "out" / "best").labels) == 6
