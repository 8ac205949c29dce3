"""Recall, over-masking and speed of the anonymizer on MEDDOCAN, beside its baselines.

    python scripts/benchmarks/anonymize_meddocan.py MEDDOCAN/dev.jsonl SCORER.py \\
        [--lists DIR] [--presidio VENV/bin/python]

SCORER.py defines `score(gold, predicted)`. Speed is in notes a second of one core's time, on
notes seen for the first time, without start-up.
"""

import argparse
import json
import runpy
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from anonymize import Anonymizer
from cascade.deidentify.running import build_anonymizer

Spans = list[list[tuple[int, int]]]
System = Callable[[list[str]], tuple[Spans, float]]


def run_ours(anonymizer: Anonymizer, texts: list[str]) -> tuple[Spans, float]:
    start = time.process_time()
    results = [anonymizer.anonymize(text) for text in texts]
    seconds = time.process_time() - start
    return [[(span.start, span.end) for span in result.spans] for result in results], seconds


def run_presidio(python: Path, texts: list[str]) -> tuple[Spans, float]:
    command = [str(python), str(Path(__file__).with_name("presidio_baseline.py"))]
    output = subprocess.check_output(command, input=json.dumps(texts), text=True)
    result = json.loads(output)
    return result["spans"], result["seconds"]


def systems(lists: Path | None, presidio: Path | None) -> Iterator[tuple[str, System]]:
    yield "strict", partial(run_ours, Anonymizer())
    yield "strict, keep measurements", partial(run_ours, Anonymizer(keep_measurements=True))
    if lists:
        yield "strict, official lists", partial(run_ours, build_anonymizer("strict", lists=lists))
        yield "paper", partial(run_ours, build_anonymizer("paper", lists=lists))
    if presidio:
        yield "presidio", partial(run_presidio, presidio)


def in_capitals(text: str) -> str:
    """Letters such as ß, whose capital is longer, stay as they are, so that offsets hold."""
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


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

    speeds = {}
    for name, run in systems(arguments.lists, arguments.presidio):
        for case, write in (("as written", str), ("capitals", in_capitals)):
            notes = [{**note, "text": write(note["text"])} for note in gold]
            spans, seconds = run([note["text"] for note in notes])
            predicted = [
                {"id": note["id"], "spans": [{"start": start, "end": end} for start, end in found]}
                for note, found in zip(notes, spans, strict=True)
            ]
            speeds[name, case] = len(notes) / seconds
            row = {"system": name, "case": case, **score(notes, predicted)}
            print(json.dumps({**row, "notes_a_second": round(speeds[name, case], 1)}), flush=True)
    if arguments.presidio:
        ratio = speeds["strict", "as written"] / speeds["presidio", "as written"]
        print(json.dumps({"times_as_fast_as_presidio": round(ratio, 1)}))


if __name__ == "__main__":
    main()
