import numpy as np
import pytest

from cascade.evaluation import baselines, classifiers
from cascade.evaluation.answers import AnswerKey
from cascade.evaluation.baselines import rank_baselines, tfidf_scores
from cascade.records.notes import read_notes
from cascade.reports.verdict import baseline_limits
from tests.evaluation.scripted import notes_of

LABELS = ["acné", "nevus", "psoriasis"]
TRAINING = notes_of(
    *[("acné", f"comedones y pústulas {site}") for site in ("cara", "espalda", "frente")],
    *[("psoriasis", f"placas descamativas {site}") for site in ("codo", "rodilla", "nuca")],
    ("otra", "placas"),
    ("acné", ""),
)


def test_every_baseline_learns_and_ranks_an_untrained_class_last():
    scores = tfidf_scores(TRAINING, LABELS, ["PUSTULAS", "placa descamativa"])
    assert set(scores) == {"tfidf_svm", "tfidf_logistic", "tfidf_forest"}
    for values in scores.values():
        assert values.argmax(axis=1).tolist() == [0, 2]
        assert (values[:, 1] == values.min(axis=1)).all()


def test_a_score_owes_nothing_to_the_other_test_notes():
    alone = tfidf_scores(TRAINING, LABELS, ["placas cara"])
    among = tfidf_scores(TRAINING, LABELS, ["placas cara", "placas placas", "cara"])
    for name, values in alone.items():
        np.testing.assert_array_equal(values[0], among[name][0])


def test_a_forest_grown_a_few_trees_at_a_time_has_them_all(monkeypatch):
    monkeypatch.setattr(classifiers, "_TREES_AT_ONCE", 40)
    assert tfidf_scores(TRAINING, LABELS, ["placas"])["tfidf_forest"].sum() == pytest.approx(200)


def test_a_sample_and_a_skipped_baseline_are_declared(monkeypatch):
    monkeypatch.setattr(baselines, "MOST_CHARACTERS", 130)
    monkeypatch.setattr(classifiers, "_EXACT_WORK", 10)
    monkeypatch.setattr(classifiers, "_FEW_CLASSES", 1)
    key = AnswerKey.of(notes_of(("acné", "pústulas")), LABELS)
    rankings, fit = rank_baselines(key, ["pústulas"], TRAINING, 2)
    assert list(rankings) == ["majority", "tfidf_svm"]
    assert baseline_limits({"baselines": rankings, "baseline_fit": fit}) == [
        "The TF-IDF baselines learned from a sample of 5 of the 6 training notes, which favours "
        "the model.",
        "To save time the SVM was fitted approximately, which may weaken it.",
        "Left out as slow for so many notes or diseases: TF-IDF + logistic regression, "
        "TF-IDF + random forest.",
    ]


def test_one_class_is_nothing_to_fit():
    assert tfidf_scores(TRAINING[:3], LABELS, ["cara"]) == {}


def test_the_svm_is_hard_to_beat_on_referrals(shared):
    train, dev = (
        list(read_notes(shared / f"data/notes/referrals/{n}.jsonl")) for n in ("train", "dev")
    )
    key = AnswerKey.of(dev, sorted({note.label for note in train}))
    scores = tfidf_scores(train, key.classes.names, [note.text for note in dev])
    assert key.hits(key.rank(scores["tfidf_svm"], 1)).mean() >= 0.80
