"""Time, memory and disk of our cascades against the stock chain, on one encoder in one run.

With no --encoder it uses random RoBERTa-base weights, and needs no network. Training times cover
loading the encoder, tokenizing, the epochs and saving. Prediction times start from a loaded model.
"""

import argparse
import collections
import itertools
import logging
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import stock_chain
import torch
import workload

from cascade import Cascade, Config
from cascade.doctor.workload import forward_flops, peak_flops, random_roberta_base
from cascade.models.encoders import Pretrained
from cascade.models.hardware import Hardware
from cascade.models.tree import RelationTree
from cascade.training.assemble import assemble
from cascade.training.jobs import Training
from cascade.training.train import prepare_corpus

BARE: dict[str, Any] = {
    "anonymize": "none",
    "lexical": False,
    "temperature": False,
    "min_examples": 1,
    "retries": 0,
    "cuda_graphs": True,
    "batch_size": stock_chain.BATCH,
    **dict.fromkeys(("test_size", "validation_size", "calibration_size"), 0),
}
TRAINED: dict[str, dict[str, Any]] = {
    "stock": {},
    "chain": {},
    "single": {"order": []},
    "fused": {"architecture": "fused"},
}
# Further models that a training's stages give, with other settings for prediction alone.
DERIVED: dict[str, dict[str, dict[str, Any]]] = {
    "chain": {"chain-greedy": {"decoding": "greedy"}},
    "fused": {"fused-with-words": {"lexical": True}},
}


@dataclass(frozen=True)
class Bench:
    encoder: str
    folder: Path
    training_notes: list[dict[str, str]]
    texts: list[str]
    epochs: int
    repeats: int


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_bytes: int


def timed(work: Callable[[int], object], repeats: int) -> Measure:
    seconds = []
    for repeat in range(repeats):
        start = time.perf_counter()
        work(repeat)
        seconds.append(time.perf_counter() - start)
    if torch.cuda.is_available():
        return Measure(statistics.median(seconds), torch.cuda.max_memory_allocated())
    # Unlike getrusage, this does not inherit the parent process's peak.
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return Measure(statistics.median(seconds), int(kilobytes) * 1024)


def time_training(bench: Bench, system: str) -> Measure:
    # A few batches of random words teach nothing, which is not worth a warning here.
    logging.getLogger("cascade").setLevel(logging.ERROR)
    config = Config(**BARE, **TRAINED[system], encoder=bench.encoder, epochs=bench.epochs)
    corpus, config = prepare_corpus(bench.training_notes, config)
    if system == "stock":
        tree = RelationTree(corpus.diseases, config.order)
        paths = [tree.paths[disease] for disease in corpus.targets("train")]
        texts = [note.text for note in corpus.kept("train")]

        def train_stock(_: int) -> None:
            for depth in range(len(tree.targets)):
                dtype, folder = Hardware.choose().dtype, bench.folder / system / str(depth)
                stock_chain.train_stage(
                    bench.encoder, texts, paths, depth, bench.epochs, dtype, folder
                )

        return timed(train_stock, bench.repeats)

    def train_ours(repeat: int) -> None:
        job = Training(corpus, config, encoder, bench.folder / f"{system}-stages-{repeat}")
        job.train_stages(config.order)

    encoder = Pretrained(bench.encoder)
    measure = timed(train_ours, bench.repeats)
    for name, changes in {system: {}, **DERIVED.get(system, {})}.items():
        job = Training(
            corpus, config.replace(**changes), encoder, bench.folder / f"{system}-stages-0"
        )
        (bench.folder / name).mkdir()
        assemble(job, config.order, bench.folder / name)
    return measure


def time_prediction(bench: Bench, system: str) -> Measure:
    if system == "stock":
        hardware = Hardware.choose()
        folders = sorted((bench.folder / system).iterdir())
        stages = stock_chain.load(folders, hardware.dtype, hardware.device)
        stock_chain.predict(stages, bench.texts[:4])
        return timed(lambda _: stock_chain.predict(stages, bench.texts), bench.repeats)
    model = Cascade.load(bench.folder / system)
    model.predict(bench.texts[:4])
    return timed(lambda _: model.predict(bench.texts), bench.repeats)


