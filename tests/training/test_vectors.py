"""Many notes: vectors take the place of the sources that would be slow or weak on them."""

import random

import pytest

from cascade import Cascade, train
from cascade.models.sources import linear, names, notes
from cascade.note import Note
from cascade.training.label_check import doubtful_labels
from tests.support.toy import DISEASES, toy_notes

WORDS_ONLY = {"encoder": "none", "catalogue": "none", "baselines": False, "test_size": 0}


@pytest.fixture(autouse=True)
def few_notes_are_many(monkeypatch):
    monkeypatch.setattr(notes, "MANY_NOTES", 50)
    monkeypatch.setattr(linear, "_MOST_WORK", 1)


def test_a_stored_model_answers_by_its_vectors_and_points_to_the_words(tmp_path):
    train(toy_notes(), WORDS_ONLY, out=tmp_path / "model")
    model = Cascade.load(tmp_path / "model")
    assert list(model.manifest.components.sources) == ["names", "titles", "vectors"]
    unseen = toy_notes(5, seed=1)
    answers = model.predict([row["text"] for row in unseen])
    assert [each.suggestions[0].label for each in answers] == [row["label"] for row in unseen]

    text = "control tras meses de picor leve con comedones"
    [mention] = model.predict([text])[0].suggestions[0].mentions
    assert "comedones" in text[mention.start : mention.end]
    assert "control" not in text[mention.start : mention.end]
    assert model.predict(["¿?"])[0].outside


def test_each_sentence_of_a_note_brings_its_own_diagnosis():
    draw, rows = random.Random(0), toy_notes(40)
    pairs = [draw.sample(rows, 2) for _ in range(150)]
    joined = [
        {"text": f"{a['text']}. {b['text']}.", "labels": [a["label"], b["label"]]} for a, b in pairs
    ]
    model = train(joined, WORDS_ONLY)
    assert model.manifest.components.sources["vectors"]["by_sentence"]
    [answer] = model.predict(
        ["Placas en codos. Sin cambios. Comedones en espalda. Irregular y asimétrica."]
    )
    selected = {each.label for each in answer.suggestions if each.selected}
    assert selected == {"psoriasis", "acné", "melanoma"}


def test_among_many_patients_a_share_shows_how_names_are_coded(monkeypatch):
    monkeypatch.setattr(names, "_MOST_PATIENTS", 40)
    rows = [
        {"text": f"{label} desde hace {days} días", "label": label}
        for label in ("melanoma", "psoriasis", "rosácea")
        for days in range(2, 42)
    ]
    habits = train(rows, WORDS_ONLY).scorer.rules.names.habits
    # A third of each label's 40 notes, and all of them were coded so.
    assert set(habits.said.tolist()) <= {*range(9, 19)}
    assert habits.coded.tolist() == habits.said.tolist() != []


@pytest.mark.parametrize(
    ("words", "diagnoses", "recorded"), [(1, "one", False), (20, "one", True), (1, "several", True)]
)
def test_only_many_lines_of_one_diagnosis_go_without_a_record(words, diagnoses, recorded):
    rows = [
        {"text": f"{label} desde hace {days} días" + " estable" * words, "label": label}
        for label in ("melanoma", "psoriasis", "rosácea")
        for days in range(2, 42)
    ]
    model = train(rows, WORDS_ONLY | {"diagnoses": diagnoses})
    assert ("record" in model.scorer.ranker.network.names) == recorded
    assert ("title_topic" in model.scorer.ranker.network.names) == (words > 1)
    assert model.predict(["psoriasis en placas"])[0].suggestions[0].label == "psoriasis"


def test_a_swapped_label_is_found_among_many():
    rows = toy_notes()
    rows[0]["label"] = next(label for label in DISEASES if label != rows[0]["label"])
    found = doubtful_labels([Note(row["id"], row["text"], row["label"]) for row in rows])
    assert [each.note.id for each in found] == [rows[0]["id"]]


def test_stored_vectors_read_a_typo_as_the_word_meant(tmp_path):
    train(toy_notes(), WORDS_ONLY, out=tmp_path / "model")
    *_, vectors = Cascade.load(tmp_path / "model").scorer.ranker.sources
    right, slipped = (
        vectors.evidence(notes.AnalysedNotes.of([text], assertions=True))[0].measures["vector"]
        for text in ("parece melanoma", "parece melnaoma")
    )
    assert slipped.tolist() == right.tolist() != []
