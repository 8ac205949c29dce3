import pytest
import torch
from torch import nn

from cascade.models.hardware import resolve_precision
from cascade.models.packed_linear import PackedLinear, pack_linears


@pytest.mark.skipif(
    resolve_precision("auto", torch.device("cpu")) != "bf16", reason="This CPU has no bf16"
)
@torch.inference_mode()
def test_packed_layers_answer_as_torchs_own():
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Linear(64, 96), nn.GELU(), nn.Linear(96, 40, bias=False)).bfloat16()
    inputs = torch.randn(5, 24, 64).bfloat16()
    expected = layers(inputs)
    pack_linears(layers)
    assert [type(layer) for layer in layers] == [PackedLinear, nn.GELU, PackedLinear]
    torch.testing.assert_close(layers(inputs), expected)
    assert torch.equal(layers(inputs[:1]), layers(inputs)[:1])


def test_fp32_layers_are_left_alone():
    layers = nn.Sequential(nn.Linear(4, 4))
    pack_linears(layers)
    assert type(layers[0]) is nn.Linear
