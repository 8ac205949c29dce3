import pytest

from cascade.evaluation.assess import assess
from cascade.models.tree import Disease
from cascade.reports.model_report import model_report, training_only_report
from cascade.reports.verdict import judge, statistical_verdict
from tests.evaluation.scripted import DISEASES, NOTES, ScriptedModel, notes_of
from tests.reports.browser import open_page
from tests.reports.recount import drawn

MARKUP = "<script>alert(1)</script><img src=x> $\\frac$ &amp;"


def test_the_report_opens_with_its_verdict_and_holds_every_section():
    metrics = assess(ScriptedModel(blended=True, threshold=0.15), NOTES, oracle=True).metrics
    with open_page(model_report(metrics)) as page:
        page.click("summary")
        verdict = page.inner_text("#verdict")
        assert verdict.startswith("The model can't be told apart from the best baseline")
        assert "cover 75.0% of the notes. Its first suggestion is right for 50.0%" in verdict
        assert "TF-IDF baselines were not measured" in verdict
        assert "Without the encoder" in page.inner_text("#systems")
        assert "never reads the note\t66.7%" in page.inner_text("#oracle")
        assert "type\t2\t66.7%\t83.3%" in page.inner_text("#stages")
        assert "nevus" not in page.inner_text("#diseases")
        assert "vitíligo · not on its list\t2 of 2" in page.inner_text("#missed")
        assert "0123456789ab" in page.inner_text("#names")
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
    assert len(html) < 500_000
    with open_page(html) as page:
        assert page.locator("#diseases tbody tr").count() == 30
        assert page.inner_text("#diseases td >> nth=0") == MARKUP
        assert page.evaluate("document.body.scrollHeight") < 3500


def test_an_untested_model_says_so():
    model = ScriptedModel()
    model.manifest.history = {"disease": [{"epoch": 1, "loss": 0.5, "validation_loss": None}]}
    html = training_only_report(model.manifest)
    assert "Nothing was tested" in html
    assert html.count("<img") == 1


def test_a_model_from_no_notes_says_that_it_is_not_calibrated():
    model = ScriptedModel([disease._replace(notes=0) for disease in DISEASES])
    metrics = assess(model, NOTES).metrics
    assert metrics["baselines"] == {}
    for page in (training_only_report(model.manifest), model_report(metrics)):
        assert "not calibrated on yours" in page
    assert "not calibrated" not in model_report(assess(ScriptedModel(), NOTES).metrics)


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
    notes = notes_of(*[(d, f"0 1 {d} {n}") for d in ("acné", "nevus") for n in range(10)])
    verdict = statistical_verdict(assess(ScriptedModel(), notes, training_notes=notes).metrics)
    assert verdict[0].startswith("The model is worse than the best baseline (TF-IDF")


def test_the_training_curves_are_each_stages_epochs():
    with drawn() as plots:
        training_only_report(ScriptedModel().manifest)
    for title, figures in (
        ("Training loss", [1, 1 / 2, 1 / 3]),
        ("Validation loss", [1.2, 0.6, 0.4]),
        ("Validation accuracy", [0.25, 0.5, 0.75]),
    ):
        assert [line.get_label().strip() for line in plots[title].lines] == ["type", "disease"]
        for line in plots[title].lines:
            assert list(line.get_xdata()) == [1, 2, 3]
            assert list(line.get_ydata()) == pytest.approx(figures)
