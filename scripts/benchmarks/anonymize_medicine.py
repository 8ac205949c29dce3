"""What each profile costs in medicine: terms damaged, and the accuracy of a TF-IDF SVM.

    python scripts/benchmarks/anonymize_medicine.py TERMS/dev.jsonl SCORER.py NOTES

SCORER.py defines `score(gold, predicted)`. NOTES holds train.jsonl and dev.jsonl, with labels.
"""

import argparse
import json
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sklearn.svm import LinearSVC

from anonymize import Anonymizer
from cascade.evaluation.classifiers import tfidf_features


def read(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def svm_accuracy(folder: Path, mask: Callable[[str], str]) -> float:
    train, dev = read(folder / "train.jsonl"), read(folder / "dev.jsonl")
    features = tfidf_features()
    table = features.fit_transform([mask(n["text"]) for n in train], [n["label"] for n in train])
    svm = LinearSVC(class_weight="balanced", random_state=0)
    svm.fit(table, [note["label"] for note in train])
    tested = features.transform([mask(note["text"]) for note in dev])
    return round(float(svm.score(tested, [note["label"] for note in dev])), 4)


def measure(profile: str, arguments: argparse.Namespace) -> dict[str, Any]:
    anonymizer, gold = Anonymizer(profile), read(arguments.terms)
    predicted = [
        {
            "id": note["id"],
            "spans": [
                {"start": span.start, "end": span.end}
                for span in anonymizer.anonymize(note["text"]).spans
            ],
        }
        for note in gold
    ]
    damage = runpy.run_path(arguments.scorer)["score"](gold, predicted)
    accuracy = svm_accuracy(arguments.notes, lambda text: anonymizer.anonymize(text).text)
    return {"profile": profile, **damage, "svm_accuracy": accuracy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terms", type=Path)
    parser.add_argument("scorer")
    parser.add_argument("notes", type=Path)
    arguments = parser.parse_args()
    print(json.dumps({"profile": "none", "svm_accuracy": svm_accuracy(arguments.notes, str)}))
    for profile in ("clinical", "strict"):
        print(json.dumps(measure(profile, arguments)))


if __name__ == "__main__":
    main()
