"""Recall, over-masking and speed of the anonymizer on MEDDOCAN, beside its baselines.

    python scripts/benchmarks/anonymize_meddocan.py MEDDOCAN/dev.jsonl SCORER.py \\
        [--lists DIR] [--presidio VENV/bin/python]

SCORER.py defines `score(gold, predicted)`. Speed is in notes a second of one core's time, on
notes seen for the first time, without start-up. After each tenth of Presidio's notes, a new
anonymizer of each profile reads them all, so that every system meets the same load.
"""

import argparse
import json
import runpy
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from anonymize import Anonymizer
from cascade.deidentify.official_lists import read_lists

Spans = list[list[tuple[int, int]]]
Scorer = Callable[[list[dict[str, Any]], list[dict[str, Any]]], dict[str, float]]
ROUNDS = 10
TIMED = ("clinical", "strict")


def run_ours(anonymizer: Anonymizer, texts: list[str]) -> tuple[Spans, float]:
    start = time.process_time()
    results = [anonymizer.anonymize(text) for text in texts]
    seconds = time.process_time() - start
    return [[(span.start, span.end) for span in result.spans] for result in results], seconds


def race_presidio(python: Path, texts: list[str]) -> tuple[Spans, dict[str, float]]:
    """Presidio's spans, and each system's notes a second."""
    command = [str(python), str(Path(__file__).with_name("presidio_baseline.py"))]
    spans: Spans = []
    seconds: Counter[str] = Counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdin and run.stdout
        for part in range(ROUNDS):
            batch = texts[part * len(texts) // ROUNDS : (part + 1) * len(texts) // ROUNDS]
            print(json.dumps(batch), file=run.stdin, flush=True)
            result = json.loads(run.stdout.readline())
            spans += result["spans"]
            seconds.update({"presidio": result["seconds"]})
            seconds.update({p: run_ours(Anonymizer(p), texts)[1] / ROUNDS for p in TIMED})
    return spans, {name: round(len(texts) / taken, 1) for name, taken in seconds.items()}


def systems(folder: Path | None) -> Iterator[tuple[str, Callable[[], Anonymizer]]]:
    yield from ((profile, partial(Anonymizer, profile)) for profile in TIMED)
    if folder:
        lists = read_lists(folder)
        yield "clinical, official lists", partial(Anonymizer, "clinical", lists=lists)
        yield "paper", partial(Anonymizer, "paper", lists=lists)


def in_capitals(text: str) -> str:
    """Letters such as ß, whose capital is longer, stay as they are, so that offsets hold."""
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


def report(score: Scorer, notes: list[dict[str, Any]], spans: Spans, **row: str) -> None:
    predicted = [
        {"id": note["id"], "spans": [{"start": start, "end": end} for start, end in found]}
        for note, found in zip(notes, spans, strict=True)
    ]
    print(json.dumps({**row, **score(notes, predicted)}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("scorer")
    parser.add_argument("--lists", type=Path)
    parser.add_argument("--presidio", type=Path)
    arguments = parser.parse_args()
    score = runpy.run_path(arguments.scorer)["score"]
    with arguments.gold.open(encoding="utf-8") as lines:
        gold = [json.loads(line) for line in lines]

    ours = dict(systems(arguments.lists))
    for case, write in (("as written", str), ("capitals", in_capitals)):
        notes = [{**note, "text": write(note["text"])} for note in gold]
        texts = [note["text"] for note in notes]
        for name, build in ours.items():
            report(score, notes, run_ours(build(), texts)[0], system=name, case=case)
        if arguments.presidio:
            spans, speeds = race_presidio(arguments.presidio, texts)
            report(score, notes, spans, system="presidio", case=case)
            ratios = {name: round(speeds[name] / speeds["presidio"]) for name in TIMED}
            print(json.dumps({"case": case, "notes_a_second": speeds, "times_presidio": ratios}))


if __name__ == "__main__":
    main()