def stream_notes(bench: Bench, count: int) -> Measure:
    model = Cascade.load(bench.folder / "fused")
    # Rotated on each lap, as a model reads identical notes only once.
    laps = (text[lap:] + text[:lap] for lap in itertools.count() for text in bench.texts)
    texts = itertools.islice(laps, count)
    return timed(lambda _: collections.deque(model.stream(texts), maxlen=0), 1)


def time_forward(bench: Bench) -> Measure:
    """The fused network alone, on notes that are already tokenized."""
    scorer = Cascade.load(bench.folder / "fused").scorer.cascade
    assert scorer
    notes = scorer.architecture.tokenizer.encode(bench.texts)
    return timed(lambda _: scorer.architecture.score(notes, scorer.batch_tokens), bench.repeats)


def apart(task: Callable[..., Measure], *arguments: Any) -> Measure:
    """Run in a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task, *arguments).result()


def report(task: str, measures: dict[str, Measure], tokens: int) -> None:
    print(
        f"\n| {task} | Seconds | Note tokens/s | Against stock | Peak GB |\n|---|---|---|---|---|"
    )
    for system, measure in measures.items():
        stock = measures.get("stock")
        ratio = f"{stock.seconds / measure.seconds:.2f} ×" if stock else ""
        rate, peak = tokens / measure.seconds, measure.peak_bytes / 1e9
        print(
            f"| {system} | {measure.seconds:.1f} | {rate:,.0f} | {ratio} | {peak:.1f} |", flush=True
        )


def report_disk(bench: Bench, systems: list[str]) -> None:
    sizes = {s: sum(p.stat().st_size for p in (bench.folder / s).rglob("*")) for s in systems}
    print()
    for system, size in sizes.items():
        ratio = f", {size / sizes['stock']:.2f} × stock" if "stock" in sizes else ""
        print(f"Disk, {system}: {size / 1e6:.0f} MB{ratio}")


def run(bench: Bench, systems: list[str], memory_notes: int) -> None:
    encoder, hardware = Pretrained(bench.encoder), Hardware.choose()
    trained = workload.token_counts([note["text"] for note in bench.training_notes], bench.encoder)
    lengths = workload.token_counts(bench.texts, bench.encoder)
    peak, source = peak_flops(hardware)
    print(f"{hardware.dtype}; peak {peak / 1e12:.2f} TFLOPS ({source})")
    print(f"Notes of {min(lengths)} to {max(lengths)} tokens, mean {statistics.mean(lengths):.0f}")

    report(
        "Train", {s: apart(time_training, bench, s) for s in systems}, sum(trained) * bench.epochs
    )
    models = [name for system in systems for name in (system, *DERIVED.get(system, ()))]
    report("Predict", {m: apart(time_prediction, bench, m) for m in models}, sum(lengths))
    report_disk(bench, systems)
    if "fused" in systems:
        rate = forward_flops(encoder.config, lengths) / apart(time_forward, bench).seconds
        print(f"Fused forward pass: {rate / 1e12:.2f} TFLOPS, {rate / peak:.0%} of the peak")
    if "fused" in systems and memory_notes:
        few, many = (apart(stream_notes, bench, n * memory_notes).peak_bytes for n in (1, 10))
        print(f"Memory for {10 * memory_notes} notes against {memory_notes}: {many / few:.2f} ×")


def main() -> None:
    on_gpu = torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder")
    parser.add_argument("--systems", nargs="+", choices=list(TRAINED), default=list(TRAINED))
    parser.add_argument("--train-notes", type=int, default=4096 if on_gpu else 64)
    parser.add_argument("--predict-notes", type=int, default=8192 if on_gpu else 192)
    parser.add_argument("--memory-notes", type=int, default=8192 if on_gpu else 512, help="0 skips")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    os.environ |= {"TRANSFORMERS_VERBOSITY": "error", "TQDM_DISABLE": "1"}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        encoder = given.encoder or random_roberta_base(folder / "encoder")
        notes = workload.mixed_notes(given.train_notes, encoder, seed=0)
        texts = [
            note["text"] for note in workload.mixed_notes(given.predict_notes, encoder, seed=1)
        ]
        bench = Bench(encoder, folder, notes, texts, given.epochs, given.repeats)
        run(bench, given.systems, given.memory_notes)


if __name__ == "__main__":
    main()
