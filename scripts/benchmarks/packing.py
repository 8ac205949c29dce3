"""What skipping the padding saves in a training pass on a CPU.

The variants take turns on the same batches, and are compared by CPU time.
"""

import argparse
import copy
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from cascade import Config
from cascade.config import SMALL_ENCODER
from cascade.models.batches import pack
from cascade.models.encoders import Pretrained
from cascade.models.network import Network
from cascade.training.examples import Example, plan_batches
from cascade.training.splits import TRAIN
from cascade.training.stages import Job
from cascade.training.train import prepare_corpus


def variants(encoder: Pretrained) -> dict[str, Network]:
    packed = Network(encoder.load(attention_probs_dropout_prob=0.0), 2).train()
    packed.encoder.get_input_embeddings().requires_grad_(False)
    padded = copy.deepcopy(packed)
    # This flag alone decides whether padding is skipped. The encoder keeps its dropout.
    padded.training = False
    return {"Packed": packed, "Padded": padded}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--encoder", default=SMALL_ENCODER)
    parser.add_argument("--batches", type=int, default=8)
    given = parser.parse_args()
    config, encoder = Config(anonymize="none", order=()), Pretrained(given.encoder)
    with TemporaryDirectory() as folder:
        job = Job(prepare_corpus(given.notes, config), config, encoder, Path(folder))
        examples = [Example(job.tokenizer.windows(note), (0,)) for note in job.tokens[TRAIN]]
    networks = variants(encoder)
    nanoseconds: Counter[str] = Counter()
    batches = plan_batches(examples, config.batch_size, [0])[: given.batches + 1]
    for number, chosen in enumerate(batches):
        batch = pack([w for example in chosen for w in example.windows], torch.device("cpu"))
        for name, network in networks.items():
            start = time.process_time_ns()
            with torch.autocast("cpu", enabled=job.config.precision == "bf16"):
                network(batch).sum().backward()
            # The first batch only warms up.
            nanoseconds[name] += (time.process_time_ns() - start) * bool(number)
    for name, spent in nanoseconds.items():
        print(f"{name}: {spent / 1e9:.1f} s, {spent / nanoseconds['Packed']:.2f} ×")


if __name__ == "__main__":
    main()
