"""Results written in version 1 of each format. Never edit them: add a version instead."""

import csv
import json
from pathlib import Path

import pytest

from cascade import Config, compare, evaluate
from cascade.reports.comparison_report import comparison_report
from cascade.reports.model_report import model_report
from cascade.reports.sweep_report import sweep_report
from cascade.training.sweeps.sweep import sweep
from cascade.training.sweeps.trials import Trial
from tests.support.toy import toy_notes

FORMATS = Path(__file__).parent / "formats"


def stored(name):
    return json.loads((FORMATS / f"{name}-1.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "report", "words"),
    [
        ("metrics", model_report, "Its first suggestion is right for"),
        ("comparison", comparison_report, "notes that neither has seen"),
        ("sweep", sweep_report, "The best cascade (type, 88.9%)"),
    ],
)
def test_stored_results_still_give_their_report(name, report, words):
    assert words in report(stored(name))


def test_a_setting_that_an_old_model_lacks_has_changed_only_if_it_acts_differently():
    results = stored("comparison")
    results["new"]["model"]["settings"] |= {"baselines": True, "assertions": True}
    changed = comparison_report(results).partition('id="changed"')[2].partition("</table>")[0]
    assert '<td>assertions</td><td class="text">false</td>' in changed
    assert "baselines" not in changed


def test_a_trial_of_an_unfinished_sweep_is_still_read():
    trial = Trial.load(Config(), FORMATS / "trial-1.json")
    assert trial.figures["accuracy"] == trial.right.mean() == 8 / 9
    assert trial.validation["accuracy"] == trial.figures["lookup_accuracy"] == 1


def test_no_promised_field_has_gone(quick, tmp_path):
    settings = {**quick, "epochs": 1, "orders": [["type"]]}
    result = sweep(toy_notes(10), settings, out=tmp_path / "out", oracle=True)
    fresh = toy_notes(2, seed=1)
    with (FORMATS / "sweep-1.csv").open(encoding="utf-8-sig") as file:
        assert set(next(csv.reader(file))) <= set(result.trials[0])
    assert set(stored("sweep")) <= set(result.metrics)
    assert set(stored("metrics")) <= set(evaluate(result.best, fresh).metrics)
    assert set(stored("comparison")) <= set(compare(result.best, result.best, fresh).metrics)
