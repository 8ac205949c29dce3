import json
from pathlib import Path

import pytest

from cascade import CascadeError, Config
from cascade.config import load_config
from cascade.training.sweeps.plan import load_plan

CONFIGS = Path(__file__).parents[2] / "configs"


def trainings(plan):
    return sum(row["trainings"] for row in plan.work())


def test_a_dry_run_lists_16_trials_and_31_trainings(cli, tmp_path):
    outcome = cli("sweep", "--data", "notes.csv", "--out", tmp_path / "out", "--dry-run")
    rows = [json.loads(line) for line in outcome.out.splitlines()]
    assert len({row["order"] for row in rows}) == len(rows) == 16
    assert "16 trials, 31 trainings" in outcome.err
    assert not list(tmp_path.iterdir())


def test_a_fused_order_is_one_training():
    assert trainings(load_plan(Config(architecture="fused"))) == 16


def test_the_grid_multiplies_and_repeats_count_once():
    plan = load_plan(
        {"orders": [["type", "site"], ["type"], ["type"]], "epochs": [1, 2]},
        ["seed=[3, 4]", "learning_rate=[1e-4, 0.0001]"],
    )
    assert (plan.trials, trainings(plan), plan.base.seed) == (8, 16, 3)


@pytest.mark.parametrize(
    ("name", "count", "differing"),
    [
        ("orders", 31, set()),
        ("encoders", 10, set()),
        ("thresholds", 35, {"max_classes"}),
        ("hyperparameters", 18, {"batch_size", "epochs"}),
    ],
)
def test_the_shipped_sweeps_follow_the_papers_recipe(name, count, differing):
    path = CONFIGS / f"sweep-{name}.yaml"
    plan, paper = load_plan(path), load_config(CONFIGS / "paper.yaml").replace(order=[])
    assert trainings(plan) == count
    assert f"{count} trainings" in path.read_text(encoding="utf-8")
    assert {key for key, value in plan.base if getattr(paper, key) != value} == differing


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("orders=[type, site]", "list of lists"),
        ("orders=[]", "list of lists"),
        ("orders=[[type, type]]", "twice"),
        ("epochs=[]", "empty list"),
        ("epochs=[3, 0]", "epochs: Input should be greater"),
        ("test_size=[0.1, 0.2]", "takes one value"),
        ("seeds=[0, 1]", "Did you mean seed"),
        ("grid={seed: [0, 1]}", "setting itself a list"),
    ],
)
def test_mistakes_are_named(assignment, words):
    with pytest.raises(CascadeError, match=words):
        load_plan(None, [assignment])
