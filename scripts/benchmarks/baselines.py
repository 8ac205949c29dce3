"""What the baselines cost on synthetic notes, and the longest that they would ignore a signal.

    python scripts/benchmarks/baselines.py --notes 200000 --classes 5000

Times are CPU seconds, so other work on the machine does not count.
"""

import argparse
import json
import resource
import signal
import time

import numpy as np

from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.baselines import rank_baselines
from cascade.note import Note

SYLLABLES = [c + v for c in "bcdfglmnprstvz" for v in "aeiou"]
VOCABULARY, WORDS_A_NOTE, OWN_WORDS_A_NOTE, OWN_WORDS_A_CLASS = 50_000, 30, 3, 12


def synthetic_notes(count: int, classes: int) -> list[Note]:
    """Made-up words. Classes and filler follow Zipf's law, and each class has words of its own."""
    random = np.random.default_rng(0)

    def zipf(kinds: int, size: tuple[int, ...]) -> np.ndarray:
        weights = 1 / np.arange(1, kinds + 1)
        return random.choice(kinds, size, p=weights / weights.sum())

    words = ["".join(random.choice(SYLLABLES, random.integers(1, 6))) for _ in range(VOCABULARY)]
    labels = np.concatenate([np.arange(classes), zipf(classes, (count - classes,))])
    own = random.integers(VOCABULARY, size=(classes, OWN_WORDS_A_CLASS))
    said = own[labels[:, None], zipf(OWN_WORDS_A_CLASS, (count, OWN_WORDS_A_NOTE))]
    rows = np.hstack([said, zipf(VOCABULARY, (count, WORDS_A_NOTE - OWN_WORDS_A_NOTE))])
    return [
        Note(id=str(number), text=" ".join(words[at] for at in row), label=f"class {label}")
        for number, (row, label) in enumerate(zip(rows.tolist(), labels, strict=True))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=20_000)
    parser.add_argument("--classes", type=int, default=1_000)
    arguments = parser.parse_args()
    notes = synthetic_notes(arguments.notes + arguments.notes // 8, arguments.classes)
    training, test = notes[: arguments.notes], notes[arguments.notes :]
    key = AnswerKey.of(test, [f"class {number}" for number in range(arguments.classes)])

    # Python runs a handler only between calls into a library, as it would Ctrl-C's.
    handled = [time.process_time()]
    signal.signal(signal.SIGALRM, lambda *_: handled.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    rankings, fit = rank_baselines(key, texts_of(test), training, 5)
    signal.setitimer(signal.ITIMER_REAL, 0)
    handled.append(time.process_time())
    results = {
        "seconds": round(handled[-1] - handled[0]),
        "longest_seconds_to_stop": round(float(np.diff(handled).max()), 1),
        "peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 1),
        "fit": fit,
        "accuracy": {name: round(key.hits(own).mean(), 3) for name, own in rankings.items()},
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
