import base64
import re

import pytest

from cascade.evaluation.assess import assess
from cascade.reports.language import in_language
from cascade.reports.model_report import model_report
from cascade.reports.summary import plain_summary
from cascade.reports.verdict import model_verdict
from tests.evaluation.scripted import NOTES, ScriptedModel, notes_of


def metrics_of(notes):
    return assess(ScriptedModel(), notes).metrics


def test_a_verdict_opens_with_three_plain_sentences():
    assert model_verdict(metrics_of(NOTES))[:3] == [
        "In a test on 8 notes, the first suggestion was right for 38% of them, and one of the "
        "first 2 for 50%.",
        "Every suggestion still needs a person's review, as the model can't yet guarantee that 9 "
        "in 10 of its surest ones are right.",
        "It fails above all on diagnoses that are not on its list, which are 25% of the total.",
    ]


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([("acné", "0 1")], "It missed none"),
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
    for text in ("Probabilidad indicada", "100\xa0%", "≥0,3", "0,4", "tipo"):
        assert f"{text} -->" in drawn
