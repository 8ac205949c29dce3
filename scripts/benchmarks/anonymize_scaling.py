"""The anonymizer's time on odd texts ten times as long, and its gain from using every core.

    python scripts/benchmarks/anonymize_scaling.py [--profile strict] [--notes MEDDOCAN/train.jsonl]

A ratio near 10 is linear.
"""

import argparse
import itertools
import json
import time
from collections import deque
from pathlib import Path

from anonymize import Anonymizer
from cascade.deidentify.running import anonymize_notes
from cascade.records.notes import read_notes

ODD_UNITS = (
    *("a", "A", "aB", "1", "1 ", "1.", "1-", "1x", "a1", " ", ".", "\n", "a\u0301", "\u0301"),
    *("a.", "a@", "@", "www.", "a.es", "http://", "J. ", "Dr. ", "Ana ", "Ana, ", "Ana de la "),
    *("Rosa ", "calle ", "Hospital de ", "Nombre:", "Domicilio: a ", "tel 1", "1 de mayo "),
    *("[Entidad]", "San ", "Zuqui-"),
    *(
        "Mu?oz",
        "Ana-\n",
        "MuÃ±oz ",
        "vive en ",
        "1/1/",
        "Dr. Gil, C/ Sol 3, ",
        "(A, B, Madrid) ",
        "®, A",
    ),
)


def cpu_seconds(anonymizer: Anonymizer, unit: str, characters: int) -> float:
    text = "Ana 1 " + unit * (characters // len(unit))
    start = time.process_time()
    anonymizer.anonymize(text)
    return time.process_time() - start


def compare_cores(anonymizer: Anonymizer, path: Path, count: int) -> dict[str, float]:
    notes = list(itertools.islice(itertools.cycle(read_notes(path)), count))
    start = time.perf_counter()
    deque((anonymizer.anonymize(note.text) for note in notes), maxlen=0)
    middle = time.perf_counter()
    deque(anonymize_notes(notes, anonymizer), maxlen=0)
    return {
        "notes_a_second_on_one_core": round(count / (middle - start)),
        "notes_a_second_on_all": round(count / (time.perf_counter() - middle)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=20_000)
    parser.add_argument("--profile", default="clinical")
    parser.add_argument("--notes", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    arguments = parser.parse_args()
    anonymizer = Anonymizer(arguments.profile, keep_measurements=True, allow=["Ana García"])
    for unit in ODD_UNITS:
        short, long = (cpu_seconds(anonymizer, unit, n * arguments.characters) for n in (1, 10))
        print(
            json.dumps({"unit": unit, "seconds": round(long, 2), "ratio": round(long / short, 1)})
        )
    if arguments.notes:
        print(json.dumps(compare_cores(Anonymizer("clinical"), arguments.notes, arguments.count)))


if __name__ == "__main__":
    main()
