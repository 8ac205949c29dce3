"""Each main job once, for scripts/check_install.sh to run in a new environment."""

import importlib
import os
import pkgutil
from importlib.util import find_spec

import pytest
from fastapi.testclient import TestClient

from cascade import Cascade
from cascade.demo.notes import synthetic_notes
from cascade.records.output import write_rows
from cascade.serving.app import build_app
from cascade.serving.settings import Settings
from tests.records import documents
from tests.support.machine import ROOT
from tests.support.toy import toy_notes

IS_LIGHT = os.environ.get("INSTALL_KIND") == "light"
whole_only = pytest.mark.skipif(IS_LIGHT, reason="a light install leaves it out")
light_only = pytest.mark.skipif(not IS_LIGHT, reason="only a light install lacks torch")
NOTE = "Placas con escamas en los codos."


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(toy_notes(), tmp_path / "notes.xlsx")

    def run(*arguments, status=0):
        done = cli(*arguments)
        assert done.status == status, done.err
        return done.out + done.err

    return run


def served_code(folder):
    app = build_app(lambda: Cascade.load(folder), Settings())
    with TestClient(app, base_url="http://127.0.0.1") as client:
        answer = client.post("/v1/predict", json={"notes": [{"text": NOTE}]})
    app.state.engine.close()
    return answer.json()["predictions"][0]["suggestions"][0]["code"]


def test_a_model_with_no_encoder_trains_predicts_and_serves(run):
    run("train", "--data", "notes.xlsx", "--out", "model", "--set=encoder=none")
    run("predict", "model", "notes.xlsx", "-o", "review.html")
    run("review", "add", "model", "notes.xlsx", "--store", "review.db")
    assert served_code("model").startswith("L40")


def test_documents_are_read_and_masked(run, tmp_path):
    text = f"Paciente: Rosa Fuentes Soto. {NOTE}"
    (tmp_path / "note.xml").write_text(documents.cda(documents.section(text)), encoding="utf-8")
    (tmp_path / "note.pdf").write_bytes(documents.pdf(text))
    (tmp_path / "note.docx").write_bytes(documents.word(f"<w:p>{documents.run(text)}</w:p>"))
    for name in ("note.xml", "note.pdf", "note.docx"):
        masked = run("anonymize", name)
        assert "escamas" in masked and "Fuentes" not in masked
    assert len(synthetic_notes()) > 100


@light_only
def test_what_needs_torch_says_so(run):
    assert not find_spec("torch") and not find_spec("transformers")
    assert "light install" in run("doctor")
    assert "encoder=none" in run("train", "--data", "notes.xlsx", "--out", "model", status=2)


def test_an_optimized_model_is_served():
    assert served_code(ROOT / "tests/data/optimized-0.1")


@whole_only
def test_an_encoder_is_trained_and_optimized(run, quick):
    settings = {**quick, "architecture": "fused", "unlabelled_epochs": 1}
    assignments = [f"--set={key}={value}" for key, value in settings.items()]
    run("train", "--data", "notes.xlsx", "--out", "model", *assignments)
    run("optimize", "model", "--out", "optimized")
    run("predict", "optimized", "notes.xlsx", "-o", "suggestions.parquet")
    import pandas as pd

    found = Cascade.load("optimized").predict_frame(pd.DataFrame({"text": [NOTE]}, index=[7]))
    assert found.loc[7, "code_1"].startswith("L40")


@whole_only
@pytest.mark.parametrize("package", ["anonymize", "ontology", "cascade"])
def test_every_module_imports(package):
    for module in pkgutil.walk_packages([str(ROOT / package)], f"{package}."):
        if not module.name.endswith("__main__"):
            assert importlib.import_module(module.name)
