"""A closed list whose sources know the built-in catalogue's names for its diseases."""

import pytest

from cascade import Cascade, train
from tests.support.toy import toy_notes


@pytest.fixture
def brief(quick):
    return {**quick, "titles": True, "order": [], "epochs": 1, "retries": 0, "test_size": 0}


def by_words(model, texts):
    """Each text's first label, without the encoder."""
    return [model.labels[column] for column in model.scorer.score_words(texts).codes[:, 0]]


def test_a_synonym_that_no_note_used_leads_to_its_disease(fused_model):
    model = Cascade.load(fused_model.folder)
    assert by_words(model, ["espinillas"]) == ["acné"]
    assert len(model.labels) == 6


def test_labels_with_no_code_are_known_by_their_own_words(brief):
    notes = [{"text": note["text"], "label": note["label"]} for note in toy_notes(8)]
    model = train(notes, brief | {"catalogue": "auto"})
    assert by_words(model, ["sospecha de melanoma", "placas codos"]) == ["melanoma", "psoriasis"]
    assert len(model.labels) == 6


def test_it_serves_with_no_validation_notes(brief):
    model = train(toy_notes(8), brief | {"validation_size": 0})
    assert model.predict(["placas escamas codos"])[0].suggestions[0].label == "psoriasis"


def test_labels_that_share_a_code_are_told_apart_by_their_own_names(fused_model):
    labels = ["carcinoma de células basales", "carcinoma de células escamosas"]
    assert by_words(fused_model, labels) == labels


def test_a_label_maps_group_is_known_by_its_name_and_its_members(brief, tmp_path):
    joined = "from,to\nmelanoma,cáncer de piel\ncarcinoma de células basales,cáncer de piel\n"
    (tmp_path / "map.csv").write_text(joined, encoding="utf-8")
    model = train(toy_notes(8), brief | {"label_map": tmp_path / "map.csv"})
    texts = ["cáncer de piel", "carcinoma de células basales", "melanoma maligno"]
    assert by_words(model, texts) == ["cáncer de piel"] * 3
