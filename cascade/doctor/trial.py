"""Training and predicting on random tokens, with the loop and the network that real notes get."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil
import torch

from cascade.config import Config
from cascade.doctor import workload
from cascade.errors import CascadeError, option, setting
from cascade.models.encoders import Pretrained
from cascade.models.fused_network import FusedNetwork
from cascade.models.hardware import Hardware, device_name
from cascade.models.neural import advising_on_memory
from cascade.models.tokens import Window
from cascade.models.tree import Disease, RelationTree
from cascade.training.accelerator import for_this_device
from cascade.training.examples import Example
from cascade.training.loop import Loop

# The size of the paper's corpus, and the epochs of the project's aim for it.
_NOTES, _DISEASES, _EPOCHS = 8881, 25, 10
_RELATION_VALUES = {"type": 6, "site": 4, "severity": 3}
# A run that lasts this long gives a steady rate.
_ENOUGH_SECONDS = 6
_COMPARED_NOTES = 4
# As a share of the logits' range. Half precision stays near a fifth of this.
_TOLERANCE = 0.05


def trial(config: Config) -> Iterator[tuple[str, str]]:
    """Each finding's name and value, as it is made.

    Raises:
        CascadeError: The device runs out of memory, or its answers are not the CPU's.
    """
    config = for_this_device(config)
    hardware = Hardware.choose(precision=config.precision)
    yield "Device", f"{device_name(hardware.device)}, in {config.precision}"
    network = _network(config)
    examples = _examples(network.encoder.config.vocab_size)
    notes = [example.windows for example in examples]

    with advising_on_memory(f"Lower batch_tokens, as in {setting('batch_tokens', 2048)}."):
        rate = _training_rate(network, examples, config)
        minutes = _EPOCHS * _NOTES / rate / 60
        yield "Training", f"{rate:,.1f} notes a second, of about {workload.MEAN_TOKENS} tokens"
        yield "", f"{_EPOCHS} fused epochs over {_NOTES:,} notes would take {minutes:,.1f} minutes"

        expected = network.eval().cpu().logits(notes[:_COMPARED_NOTES], hardware.batch_tokens)
        network.encoder.to(hardware.dtype)
        network.to(hardware.device)
        count, seconds = _timed(lambda count: network.logits(notes[:count], hardware.batch_tokens))
        found = network.logits(notes[:_COMPARED_NOTES], hardware.batch_tokens)
    yield "Predicting", f"{count / seconds:,.1f} notes a second"
    lengths = (len(window.ids) for [window] in notes[:count])
    flops = workload.forward_flops(network.encoder.config, lengths) / seconds
    peak, source = workload.peak_flops(hardware)
    yield "", f"{flops / peak:.0%} of the peak of {peak / 1e12:,.2f} TFLOPS, {source}"
    yield "Peak memory", _peak_memory(hardware.device)
    yield "Answers", _compared(found, expected)


def _network(config: Config) -> FusedNetwork:
    """The fused network, on a random encoder unless the settings name one."""
    torch.manual_seed(config.seed)
    with tempfile.TemporaryDirectory(prefix="cascade-", ignore_cleanup_errors=True) as folder:
        is_named = "encoder" in config.model_fields_set
        name = config.encoder if is_named else workload.random_roberta_base(Path(folder))
        encoder = (
            Pretrained(name)
            .first_layers(config.encoder_layers)
            .load(attention_probs_dropout_prob=config.attention_dropout)
        )
    encoder.get_input_embeddings().requires_grad_(not config.freeze_embeddings)
    diseases = []
    for number in range(_DISEASES):
        relations = {name: str(number % count) for name, count in _RELATION_VALUES.items()}
        diseases.append(Disease(label=str(number), code=None, relations=relations, notes=1))
    tree = RelationTree(diseases, list(_RELATION_VALUES))
    return FusedNetwork(encoder, tree, config.max_queries or 1)


def _examples(vocabulary_size: int) -> list[Example]:
    random = np.random.default_rng(0)
    lengths = workload.note_lengths(_NOTES, random)
    notes = [random.integers(vocabulary_size, size=int(length)) for length in lengths]
    return [Example([Window(ids, len(ids))], (row % _DISEASES,)) for row, ids in enumerate(notes)]


def _training_rate(network: FusedNetwork, examples: list[Example], config: Config) -> float:
    loop = Loop(network, examples, config, config.seed)

    def train(count: int) -> None:
        loop.examples = examples[:count]
        loop.train_epoch(count, "Training")

    count, seconds = _timed(train)
    # Accelerate has wrapped the network's `forward` in the training's mixed precision.
    loop.accelerator.unwrap_model(loop.model, keep_fp32_wrapper=False).zero_grad()
    return count / seconds


def _timed(work: Callable[[int], object]) -> tuple[int, float]:
    """Run `work` on ever more notes, until it takes long enough. The first run only warms up."""
    work(count := 2)
    seconds = 0.0
    while seconds < _ENOUGH_SECONDS and count < _NOTES:
        count, start = min(2 * count, _NOTES), time.perf_counter()
        work(count)
        seconds = time.perf_counter() - start
    return count, seconds


def _peak_memory(device: torch.device) -> str:
    memory = psutil.Process().memory_info()
    if psutil.WINDOWS:
        peak = memory.peak_wset
    else:
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)
    if device.type != "cuda":
        return f"{peak / 1e9:.1f} GB"
    used, whole = torch.cuda.max_memory_reserved(device), torch.cuda.mem_get_info(device)[1]
    return f"{peak / 1e9:.1f} GB, and {used / 1e9:.1f} GB of the card's {whole / 1e9:.0f}"


def _compared(found: np.ndarray, expected: np.ndarray) -> str:
    difference = np.abs(found - expected).max() / np.ptp(expected)
    # Written so that NaN fails.
    if not difference <= _TOLERANCE:
        raise CascadeError(
            f"The device's logits differ from the CPU's by {difference:.0%} of their range. Try "
            f"{setting('precision', 'fp32')}. If that fails too, predict with "
            f"{option('device', 'cpu')}, and reinstall torch or the driver."
        )
    return f"agree with the CPU's in fp32, to {difference:.2%} of the logits' range"
