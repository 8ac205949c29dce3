"""An optimized model beside its original and a plain int8 ONNX classifier, on real notes.

    OMP_NUM_THREADS=1 python scripts/benchmarks/optimized.py MODEL COPY... dev.jsonl --work DIR

Give notes that neither training nor `cascade optimize` had. Times are of the CPU, and the systems
take turns, so that the ratios hold on a busy machine.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Rows = Callable[[Sequence[str]], list[dict[str, Any]]]

_COVERAGES = (0.8, 0.9)
# A fast system repeats the notes for this long, so that a passing disturbance weighs no more on it.
_TURN_SECONDS = 3


def cold_start(model: Path, note: Path) -> dict[str, float]:
    """`cascade predict` on one note, in a process of its own."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "cascade", "predict", model, note, "--device", "cpu"]
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{model} did not predict.")
    return {
        "cold start, s": time.perf_counter() - start,
        "cold start, CPU s": usage.ru_utime + usage.ru_stime,
        "peak memory, MB": usage.ru_maxrss / 1024,
    }


def plain_classifier(encoder: str, labels: Sequence[str], work: Path) -> Rows:
    """What ONNX Runtime's guide gives: export, quantize, then batches sorted by length.

    It has no anonymizer and no other source. Its head is random, so only its speed counts.
    """
    import numpy as np
    from scipy.special import softmax
    from transformers import AutoTokenizer

    from cascade.models.onnx_runtime import onnxruntime

    if not (graph := work / "plain-int8.onnx").exists():
        _export_plain(encoder, len(labels), graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 0))
    session = onnxruntime.InferenceSession(graph, options)
    tokenizer = AutoTokenizer.from_pretrained(encoder)

    def rows(texts: Sequence[str]) -> list[dict[str, Any]]:
        # Text in capitals would take far more tokens.
        ids = tokenizer([text.lower() for text in texts], truncation=True, max_length=512).input_ids
        order, found = np.argsort([len(each) for each in ids]), {}
        for batch in np.array_split(order, max(1, len(order) // 8)):
            padded = tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="np")
            for row, chances in zip(
                batch, softmax(session.run(None, dict(padded))[0], axis=1), strict=True
            ):
                found[row] = {
                    labels[best]: float(chances[best]) for best in np.argsort(-chances)[:2]
                }
        return [found[row] for row in range(len(texts))]

    return rows


def _export_plain(encoder: str, classes: int, graph: Path) -> None:
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=classes).eval()
    example = {
        name: torch.ones(2, 9, dtype=torch.int64) for name in ("input_ids", "attention_mask")
    }
    free = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    program = torch.onnx.export(
        model, kwargs=example, dynamic_shapes=dict.fromkeys(example, free), verbose=False
    )
    assert program
    exported = program.model_proto
    # The quantizer transposes weights, and then trips over their recorded shapes.
    del exported.graph.value_info[:]
    quantize_dynamic(exported, graph)


def quality(model: Any, notes: Path, originals: Sequence[str]) -> dict[str, float]:
    """`originals` are the original's first suggestions."""
    import numpy as np

    from cascade.evaluation.confidence import calibration

    truth = [note.label for note in model.preparer.relabel(model.preparer.read(notes))]
    # Longer than any shortlist, and so than any set.
    answers = model.predict(notes, k=min(len(model.labels), 300))
    ranked = [[suggestion.label for suggestion in answer.suggestions] for answer in answers]
    chances = np.array([[each.probability for each in answer.suggestions] for answer in answers])
    hits = np.array(ranked) == np.array(truth)[:, None]
    figures = {"accuracy": hits[:, 0].mean(), "top-2": hits[:, :2].any(axis=1).mean()}
    figures["first suggestions changed"] = (np.array(ranked)[:, 0] != originals).sum()
    figures["calibration error"] = calibration(chances[:, 0], hits[:, 0])["ece"]
    for coverage in _COVERAGES:
        if (threshold := model.scorer.set_threshold(coverage)) is not None:
            in_set = chances >= np.minimum(threshold, chances[:, :1])
            figures[f"held by sets of {coverage}"] = (hits & in_set).any(axis=1).mean()
            figures[f"size of sets of {coverage}"] = in_set.sum(axis=1).mean()
    acceptance = model.manifest.components.acceptance
    if acceptance and acceptance.level(0.9):
        accepted = np.array([answer.accepted for answer in model.predict(notes, accept=0.9)])
        figures["accepted at 0.9"] = accepted.mean()
        figures["right among accepted"] = hits[accepted, 0].mean()
    if rule := model.manifest.components.early_exit:
        from cascade.inference.early_exit import skips

        texts = [answer.text for answer in answers]
        cheap = model.scorer.score_words(texts).log_probs
        figures["skipped the encoder"] = skips(model.manifest.task, rule, cheap, texts).mean()
    return figures


