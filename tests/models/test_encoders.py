import json

import pytest
from safetensors.torch import load_file, save_file
from transformers import GPT2Config
from transformers.integrations import hub_kernels

from cascade import CascadeError
from cascade.config import SMALL_ENCODER
from cascade.models.encoders import Pretrained
from tests.support.toy import tiny_encoder


def test_an_encoder_that_cant_be_had_suggests_another():
    with pytest.raises(CascadeError, match="could not be downloaded") as error:
        Pretrained("nobody/no-such-encoder")
    assert f"encoder={SMALL_ENCODER!r}" in str(error.value)


@pytest.mark.parametrize("name", ["./encoder", "/no/such", "models/encoder", "a/b/c"])
def test_a_mistyped_folder_is_not_looked_up_on_the_hub(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(CascadeError, match="no such folder"):
        Pretrained(name)


def test_another_family_is_refused(tmp_path):
    GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(CascadeError, match="is a gpt2 model"):
        Pretrained(str(tmp_path))


@pytest.mark.parametrize("pattern", ["tokenizer*", "model*", "config*"])
def test_an_incomplete_folder_is_refused(tmp_path, pattern):
    for path in tiny_encoder(tmp_path).glob(pattern):
        path.unlink()
    with pytest.raises(CascadeError, match="the folder lacks"):
        Pretrained(str(tmp_path))


def test_missing_weights_are_never_left_at_random(tmp_path):
    path = tiny_encoder(tmp_path) / "model.safetensors"
    weights = {k: v.clone() for k, v in load_file(path).items() if "query" not in k}
    save_file(weights, path, {"format": "pt"})
    with pytest.raises(CascadeError, match="lacks 2 of its weights"):
        Pretrained(str(tmp_path))


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return str(folder)


def test_on_a_gpu_no_code_is_fetched_from_the_hub(tmp_path, monkeypatch):
    """The hub is switched off in tests, so that a fetch raises."""
    monkeypatch.setattr(hub_kernels, "get_device_type", lambda _: "cuda", raising=False)
    kernel = "kernels-community/flash-attn"
    encoder = Pretrained(edit_config(tiny_encoder(tmp_path), attn_implementation=kernel))
    for model in (encoder.load(), encoder.load_language_model()[0]):
        assert not model.train().eval().use_kernels
        assert model.config._attn_implementation != kernel


def test_a_quantized_encoder_is_refused(tmp_path):
    folder = edit_config(tiny_encoder(tmp_path), quantization_config={"quant_method": "fp8"})
    with pytest.raises(CascadeError, match="is quantized"):
        Pretrained(folder)
