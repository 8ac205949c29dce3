import json

import pytest

from cascade import CascadeError, compare, train
from cascade.reports.comparison_report import comparison_verdict
from tests.reports.browser import open_page
from tests.support.toy import toy_notes, write_jsonl

MARKUP = "<b>melanoma</b> & co"


def notes_without(label, per_class, seed):
    notes = [note for note in toy_notes(per_class, seed) if note["label"] != label]
    return [{**n, "label": MARKUP if n["label"] == "melanoma" else n["label"]} for n in notes]


OLD, NEW = notes_without("acné", 12, seed=3), notes_without("melanoma", 12, seed=4)
FRESH = [n for n in notes_without("", 10, 5) if n["text"] not in {m["text"] for m in OLD + NEW}]


@pytest.fixture(scope="module")
def models(quick):
    settings = {**quick, "order": [], "test_size": 0}
    return train(OLD, settings), train(NEW, {**settings, "anonymize": "none"})


def test_the_command_names_what_was_gained_and_lost(cli, models, tmp_path):
    seen = [OLD[0], {**NEW[0], "text": f" {NEW[0]['text'].upper()}"}]
    notes = write_jsonl(tmp_path / "notes.jsonl", FRESH + seen)
    outcome = cli("compare", *(m.folder for m in models), notes, "--out", tmp_path / "out")
    assert outcome.status == 0, outcome.err
    metrics = json.loads((tmp_path / "out" / "comparison.json").read_bytes())
    assert (metrics["notes"], metrics["seen_notes"]) == (len(FRESH), 2)
    assert (metrics["classes_gained"], metrics["classes_lost"]) == (["acné"], [MARKUP])
    assert json.loads(outcome.out)["outcome"] == "noise"
    worst = metrics["diseases_worse"][0]
    assert (worst["label"], worst["new_right"], worst["outcome"]) == (MARKUP, 0, "worse")
    with open_page(tmp_path / "out" / "report.html") as page:
        assert "can't be told apart from the old one" in page.inner_text("#verdict")
        assert page.inner_text("#lost").startswith(MARKUP)
        assert "anonymize\tclinical\tnone" in page.inner_text("#changed")
        names = page.inner_text("#names")
        assert all(name in names for name in ("notes.jsonl", *(m.manifest.id for m in models)))
        assert "comedones" not in page.content()


def test_dropping_a_disease_counts_against_a_model(models):
    notes = [note for note in FRESH if note["label"] != "acné"]
    metrics = compare(*models, notes).metrics
    old, new = (metrics[side]["accuracy_all_notes"] for side in ("old", "new"))
    assert metrics["outcome"] == "worse"
    assert metrics["difference"] == pytest.approx(new - old)
    assert metrics["shared_classes"]["outcome"] == "noise"


def test_the_summary_names_a_loss_that_a_gain_on_new_diseases_hides(models):
    metrics = compare(*models, FRESH).metrics | {"outcome": "better"}
    lost = {"difference": -0.2, "interval": [-0.3, -0.1], "outcome": "worse"}
    metrics["shared_classes"] |= lost
    assert comparison_verdict(metrics)[1].startswith(
        "The new model is worse than the old one on the diagnoses that both know: −20.0 points"
    )


def test_a_model_is_level_with_itself(models):
    metrics = compare(models[0], models[0], FRESH).metrics
    assert (metrics["interval"], metrics["diseases_worse"]) == ([0, 0], [])


def test_only_seen_notes_is_an_error(models):
    with pytest.raises(CascadeError, match="neither has seen"):
        compare(*models, OLD + NEW)
