"""A fused cascade on closed lists of labels, beside the TF-IDF SVM, over all the corpora.

A corpus is a folder with train.jsonl and dev.jsonl. Models that --models already holds are reused.
"""

import argparse
from pathlib import Path

import numpy as np

from cascade import Cascade, train
from cascade.config import SMALL_ENCODER, load_config
from cascade.console import log_to_stderr
from cascade.evaluation.answers import AnswerKey
from cascade.evaluation.baselines import mark_baselines
from cascade.evaluation.bootstrap import paired_difference
from cascade.evaluation.classes import Classes
from cascade.evaluation.metrics import Marks
from cascade.note import Note

SETTINGS = {
    "encoder": SMALL_ENCODER,
    "architecture": "fused",
    "catalogue": None,
    "min_examples": 2,
    "test_size": 0,
}
SVM = "TF-IDF SVM"


def model_for(corpus: Path, models: Path, assignments: list[str]) -> Cascade:
    if (folder := models / f"{corpus.name}-fused").exists():
        return Cascade.load(folder)
    return train(corpus / "train.jsonl", load_config(SETTINGS, assignments), out=folder)


def marks_on(corpus: Path, model: Cascade) -> dict[str, Marks]:
    """Over all dev notes: one whose label the model lacks counts as wrong."""
    preparer, scorer, classes = model.preparer, model.scorer, Classes.of(model.manifest)
    raw = [list(preparer.read(corpus / f"{part}.jsonl")) for part in ("train", "dev")]
    learned, dev = (list(preparer.anonymize(preparer.relabel(notes))) for notes in raw)
    key, columns = AnswerKey.of(dev, classes), np.arange(len(classes))

    def baseline(name: str, training: list[Note], tested: list[Note]) -> Marks:
        return mark_baselines(AnswerKey.of(tested, classes), tested, training, 2)[0][name]

    def marked(scores: np.ndarray) -> Marks:
        return Marks(key, key.rank(scores.__getitem__, columns, 2))

    assert scorer.cascade
    every = np.tile(columns, (len(dev), 1))
    return {
        "majority": baseline("majority", [], dev),
        # It learns from the whole of train.jsonl, which is more than the encoder is given.
        SVM: baseline("tfidf_svm", learned, dev),
        f"{SVM}, not anonymized": baseline("tfidf_svm", *raw),
        "fused, bare": marked(scorer.cascade.score(scorer.analyse(dev).texts).log_probs),
        "words alone": marked(scorer.score_words(dev).at(every)),
        "fused, with words": marked(scorer.score(dev).at(every)),
    }


def report(corpora: list[dict[str, Marks]]) -> None:
    def hits(system: str, k: int = 1) -> np.ndarray:
        return np.concatenate([marks[system].hits(k) for marks in corpora])

    # Numbered apart, since each corpus counts its patients from 0.
    own = (marks[SVM].key.patients * len(corpora) + at for at, marks in enumerate(corpora))
    patients = np.concatenate(list(own))
    print("| | Accuracy | Top-2 | Accuracy - SVM |\n|---|---|---|---|")
    for system in corpora[0]:
        paired = paired_difference(hits(system), hits(SVM), patients)
        lead, low, high = (f"{100 * x:+.1f}" for x in (paired["difference"], *paired["interval"]))
        shares = f"{hits(system).mean():.3f} | {hits(system, 2).mean():.3f}"
        print(f"| {system} | {shares} | {lead} ({low} to {high}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    report([marks_on(each, model_for(each, given.models, given.set)) for each in given.corpora])


if __name__ == "__main__":
    with log_to_stderr():
        main()
