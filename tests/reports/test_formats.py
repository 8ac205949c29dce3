"""Results written in version 1 of each format. Never edit them: add a version instead."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from cascade import CascadeError, Config, compare, evaluate
from cascade.reports.comparison_report import comparison_report
from cascade.reports.model_report import model_report
from cascade.reports.rewriting import report
from cascade.reports.sweep_report import sweep_report
from cascade.training.sweeps.sweep import sweep
from cascade.training.sweeps.trials import Trial
from tests.support.toy import toy_notes

FORMATS = Path(__file__).parent / "formats"


def stored(name):
    return json.loads((FORMATS / f"{name}-1.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "page", "words"),
    [
        ("metrics", model_report, "the first suggestion was right for"),
        ("comparison", comparison_report, "notes that neither has seen"),
        ("sweep", sweep_report, "The best cascade (type, 88.9%)"),
    ],
)
def test_stored_results_still_give_their_report(name, page, words):
    assert words in page(stored(name))


def test_a_setting_that_an_old_model_lacks_is_given_no_value():
    results = stored("comparison")
    results["new"]["model"]["settings"] |= {"assertions": True}
    assert '<td>assertions</td><td class="text">–</td>' in comparison_report(results)


def test_a_trial_of_an_unfinished_sweep_is_still_read():
    trial = Trial.load(Config(), FORMATS / "trial-1.json")
    assert trial.figures["accuracy"] == trial.right.mean() == 8 / 9
    assert trial.validation["accuracy"] == trial.figures["lookup_accuracy"] == 1


def test_no_promised_field_has_gone(quick, tmp_path):
    settings = {**quick, "baselines": True, "epochs": 1, "orders": [["type"]]}
    result = sweep(toy_notes(10), settings, out=tmp_path / "out", oracle=True)
    fresh = toy_notes(2, seed=1)
    with (FORMATS / "sweep-1.csv").open(encoding="utf-8-sig") as file:
        assert set(next(csv.reader(file))) <= set(result.trials[0])
    assert set(stored("sweep")) <= set(result.metrics)
    assert set(stored("metrics")) <= set(evaluate(result.best, fresh).metrics)
    assert set(stored("comparison")) <= set(compare(result.best, result.best, fresh).metrics)


@pytest.mark.parametrize(
    ("fixture", "words"),
    [
        ("metrics-1", "Informe del modelo"),
        ("metrics-1-several", "Los que más se le escapan"),
        ("comparison-1", "Modelo anterior"),
        ("comparison-1-several", "Modelo anterior"),
        ("sweep-1", "Informe del barrido"),
        ("drift-1", "notas de entrenamiento"),
    ],
)
def test_stored_results_are_written_again_in_spanish(tmp_path, fixture, words):
    shutil.copy(FORMATS / f"{fixture}.json", tmp_path / f"{fixture.partition('-')[0]}.json")
    assert words in report(tmp_path, language="es").read_text(encoding="utf-8")


def test_a_models_report_is_written_again_as_it_was(coding_model, tmp_path):
    report(coding_model.folder, output=tmp_path / "page.html")
    own = coding_model.folder / "report.html"
    assert (tmp_path / "page.html").read_bytes() == own.read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "holds no results"),
        ('{"format_version": 1}', "damaged"),
        ('{"format_version": 2}', "newer"),
    ],
)
def test_a_folder_without_readable_results_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "metrics.json").write_text(content)
    with pytest.raises(CascadeError, match=message):
        report(tmp_path)
    assert not (tmp_path / "report.html").exists()


def test_the_command_prints_the_page_that_it_wrote(cli, tmp_path):
    shutil.copy(FORMATS / "metrics-1.json", tmp_path / "metrics.json")
    page = Path(cli("report", tmp_path, "--language", "es").out.strip())
    assert "Informe del modelo" in page.read_text(encoding="utf-8")
