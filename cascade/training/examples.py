"""What a network learns from, and how an epoch's examples are dealt into batches and passes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.batches import padded_length
from cascade.models.tokens import Window
from cascade.training.passages import draw_passages

# Lengths are blurred by this much before sorting, so that batches differ from epoch to epoch.
_LENGTH_NOISE = 0.15


@dataclass(frozen=True)
class Example:
    windows: list[Window]
    # One or more.
    targets: tuple[int, ...]
    # For a training note in passages: the windows' indices, the most indicative first.
    ranking: list[int] | None = None
    # The same windows without the relations, and the share of the epochs that learn from those.
    without_context: list[Window] | None = None
    hidden_share: float = 0.0

    def for_epoch(self, random: np.random.Generator) -> "Example":
        windows = self.windows
        if self.without_context and random.random() < self.hidden_share:
            windows = self.without_context
        if self.ranking is not None:
            windows = [windows[i] for i in draw_passages(self.ranking, random)]
        return Example(windows, self.targets)

    @property
    def width(self) -> int:
        return padded_length(len(self.windows[0].ids))


def plan_batches(
    examples: Sequence[Example], size: int, seed: Sequence[int]
) -> list[list[Example]]:
    """Batches of similar length in a random order, the same in every process."""
    random = np.random.default_rng(seed)
    examples = [example.for_epoch(random) for example in examples]
    lengths = np.array([sum(len(window.ids) for window in e.windows) for e in examples])
    order = np.argsort(lengths * random.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(lengths)))
    batches = np.array_split(order, math.ceil(len(order) / size))
    return [[examples[i] for i in batches[number]] for number in random.permutation(len(batches))]


def within_budget(examples: Sequence[Example], budget: int) -> Iterator[list[Example]]:
    """Cut a batch into passes of at most `budget` padded tokens. A note is never cut."""
    current: list[Example] = []
    windows = 0
    for example in sorted(examples, key=lambda example: -example.width):
        if current and (windows + len(example.windows)) * current[0].width > budget:
            yield current
            current, windows = [], 0
        current.append(example)
        windows += len(example.windows)
    yield current
