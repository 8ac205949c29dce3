import numpy as np

from cascade.evaluation import baselines, classifiers
from cascade.evaluation.answers import NONE, AnswerKey
from cascade.evaluation.baselines import mark_baselines
from cascade.evaluation.classes import Classes
from cascade.models.tree import Disease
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


def classes_of(labels):
    return Classes([Disease(label=label, code=None, relations={}, notes=1) for label in labels])


def marked(*pairs, training=TRAINING):
    notes = notes_of(*pairs)
    return mark_baselines(AnswerKey.of(notes, classes_of(LABELS)), notes, training, 2)


def test_every_baseline_learns_and_suggests_no_untrained_class():
    marks, _ = marked(("acné", "PUSTULAS"), ("psoriasis", "placa descamativa"))
    for name in ("tfidf_svm", "tfidf_logistic", "tfidf_forest"):
        assert marks[name].top.columns.tolist() == [[0, 2, NONE], [2, 0, NONE]]


def test_a_score_owes_nothing_to_the_other_test_notes():
    alone, _ = marked(("acné", "placas cara"))
    among, _ = marked(("acné", "placas cara"), ("acné", "placas placas"), ("acné", "cara"))
    for name, marks in alone.items():
        np.testing.assert_array_equal(marks.top.scores[0], among[name].top.scores[0])


def test_a_sample_and_a_skipped_baseline_are_declared(monkeypatch):
    monkeypatch.setattr(baselines, "MOST_CHARACTERS", 130)
    monkeypatch.setattr(classifiers, "_EXACT_WORK", 10)
    monkeypatch.setattr(classifiers, "_FEW_CLASSES", 1)
    marks, fit = marked(("acné", "pústulas"))
    assert list(marks) == ["majority", "tfidf_logistic"]
    assert marks["tfidf_logistic"].hits().all()
    assert baseline_limits({"baselines": marks, "baseline_fit": fit}) == [
        "The TF-IDF baselines learned from a sample of 5 of the 6 training notes, which favours "
        "the model.",
        "To save time the baseline was fitted approximately, which may weaken it.",
        "Left out as slow for so many notes or diseases: TF-IDF + linear SVM, "
        "TF-IDF + random forest.",
    ]


def test_few_notes_in_many_classes_keep_their_svm(monkeypatch):
    monkeypatch.setattr(classifiers, "_EXACT_WORK", 10)
    labels = [first + second for first in "abcdefgh" for second in "stuvwxyz"]
    notes = notes_of(*[(label, f"tiene {label}itis") for label in labels])
    marks, fit = mark_baselines(AnswerKey.of(notes, classes_of(labels)), notes, notes, 1)
    assert "tfidf_logistic" not in marks
    assert marks["tfidf_svm"].hits().all()
    assert not fit["exact"]


def test_one_class_is_nothing_to_fit():
    assert marked(("acné", "cara"), training=TRAINING[:3])[1] is None


def test_the_svm_is_hard_to_beat_on_referrals(shared):
    train, dev = (
        list(read_notes(shared / f"data/notes/referrals/{n}.jsonl")) for n in ("train", "dev")
    )
    key = AnswerKey.of(dev, classes_of(sorted({note.label for note in train})))
    assert mark_baselines(key, dev, train, 1)[0]["tfidf_svm"].hits().mean() >= 0.80
