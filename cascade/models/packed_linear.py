"""Linear layers whose weights are laid out once for the CPU's bf16 kernels.

Torch's own layer does that again at every call, which is about a third of its time. The two
operations are those that `torch.compile` uses.
"""

import torch
from torch import Tensor, nn

from cascade.models.hardware import resolve_precision

_LAY_OUT, _MULTIPLY = "_reorder_linear_weight", "_linear_pointwise"


class PackedLinear(nn.Module):
    """For inference alone."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._packed = getattr(torch.ops.mkldnn, _LAY_OUT)(linear.weight.detach())
        self._bias = None if linear.bias is None else linear.bias.detach()
        self._multiply = getattr(torch.ops.mkldnn, _MULTIPLY).default

    def forward(self, inputs: Tensor) -> Tensor:
        return self._multiply(inputs, self._packed, self._bias, "none", [], "")


def pack_linears(encoder: nn.Module) -> None:
    """Replace the bf16 linear layers, if this CPU and this build of torch have the kernels."""
    has_operations = all(hasattr(torch.ops.mkldnn, name) for name in (_LAY_OUT, _MULTIPLY))
    if not has_operations or resolve_precision("auto", torch.device("cpu")) != "bf16":
        return
    for parent in list(encoder.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and layer.weight.dtype == torch.bfloat16:
                setattr(parent, name, PackedLinear(layer))