def speeds(systems: dict[str, Rows], texts: list[str], rounds: int) -> dict[str, dict[str, float]]:
    """From text to rows: all the notes together, then some one at a time."""
    together, alone, notes = (dict.fromkeys(systems, 0.0) for _ in range(3))
    singles = texts[:: max(1, len(texts) // 20)]
    for rows in systems.values():
        rows(texts[:8])
    for _ in range(rounds):
        for name, rows in systems.items():
            start = time.process_time()
            while time.process_time() - start < _TURN_SECONDS:
                json.dumps(rows(texts))
                notes[name] += len(texts)
            together[name] += time.process_time() - start
    for text in singles:
        for name, rows in systems.items():
            start = time.process_time()
            rows([text])
            alone[name] += time.process_time() - start
    return {
        name: {
            "notes a CPU second": notes[name] / together[name],
            "one warm note, mean CPU ms": 1000 * alone[name] / len(singles),
        }
        for name in systems
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original", type=Path)
    parser.add_argument("copies", type=Path, nargs="+", help="what `cascade optimize` wrote")
    parser.add_argument("notes", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="keeps the plain classifier")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    folders = {"original": arguments.original, **{copy.name: copy for copy in arguments.copies}}
    texts = [json.loads(line)["text"] for line in arguments.notes.read_bytes().splitlines()]

    # Before anything is imported: a child's peak memory starts from its parent's.
    note = arguments.work / "note.jsonl"
    note.write_text(json.dumps({"text": texts[0]}) + "\n", encoding="utf-8")
    starts = [{n: cold_start(f, note) for n, f in folders.items()} for _ in range(arguments.rounds)]
    table = {
        name: {key: statistics.median(s[name][key] for s in starts) for key in starts[0][name]}
        for name in folders
    }

    from cascade import Cascade

    def rows_of(model: Cascade) -> Rows:
        return lambda texts: [prediction.to_dict() for prediction in model.predict(texts)]

    models = {name: Cascade.load(folder, device="cpu") for name, folder in folders.items()}
    systems = {name: rows_of(model) for name, model in models.items()}
    original = models["original"]
    # By default it takes bf16 where the CPU has it.
    in_fp32 = Cascade.load(arguments.original, device="cpu", precision="fp32")
    systems["original in fp32"] = rows_of(in_fp32)
    encoder = original.manifest.settings["encoder"]
    systems["plain int8"] = plain_classifier(encoder, original.labels, arguments.work)
    for name, figures in speeds(systems, texts, arguments.rounds).items():
        table[name] = figures | table.get(name, {})
    firsts = [answer.suggestions[0].label for answer in original.predict(texts)]
    for name, model in models.items():
        table[name] |= quality(model, arguments.notes, firsts)

    print(f"| {len(texts)} notes | {' | '.join(table)} |\n|{'---|' * (len(table) + 1)}")
    for key in dict.fromkeys(key for figures in table.values() for key in figures):
        cells = (f"{figures[key]:.4g}" if key in figures else "" for figures in table.values())
        print(f"| {key} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
