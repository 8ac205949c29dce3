"""A first phase for the heads alone, on the untouched encoder's pooled states.

A plain masked language model gives all notes nearly the same state: XLM-R's shared part is 18 times
their spread. A random head needs hundreds of updates to see past it, and until then sends the
encoder noise. So the heads start as a ridge regression on the standardized states.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from cascade.config import Config
from cascade.models.batches import pack
from cascade.models.hardware import DTYPES
from cascade.models.network import Network
from cascade.training.examples import Example, within_budget

# Sentence encoders stay well below this ratio of the shared part to the spread.
_ANISOTROPY_RATIO = 3
_NOTES_TO_JUDGE = 32
_NOTES_TO_FIT = 4096
# Turns the regression's scores, which run from 0 to 1, into logits.
_GAIN = 8


def fit_heads_first(network: Network, examples: Sequence[Example], config: Config) -> bool:
    """Fit the heads if the settings and this encoder call for it. Returns whether they did."""
    if not config.heads_first:
        return False
    if config.heads_first == "auto" and not is_anisotropic(network, examples, config):
        return False
    sample = _sample(examples, _NOTES_TO_FIT, config)
    # With dropout, so that the heads lean on nothing that its noise would drown.
    states, targets = _states(network.train(), sample, config)
    sizes = [head.out_features for head in network.pooled_heads()]
    weight, bias = _ridge(states, targets, sum(sizes))
    for head, *own in zip(
        network.pooled_heads(), weight.split(sizes), bias.split(sizes), strict=True
    ):
        head.load_state_dict({"weight": _GAIN * own[0], "bias": _GAIN * own[1]})
    return True


def is_anisotropic(network: Network, examples: Sequence[Example], config: Config) -> bool:
    """Whether the encoder gives all notes nearly the same state."""
    states, _ = _states(network.eval(), _sample(examples, _NOTES_TO_JUDGE, config), config)
    shared, spread = states.mean(dim=0).norm(), states.std(dim=0, correction=0).norm()
    return bool(shared > _ANISOTROPY_RATIO * spread)


def _sample(examples: Sequence[Example], count: int, config: Config) -> list[Example]:
    random = np.random.default_rng(config.seed)
    return [examples[row].for_epoch(random) for row in random.permutation(len(examples))[:count]]


def _states(
    network: Network, examples: Sequence[Example], config: Config
) -> tuple[Tensor, list[tuple[int, ...]]]:
    """The mean of each example's pooled states, and its targets."""
    passes = list(within_budget(examples, config.batch_tokens))
    states = [state for chosen in passes for state in _pass(network, chosen, config)]
    return torch.stack(states).double(), [e.targets for chosen in passes for e in chosen]


def _pass(network: Network, examples: Sequence[Example], config: Config) -> Iterator[Tensor]:
    device, dtype = network.encoder.device, DTYPES[config.precision]
    batch = pack([window for example in examples for window in example.windows], device)
    with torch.no_grad(), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        pooled = network.pooled(batch).cpu()
    return (own.mean(dim=0) for own in pooled.split([len(e.windows) for e in examples]))


def _ridge(
    states: Tensor, targets: Sequence[tuple[int, ...]], classes: int
) -> tuple[Tensor, Tensor]:
    """The weight and bias that take a state nearest to 1 for its targets and 0 for the others."""
    wanted = states.new_zeros(len(states), classes)
    for row, own in enumerate(targets):
        wanted[row, list(own)] = 1
    mean, scale = states.mean(dim=0), states.std(dim=0, correction=0).clamp(min=1e-6)
    standard, size = (states - mean) / scale, states.shape[1]
    penalized = standard.T @ standard + size * torch.eye(size)
    weight = torch.linalg.solve(penalized, standard.T @ wanted).T / scale
    return weight, wanted.mean(dim=0) - weight @ mean
