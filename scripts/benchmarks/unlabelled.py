"""What the masked-language-model phase adds when only a fifth of the labels are used.

    python scripts/benchmarks/unlabelled.py CORPUS WIDER_CORPUS --encoder NAME

A fifth of CORPUS's train.jsonl keeps its labels. The rest of it loses them, and so do the other
notes of WIDER_CORPUS's train.jsonl. Both models are bare single ones, scored on CORPUS's dev.jsonl.
"""

import argparse
import json
import random
from pathlib import Path

from accuracy import Outcomes, baseline, by_label, hits, lead, notes_of

from cascade import train
from cascade.console import log_to_stderr
from cascade.evaluation.answers import AnswerKey

BARE = {"order": [], "lexical": False, "min_examples": 1}
NOTHING_HELD_OUT = {"test_size": 0, "calibration_size": 0, "validation_size": 0}


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("wider", type=Path)
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()
    own = rows_of(given.corpus / "train.jsonl")
    labelled = random.Random(0).sample(own, len(own) // 5)
    taken = {row["id"] for row in labelled + rows_of(given.corpus / "dev.jsonl")}
    texts = {row["id"]: row["text"] for row in own + rows_of(given.wider / "train.jsonl")}
    unlabelled = [{"id": name, "text": text} for name, text in texts.items() if name not in taken]

    outcomes: Outcomes = {}
    for name, epochs in {"without": 0, "with": given.epochs}.items():
        settings = BARE | NOTHING_HELD_OUT | {"encoder": given.encoder, "unlabelled_epochs": epochs}
        model = train(labelled + unlabelled, settings)
        dev = notes_of(model, given.corpus / "dev.jsonl")
        key = AnswerKey.of(dev, model.labels)
        outcomes[name] = hits(key, by_label(model, model.scorer.score(dev)))
    learned = list(model.preparer.anonymize(model.preparer.relabel(model.preparer.read(labelled))))
    outcomes["SVM"] = baseline(model, learned, dev)

    print(f"{len(labelled)} labelled notes, {len(unlabelled)} unlabelled, {len(dev)} in dev")
    for figure in ("first", "top_2"):
        means = ", ".join(f"{name} {of[figure].mean():.3f}" for name, of in outcomes.items())
        print(f"{figure}: {means}. The phase adds {lead(outcomes, 'with', 'without', figure)}")


if __name__ == "__main__":
    with log_to_stderr():
        main()
