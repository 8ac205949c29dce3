"""Files as each format version wrote them. They must always open: never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file, save_file

from cascade import Cascade, CascadeError, evaluate
from cascade.config import load_config
from cascade.models.ranking.ranker import Logits
from cascade.note import Note
from tests.support.scores import by_code
from tests.support.toy import toy_notes

DATA = Path(__file__).parent / "data"
EXPECTED = json.loads((DATA / "v1-expected.json").read_bytes())
WITH_ENCODERS = json.loads((DATA / "v2-encoders-expected.json").read_bytes())


def assert_as_then(predictions, rows, within=1e-4):
    """Every field that the stored rows have. A later release may add others."""
    for prediction, then in zip(predictions, rows, strict=True):
        now = prediction.to_dict()
        now["suggestions"] = [
            {key: new[key] for key in old}
            for new, old in zip(now["suggestions"], then["suggestions"], strict=True)
        ]
        close = [
            {**old, "probability": pytest.approx(old["probability"], abs=within)}
            for old in then["suggestions"]
        ]
        assert {key: now[key] for key in then} == {**then, "suggestions": close}


@pytest.mark.parametrize("architecture", ["chain", "fused"])
def test_a_version_1_model_predicts_as_it_did(architecture):
    model = Cascade.load(DATA / f"v1-{architecture}", precision="fp32")
    rows = [{**row, "outside": False} for row in EXPECTED[architecture]]
    assert_as_then(model.predict(EXPECTED["texts"]), rows)
    assert model.predict(["placas codos"], coverage=0.8)[0].suggestions[0].label == "psoriasis"
    notes = [Note("1", toy_notes(8)[0]["text"].replace("tras", "sin")), Note("2", "otra nota")]
    assert model.has_seen(notes) == [True, False]


def test_a_version_1_model_that_reads_passages_predicts_as_it_did():
    model = Cascade.load(DATA / "v1-passages", precision="fp32")
    texts = ["placas " * 8 + "zona leve " * 40, "piel zona " * 300 + "comedones " * 12]
    texts[1] += "control " * 100
    second = [prediction.suggestions[1] for prediction in model.predict(texts)]
    assert [suggestion.label for suggestion in second] == ["acné", "psoriasis"]
    assert [s.probability for s in second] == pytest.approx([1.1474e-3, 3.146e-4], rel=1e-2)


@pytest.mark.parametrize("name", ["v1-config.yaml", "v2-config.yaml"])
def test_a_stored_config_keeps_every_setting(name):
    written = yaml.safe_load((DATA / name).read_bytes())
    del written["format_version"]
    files = {"lists", "label_map", "relations", "catalogue"} & set(written)
    written |= {key: str(DATA / written[key]) for key in files}
    loaded = load_config(DATA / name).model_dump(mode="json")
    assert {key: loaded[key] for key in written} == written


@pytest.mark.parametrize("file", ["lexical", "fused"])
def test_a_damaged_version_1_model_gives_no_number_that_is_not_finite(file, tmp_path):
    folder = shutil.copytree(DATA / "v1-fused", tmp_path / "model")
    path = folder / f"weights/{file}.safetensors"
    arrays = load_file(path)
    arrays["intercepts" if file == "lexical" else "head.bias"][0] = np.nan
    save_file(arrays, path)
    with pytest.raises(CascadeError, match="damaged"):
        Cascade.load(folder).predict(EXPECTED["texts"])


def test_a_version_2_model_that_ranks_predicts_as_it_did():
    then = json.loads((DATA / "v2-expected.json").read_bytes())
    assert_as_then(Cascade.load(DATA / "v2-ranking").predict(then["texts"], k=3), then["rows"])


def test_a_version_2_catalogue_model_with_an_encoder_predicts_as_it_did():
    model = Cascade.load(DATA / "v2-catalogue", precision="fp32")
    predictions = model.predict(WITH_ENCODERS["texts"], k=3)
    assert_as_then(predictions, WITH_ENCODERS["v2-catalogue"], within=1e-3)


def test_a_version_2_bare_cascade_predicts_as_it_did_under_its_codes_true_titles():
    model = Cascade.load(DATA / "v2-bare", precision="fp32")
    titles = {disease.code: disease.label for disease in model.manifest.diseases}
    assert titles["K35.80"] == "Apendicitis aguda no especificada"
    assert titles["E11.65"] == "Diabetes mellitus tipo 2 con hiperglucemia"
    rows = json.dumps(WITH_ENCODERS["v2-bare"], ensure_ascii=False)
    assert "apendicitis aguda flemonosa" in rows
    for stored in json.loads((model.folder / "manifest.json").read_bytes())["diseases"]:
        rows = rows.replace(f'"{stored["label"]}"', f'"{titles[stored["code"]]}"')
    assert_as_then(model.predict(WITH_ENCODERS["texts"], k=3), json.loads(rows), within=1e-3)
    appendicitis = {"text": WITH_ENCODERS["texts"][1], "code": "K35.80"}
    assert evaluate(model, [appendicitis]).metrics["accuracy"] == 1


def test_a_version_2_blend_with_a_ranker_and_first_states_scores_as_it_did():
    scorer = Cascade.load(DATA / "v2-titles", precision="fp32").scorer
    texts = ["placas leve zona", "acné espalda"]
    cascade, whole = scorer.cascade.score(texts).log_probs, scorer.score(texts)
    words = scorer.manifest.task.log_probs(by_code(whole, "words"))
    assert np.exp(cascade[:, 0]) == pytest.approx([0.46123, 0.6465], abs=1e-4)
    assert np.exp(words[:, 0]) == pytest.approx([0.05467, 1.0], abs=1e-4)
    assert np.exp(by_code(whole)[:, 0]) == pytest.approx([0.08946, 0.99999], abs=1e-4)


@pytest.mark.parametrize("name", ["several", "embeddings"])
def test_a_version_3_model_predicts_as_it_did(name):
    then = json.loads((DATA / f"v3-{name}-expected.json").read_bytes())
    model = Cascade.load(DATA / f"v3-{name}", precision="fp32")
    assert_as_then(model.predict(then["texts"], k=3), then["rows"], within=1e-3)


def test_in_a_stored_blend_a_code_beyond_the_shortlist_ties_with_its_last():
    """The fixture has fewer codes than a shortlist holds, so this gives it a longer list."""
    weights = Cascade.load(DATA / "v2-titles").manifest.components.encoder_weights
    logits = np.array([[3.0, -1.0]])
    shortlist = Logits(np.array([[0, 1]]), logits, logits)
    widened = weights.widened(shortlist, np.log([[0.4, 0.3, 0.2, 0.1]]), codes=4)
    assert widened.logits.tolist() == [[3, -1, -1, -1]]
