"""Accuracy and calibration on public corpora, each alone and pooled, beside the TF-IDF SVM.

A corpus is a folder with train.jsonl and dev.jsonl. Models that --models already holds are reused.
"""

import argparse
import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cascade import Cascade, train
from cascade.config import SMALL_ENCODER, load_config
from cascade.console import log_to_stderr
from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.baselines import mark_baselines
from cascade.evaluation.bootstrap import paired_difference
from cascade.evaluation.classes import Classes
from cascade.evaluation.confidence import calibration
from cascade.evaluation.metrics import Marks
from cascade.models.chain import Chain
from cascade.models.scores import Ranked
from cascade.note import Note
from cascade.records.tables import read_table

SETTINGS = {"encoder": SMALL_ENCODER, "catalogue": None, "min_examples": 2, "test_size": 0}
VARIANTS: dict[str, dict[str, Any]] = {
    "fused": {"architecture": "fused"},
    "single": {"order": []},
    "chain": {},
    "plain-chain": {"warm_start": False, "hide_context": 0},
    "first-window": {"architecture": "fused", "max_windows": 1},
    "first-passages": {"architecture": "fused", "max_windows": 1, "passages": True},
}
SVM = "TF-IDF SVM"
RAW_SVM = "TF-IDF SVM, not anonymized"
CUT_SVM = "TF-IDF SVM, first window"
WORDS = "words alone"
COVERAGE = 0.9
# Beside every system against the SVM.
PAIRS = [
    ("fused, bare", "chain, greedy"),
    ("fused, bare", "single, bare"),
    ("chain, bare", "single, bare"),
    ("chain, bare", "plain-chain, bare"),
    ("fused, bare", "first-window, bare"),
    ("fused, bare", "first-passages, bare"),
    ("fused, with words", "first-window, with words"),
    ("fused, with words", WORDS),
    ("chain, with words", WORDS),
    ("fused, with words", RAW_SVM),
]

# For each system, its outcomes note by note: "first", "top_2", and for some "confidence" and so on.
Outcomes = dict[str, dict[str, np.ndarray]]


def model_for(corpus: Path, variant: str, models: Path, assignments: list[str]) -> Cascade:
    folder = models / f"{corpus.name}-{variant}"
    if folder.exists():
        return Cascade.load(folder)
    config = load_config(SETTINGS | VARIANTS[variant], assignments)
    return train(corpus / "train.jsonl", config, out=folder)


def notes_of(model: Cascade, path: Path) -> list[Note]:
    return list(model.preparer.anonymize(model.preparer.relabel(model.preparer.read(path))))


