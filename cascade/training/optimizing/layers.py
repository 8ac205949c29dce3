"""An encoder's layers in int8, written with ONNX Runtime's fused operators. They only export."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

# With more, the sums of a CPU that lacks VNNI overflow, and answers depend on the machine.
WEIGHT_STEPS = 64
_MASKED_SCORE = -1e4
_TINY = 1e-8
# GELU never falls below minus this, so its largest magnitude is found without a pass for `abs`.
_GELU_FLOOR = 0.17


def quantize_rows(matrix: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Integers from -steps to steps, and the scale of each row."""
    scales = matrix.abs().amax(dim=1).clamp(min=_TINY) / steps
    return (matrix / scales[:, None]).round_().to(torch.int8), scales


class Int8Embedding(nn.Module):
    """Its table is an input of the graph, so that a chain's stages can share one."""

    table: Tensor
    scales: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("table", torch.empty(0, dtype=torch.int8))
        self.register_buffer("scales", torch.empty(0))

    def forward(self, ids: Tensor) -> Tensor:
        rows = nn.functional.embedding(ids, self.table)
        return rows.float() * nn.functional.embedding(ids, self.scales)


class Int8Linear(nn.Module):
    """Linear layers of one input, side by side. The input is quantized as it comes."""

    weight: Tensor
    scales: Tensor
    bias: Tensor

    def __init__(self, *layers: nn.Linear) -> None:
        super().__init__()
        weight, scales = quantize_rows(torch.cat([each.weight for each in layers]), WEIGHT_STEPS)
        self.register_buffer("weight", weight.T.contiguous())
        self.register_buffer("scales", scales)
        self.register_buffer("bias", torch.cat([each.bias for each in layers]))

    def forward(self, states: Tensor) -> Tensor:
        return self._product(states, None, self.bias)

    def by_token(self, states: Tensor, magnitudes: Tensor) -> Tensor:
        """With a scale for each token, where a few tokens' huge values would flatten the rest."""
        return self._product(states / magnitudes) * magnitudes + self.bias

    def _product(self, states: Tensor, *zero_point_and_bias: Tensor | None) -> Tensor:
        inputs = (states, self.weight, self.scales, *zero_point_and_bias)
        return _fused("DynamicQuantizeMatMul", inputs, (*states.shape[:-1], len(self.bias)))


class Int8Layer(nn.Module):
    """A layer of BERT, RoBERTa or XLM-R, which are alike."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.project = Int8Linear(attention.query, attention.key, attention.value)
        self.mix = Int8Linear(layer.attention.output.dense)
        self.first_norm = layer.attention.output.LayerNorm
        self.widen = Int8Linear(layer.intermediate.dense)
        self.activation = layer.intermediate.intermediate_act_fn
        self.narrow = Int8Linear(layer.output.dense)
        self.second_norm = layer.output.LayerNorm

    def forward(self, states: Tensor, bias: Tensor | None) -> Tensor:
        size, projected = states.shape[-1], self.project(states)
        # `split` would export as a sequence, which is copied twice.
        thirds = (projected[..., start : start + size] for start in range(0, 3 * size, size))
        inputs = (*thirds, None, None, bias)
        attended = _fused("MultiHeadAttention", inputs, states.shape, num_heads=self.heads)
        states = self.first_norm(states + self.mix(attended))
        magnitudes = states.abs().amax(dim=-1, keepdim=True) + _TINY
        wide = self.activation(self.widen.by_token(states, magnitudes))
        magnitudes = wide.amax(dim=-1, keepdim=True).clamp(min=_GELU_FLOOR)
        return self.second_norm(states + self.narrow.by_token(wide, magnitudes))


class Int8Layers(nn.Module):
    """Stands in for all of an encoder's layers, as if they were one."""

    def __init__(self, layers: Sequence[nn.Module]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(Int8Layer, layers))

    def forward(self, states: Tensor, mask: Tensor | None, *_: Any, **__: Any) -> Tensor:
        width = states.shape[1]
        bias = (
            None
            if mask is None
            else torch.where(mask, 0.0, _MASKED_SCORE).expand(1, 1, width, width)
        )
        for layer in self.layers:
            states = layer(states, bias)
        return states


def _fused(
    name: str, inputs: Sequence[Tensor | None], shape: Sequence[int], **attributes: Any
) -> Tensor:
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, attributes, dtype=torch.float32, shape=shape, version=1
    )
