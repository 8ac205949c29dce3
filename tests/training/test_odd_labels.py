"""Labels that a model with a catalogue must not learn, or not in silence."""

import csv

import pytest

from cascade import CascadeError, train
from tests.support.toy import CODED, write_catalogue, write_jsonl

WORDS = ("primera", "segunda", "tercera", "cuarta")


@pytest.fixture
def settings(tmp_path):
    return {"catalogue": write_catalogue(tmp_path), "encoder": "none", "baselines": False}


def notes_with(*odd):
    usual = [{"text": title, "label": title, "code": code} for code, (title, _) in CODED.items()]
    return [row | {"text": f"{row['text']}, {w} visita"} for row in usual for w in WORDS] + [*odd]


def test_a_label_with_no_code_and_one_patient_stays_out_of_the_folder(settings):
    odd = [
        {"text": f"Molestias en la {w} falange", "label": f"ver a Zubizarreta {w}"} for w in WORDS
    ]
    model = train(notes_with(*odd), settings)
    files = [path for path in model.folder.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"zubizarreta" in path.read_bytes().lower()] == []
    assert all(
        each.code for each in model.predict(["Molestias en la falange"], k=99)[0].suggestions
    )


def test_a_false_code_is_no_suggestion_though_it_has_a_label(settings, caplog):
    odd = [{"text": f"Caries en la {w} muela", "label": "caries", "code": "KO2"} for w in WORDS]
    [row] = train(notes_with(*odd), settings).predict(["Caries en la muela"], k=99)
    assert "KO2" not in [each.code for each in row.suggestions]
    assert "(KO2)" in caplog.text


def test_procedures_of_another_system_are_counted(settings, caplog):
    train([row | {"procedures": ["0DTJ4ZZ", "47.01"]} for row in notes_with()], settings)
    assert "procedures that are no icd10pcs code" in caplog.text


def test_a_label_map_needs_notes(settings, tmp_path):
    (tmp_path / "map.csv").write_text("from,to\nH52.1,Ojos\n", encoding="utf-8")
    with pytest.raises(CascadeError, match="label_map changes the labels of notes"):
        train(None, settings | {"label_map": tmp_path / "map.csv"})


def test_the_last_stage_names_a_diagnosis_and_never_a_procedure(settings):
    model = train([row | {"procedures": ["0DTJ4ZZ"]} for row in notes_with()], settings)
    [row] = model.predict(["Apendicectomía laparoscópica."])
    assert row.procedures[0].probability > row.suggestions[0].probability
    assert row.stages == {"disease": row.suggestions[0].label}


def test_a_column_of_icd_9_procedures_is_named(settings, caplog):
    train([row | {"procedures": "47.01"} for row in notes_with()], settings)
    assert "the column procedures is not read" in caplog.text


def test_one_note_calibrates_nothing(settings):
    assert not train(notes_with()[:1], settings | {"test_size": 0}).manifest.is_calibrated


def test_a_model_of_procedures_files_them_as_procedures(cli, tmp_path):
    named = {"0DTJ4ZZ": "Apendicectomía laparoscópica", "0FT44ZZ": "Colecistectomía laparoscópica"}
    rows = [{"text": f"{name}, {w} vez", "code": c} for c, name in named.items() for w in WORDS]
    model = train(rows, {"encoder": "none", "test_size": 0})
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"text": named["0DTJ4ZZ"]}])
    for form in ((), ("--format", "table")):
        assert cli("predict", model.folder, notes, *form, "-o", tmp_path / "r.csv").status == 0
        with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
            [row] = csv.DictReader(file)
        assert (row["procedures"], row.get("principal", "")) == ("0DTJ4ZZ", "")
