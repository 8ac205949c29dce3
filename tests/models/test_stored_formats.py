"""Files as each format version wrote them. They must always open: never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file, save_file

from cascade import Cascade, CascadeError
from cascade.config import load_config
from cascade.note import Note
from tests.support.toy import toy_notes

DATA = Path(__file__).parent / "data"
EXPECTED = json.loads((DATA / "v1-expected.json").read_bytes())


@pytest.mark.parametrize("architecture", ["chain", "fused"])
def test_a_version_1_model_predicts_as_it_did(architecture):
    model = Cascade.load(DATA / f"v1-{architecture}", precision="fp32")
    for prediction, then in zip(
        model.predict(EXPECTED["texts"]), EXPECTED[architecture], strict=True
    ):
        close = [pytest.approx(suggestion, abs=1e-4) for suggestion in then["suggestions"]]
        added = {"model": model.manifest.id, "outside": prediction.outside}
        assert prediction.to_dict() == {**then, "suggestions": close, **added}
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


def test_a_version_1_config_keeps_every_setting():
    written = yaml.safe_load((DATA / "v1-config.yaml").read_bytes())
    written |= {key: str(DATA / written[key]) for key in ("lists", "label_map", "relations")}
    loaded = load_config(DATA / "v1-config.yaml").model_dump(mode="json")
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
    predictions = Cascade.load(DATA / "v2-ranking").predict(then["texts"], k=3)
    for prediction, row in zip(predictions, then["rows"], strict=True):
        close = [pytest.approx(suggestion, abs=1e-4) for suggestion in row["suggestions"]]
        assert prediction.to_dict() == {**row, "suggestions": close}


def test_a_version_2_blend_with_a_ranker_and_first_states_scores_as_it_did():
    model = Cascade.load(DATA / "v2-titles", precision="fp32")
    scores = model.scorer.score(["placas leve zona", "acné espalda"])
    then = {"cascade": [0.46123, 0.6465], "lexical": [0.05467, 1.0], "blend": [0.08946, 0.99999]}
    for name, log_probs in {**scores.parts, "blend": scores.log_probs}.items():
        assert np.exp(log_probs[:, 0]) == pytest.approx(then[name], abs=1e-4)
