"""The queue, the coders' desks, and the file that keeps them."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade import CascadeError
from cascade.note import Diagnosis
from cascade.records.notes import read_notes
from cascade.serving.review import desk as desks
from cascade.serving.review.desk import ConflictError, Desk
from cascade.serving.review.erasing import forget
from cascade.serving.review.exporting import export_decisions
from cascade.serving.review.intake import add_notes
from cascade.serving.review.queue import Filter, tallies
from cascade.serving.review.sheets import SheetRow, diagnoses_in
from cascade.serving.review.store import Store
from cascade.serving.review.summary import summarize
from tests.serving.browser.coder import add_reports
from tests.serving.support import MARKER, code_next, decide, listed, notes

FIXTURE = Path(__file__).parent / "data" / "store-v1.db"
ACNE, PSORIASIS = Diagnosis("acné", "L70"), Diagnosis("psoriasis", "L40")


def test_notes_are_masked_and_stored_once(model, store):
    rows = [{"id": "a", "patient": "NHC4471", "text": "Acude Ramón Ibáñez, con placas de 3 cm."}]
    rows += [{"id": "NHC4471", "patient": "NHC4471", "text": "codos"}, {"id": "b", "text": " "}]
    tally = add_notes(model, rows + notes(2, seed=1), store.path)
    assert (tally.added, tally.present, tally.empty) == (2, 6, 1)
    assert listed(store, words="acude")[0].text == "Acude [Nombre], con placas de 3 cm."
    assert not any(word.encode() in store.path.read_bytes() for word in ("Ramón", "ramon", "4471"))
    assert store.path.stat().st_mode & 0o077 == 0


def test_the_store_alone_confirms_no_guess_at_a_masked_name(model, store):
    rows, key = [{"id": "a", "text": "Acude Ramón Ibáñez."}], Path(f"{store.path}.key")
    assert [add_notes(model, rows, store.path).added for _ in range(2)] == [1, 0]
    assert key.stat().st_mode & 0o077 == 0
    assert key.read_bytes() not in store.path.read_bytes()
    key.unlink()
    assert add_notes(model, rows, store.path).added == 1


def test_doubtful_notes_come_first_and_filters_narrow(model, store):
    add_notes(model, [{"id": "vague-1", "text": "Revisión de la piel."}], store.path)
    queue = listed(store)
    assert queue[0].name == "vague-1"
    inside = [note.answer.outside is False for note in queue]
    assert inside == sorted(inside)
    sure = [note.answer.confidence for note in queue if not note.answer.outside]
    assert len(sure) > 3
    assert sure == pytest.approx(sorted(sure), abs=1e-3)
    assert "vague-1" not in [note.name for note in listed(store, reason="confident")]
    assert [note.name for note in listed(store, words="REVISION la")] == ["vague-1"]
    assert [note.name for note in listed(store, words="vag*")] == ["vague-1"]
    coded = code_next(Desk(store, "ana", "1"), [ACNE, Diagnosis("Hernia inguinal", "K40.90")])
    for typed in ("k40", "K40.9", "k4090", "inguinal"):
        assert [note.id for note in listed(store, state="all", suggested=typed)] == [coded.id]
    assert not listed(store, state="all", suggested="K40.2")
    assert tallies(store, Filter(suggested="C43")) == {"pending": 6, "skipped": 0, "done": 1}


def test_any_words_are_a_filter(store):
    @given(st.text(max_size=12) | st.text('"*:(){}^-+ ANDOR', max_size=12))
    def check(words):
        assert len(listed(store, words=words, suggested=words)) <= 6

    check()


def test_coders_who_work_at_once_never_get_the_same_note(model, store):
    add_notes(model, notes(10, seed=2), store.path)

    def work(name):
        desk, got = Desk(store, name, name), []
        while note := desk.next(Filter()):
            got.append(decide(desk, note).id)
        return got

    with ThreadPoolExecutor(4) as pool:
        taken = [note for got in pool.map(work, "abcd") for note in got]
    assert sorted(taken) == list(range(1, 37))
    assert tallies(store) == {"pending": 0, "skipped": 0, "done": 36}


def test_nobody_overwrites_a_decision_unawares(store, monkeypatch):
    ana, eva = Desk(store, "ana", "1"), Desk(store, "eva", "2")
    note = ana.next(Filter())
    with pytest.raises(ConflictError, match="ana has note"):
        eva.open(note.id)
    monkeypatch.setattr(desks, "CLAIM_SECONDS", -1)
    ana.open(note.id)
    assert code_next(eva, [ACNE]).id == note.id
    with pytest.raises(ConflictError, match="eva has decided"):
        decide(ana, note, [PSORIASIS])
    # Having seen it, she may.
    decide(ana, ana.open(note.id), [PSORIASIS])
    assert diagnoses_in(ana.undo("a").sheet()) == [ACNE]


def test_undo_gets_past_a_note_that_is_no_longer_the_coders(store):
    ana, eva = Desk(store, "ana", "1"), Desk(store, "eva", "2")
    first, recoded, held = (code_next(ana) for _ in range(3))
    decide(eva, recoded, [ACNE])
    eva.open(held.id)
    for note in (held, recoded):
        with pytest.raises(ConflictError, match=f"{note.name} can't be undone, as eva"):
            ana.undo("a")
    assert ana.undo("a").id == first.id


def test_a_request_that_is_sent_again_acts_once(store):
    desk = Desk(store, "ana", "1")
    code_next(desk)
    note = desk.next(Filter())
    assert decide(desk, note).version == decide(desk, note).version
    assert diagnoses_in(decide(desk, note, [PSORIASIS, ACNE]).sheet()) == [PSORIASIS, ACNE]
    assert desk.undo("a").version == desk.undo("a").version
    assert tallies(store)["done"] == 2


def test_skip_reject_and_undo(store):
    desk = Desk(store, "ana", "1")
    done = [code_next(desk, action=action) for action in ("skip", "reject", "code")]
    assert tallies(store) == {"pending": 3, "skipped": 1, "done": 2}
    assert desk.next(Filter(state="skipped")).id == done[0].id
    assert decide(desk, done[1], action="skip").state == "done"
    assert (desk.undo("skip").id, tallies(store)["done"]) == (done[1].id, 2)
    assert [desk.undo(note.name).id for note in done] == [note.id for note in reversed(done)]
    assert [note.id for note in listed(store)[:3]] == [note.id for note in done]
    with pytest.raises(ConflictError, match="nothing to undo"):
        desk.undo("last")


def test_the_summary_counts_the_decisions_that_stand(store, model):
    desk, rosacea = Desk(store, "ana", "1"), Diagnosis("Rosácea", "L71")
    code_next(desk)
    corrected = code_next(desk, [rosacea, ACNE])
    rejected = code_next(desk, action="reject")
    code_next(desk, action="skip")
    code_next(desk)
    desk.undo("a")
    summary = summarize(store, 7)
    assert (summary.coded, summary.rejected, summary.overall.share) == (2, 1, 1 / 3)
    assert summary.corrections == {
        (corrected.answer.proposed[0], rosacea): 1,
        (rejected.answer.proposed[0], None): 1,
    }
    assert list(summary.by_model) == [model.manifest.id]
    assert list(summary.by_day.values())[-1] == 3


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx"])
def test_an_export_reads_back_as_training_notes(store, tmp_path, suffix):
    desk, odd = Desk(store, "ana", "1"), Diagnosis("Tiña; de la barba, o cuero cabelludo", "B35.0")
    with pytest.raises(CascadeError, match="no coded note"):
        export_decisions(store.path, tmp_path / f"out{suffix}")
    note = code_next(desk, [odd, ACNE])
    code_next(desk, action="reject")
    assert export_decisions(store.path, tmp_path / f"out{suffix}") == 1
    [read] = read_notes(tmp_path / f"out{suffix}")
    assert (read.id, read.text, read.diagnoses) == (note.name, note.text, (odd,))


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_whole_record_reads_back_with_its_principal_first(model, tmp_path, suffix):
    store = Store.open(tmp_path / "review.db", create=True)
    add_reports(model, store)
    desk = Desk(store, "ana", "1")
    note = desk.next(Filter())
    sheet = [e._replace(principal=e.code == "N13.1") for e in note.sheet()]
    sheet[0] = sheet[0]._replace(poa="N")
    desk.decide(note.id, note.version, "code", [*sheet, SheetRow("", "8120/3", "morphology", True)])
    export_decisions(store.path, tmp_path / f"out{suffix}")
    [read] = read_notes(tmp_path / f"out{suffix}")
    assert [code for _, code in read.diagnoses] == ["N13.1", "K59.00", "K40"]
    assert (read.procedures, read.morphologies, read.sex) == (("0TJ98ZZ",), ("8120/3",), "F")
    assert read.poa == {"N13.1": "S", "K59.00": "N", "K40": "S"}


def test_forgetting_leaves_no_trace_in_the_files(model, store):
    own = [{"id": f"x{n}", "patient": "77", "text": f"placas {MARKER} " * 40 * n} for n in (1, 9)]
    add_notes(model, own + notes(20, seed=2), store.path)
    desk = Desk(store, "ana", "1")
    for note in listed(store, words=MARKER):
        decide(desk, note, [ACNE])
    pseudonym = store.pseudonym("77")
    assert forget(store.path, patients=["77"], dry_run=True).notes == 2
    assert forget(store.path, patients=[" 77"]).notes == 2
    assert {path.name for path in store.path.parent.iterdir()} == {"review.db", "review.db.key"}
    assert not any(trace.encode() in store.path.read_bytes() for trace in ("urumb", pseudonym))
    assert tallies(store) == {"pending": 66, "skipped": 0, "done": 0}
    assert forget(store.path, notes=["n1-0"], older_than=1).notes == 1
    assert forget(store.path, older_than=0).notes == 65


def test_a_stored_store_opens_whole(tmp_path):
    store = Store.open(shutil.copy(FIXTURE, tmp_path))
    assert tallies(store) == {"pending": 1, "skipped": 1, "done": 1}
    [done] = listed(store, state="done", words="codos")
    assert (done.decision.coder, diagnoses_in(done.sheet())) == ("ana", [PSORIASIS])
    assert done.text == "Acude [Nombre] con placas en los codos."
    assert export_decisions(store.path, tmp_path / "out.csv") == 1
    assert code_next(Desk(store, "eva", "2")).state == "done"
    assert forget(store.path, patients=["1001"]).exports[0]["notes"] == 1


def test_other_files_are_refused_and_left_alone(store, tmp_path):
    with store.connected() as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(CascadeError, match="newer release"):
        Store.open(store.path)
    (tmp_path / "notes.csv").write_text("text\n" + "placas\n" * 200)
    other = sqlite3.connect(tmp_path / "other.db")
    other.execute("CREATE TABLE own (x)")
    other.close()
    for path in (tmp_path / "notes.csv", tmp_path / "other.db"):
        before = path.read_bytes()
        with pytest.raises(CascadeError, match="not a review store"):
            Store.open(path, create=True)
        assert path.read_bytes() == before
