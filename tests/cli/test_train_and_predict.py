import csv
import json

import pytest

from cascade import train
from tests.support.toy import toy_notes, write_jsonl


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("texto;sala\ncomedones espalda;007\n;008\nplacas codos;009\n", encoding="utf-8")
    return path


def test_train_reports_its_test_figures_on_stdout_and_progress_on_stderr(cli, tmp_path, quick):
    data = write_jsonl(tmp_path / "notes.jsonl", toy_notes())
    assignments = [f"--set={key}={value}" for key, value in {**quick, "order": "[site]"}.items()]
    done = cli("train", "--data", data, "--out", tmp_path / "model", *assignments)
    assert done.status == 0, done.err
    assert json.loads(done.out)["accuracy"] == 1
    assert "site → disease, epoch 8/8" in done.err


def test_piped_predictions_are_json_lines(cli, chain_model, notes):
    done = cli("predict", chain_model.folder, notes, "-k", 3, "--keep", "sala")
    first, empty, _ = map(json.loads, done.out.splitlines())
    assert " ".join(first) == "id sala suggestions relations stages model outside checks"
    assert [" ".join(s) for s in first["suggestions"]] == ["label code probability mentions"] * 3
    assert (first["id"], first["sala"], first["suggestions"][0]["label"]) == ("1", "007", "acné")
    assert (empty.pop("model"), empty.pop("outside")) == (chain_model.manifest.id, True)
    assert empty.pop("checks") == []
    assert empty == {"id": "2", "sala": "008", "suggestions": [], "relations": {}, "stages": {}}
    assert "Empty notes, which get no suggestion: 1" in done.err


def test_a_table_has_the_same_flat_columns_in_every_row(cli, chain_model, notes, tmp_path):
    flags = ["--coverage", 0.8, "--min-confidence", 0.5, "--explain", "-o", tmp_path / "out.csv"]
    assert cli("predict", chain_model.folder, notes, *flags).status == 0
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    first, empty, _ = csv.DictReader(lines)
    assert (first["label_1"], first["code_1"], first["site"]) == ("acné", "L70", "todo")
    assert (first["set"], first["stage_disease"]) == ("acné", "acné")
    assert first["reasons"] == "comedones espalda"
    assert (empty["label_1"], empty["set_size"], empty["review"].lower()) == ("", "0", "true")


def test_an_html_output_is_the_review_page(cli, chain_model, notes, tmp_path):
    assert cli("predict", chain_model.folder, notes, "-o", tmp_path / "review.html").status == 0
    assert "comedones espalda</mark>" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_a_replaced_review_page_stays_as_private_as_it_was(cli, chain_model, notes, tmp_path):
    page = tmp_path / "review.html"
    page.touch(mode=0o600)
    assert cli("predict", chain_model.folder, notes, "-o", page).status == 0
    assert page.stat().st_mode & 0o777 == 0o600


def test_a_relation_never_takes_another_columns_place(cli, quick, notes, tmp_path):
    table = tmp_path / "relations.csv"
    table.write_text("label,set\nacné,folículo\n", encoding="utf-8")
    model = train(toy_notes(), {**quick, "order": [], "relations": table, "test_size": 0})
    cli("predict", model.folder, notes, "--coverage", 0.8, "-o", tmp_path / "out.csv")
    first, *_ = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (first["set"], first["relation_set"]) == ("acné", "folículo")


def test_mistakes_exit_2_with_a_short_message(cli, chain_model, notes, tmp_path):
    model, before = chain_model.folder, notes.read_bytes()
    for arguments, message in [
        (["predict", tmp_path / "nothing", notes], "is not a model: no such folder"),
        (["predict", model, notes, "-o", notes], "is an input"),
        (["predict", model, notes, "-o", model / "relations.csv"], "inside the model's folder"),
        (["predict", model, notes, "-o", model / "review.html"], "inside the model's folder"),
        (["demo", "--notes", notes, "--out", tmp_path / "m"], "--notes writes the synthetic"),
        (["predict", model, notes, "--keep", "planta"], "planta"),
        (["predict", model, notes, "--keep", "site"], "the output has a field of that name"),
        (["predict", model, notes, "--device", "cuda:99"], "Try --device cpu"),
        (["train", "--data", notes, "--out", tmp_path / "m", "--set", "epocs=1"], "epochs?"),
        (["train", "no.yaml", "--data", notes, "--out", tmp_path / "m"], "no such config file"),
    ]:
        done = cli(*arguments)
        assert (done.status, done.out) == (2, "")
        assert message in done.err
        assert len(done.err.splitlines()) <= 3
    assert notes.read_bytes() == before


def test_a_terminal_gets_a_table_that_fits(cli, chain_model, notes, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "140")
    shown = cli("predict", chain_model.folder, notes).out
    assert "probability_2" in shown
    assert "stage_" not in shown
