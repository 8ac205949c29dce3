import io
import json

import openpyxl
import pandas as pd
import pytest

from cascade.labels.enrichment import enrich, relations_for
from tests.ontology.miniature_umls import tables, write_zip


def _rows(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "Caries, no especificada\r\n\r\nmiopía\r\nMIOPIA \r\nmiopía\r\n"),
        ("headed.txt", "Diagnóstico\nCaries, no especificada\nmiopía\n"),
        ("bare.csv", '"Caries, no especificada"\nmiopía\n'),
        ("labels.csv", "CIE-10;Diagnóstico\nk02;Caries, no especificada\n;miopía\n"),
        ("notes.csv", 'nota,label\nSECRETO,"Caries, no especificada"\nSECRETO,miopía\nSECRETO,\n'),
        ("json.txt", '[{"text": "SECRETO", "dx": "Caries, no especificada"}, {"dx": "miopía"}]'),
    ],
)
def test_every_kind_of_input(cli, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    outcome = cli("enrich", tmp_path / name)
    found = [(row["label"], row["code"], row["site"]) for row in _rows(outcome)]
    assert found == [("Caries, no especificada", "K02", "boca"), ("miopía", "H52", "ojo")]
    assert "SECRETO" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    "text", ["caries\nmiopía\n", "dx\nCaries, no especificada\nmiopía", "code\nK02\nH52"]
)
def test_a_piped_list(cli, monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert [row["code"] for row in _rows(cli("enrich", "-"))] == ["K02", "H52"]


def test_python_inputs():
    frame = pd.DataFrame({"diagnosis": ["caries", "local", "local"], "icd": [None, None, "H52"]})
    for labels in (frame, ["caries", "H52"], {"caries": float("nan"), "local": "h52"}):
        assert [result.code for result in enrich(labels)] == ["K02", "H52"]


def test_a_clinician_edits_the_workbook_and_training_reads_it(cli, tmp_path):
    (tmp_path / "labels.txt").write_text("caries\n=mal local\n", encoding="utf-8")
    assert cli("enrich", tmp_path / "labels.txt", "-o", tmp_path / "relations.xlsx").status == 0
    book = openpyxl.load_workbook(tmp_path / "relations.xlsx")
    assert [cell.value for cell in book.active[2][:3]] == ["=mal local", None, "desconocido"]
    book.active["B2"], book.active["E3"] = "h90", "Importante"
    book.save(tmp_path / "relations.xlsx")
    caries, local = relations_for(
        {"caries": None, "=mal local": None}, table=tmp_path / "relations.xlsx"
    )
    assert (caries["severity"], caries["severity_source"]) == ("importante", "table")
    assert (local["code"], local["site"], local["site_source"]) == ("H90", "oído", "icd10")


def test_the_nomenclature_can_be_switched_off(cli, tmp_path):
    (tmp_path / "labels.txt").write_text("psoriasis\n")
    [paper] = _rows(cli("enrich", tmp_path / "labels.txt"))
    [rules] = _rows(cli("enrich", tmp_path / "labels.txt", "--no-nomenclature"))
    assert (paper["site"], rules["site"]) == ("extremidades", "piel")


def test_import_then_enrich(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    imported = cli("ontology", "import", write_zip(tmp_path / "release.zip", tables()))
    assert (imported.status, imported.out) == (0, "")
    (tmp_path / "labels.txt").write_text("lepra de Willan\n")
    [row] = _rows(cli("enrich", "labels.txt", "--umls", "umls.sqlite"))
    assert (row["code"], row["site_source"], row["linked_by"]) == ("L40", "umls", "umls")


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("a.csv", "text\nSECRETO\n", [], "--label-column"),
        ("a.csv", "label\n", [], "has no labels"),
        ("a.csv", "label\nacné\n", ["--code-column", "cie"], "no column 'cie'"),
        ("a.csv", "label\nacné\n", ["-o", "a.csv"], "is an input"),
        ("a.csv", "label\nacné\n", ["--table", "b.csv"], "does not exist"),
        ("a.txt", "acné\n" + "SECRETO " * 50, [], "line 2: the label or code has over 300"),
        ("a.txt", "", [], "empty"),
    ],
)
def test_mistakes_exit_2_and_quote_no_note(cli, tmp_path, monkeypatch, name, text, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text, encoding="utf-8")
    outcome = cli("enrich", name, *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert "SECRETO" not in outcome.err


@pytest.mark.parametrize(("corpus", "count"), [("referrals", 28), ("codiesp", 29)])
def test_every_label_of_the_corpora_gets_its_relations(cli, shared, corpus, count):
    rows = _rows(cli("enrich", shared / "data/notes" / corpus / "train.jsonl"))
    assert len(rows) == count
    assert [row["label"] for row in rows if row["review"] or "desconocido" in row.values()] == []
