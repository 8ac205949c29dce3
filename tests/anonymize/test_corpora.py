"""Floors on the public corpora's training splits, a little under what is measured there."""

import json
import runpy

import pytest


def score(shared, scorer, corpus, anonymizer, write=str):
    with (shared / "data" / corpus / "train.jsonl").open(encoding="utf-8") as lines:
        gold = [note | {"text": write(note["text"])} for note in map(json.loads, lines)]
    predicted = [
        {
            "id": note["id"],
            "spans": [
                {"start": span.start, "end": span.end}
                for span in anonymizer.anonymize(note["text"]).spans
            ],
        }
        for note in gold
    ]
    return runpy.run_path(str(shared / "tools" / scorer))["score"](gold, predicted)


def in_capitals(text):
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


@pytest.mark.parametrize("profile", ["anonymizer", "clinical"])
@pytest.mark.parametrize(
    ("write", "names", "identifiers"), [(str, 0.997, 0.99), (in_capitals, 0.997, 0.985)]
)
def test_meddocan_recall_holds(shared, request, profile, write, names, identifiers):
    found = score(shared, "score_deid.py", "meddocan", request.getfixturevalue(profile), write)
    assert found["name_recall"] >= names
    assert found["identifier_recall"] >= identifiers
    assert found["ordinary_words_masked"] <= 0.0013


def test_clinical_terms_survive(shared, clinical):
    assert score(shared, "score_terms.py", "clinical_terms", clinical)["terms_damaged"] <= 0.003
