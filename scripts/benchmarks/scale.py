"""What training costs outside the encoder, on synthetic notes.

    python scripts/benchmarks/scale.py train napkinxc --notes 200000 --codes 5000

train     all of `cascade train` with encoder=none, from anonymizing to the baselines
napkinxc  that library's label trees on the baselines' features (pip install napkinxc)

Each job has a process of its own. Times are CPU seconds, those of its workers included.
"""

import argparse
import json
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cascade.note import Note

Figures = dict[str, Any]

DICTIONARY = {"common", "verbs", "rare", "medical"}
FILLER_WORDS, OWN_WORDS, WORDS_A_CODE, TEST_NOTES = 27, 3, 12, 2_000
# The CPU clock each time that Python could act on a signal, as it must on Ctrl-C.
heard = [0.0]


def read(path: Path) -> list[Note]:
    return [Note(**json.loads(line)) for line in path.read_text().splitlines()]


def accuracy(first: list[str], notes: list[Note]) -> float:
    right = sum(label == note.label for label, note in zip(first, notes, strict=True))
    return round(right / len(notes), 3)


def train(folder: Path) -> Figures:
    import cascade

    settings = {"encoder": "none", "min_examples": 1}
    model = cascade.train(folder / "train.jsonl", settings, out=folder / "model")
    spent, test = cost(), read(folder / "test.jsonl")
    first = [p.suggestions[0].label for p in model.predict([note.text for note in test])]
    size = sum(path.stat().st_size for path in model.folder.rglob("*"))
    return spent | {"model_mb": round(size / 1e6), "accuracy": accuracy(first, test)}


def napkinxc(folder: Path) -> Figures:
    from napkinxc.models import PLT

    from cascade.evaluation.classifiers import tfidf_features

    notes, test = read(folder / "train.jsonl"), read(folder / "test.jsonl")
    labels, targets = np.unique([note.label or "" for note in notes], return_inverse=True)
    features, trees = tfidf_features(), PLT(str(folder / "trees"), threads=1, seed=0)
    trees.fit(
        features.fit_transform([note.text for note in notes], np.zeros(len(notes))),
        targets[:, None].tolist(),
    )
    spent, best = cost(), trees.predict(features.transform([note.text for note in test]), top_k=1)
    return spent | {"accuracy": accuracy([labels[column] for [column] in best], test)}


JOBS: dict[str, Callable[[Path], Figures]] = {j.__name__: j for j in (train, napkinxc)}


def cost() -> Figures:
    own, workers = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = sum(usage.ru_utime + usage.ru_stime for usage in (own, workers))
    return {
        "seconds": round(seconds),
        "peak_gb": round(own.ru_maxrss / 2**20, 1),
        "longest_seconds_to_stop": round(np.diff(heard).max(initial=0), 1),
    }


def write_notes(folder: Path, count: int, codes: int) -> None:
    """Spanish words at random. Codes and filler follow Zipf's law; a code has words of its own."""
    from wordfreq import top_n_list

    from anonymize.packaged import packaged_lexicon

    random, lexicon, total = np.random.default_rng(0), packaged_lexicon(), count + TEST_NOTES

    def zipf(kinds: int, *shape: int) -> np.ndarray:
        weights = 1 / np.arange(1, kinds + 1)
        return random.choice(kinds, shape, p=weights / weights.sum())

    # Made-up words would be masked as names.
    words = [w for w in top_n_list("es", 100_000) if lexicon.lists_with(w) & DICTIONARY]
    labels = np.concatenate([np.arange(codes), zipf(codes, total - codes)])
    own = random.integers(len(words), size=(codes, WORDS_A_CODE))
    said = own[labels[:, None], zipf(WORDS_A_CODE, total, OWN_WORDS)]
    drawn = random.permuted(np.hstack([said, zipf(len(words), total, FILLER_WORDS)]), axis=1)
    rows = []
    for number, (note, label) in enumerate(zip(drawn.reshape(total, 3, -1), labels, strict=True)):
        text = ". ".join(" ".join(words[at] for at in sentence) for sentence in note.tolist())
        rows.append(json.dumps({"id": str(number), "text": text, "label": f"clase {label}"}))
    (folder / "train.jsonl").write_text("\n".join(rows[:count]))
    (folder / "test.jsonl").write_text("\n".join(rows[count:]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--notes", type=int, default=20_000)
    parser.add_argument("--codes", type=int, default=1_000)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.folder:
        signal.signal(signal.SIGALRM, lambda *_: heard.append(time.thread_time()))
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        print(json.dumps(JOBS[arguments.jobs[0]](arguments.folder)))
        signal.setitimer(signal.ITIMER_REAL, 0)
        return
    with tempfile.TemporaryDirectory() as folder:
        write_notes(Path(folder), arguments.notes, arguments.codes)
        for job in arguments.jobs:
            print(job, flush=True)
            subprocess.run([sys.executable, __file__, job, "--folder", folder], check=True)


if __name__ == "__main__":
    main()
