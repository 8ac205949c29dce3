"""Corrections reach the next model, and models can be traced from a patient."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonymize import Anonymizer
from cascade import CascadeError, Config, ReadOptions, compare, train
from cascade.models.masked_text import is_same_text
from cascade.models.patients import patient_groups
from cascade.note import Diagnosis
from cascade.records.output import write_rows
from cascade.serving.review.desk import Desk
from cascade.serving.review.exporting import export_decisions
from cascade.serving.review.intake import add_notes
from cascade.serving.review.queue import Filter
from cascade.serving.review.sheets import diagnoses_in
from cascade.serving.review.store import Store
from cascade.training.corpus import split_notes
from cascade.training.sources import read_sources
from tests.serving.support import DISEASES, WORDS_ONLY, code_next, decide, notes

RAW, MASKED = "Acude Ramón Ibáñez con placas.", "Acude [Entidad] con placas."
PSEUDONYM = "P" + "0a" * 10


def merged(*sources, **options):
    return [(n.text, n.label) for n in read_sources(list(sources), ReadOptions(**options))]


def row(text, label, **fields):
    return {"text": text, "label": label, **fields}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (row(RAW, "a", id="n1"), row(RAW.upper(), "b", id="n1")),
        (row(RAW, "a", id="n1"), row(RAW, "b")),
        (row(RAW, "a", id="n1", patient="7"), row(MASKED, "b", id="n1", patient=PSEUDONYM)),
        (row(RAW, "a", id="n1"), row(MASKED, "b", id="other")),
        # Masked with the help of a name that this source lacks.
        (row("Ve a lucero mal.", "a", id="n1"), row("Ve a [Entidad] mal.", "b", id="n1")),
    ],
)
def test_a_later_label_replaces_an_earlier_one(earlier, later):
    assert merged([earlier], [later]) == [(earlier["text"], "b")]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ([row("caries", "a")], row("caries profunda", "b")),
        (
            [row(RAW, "a"), row(MASKED + ".", "a", patient="3")],
            row(RAW.replace("Ramón", "Luis") + " Sí", "b"),
        ),
        ([row(RAW, "a")], row(RAW.replace("Ramón", "Luis"), "b")),
        ([row("control", "a", patient="1")], row("control", "b", patient="2")),
        ([row("control", "a", patient=p) for p in "12"], row("control", "b", id="x")),
    ],
)
def test_other_notes_are_kept_beside_it(earlier, later):
    assert merged(earlier, [later]) == [(each["text"], each["label"]) for each in [*earlier, later]]


def test_the_last_label_wins_and_a_missing_one_changes_nothing():
    sources = [[row(RAW, label)] for label in ("a", "b", "c", "")]
    assert merged(*sources) == [(RAW, "c")]


def test_row_numbers_tie_no_notes_of_two_sources_together():
    read = read_sources([[row("caries", "a")], [row("gota", "b")]], ReadOptions())
    assert [note.id for note in read] == ["1", "2:1"]


def test_a_pseudonym_joins_its_patient():
    later = [row(MASKED, "b", patient=PSEUDONYM), row("otra", "b", patient=PSEUDONYM)]
    read = read_sources([[row(RAW, "a", patient="7")], later], ReadOptions())
    assert [note.patient for note in read] == ["7", "7"]


def test_reading_options_are_not_applied_to_an_export(tmp_path):
    (tmp_path / "own.csv").write_bytes(f"motivo;dx;parte\n{RAW};a;test\n".encode("latin-1"))
    export = [{"review_format": 1, **row(text, "acné")} for text in (MASKED, "pápula")]
    write_rows(export, tmp_path / "export.jsonl")
    options = ReadOptions(text_columns=("motivo",), encoding="latin-1", keep=("parte",))
    read = read_sources([str(tmp_path / "own.csv"), tmp_path / "export.jsonl"], options)
    assert [(note.text, note.label, note.kept["parte"]) for note in read] == [
        (RAW, "acné", "test"),
        ("pápula", "acné", "train"),
    ]


def test_sources_that_overlap_and_repeat_a_text_are_not_doubled():
    texts = ["caries", "gota", "caries", "asma", "caries"]
    assert len(merged([row(t, "a") for t in texts[:4]], [row(t, "a") for t in texts[::-1]])) == 5


def exported(model, rows, tmp_path):
    add_notes(model, rows, tmp_path / "review.db")
    desk = Desk(Store.open(tmp_path / "review.db"), "ana", "1")
    for _ in rows:
        code_next(desk)
    export_decisions(desk.store.path, tmp_path / "coded.csv")
    return tmp_path / "coded.csv"


@pytest.mark.parametrize("split", ["stable", "column"])
def test_a_patients_new_notes_join_their_earlier_ones_in_the_split(model, tmp_path, split):
    own = [{**note, "split": ("train", "test")[at % 2]} for at, note in enumerate(notes(4))]
    later = [{"patient": n["patient"], "text": f"Vuelve con {n['text']}"} for n in own]
    export, config = exported(model, later, tmp_path), Config(**WORDS_ONLY, split=split)
    before, after = (split_notes(sources, config).parts for sources in (own, [own, export]))
    assert before["test"]
    for part, earlier in before.items():
        assert sorted(n.patient for n in after[part]) == sorted(2 * [n.patient for n in earlier])


def test_another_patients_note_that_is_alike_once_masked_is_a_new_one(model, tmp_path, caplog):
    export = exported(model, [{"patient": "8", "text": "Acude Luis Gómez con placas."}], tmp_path)
    own = [row(RAW, "a", patient="7")]
    assert merged(own, export) == [(RAW, "a"), (MASKED, "psoriasis")]
    (tmp_path / "review.db").unlink()
    merged(own, export)
    assert "its store was not found" in caplog.text


def test_an_export_of_format_1_reads_whole_and_its_row_numbers_tie_nobody():
    export = Path(__file__).parent / "data" / "export-v1.csv"
    for sources, count in ((export, 3), ([[row("caries", "a"), row("gota", "b")], export], 5)):
        read = list(read_sources(sources, ReadOptions()))
        assert len(patient_groups(read)) == count
        assert read[-3].diagnoses == (("psoriasis", "L40"), ("acné", "L70"))


PIECES = ["Acude", "Ramón Ibáñez", "con", "placas", "el 3/2/2024", "612345678", ".", "3 cm", "\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=9))
def test_a_masked_text_is_known_for_its_original(pieces):
    text = " ".join(["Refiere picor.", *pieces])
    masked = Anonymizer("clinical").anonymize(text).text
    assert is_same_text(text, masked) and is_same_text(masked, text)
    assert not is_same_text(f"No {text}", masked)


def test_a_disease_that_coders_added_is_learned_by_the_next_model(cli, model, tmp_path):
    rosacea = {"Rosácea": ("L71", "rubor mejillas eritema centrofacial")}
    first, export, later = (tmp_path / name for name in ("notes.csv", "coded.csv", "later.csv"))
    write_rows(notes(), first)
    write_rows(notes(15, seed=6, diseases=DISEASES | rosacea) + notes()[:20], later)
    add_notes(model, notes(8, seed=4, diseases=rosacea), tmp_path / "review.db")
    desk = Desk(Store.open(tmp_path / "review.db"), "ana", "1")
    for _ in range(8):
        code_next(desk, [Diagnosis("Rosácea", "L71")])
    assert cli("review", "export", "--store", desk.store.path, "-o", export).status == 0
    new = train([first, export], {**WORDS_ONLY, "min_examples": 3}, out=tmp_path / "new")
    assert cli("compare", model.folder, new.folder, later, "--out", tmp_path / "out").status == 0
    found = json.loads((tmp_path / "out" / "comparison.json").read_bytes())
    assert found["seen_notes"] > 10 and found["interval"][0] > 0


def test_wrong_labels_are_corrected_and_traced(cli, tmp_path):
    rows = [{**note, "text": f"Acude Ramón Ibáñez. {note['text']}"} for note in notes()]
    wrong = {rows[at]["id"]: (rows[at]["label"], rows[at]["code"]) for at in (3, 8, 40)}
    for note in rows:
        if note["id"] in wrong:
            note.update(label="melanoma", code="C43")
    source, store, export = tmp_path / "notes.csv", tmp_path / "review.db", tmp_path / "out.csv"
    write_rows(rows, source)
    listed = [json.loads(line) for line in cli("review", "labels", source).out.splitlines()]
    assert {
        doubt["id"]: (doubt["likelier_label"], doubt["likelier_code"]) for doubt in listed
    } == wrong

    settings = {**WORDS_ONLY, "test_size": 0}
    old = train(source, settings, out=tmp_path / "old")
    add_notes(old, [{"text": "Revisión."}], store)
    assert (
        cli("review", "add", old.folder, source, "--store", store, "--doubtful-labels").status == 0
    )
    desk = Desk(Store.open(store), "ana", "1")
    for _ in wrong:
        note = desk.next(Filter())
        assert diagnoses_in(note.sheet()) == [("melanoma", "C43")]
        decide(desk, note, [Diagnosis(*wrong[note.name])])
    export_decisions(store, export)

    new = train([source, export], settings, out=tmp_path / "models" / "new")
    assert sum(new.manifest.split_sizes.values()) == len(rows)
    unrelated = train(notes(seed=5), settings, out=tmp_path / "models" / "unrelated")
    # The export is masked, and the old model learned from the originals.
    with pytest.raises(CascadeError, match="neither has seen"):
        compare(old, unrelated, export)

    done = cli(
        "review", "forget", rows[3]["patient"], "--store", store, "--model", new.folder.parent
    )
    erased = json.loads(done.out)
    assert {found["id"] for found in erased["models"]} == {old.manifest.id, new.manifest.id}
    assert [found["path"] for found in erased["exports"]] == [str(export)]
    assert rows[3]["patient"] not in done.err
