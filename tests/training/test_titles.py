"""A blend whose lexical side knows the catalogue's names for its diseases."""

import pytest

from cascade import Cascade, train
from tests.support.toy import toy_notes


@pytest.fixture
def brief(quick):
    return {**quick, "titles": True, "order": [], "epochs": 1, "retries": 0, "test_size": 0}


def test_a_synonym_that_no_note_used_leads_to_its_disease(fused_model):
    model = Cascade.load(fused_model.folder)
    lexical = model.scorer.score(["espinillas"]).parts["lexical"]
    assert model.labels[lexical.argmax()] == "acné"
    assert len(model.labels) == lexical.shape[1] == 6


def test_labels_with_no_code_keep_the_linear_expert(brief):
    notes = [{"text": note["text"], "label": note["label"]} for note in toy_notes(8)]
    components = train(notes, brief).manifest.components
    assert components.lexical
    assert not components.lexical_ranking


@pytest.mark.parametrize("settings", [{"validation_size": 0}, {"temperature": False}])
def test_it_serves_with_nothing_to_calibrate(brief, settings):
    model = train(toy_notes(8), brief | settings)
    assert model.manifest.components.lexical_ranking
    assert model.predict(["placas escamas codos"])[0].suggestions[0].label == "psoriasis"


def test_one_patients_notes_keep_the_linear_expert(brief):
    model = train([note | {"patient": "the same"} for note in toy_notes(8)], brief)
    assert not model.manifest.components.lexical_ranking
    assert model.predict(["placas escamas codos"])[0].suggestions[0].label == "psoriasis"


def test_labels_that_share_a_code_are_told_apart_by_their_own_names(fused_model):
    labels = ["carcinoma de células basales", "carcinoma de células escamosas"]
    lexical = fused_model.scorer.score(labels).parts["lexical"]
    assert [fused_model.labels[column] for column in lexical.argmax(axis=1)] == labels


def test_a_label_maps_group_is_known_by_its_name_and_its_members(brief, tmp_path):
    joined = "from,to\nmelanoma,cáncer de piel\ncarcinoma de células basales,cáncer de piel\n"
    (tmp_path / "map.csv").write_text(joined, encoding="utf-8")
    model = train(toy_notes(8), brief | {"label_map": tmp_path / "map.csv"})
    texts = ["cáncer de piel", "carcinoma de células basales", "melanoma maligno"]
    lexical = model.scorer.score(texts).parts["lexical"]
    assert {model.labels[column] for column in lexical.argmax(axis=1)} == {"cáncer de piel"}


def test_only_the_linear_experts_temperature_grows_with_the_lead(fused_model, chain_model):
    growths = [model.manifest.components.temperature.growth for model in (fused_model, chain_model)]
    assert growths == [0, 0.6]