def hits(key: AnswerKey, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Over all dev notes: one whose label the model lacks counts as wrong."""
    return outcomes_of(Marks(key, key.rank(scores.__getitem__, np.arange(scores.shape[1]), 2)))


def outcomes_of(marks: Marks) -> dict[str, np.ndarray]:
    return {"first": marks.hits(), "top_2": marks.hits(2), "patients": marks.key.patients}


def baseline(
    model: Cascade, learned: list[Note], tested: list[Note], name: str = "tfidf_svm"
) -> dict[str, np.ndarray]:
    key = AnswerKey.of(tested, Classes.of(model.manifest))
    return outcomes_of(mark_baselines(key, tested, learned, 2)[0][name])


def by_label(model: Cascade, ranked: Ranked) -> np.ndarray:
    """Shortlists as a table with a column for each of the model's labels."""
    return ranked.at(np.tile(np.arange(len(model.labels)), (len(ranked.codes), 1)))


def baseline_outcomes(model: Cascade, corpus: Path) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """The SVM learns from the whole of train.jsonl, which is more than the encoder is given."""
    dev = notes_of(model, corpus / "dev.jsonl")
    yield "majority", baseline(model, [], dev, "majority")
    yield SVM, baseline(model, notes_of(model, corpus / "train.jsonl"), dev)
    # With the digits and names that the anonymizer keeps from every other system.
    raw_train, raw_dev = (
        list(model.preparer.read(corpus / f"{part}.jsonl")) for part in ("train", "dev")
    )
    yield RAW_SVM, baseline(model, raw_train, raw_dev)


def first_window_svm(model: Cascade, corpus: Path) -> dict[str, np.ndarray]:
    """What a cut costs a linear model. The sources on words always read the whole note."""
    assert model.scorer.cascade
    tokenizer = model.scorer.cascade.architecture.tokenizer

    def cut(note: Note) -> Note:
        [ids] = tokenizer.encode([note.text])
        text = tokenizer.backend.decode(ids[: tokenizer.capacity()].tolist())
        return dataclasses.replace(note, text=text)

    learned, dev = (
        [cut(note) for note in notes_of(model, corpus / f"{part}.jsonl")]
        for part in ("train", "dev")
    )
    return baseline(model, learned, dev)


def decode(model: Cascade, texts: list[str], beam: int | None) -> np.ndarray:
    """The bare chain's scores with another beam, or greedy."""
    assert model.scorer.cascade
    chain = model.scorer.cascade.architecture
    assert isinstance(chain, Chain)
    other = Chain(chain.networks, chain.tree, chain.tokenizer, beam)
    read = model.scorer.analyse(texts).texts
    return other.score(chain.tokenizer.encode(read), model.scorer.cascade.batch_tokens).log_probs


def report_decodings(model: Cascade, corpus: Path) -> None:
    """On the notes of train.jsonl that the stages did not learn from: dev chooses nothing."""
    part = {row.cells["id"]: row.cells["split"] for row in read_table(model.folder / "split.csv")}
    held = [
        n for n in notes_of(model, corpus / "train.jsonl") if part.get(n.id, "train") != "train"
    ]
    key = AnswerKey.of(held, model.labels)
    for beam in (None, 1, 2, 3, len(model.labels)):
        right = hits(key, decode(model, texts_of(held), beam))
        counts = f"{right['first'].sum()} right, {right['top_2'].sum()} in the top 2"
        print(
            f"{corpus.name}, {len(held)} held-out notes, beam {beam or 'none (greedy)'}: {counts}"
        )


def model_outcomes(
    model: Cascade, corpus: Path, variant: str
) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    dev = notes_of(model, corpus / "dev.jsonl")
    key, texts = AnswerKey.of(dev, model.labels), texts_of(dev)
    scorer = model.scorer
    assert scorer.cascade
    log_probs = by_label(model, scorer.score(dev))
    if variant == "chain":
        report_decodings(model, corpus)
        yield "chain, greedy", hits(key, decode(model, texts, beam=None))
    yield f"{variant}, bare", hits(key, scorer.cascade.score(scorer.analyse(dev).texts).log_probs)
    if variant == "first-window":
        yield CUT_SVM, first_window_svm(model, corpus)
    # The same in every variant.
    yield WORDS, hits(key, by_label(model, scorer.score_words(dev)))

    probabilities = np.exp(log_probs)
    confidence = probabilities.max(axis=1)
    members = (
        probabilities >= np.minimum(model.scorer.set_threshold(COVERAGE) or 0, confidence)[:, None]
    )
    covered = key.covered & members[np.arange(len(dev)), key.truth]
    honesty = {"confidence": confidence, "in_set": covered, "set_size": members.sum(axis=1)}
    yield f"{variant}, with words", hits(key, log_probs) | honesty


def pool(corpora: list[Outcomes]) -> Outcomes:
    pooled: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for number, outcomes in enumerate(corpora):
        for system, columns in outcomes.items():
            for name, values in columns.items():
                apart = values * len(corpora) + number if name == "patients" else values
                pooled[system][name].append(apart)
    return {s: {n: np.concatenate(v) for n, v in columns.items()} for s, columns in pooled.items()}


def lead(outcomes: Outcomes, system: str, rival: str, figure: str) -> str:
    ours, theirs = outcomes[system], outcomes[rival]
    paired = paired_difference(ours[figure], theirs[figure], ours["patients"])
    low, high = (100 * edge for edge in paired["interval"])
    return f"{100 * paired['difference']:+.1f} ({low:+.1f} to {high:+.1f})"


def chance_error(confidence: np.ndarray) -> float:
    """The mean ECE of a perfectly calibrated model with these confidences, on so few notes."""
    draws = np.random.default_rng(0).random((1000, len(confidence))) < confidence
    return float(np.mean([calibration(confidence, right)["ece"] for right in draws]))


def report(title: str, outcomes: Outcomes) -> None:
    print(f"\n{title}: {len(outcomes[SVM]['first'])} notes")
    print("| | Accuracy | Top-2 | Accuracy - SVM | Top-2 - SVM | ECE | 90% sets cover | Set size |")
    for system, of in outcomes.items():
        cells = [system, f"{of['first'].mean():.3f}", f"{of['top_2'].mean():.3f}"]
        cells += [lead(outcomes, system, SVM, figure) for figure in ("first", "top_2")]
        if "confidence" in of:
            error = calibration(of["confidence"], of["first"])["ece"]
            cells += [f"{error:.3f} ({chance_error(of['confidence']):.3f} by chance)"]
            cells += [f"{of['in_set'].mean():.3f}", f"{of['set_size'].mean():.2f}"]
        print("|", " | ".join(cells), "|")
    for system, rival in PAIRS:
        if system in outcomes and rival in outcomes:
            print(f"Accuracy, {system} against {rival}: {lead(outcomes, system, rival, 'first')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--variants", nargs="+", choices=list(VARIANTS), default=list(VARIANTS)[:3])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    measured = []
    for corpus in given.corpora:
        outcomes: Outcomes = {}
        for variant in given.variants:
            model = model_for(corpus, variant, given.models, given.set)
            if not outcomes:
                outcomes.update(baseline_outcomes(model, corpus))
            outcomes.update(model_outcomes(model, corpus, variant))
        report(corpus.name, outcomes)
        measured.append(outcomes)
    if len(measured) > 1:
        report("Pooled", pool(measured))


if __name__ == "__main__":
    with log_to_stderr():
        main()
