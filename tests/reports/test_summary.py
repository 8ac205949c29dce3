import base64
import re

import numpy as np
import pytest

from cascade.evaluation.assess import assess
from cascade.models.tree import Disease
from cascade.reports.cautions import cautions
from cascade.reports.language import in_language
from cascade.reports.model_report import model_report
from cascade.reports.summary import how_much_accepted, plain_summary
from cascade.reports.verdict import model_verdict
from tests.evaluation.scripted import NOTES, ScriptedModel, TableModel, coded_note, notes_of


def metrics_of(notes):
    return assess(ScriptedModel(), notes).metrics


def test_a_verdict_opens_with_three_plain_sentences():
    assert model_verdict(metrics_of(NOTES))[:3] == [
        "In a test on 8 notes, the first suggestion was right for 38% of them, and one of the "
        "first 2 for 50%.",
        "Every suggestion still needs a person's review, as the model can't yet guarantee that 9 "
        "in 10 of its surest ones are right.",
        "It fails most often on “vitíligo”, which it missed in 2 of 2 notes.",
    ]


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([("acné", "0 1")], "It missed none"),
        ([("acné", "0 1"), ("tiña", "0 1")], "not on its list, which are 50% of the total"),
        ([("acné", "0 1"), ("nevus", "0 1")], "it gets 0% of those that had fewer than five"),
        ([("acné", "0 1"), ("acné", "1 0"), ("nevus", "3 0")], "“acné”, which it missed in 1 of 2"),
    ],
)
def test_the_third_names_the_main_cause_of_misses(pairs, words):
    assert words in plain_summary(metrics_of(notes_of(*pairs)))[2]


def test_a_spanish_page_has_spanish_plots():
    with in_language("es"):
        page = model_report(metrics_of(NOTES))
    images = re.findall(r"base64,([^\"]+)", page)
    # Matplotlib draws a text as paths, under a comment that holds it.
    drawn = "".join(base64.b64decode(image).decode() for image in images)
    for text in ("Probabilidad indicada", "100\xa0%", "0,4", "tipo"):
        assert f"{text} -->" in drawn


@pytest.mark.parametrize(
    ("accepted", "accuracy", "is_clear"), [(100, 0.02, True), (10, 0.8, False), (10, 0.9, False)]
)
def test_acceptance_counts_notes_and_owns_up_to_a_shortfall(accepted, accuracy, is_clear):
    row = {"target": 0.9, "threshold": 0.5, "share_of_notes": 0.39, "recall": 0.01}
    metrics = metrics_of(NOTES) | {
        "acceptance": [row | {"accepted": accepted, "accuracy": accuracy}]
    }
    sentence = how_much_accepted(metrics, several=True)
    assert sentence.startswith("In 39% of the notes") and f"{accuracy:.0%} were right" in sentence
    assert ("short of the 90%" in sentence) == (accuracy < 0.9)
    assert any("only 2% of what it accepted" in text for text in cautions(metrics)) == is_clear


def judged(codes, written, *, several=False, chances=(0.9, 0.06, 0.04), words=None):
    """A model that always gives the first of `codes`, on eight notes with the `written` ones."""
    diseases = [Disease(code, code, {}, 9) for code in codes]
    tables = [None if row is None else np.tile(row, (9, 1)) for row in (chances, words)]
    model = TableModel(diseases, tables[0], several=several, words=tables[1])
    notes = [coded_note(row, written) for row in range(8)]
    return assess(model, [*notes, coded_note(8, codes[:1])]).metrics


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize(("given", "true"), [("K02.1", "K02"), ("K02", "K02.1")])
def test_notes_coded_at_another_depth_are_pointed_out(given, true, several):
    [caution] = cautions(judged([given, "K04.0", "L40.0"], [true], several=several))
    assert "8 of the 9 diagnoses" in caution and f"such as {given} for {true}." in caution


def test_a_neighbouring_code_is_a_plain_mistake():
    assert not any(cautions(judged(["K02.1", "K02.9", "L40.0"], ["K02.9"])))


def test_notes_with_more_or_fewer_codes_than_the_model_gives_are_pointed_out():
    [caution] = cautions(judged(["K02", "K04", "L40"], ["L40", "K02"]))
    assert "8 of the 9 notes have several" in caution and "right for 100%" in caution
    metrics = judged(["K02", "K04", "L40"], ["K02"], several=True, chances=(0.9, 0.8, 0.1))
    assert "these notes have only one each" in next(cautions(metrics))


@pytest.mark.parametrize(
    ("true", "words", "opening"),
    [
        ("K02", (0.1, 0.8, 0.1), "Its encoder was worth having. Accuracy: 100.0% with it and 0.0%"),
        ("K04", (0.1, 0.8, 0.1), "It did better without its encoder"),
        ("K02", (0.5, 0.3, 0.2), "These notes can't show"),
    ],
)
def test_the_last_sentence_says_whether_the_encoder_was_worth_having(true, words, opening):
    metrics = judged(["K02", "K04", "L40"], [true], words=words)
    assert plain_summary(metrics)[-1].startswith(opening)


def test_a_bare_code_is_shown_by_its_title():
    assert "“Psoriasis”" in plain_summary(judged(["K02", "K04", "L40"], ["L40"]))[-1]
