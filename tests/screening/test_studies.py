"""The published figures, and what is particular to each study."""

from dataclasses import replace

import numpy as np
import pytest

from cascade.screening import TableOptions, screen, studies
from tests.reports.browser import open_page
from tests.screening.tables import eyes, masses

INDICES = ["rmi1", "rmi2", "rmi3", "rmi4"]


def test_the_indices_reproduce_the_adnexal_study(shared):
    results = screen("adnexal", shared / "data/screening/adnexal.csv", models=INDICES).results
    models = results["models"]
    assert results["index_checks"] == dict.fromkeys(INDICES, 244)
    assert [round(models[name]["auc"], 4) for name in INDICES] == [0.9102, 0.9241, 0.9140, 0.9215]
    assert [models[name]["youden"]["cutoff"] for name in INDICES] == [108, 184, 234, 608]
    assert models["rmi2"]["auc_ci"] == pytest.approx([0.87867, 0.96943], abs=5e-6)
    (pair,) = (c for c in results["comparisons"] if (c["first"], c["second"]) == ("rmi2", "rmi3"))
    assert (pair["z"], pair["p"]) == pytest.approx((2.23785, 0.02523), abs=5e-6)


@pytest.mark.parametrize(
    ("signs", "menopause", "diameter", "expected"),
    [
        (0, 1, 6.9, [0, 50, 50, 50]),
        (1, 3, 7, [150, 200, 150, 400]),
        (2, 1, 3, [150, 200, 150, 200]),
    ],
)
def test_an_index_meets_its_usual_cutoff_in_its_own_units(signs, menopause, diameter, expected):
    model = screen("adnexal", masses(), models=INDICES).model
    woman = masses(1).assign(menopausica=menopause, diam_lesion=diameter, ca125=50)
    woman.iloc[0, 1:6] = [int(sign < signs) for sign in range(5)]
    rows = [model.apply(woman, model=name)[0] for name in INDICES]
    assert [row["score"] for row in rows] == expected
    assert [row["positive"] for row in rows] == list(np.array(expected) >= [200, 200, 200, 450])


def test_a_table_whose_own_index_differs_is_told():
    results = screen("adnexal", masses().assign(IRM2=-1), models=["rmi2"]).results
    assert results["warnings"] == [
        "The table's own rmi2 differs from ours in 60 rows. Ours is used."
    ]


def test_the_published_split_shows_its_spread(monkeypatch, tmp_path):
    monkeypatch.setattr("cascade.screening.protocols.SPREAD_SPLITS", 3)
    run = screen(
        "adnexal", masses(), protocol="published", models=["rmi2", "logistic"], out=tmp_path
    )
    index, logistic = run.results["models"].values()
    assert (index["rows"], logistic["rows"]) == (60, 12)
    assert logistic["spread"]["aucs"][0] == logistic["auc"]
    assert len(set(logistic["spread"]["aucs"])) > 1
    assert "over 3 splits" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("protocol", "sensitivity", "specificity"), [("published", 0.94, 0.97), ("nested", 0.92, 0.98)]
)
def test_keratoconus_on_cornorb(shared, protocol, sensitivity, specificity):
    table = shared / "data/screening/keratoconus_cornorb.csv"
    results = screen("keratoconus", table, protocol=protocol).results
    assert results["data"]["patients"] == 149
    assert list(results["models"]) == ["svm_refraction", "svm_keratometry", "svm"]
    refraction, keratometry, svm = results["models"].values()
    assert refraction["auc"] < keratometry["auc"] < svm["auc"]
    assert svm["sensitivity"] == pytest.approx(sensitivity, abs=0.02)
    assert svm["specificity"] == pytest.approx(specificity, abs=0.02)


def test_the_studys_winner_with_patients_grouped(shared, monkeypatch):
    monkeypatch.setattr(studies, "SHORT_GRID", [studies.WINNER])
    table = shared / "data/screening/keratoconus_cornorb.csv"
    svm = screen("keratoconus", table, models=["svm"]).results["models"]["svm"]
    assert (svm["sensitivity"], svm["specificity"]) == pytest.approx((0.94, 0.97), abs=0.015)


def test_a_column_that_gives_the_outcome_away_is_pointed_out():
    table = eyes().assign(stage=lambda eye: 2 * eye["queratocono"])
    options = TableOptions(target="queratocono", positive="1")
    (warning,) = screen("custom", table, options=options, models=["logistic"]).results["warnings"]
    assert warning.startswith("stage alone separates")


def test_topography_is_a_further_rung_and_a_grade_is_not_topography():
    table = eyes().assign(
        ISV=np.arange(48) % 7, Elevación_post=np.arange(48) % 5, odd=np.arange(48)
    )
    table["grade"] = table["queratocono"] * 2
    results = screen("keratoconus", table, protocol="published").results
    assert results["models"]["svm_topography"]["features"][7:] == ["ISV", "Elevación_post"]
    assert results["data"]["unused_columns"] == ["odd", "grade"]
    named = screen(
        "keratoconus", table, protocol="published", options=TableOptions(features=["odd"])
    )
    assert named.results["models"]["svm_topography"]["features"][7:] == ["odd"]


def test_a_prescription_scores_the_same_with_a_plus_cylinder():
    minus = eyes()
    model = screen("keratoconus", minus, models=["svm"]).model
    plus = minus.assign(
        esfera=minus["esfera"] + minus["cilindro"],
        cilindro=-minus["cilindro"],
        eje=(minus["eje"] + 90) % 180,
    )
    scores = [[row["score"] for row in model.apply(table)] for table in (minus, plus)]
    assert scores[1] == pytest.approx(scores[0], abs=1e-5)


def test_the_full_grids_winner_is_used(monkeypatch):
    settings = [{"kernel": "rbf", "C": 1, "gamma": 0.001}, {"kernel": "linear", "C": 1}]
    short = replace(studies.find_study("keratoconus"), full_grid=settings)
    monkeypatch.setattr(studies, "STUDIES", [short])
    results = screen("keratoconus", eyes(), protocol="published", full_grid=True).results
    assert (results["models"]["svm"]["setting"], results["full_grid"]) == (settings[1], 2)


def test_breast_reproduces_the_published_accuracy():
    results = screen("breast", protocol="published", models=["xgboost"]).results
    assert (results["data"]["positive"], results["data"]["positives"]) == ("malignant", 212)
    assert round(results["models"]["xgboost"]["accuracy"], 4) == 0.9789
    assert results["models"]["xgboost"]["holdout"]["rows"] == 171


def test_nested_the_svm_beats_xgboost_and_the_report_says_so(tmp_path):
    models = screen("breast", models=["xgboost", "svm"], out=tmp_path).results["models"]
    assert models["svm"]["accuracy"] == pytest.approx(0.978, abs=0.01)
    assert models["xgboost"]["accuracy"] == pytest.approx(0.962, abs=0.01)
    assert "svm beats xgboost" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_every_column_of_the_report_is_in_view(tmp_path):
    screen("breast", models=["naive_bayes"], out=tmp_path)
    hidden = "tables => tables.map(table => table.scrollWidth - table.clientWidth)"
    with open_page(tmp_path / "report.html", width=1100) as page:
        assert set(page.eval_on_selector_all(".wide", hidden)) == {0}
