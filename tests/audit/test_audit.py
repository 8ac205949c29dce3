import json
import random
import shutil
from collections import Counter
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.deidentify.audit.sampling import share_out, stratified_sample
from cascade.deidentify.audit.scoring import score_sheets
from cascade.errors import CascadeError
from cascade.note import Note
from tests.reports.browser import open_page

VERSION_1 = Path(__file__).parent / "data"


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.jsonl"
    text = "=Acude Inés Ibáñez <script>alert(1)</script> con 3 placas"
    rows = [{"id": f"{n:03}", "text": text, "label": "ab"[n < 20]} for n in range(100)]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=200), st.integers())
def test_each_label_gets_its_share(labels, seed):
    notes = [Note(str(number), "x", label) for number, label in enumerate(labels)]
    sample = stratified_sample(notes, 0.1, random.Random(seed))
    assert len({note.id for note in sample}) == len(sample) == max(1, round(0.1 * len(notes)))
    drawn = Counter(note.label for note in sample)
    for label, count in Counter(labels).items():
        assert abs(drawn[label] - count * len(sample) / len(notes)) < 1


@given(st.integers(2, 100), st.sampled_from([0, 0.2, 1]))
def test_the_reviewers_share_the_sample_evenly(size, overlap):
    first, second = map(set, share_out(size, overlap))
    assert first | second == set(range(size))
    assert 0 <= len(first) - len(second) <= 1
    assert len(first & second) == pytest.approx(overlap * size, abs=0.99)


@pytest.mark.parametrize(
    ("language", "question"), [("en", "name_left"), ("es", "¿Queda parte de algún nombre?")]
)
def test_from_sample_to_score(cli, notes, tmp_path, language, question):
    out = tmp_path / "audit"
    assert cli("audit", "sample", notes, "--out", out, "--language", language).status == 0
    assert cli("audit", "score", out).status == 2
    for path in out.glob("*.xlsx"):
        book = openpyxl.load_workbook(path)
        assert book.active["D1"].value == question
        for item, _, text, *answers in book.active.iter_rows(min_row=2, max_col=6):
            assert text.data_type == "s" and text.value.startswith("=Acude [Entidad] <")
            assert text.alignment.wrap_text and "3 placas" in text.value
            for cell in answers:
                cell.value = "sí" if item.value == 1 else "no"
        book.save(path)
    leak = json.loads(cli("audit", "score", out).out.splitlines()[0])
    assert [leak[key] for key in ("notes", "found", "read_by_both", "kappa")] == [10, 1, 2, 1]

    again = cli("audit", "sample", notes, "--out", out)
    assert again.status == 2
    assert "may hold reviews" in again.err


def test_the_page_shows_each_span_in_its_note(cli, notes, tmp_path):
    cli(
        "audit", "sample", notes, "--out", tmp_path / "audit", "--format", "csv", "--profile=strict"
    )
    with open_page(tmp_path / "audit" / "spans.html") as page:
        assert page.locator("#item-1 mark").all_inner_texts() == ["Inés Ibáñez", "1", "3"]
        assert "<script>" in page.locator("#item-1").inner_text()


def test_scores_sheets_of_version_1():
    rows = {row["measure"]: row for row in score_sheets(*sorted(VERSION_1.iterdir()))}
    assert rows["name_left"] == {
        "measure": "name_left",
        "notes": 10,
        "found": 2,
        "rate": 0.2,
        "low": 0.0567,
        "high": 0.5098,
        "read_by_both": 4,
        "agreement": 0.75,
        "kappa": 0.5,
    }
    assert rows["any_leak"]["found"] == 3
    assert rows["clinical_word_masked"]["kappa"] is None


def edited(tmp_path, old, new):
    first, second = sorted(shutil.copytree(VERSION_1, tmp_path / "sheets").iterdir())
    first.write_text(first.read_text("utf-8").replace(old, new, 1), "utf-8")
    return first, second


def test_a_blank_is_not_a_no(tmp_path, caplog):
    rows = score_sheets(*edited(tmp_path, "n7,Acude [Entidad].,no", "n7,Acude [Entidad].,"))
    assert [row["notes"] for row in rows] == [9, 9, 10, 10]
    assert "1 of 7 rows" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",yes,", ",Ibáñez,", "line 2: name_left must be yes or no"),
        ("2,n2", "1,n2", "missing or repeated"),
        ("n1", "other", "same sample"),
        ("name_left", "nombre", "no column name_left"),
        (",,1\n", ",,2\n", "newer release"),
    ],
)
def test_a_faulty_sheet_is_explained(tmp_path, old, new, message):
    with pytest.raises(CascadeError, match=message) as error:
        score_sheets(*edited(tmp_path, old, new))
    assert "Ibáñez" not in str(error.value)


def test_a_spare_or_missing_sheet_is_named(cli, tmp_path):
    for name in ("reviewer_1.xlsx", "reviewer_2.csv", "reviewer_2.xlsx"):
        (tmp_path / name).touch()
    assert "reviewer_2.csv, reviewer_2.xlsx. Give the two" in cli("audit", "score", tmp_path).err
    assert "audits does not exist" in cli("audit", "score", tmp_path / "audits").err
