import json
import sys

import pytest

from cascade.training.inspection import Conflict, LabelCount, inspect_notes

TABLE = """id;nota;diagnóstico;cie10;nhc;peso
1;SECRETO uno;acné;L70.0;a;20
2;secreto  UNO;nevus;D22;a;20
3;SECRETO dos tres;ACNE;L70.1;b;30
3;SECRETO cuatro cinco seis;acné;L70.0;c;30
5;;nevus;D22;;40
6;SECRETO siete;;;c;50
7;una fila;rota
8;SECRETO ocho;nevus;D22;d;50
9;SECRETO nueve;quiste;L72;d;50
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "notas.csv").write_text(TABLE, encoding="cp1252")
    return tmp_path / "notas.csv"


def test_what_was_understood(cli, table):
    run = cli("inspect", table, "--skip-bad", "--min-examples", 2)
    assert json.loads(run.out) == {
        "source": str(table),
        "text_columns": ["nota"],
        "columns": {"id": "id", "label": "diagnóstico", "code": "cie10", "patient": "nhc"},
        "unused_columns": ["peso"],
        "notes": 8,
        "skipped": 1,
        "empty": 1,
        "unlabelled": 1,
        "patients": 4,
        "words": {"min": 2, "median": 2, "p95": 4, "max": 4},
        "duplicate_ids": 1,
        "duplicate_texts": 1,
        "conflicting_texts": 1,
        "conflicts": [{"labels": ["acné", "nevus"], "places": ["line 2", "line 3"]}],
        "labels": [
            {"label": "acné", "notes": 3, "kept": True},
            {"label": "nevus", "notes": 2, "kept": True},
            {"label": "quiste", "notes": 1, "kept": False},
        ],
        "dropped_classes": 1,
        "dropped_notes": 1,
    }


def test_the_label_settings(cli, table, tmp_path):
    (tmp_path / "map.csv").write_text("from,to\nL72,quistes\n")
    settings = ("--label-from", "category", "--label-map", tmp_path / "map.csv")
    run = cli("inspect", table, "--skip-bad", "--min-examples", 1, "--max-classes", 2, *settings)
    found = [tuple(label.values()) for label in json.loads(run.out)["labels"]]
    assert found == [("L70", 3, True), ("D22", 2, True), ("quistes", 1, False)]


def test_a_terminal_shows_tables_and_no_note(cli, table, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    run = cli("inspect", table, "--skip-bad")
    assert "│ dropped " in run.out
    assert "secreto" not in (run.out + run.err).lower()


def test_a_bad_record_is_a_user_mistake(cli, table):
    run = cli("inspect", table)
    assert (run.status, run.out) == (2, "")
    assert "notas.csv, line 8" in run.err


def test_from_python():
    found = inspect_notes(
        [{"text": "a", "label": "x"}, {"text": "a", "label": "y"}], min_examples=1
    )
    assert found.labels == [LabelCount("x", 1, True), LabelCount("y", 1, True)]
    assert found.conflicts == [Conflict(["x", "y"], ["item 1", "item 2"])]
    assert inspect_notes([]).notes == 0


def test_several_diagnoses_a_note(cli, tmp_path):
    rows = ["uno,L40.0; L70.0", "uno,L700|L400", "dos,L40.0 B86", "dos,L40.0", "tres,L20"]
    (tmp_path / "n.csv").write_text("\n".join(["text,codes", *rows]))
    found = json.loads(cli("inspect", tmp_path / "n.csv", "--min-examples", 2).out)
    labels = {one["label"]: one["notes"] for one in found["labels"]}
    assert labels == {"L40.0": 4, "L70.0": 2, "B86": 1, "L20": 1}
    assert found["several_diagnoses"] == {"notes": 3, "median": 2, "max": 2}
    assert (found["covered_share"], found["dropped_notes"]) == (0.6, 1)
    assert [conflict["labels"] for conflict in found["conflicts"]] == [["B86; L40.0", "L40.0"]]


@pytest.mark.parametrize(
    ("header", "common", "advice"),
    [("cie10", 8, "catalogue='cie10'"), ("CIAP-2", 8, "catalogue='FILE'"), ("cie10", 9, None)],
)
def test_a_catalogue_is_advised_under_nine_tenths(caplog, header, common, advice):
    inspect_notes([{"text": "a", header: code} for code in ["S91"] * common + ["S96"]])
    assert advice in caplog.text if advice else "catalogue" not in caplog.text
