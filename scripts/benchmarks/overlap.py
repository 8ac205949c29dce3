"""How busy prediction keeps a device, shown with a stand-in that takes a fixed time for a window.

    python scripts/benchmarks/overlap.py MODEL notes.jsonl --notes 20000 --milliseconds 2

Everything else is real: reading, the anonymizer, the other sources, the tokenizer, the decisions
and the file of rows. The clock runs from the loaded model to the last row, so it counts the
workers' start. The stand-in sleeps, and so says nothing of what it costs to launch real kernels.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cascade import Cascade, ReadOptions
from cascade.inference.output import predict_to
from cascade.inference.overlap import worker_count
from cascade.inference.prediction import Request
from cascade.models.runtime import Runtime
from cascade.models.tokens import Window


class StandIn:
    def __init__(self, real: Runtime, window: Window, seconds: float) -> None:
        self.answer = real.logits([[window]], len(window.ids))
        self.seconds = seconds
        self.busy = 0.0

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        seconds = self.seconds * sum(map(len, notes))
        self.busy += seconds
        time.sleep(seconds)
        return self.answer.repeat(len(notes), axis=0)


def with_stand_ins(model: Cascade, seconds: float) -> list[StandIn]:
    assert model.scorer.cascade
    model.manifest.components.early_exit = None
    architecture = model.scorer.cascade.architecture
    tokenizer = architecture.tokenizer
    [window] = tokenizer.windows(tokenizer.encode(["dolor"])[0])
    if hasattr(architecture, "network"):
        architecture.network = only = StandIn(architecture.network, window, seconds)
        return [only]
    stages = {at: StandIn(real, window, seconds) for at, real in architecture.networks.items()}
    architecture.networks = stages
    return list(stages.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", type=Path, help="its notes are repeated")
    parser.add_argument("--notes", type=int, default=20_000)
    parser.add_argument("--milliseconds", type=float, default=2.0)
    arguments = parser.parse_args()
    model = Cascade.load(arguments.model, device="cpu")
    devices = with_stand_ins(model, arguments.milliseconds / 1000)
    texts = [json.loads(line)["text"] for line in arguments.source.read_bytes().splitlines()]
    model.predict(texts[:1])
    with tempfile.TemporaryDirectory() as folder:
        notes, rows = Path(folder, "notes.jsonl"), Path(folder, "rows.jsonl")
        repeated = itertools.islice(itertools.cycle(texts), arguments.notes)
        notes.write_text("".join(json.dumps({"text": text}) + "\n" for text in repeated))
        for name, overlapped in {"In series": False, f"{worker_count()} workers": True}.items():
            assert model.scorer.cascade
            model.scorer.cascade.on_accelerator = overlapped
            for device in devices:
                device.busy = 0
            start, own = time.perf_counter(), time.process_time()
            predict_to(rows, model, str(notes), Request(), ReadOptions())
            seconds, own = time.perf_counter() - start, time.process_time() - own
            print(
                f"{name}: {seconds:.1f} s, the device busy for "
                f"{sum(device.busy for device in devices) / seconds:.1%} of it; "
                f"{1e6 * own / arguments.notes:.0f} µs of this process's CPU a note"
            )


if __name__ == "__main__":
    main()
