import pytest

from cascade.evaluation.assess import assess
from cascade.models.tree import Disease
from cascade.reports.model_report import model_report, training_only_report
from cascade.reports.verdict import judge, statistical_verdict
from tests.evaluation.scripted import NOTES, ScriptedModel, notes_of
from tests.reports.browser import open_page

MARKUP = "<script>alert(1)</script><img src=x> $\\frac$ &amp;"


def test_the_report_opens_with_its_verdict_and_holds_every_section():
    metrics = assess(ScriptedModel(blended=True, threshold=0.15), NOTES, oracle=True).metrics
    with open_page(model_report(metrics)) as page:
        verdict = page.inner_text("#verdict")
        assert verdict.startswith("The model can't be told apart from the best baseline")
        assert "cover 75.0% of the 8 notes. Over all of them, it is right for 37.5%" in verdict
        assert "TF-IDF baselines were not measured" in verdict
        assert "Lexical expert alone" in page.inner_text("#systems")
        assert "never reads the note\t66.7%" in page.inner_text("#oracle")
        assert "not evaluated" in page.inner_text("#diseases tr:has-text('nevus')")
        assert "vitíligo" in page.inner_text("#unknown")
        assert "80.0%" in page.inner_text("#conformal")
        assert "f1e2d3" in page.inner_text("main")
        assert page.locator("img").count() == 5


def test_a_thousand_classes_stay_readable_and_markup_stays_text():
    labels = [MARKUP, "x" * 300, *(f"enfermedad {n}" for n in range(998))]
    diseases = [Disease(label=n, code=None, relations={"type": n[-1]}, notes=5) for n in labels]
    model = ScriptedModel(diseases)
    model.manifest.history[MARKUP] = model.manifest.history["type"]
    notes = notes_of(*[(labels[n], f"{n + n % 2} 999") for n in range(900)], (MARKUP, "1 2"))
    html = model_report(assess(model, notes).metrics)
    assert len(html) < 1_000_000
    with open_page(html) as page:
        assert page.locator("#diseases tbody tr").count() == 1000
        assert page.inner_text("#diseases td >> nth=0") == MARKUP
        assert page.evaluate("document.body.scrollHeight") < 6000


def test_an_untested_model_says_so():
    model = ScriptedModel()
    model.manifest.history = {"disease": [{"epoch": 1, "loss": 0.5, "validation_loss": None}]}
    html = training_only_report(model.manifest)
    assert "Nothing was tested" in html
    assert html.count("<img") == 1


@pytest.mark.parametrize(
    ("interval", "outcome", "words"),
    [
        ([0.01, 0.09], "better", "It is better than that: +5.0 points, 95% interval +1.0 to +9.0."),
        ([-0.01, 0.09], "noise", "the difference may be noise"),
        ([0.01, 0.09], "noise", "from only 4 of the patients"),
    ],
)
def test_verdicts(interval, outcome, words):
    lead = {"difference": 0.05, "interval": interval, "outcome": outcome, "patients_differing": 4}
    assert words in judge("it", "that", lead)


def test_the_verdict_is_against_the_strongest_baseline():
    notes = notes_of(*[("acné", "0 1 granos"), ("nevus", "0 1 lunar")] * 10)
    verdict = statistical_verdict(assess(ScriptedModel(), notes, training_notes=notes).metrics)
    assert verdict[0].startswith("The model is worse than the best baseline (TF-IDF")
