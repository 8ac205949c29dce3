"""The attention kernel: SDPA, but for the cases in which a CPU trains faster without it."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

ATTENTION = "cascade_sdpa"
# Up to this width, the backward pass of the CPU's SDPA kernel costs more than the rest of a layer.
_PLAIN_WIDTH = 256
# cuDNN's kernel is planned anew for each shape of batch, and the flash kernel takes no mask.
_CUDA_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Packing:
    """A batch's real tokens as one long row. Only attention needs to tell the notes apart."""

    shape: tuple[int, int]
    indices: Tensor

    @classmethod
    def of(cls, present: Tensor) -> "Packing":
        rows, width = present.shape
        return cls((rows, width), present.flatten().nonzero()[:, 0])

    def pack(self, padded: Tensor) -> Tensor:
        whole = padded.expand(*self.shape, *padded.shape[2:])
        return whole.flatten(0, 1).index_select(0, self.indices)[None]

    def unpack(self, packed: Tensor) -> Tensor:
        blank = packed.new_zeros(self.shape[0] * self.shape[1], *packed.shape[2:])
        return blank.index_copy_(0, self.indices, packed.squeeze(0)).unflatten(0, self.shape)


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    *,
    dropout: float,
    scaling: float,
    packing: Packing | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if packing:
        query, key, value = (
            packing.unpack(heads.transpose(1, 2)).transpose(1, 2) for heads in (query, key, value)
        )
    if query.requires_grad and query.device.type == "cpu" and query.shape[2] <= _PLAIN_WIDTH:
        scores = ((query * scaling) @ key.mT).masked_fill_(~mask, float("-inf"))
        weights = nn.functional.dropout(scores.softmax(dim=-1), dropout)
        mixed = (weights @ value).transpose(1, 2)
    else:
        with sdpa_kernel(_CUDA_KERNELS) if query.is_cuda else nullcontext():
            mixed, _ = sdpa_attention_forward(
                module, query, key, value, mask, dropout=dropout, scaling=scaling, **options
            )
    return packing.pack(mixed) if packing else mixed, None


AttentionInterface.register(ATTENTION, attend)
