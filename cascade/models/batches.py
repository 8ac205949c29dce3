"""Windows packed into tensors, with little padding."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from cascade.models.tokens import Window


class Batch(NamedTuple):
    ids: torch.Tensor
    token_types: torch.Tensor
    # True at tokens, False at padding.
    mask: torch.Tensor


def padded_length(length: int) -> int:
    """Round up to one of a few widths, which keeps kernels aligned and their caches small."""
    step = 8 if length <= 96 else 16 if length <= 256 else 32
    return -(-length // step) * step


def pack(windows: Sequence[Window], device: torch.device) -> Batch:
    """Pad windows to one width. Padding is masked, so its id does not matter."""
    width = padded_length(max(len(window.ids) for window in windows))
    block = np.zeros((3, len(windows), width), dtype=np.int64)
    for row, (ids, second_from) in enumerate(windows):
        block[0, row, : len(ids)] = ids
        block[1, row, second_from : len(ids)] = 1
        block[2, row, : len(ids)] = 1
    tensor = to_device(block, device)
    return Batch(tensor[0], tensor[1], tensor[2].bool())


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Only CUDA copies without waiting: MPS would read the array after it has been freed."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def same_width_batches(windows: Sequence[Window], budget: int) -> Iterator[list[int]]:
    """Indices of windows that pad to one width, up to `budget` tokens at a time, widest first.

    A window's padding then depends on nothing but its own length. In half precision that is
    what keeps a note's result from depending on its neighbours.
    """
    widths = [padded_length(len(window.ids)) for window in windows]
    indices = sorted(range(len(windows)), key=widths.__getitem__, reverse=True)
    for width, group in itertools.groupby(indices, key=widths.__getitem__):
        members = list(group)
        size = max(1, budget // width)
        for start in range(0, len(members), size):
            yield members[start : start + size]
