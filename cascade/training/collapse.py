"""Noticing a network that gives every note the same answer, and training it again."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from cascade.config import Config
from cascade.errors import CascadeError, setting
from cascade.training.examples import Example
from cascade.training.loop import Loop

logger = logging.getLogger(__name__)

CHECKPOINTS = "checkpoint*.pt"
_RATE_DIVISOR = 4
_SAMPLE_SIZE = 24
# A network that has only learned little still tells notes apart by more than this many nats.
_LEAST_SPREAD = 0.02


def train_without_collapse(
    name: str, config: Config, folder: Path, attempt: Callable[[Config, Path], Loop]
) -> Loop:
    """Run `attempt` with these settings and a checkpoint, and again more gently if it collapses.

    Raises:
        CascadeError: The last of `config.retries` further attempts collapsed too.
    """
    marks = ["", *(f"-{number + 1}" for number in range(config.retries))]
    checkpoints = [folder / CHECKPOINTS.replace("*", mark) for mark in marks]
    # A killed run goes on with the attempt that it had reached.
    number = max((n for n, path in enumerate(checkpoints) if path.is_file()), default=0)
    while True:
        rate = config.learning_rate / _RATE_DIVISOR**number
        loop = attempt(config.replace(learning_rate=rate), checkpoints[number])
        log_probs = loop.log_probs([example.windows for example in _varied_sample(loop.examples)])
        if len(set(log_probs.argmax(axis=1))) > 1:
            return loop
        symptom = f"{name} predicts one class for every note"
        if not config.retries or log_probs.std(axis=0).max() > _LEAST_SPREAD:
            logger.warning(
                "%s: it has collapsed, or learned nothing yet. "
                "Lower learning_rate (now %g) or raise epochs.",
                symptom,
                rate,
            )
            return loop
        if number == config.retries:
            raise CascadeError(
                f"{symptom}, even at a learning rate of {rate:g}. Check that the texts tell the "
                f"labels apart, or try another encoder. {setting('retries', 0)} keeps such a stage."
            )
        logger.warning("%s: it has collapsed, and starts again at a lower learning rate.", symptom)
        number += 1
        del loop


def _varied_sample(examples: Sequence[Example]) -> list[Example]:
    """A few examples, spread over the classes."""
    by_class: dict[int, list[Example]] = {}
    for example in examples:
        by_class.setdefault(example.targets[0], []).append(example)
    each = max(1, _SAMPLE_SIZE // len(by_class))
    return [example for members in by_class.values() for example in members[:each]][:_SAMPLE_SIZE]
