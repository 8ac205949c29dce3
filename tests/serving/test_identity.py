"""Which notes are one, whose they are, and a store of format 1."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from cascade import CascadeError, ReadOptions
from cascade.records.notes import read_notes
from cascade.records.output import write_rows
from cascade.serving.review.desk import Desk
from cascade.serving.review.erasing import forget
from cascade.serving.review.exporting import changes_after, export_decisions, records_of
from cascade.serving.review.intake import add_notes
from cascade.serving.review.queue import tallies
from cascade.serving.review.store import Store
from cascade.serving.review.summary import summarize
from tests.serving.support import code_next, listed

# Three files with no ids went into it. The first was answered by a model of several diagnoses.
FIXTURE = Path(__file__).parent / "data" / "store-v1-row-numbers.db"
RAMON, LUIS = (f"Acude {name} con placas." for name in ("Ramón Ibáñez", "Luis Gómez"))


@pytest.fixture
def old(tmp_path):
    return Store.open(shutil.copy(FIXTURE, tmp_path / "old.db"))


@pytest.mark.parametrize(
    ("first", "second", "added"),
    [
        ([{"text": RAMON}], [{"text": LUIS}], 1),
        ([{"id": "1", "text": RAMON}], [{"id": "1", "text": LUIS}], 1),
        ([{"patient": "7", "text": "caries"}], [{"patient": "8", "text": "caries"}], 1),
        (["caries", RAMON, "gota"], ["gota", RAMON, "asma"], 1),
        (["caries", "caries"], ["gota", "caries", "caries", "caries"], 2),
    ],
)
def test_a_note_is_known_by_what_it_says_and_not_by_its_row(model, tmp_path, first, second, added):
    assert add_notes(model, first, tmp_path / "s.db").added == len(first)
    assert add_notes(model, second, tmp_path / "s.db").added == added
    assert add_notes(model, second, tmp_path / "s.db").added == 0


def test_notes_with_no_id_get_names_of_their_own(model, tmp_path, cli):
    for text in (RAMON, "Caries."):
        write_rows([{"text": text}], tmp_path / "notes.csv")
        done = cli("review", "add", model.folder, tmp_path / "notes.csv", "--store", tmp_path / "s")
        assert "`review forget PATIENT` won't find: 1" in done.err
    first, second = (note.name for note in listed(Store.open(tmp_path / "s")))
    assert first != second and forget(tmp_path / "s", notes=["1"]).notes == 0
    assert forget(tmp_path / "s", notes=[first]).notes == 1


def test_a_patients_name_in_a_files_name_is_not_stored(model, tmp_path):
    (folder := tmp_path / "informes").mkdir()
    for name in ("Ibáñez_Ramón", "alta-7"):
        (folder / f"{name}.txt").write_text("Placas.")
    assert add_notes(model, folder, tmp_path / "s").renamed == 1
    assert "Ramón".encode() not in (tmp_path / "s").read_bytes()
    assert forget(tmp_path / "s", notes=["Ibáñez_Ramón", "alta-7"]).notes == 2


def test_a_note_gains_its_episode_and_kept_columns_but_never_its_text(model, store):
    row = {"id": "a", "text": RAMON}
    add_notes(model, [row], store.path)
    again = [row | {"episodio": "0071", "servicio": "DER"}]
    assert add_notes(model, again, store.path, read=ReadOptions(keep=("servicio",))).present == 1
    [record] = records_of(store, [note.id for note in listed(store, words="0071")])
    assert (record.episode, record.kept) == ("0071", {"servicio": "DER"})
    with pytest.raises(CascadeError, match="not masked"):
        add_notes(model, again, store.path, read=ReadOptions(keep=("TEXT",)))


def test_an_interrupted_erasure_still_names_the_exports(store, tmp_path, monkeypatch):
    note = code_next(Desk(store, "ana", "1"))
    export_decisions(store.path, tmp_path / "cmbd.csv", "cmbd")
    patient, connect = note.name.replace("n", "p"), sqlite3.connect

    class Interrupted(sqlite3.Connection):
        def execute(self, statement, *values):
            if statement == "VACUUM":
                raise KeyboardInterrupt
            return super().execute(statement, *values)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Interrupted))
        forget(store.path, patients=[patient])
    assert forget(store.path, patients=["someone else"]).exports == []
    erased = forget(store.path, patients=[patient])
    assert (erased.notes, erased.exports[0]["path"]) == (1, str(tmp_path / "cmbd.csv"))
    assert forget(store.path, patients=[patient]).notes == 0


def test_a_store_of_format_1_becomes_like_a_new_one(old, store):
    def shape(opened):
        with opened.connected() as db:
            assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            query = """SELECT s.name, c.name, c.type, c.dflt_value FROM sqlite_schema AS s
                LEFT JOIN pragma_table_xinfo(s.name) AS c ORDER BY 1, cid"""
            return list(map(tuple, db.execute(query)))

    assert shape(old) == shape(store)
    assert tallies(old) == {"pending": 1, "skipped": 1, "done": 4}
    records = records_of(old, list(changes_after(old, 0, 10).values()))
    assert [(r.id, r.status, [each.code for each in r.diagnoses]) for r in records] == [
        ("1", "coded", ["L40", "L70"]),
        ("2", "coded", ["C43"]),
        ("1", "coded", ["L70", "L40"]),
        ("2", "rejected", []),
    ]
    assert (summarize(old, None).coded, len(listed(old, state="all", suggested="l70"))) == (3, 6)
    assert forget(old.path, patients=["2003"]).exports[0]["path"] == "coded.csv"


def test_its_files_are_not_doubled_when_they_come_again(model, old):
    again = ["Escamas plateadas.", "Mancha asimétrica."]
    assert add_notes(model, again, old.path).added == 0
    assert add_notes(model, again[::-1], old.path).added == 0


def test_an_id_that_several_patients_notes_share_erases_none(old):
    with pytest.raises(CascadeError, match=r"3 notes have the id 1.*1@3 \(added"):
        forget(old.path, notes=["1"])
    assert forget(old.path, notes=["1@3"]).notes == 1
    assert sum(tallies(old).values()) == 5


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_each_exported_note_has_the_shape_of_its_own_decision(old, tmp_path, name):
    export_decisions(old.path, tmp_path / name)
    read = [[code for _, code in note.diagnoses] for note in read_notes(tmp_path / name)]
    assert read == [["L40", "L70"], ["C43"], ["L70"]]
    assert (tmp_path / name).stat().st_mode & 0o077 == 0
    assert old.key.hex() not in json.dumps((tmp_path / name).read_text())
