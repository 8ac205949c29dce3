"""A network's forward and backward passes as CUDA graphs.

Python takes several times as long to launch a pass's kernels as a large GPU takes to run them.
A graph records them once for each shape of batch, and then launches them all in one call.
So a network's forward pass must depend on its batch alone, and never wait for the device.
"""

import functools
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from cascade.models.batches import Batch, pack
from cascade.models.tokens import Window

# Batches are filled to a multiple of this many windows, so that there are fewer shapes to record.
_ROW_STEP = 4


class GraphedNetwork:
    """Gives the logits that `network` would in training, whose backward pass adds to its gradients.

    The graphs share their memory, so each result's backward pass must come before the next call.
    They write to fixed addresses, so gradients must be zeroed and never set to None.
    """

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        for parameter in self._parameters:
            parameter.grad = torch.zeros_like(parameter)
        self._device = self._parameters[0].device
        self._pool = torch.cuda.graph_pool_handle()
        self._recordings: dict[torch.Size, _Recording] = {}

    def __call__(self, windows: Sequence[Window]) -> Tensor:
        filling = [windows[0]] * (-len(windows) % _ROW_STEP)
        batch = pack([*windows, *filling], self._device)
        if batch.ids.shape not in self._recordings:
            recording = _Recording(self._network, self._parameters, batch, self._pool)
            self._recordings[batch.ids.shape] = recording
        recording = self._recordings[batch.ids.shape]
        logits = recording.forward(batch)[: len(windows)].clone().requires_grad_()
        logits.register_hook(recording.backward)
        return logits


class _Recording:
    """The two graphs for one shape, and the tensors through which they are fed and read."""

    def __init__(
        self, network: nn.Module, parameters: list[nn.Parameter], batch: Batch, pool: Any
    ) -> None:
        self._batch = batch
        self._forward, self._backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        stream = _recording_stream(batch.ids.device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            # A first run lets the libraries choose their kernels, which they can't while recorded.
            logits = network(batch)
            self._gradient = torch.zeros_like(logits)
            torch.autograd.grad(logits, parameters, self._gradient, allow_unused=True)
        with torch.cuda.graph(self._forward, pool, stream):
            logits = network(batch)
        with torch.cuda.graph(self._backward, pool, stream):
            found = torch.autograd.grad(logits, parameters, self._gradient, materialize_grads=True)
            torch._foreach_add_([cast(Tensor, p.grad) for p in parameters], list(found))
        self._logits = logits.detach()
        torch.cuda.current_stream().wait_stream(stream)

    def forward(self, batch: Batch) -> Tensor:
        for recorded, given in zip(self._batch, batch, strict=True):
            recorded.copy_(given)
        self._forward.replay()
        return self._logits

    def backward(self, gradient: Tensor) -> None:
        # The rows that only fill the batch get no gradient.
        self._gradient.zero_()[: len(gradient)] = gradient
        self._backward.replay()


@functools.cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all recordings, as cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device)
