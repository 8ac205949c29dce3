"""Accuracy over a whole catalogue, and what each expert adds to it.

    python scripts/benchmarks/coding.py CORPUS --out DIR [--experts] [--set KEY=VALUE ...]

CORPUS holds train.jsonl and dev.jsonl. The model learns from all of the first, and is scored on
all of the second. DIR gets the model, which a second run reuses, and predictions.jsonl.
"""

import argparse
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cascade.models.ranking.candidates import Candidates, batches, propose
from cascade.models.ranking.panel import Panel, Statements

from cascade import Cascade, evaluate, train
from cascade.config import Config, load_config
from cascade.console import log_to_stderr
from cascade.evaluation.bootstrap import paired_difference
from cascade.training.corpus import Corpus
from cascade.training.ranking import RankingFit
from cascade.training.train import prepare_corpus
from ontology.editions import CM, WHO
from ontology.synonyms import synonyms_of

SETTINGS = {"encoder": "none", "catalogue": "cie10", "test_size": 0, "calibration_size": 0}
SUGGESTIONS = 100
# How the names of each expert's measures start.
EXPERTS = {
    "lexical": ("lexical", "relation_"),
    "phrases": ("phrase_", "denied_credit", "denied_proof"),
    "titles": ("title_",),
    "findings": ("finding_",),
    "profiles": ("profile",),
    "mentions": ("mention_", "denied_record"),
    "denials": ("denied_",),
    "relations": ("relation_",),
    "the ontology's relations": ("relation_type", "relation_site", "relation_severity"),
}
ALL = "all"
# For each note, its codes from the likeliest down.
Rankings = list[list[str]]


class Dev:
    def __init__(self, path: Path, model: Cascade) -> None:
        self.rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        self.truth = [set(map(plain, row.get("codes") or [row["code"]])) for row in self.rows]
        self.patients = np.array([row.get("patient", row["id"]) for row in self.rows])
        self.texts = [n.text for n in model.preparer.anonymize(model.preparer.read(path, None))]
        trained = {plain(disease.code) for disease in model.manifest.trained_diseases}
        self.unseen = np.array([not own & trained for own in self.truth])

    def by_note(self, rankings: Rankings) -> dict[str, np.ndarray]:
        right = np.zeros((len(rankings), SUGGESTIONS))
        for row, (codes, own) in enumerate(zip(rankings, self.truth, strict=True)):
            right[row, : len(codes)] = [plain(code) in own for code in codes[:SUGGESTIONS]]
        precision = right.cumsum(axis=1) / np.arange(1, SUGGESTIONS + 1)
        return {
            "map": (right * precision).sum(axis=1) / [len(own) for own in self.truth],
            "top_1": right[:, 0],
            "top_5": right[:, :5].max(axis=1),
        }

    def show(self, name: str, rankings: Rankings, whole: Rankings | None = None) -> None:
        """With `whole`, also how far each figure stands from that system's."""
        marks = self.by_note(rankings)
        cells = {figure: f"{values.mean():.3f}" for figure, values in marks.items()}
        for figure, rival in (self.by_note(whole) if whole else {}).items():
            gap = paired_difference(marks[figure], rival, self.patients)
            cells[figure] += " {:+.1%} ({:+.1%} to {:+.1%})".format(
                gap["difference"], *gap["interval"]
            )
        if self.unseen.sum() >= 10:
            cells[f"top_5 of {self.unseen.sum()} unseen"] = (
                f"{marks['top_5'][self.unseen].mean():.3f}"
            )
        print(name, json.dumps(cells), flush=True)


def plain(code: str | None) -> str:
    return (code or "").replace(".", "").upper()


def ranked(diseases: list, columns: np.ndarray, logits: np.ndarray) -> Rankings:
    best = np.take_along_axis(columns, np.argsort(-logits, axis=1), axis=1)
    return [[diseases[column].code for column in row] for row in best]


def each_left_out(corpus: Corpus, dev: Dev, experts: dict) -> Iterator[tuple[str, Rankings]]:
    """The words-only model, with its ranker fitted again while one expert says nothing."""
    fit = RankingFit(corpus, 0, Path())

    def shortlists(panel: Panel, notes: Statements) -> dict[str, Candidates]:
        parts: dict[str, list[Candidates]] = {name: [] for name in experts}
        for batch in batches(notes, len(corpus.names)):
            evidence = panel.evidence(batch)
            for name, silent in experts.items():
                left = {m: v * 0 if m.startswith(silent) else v for m, v in evidence.items()}
                parts[name].append(propose(panel, batch, left, fit.shortlist))
        return {name: Candidates.joined(own) for name, own in parts.items()}

    folds = list(fit.folds())
    found = [shortlists(fit.fit_panel(rows), fit.statements.select(held)) for rows, held in folds]
    rows, panel = (
        np.concatenate([held for _, held in folds]),
        fit.fit_panel(np.arange(len(fit.notes))),
    )
    named, codes = fit.names_as_notes(panel, len(rows))
    found.append(shortlists(panel, named))
    for name, own in shortlists(panel, Statements.of(dev.texts, assertions=True)).items():
        ranker, _ = fit.fit_ranker(rows, codes, Candidates.joined([part[name] for part in found]))
        yield name, ranked(corpus.diseases + corpus.untrained, own.codes, ranker.logits(own))


def without_synonyms(corpus: Corpus) -> Corpus:
    tables = [synonyms_of(corpus.split.code_system, edition) for edition in (WHO, CM)]
    ours = {name for table in tables for names in table.values() for name in names}
    titles = [(first, *(n for n in rest if n not in ours)) for first, *rest in corpus.names]
    return dataclasses.replace(corpus, names=titles)


def show_experts(notes: Path, config: Config, dev: Dev) -> None:
    corpus = prepare_corpus(notes, config.replace(encoder="none"))
    found = dict(each_left_out(corpus, dev, {ALL: (), **EXPERTS}))
    found |= each_left_out(without_synonyms(corpus), dev, {"our synonyms": ()})
    whole = found.pop(ALL)
    dev.show("words alone", whole)
    for name, rankings in found.items():
        dev.show(f"words without {name}", rankings, whole)


def show_baselines(model: Cascade, folder: Path) -> None:
    metrics = evaluate(
        model, folder / "dev.jsonl", k=5, baseline_data=folder / "train.jsonl"
    ).metrics
    names = ("map", "micro_f1", "accuracy", "top_k_accuracy")
    for name, own in {"model": metrics, **metrics["baselines"]}.items():
        figures = {figure: own.get(f"{figure}_all_notes") for figure in names}
        print(name, json.dumps({k: round(v, 3) for k, v in figures.items() if v is not None}))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--experts", action="store_true", help="take each expert out in turn")
    parser.add_argument("--baselines", action="store_true")
    arguments = parser.parse_args()
    config, folder = load_config(SETTINGS, arguments.set), arguments.out / "model"
    notes = arguments.corpus / "train.jsonl"
    model = Cascade.load(folder) if folder.exists() else train(notes, config, out=folder)
    dev = Dev(arguments.corpus / "dev.jsonl", model)

    rows = [row.to_dict() for row in model.predict(arguments.corpus / "dev.jsonl", SUGGESTIONS)]
    (arguments.out / "predictions.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
    whole = [[suggestion["code"] for suggestion in row["suggestions"]] for row in rows]
    dev.show("model", whole)
    if model.scorer.cascade and model.scorer.coder:
        words = ranked(model.manifest.diseases, *model.scorer.coder.rank(dev.texts))
        dev.show("without the encoder", words, whole)
    if arguments.baselines:
        show_baselines(model, arguments.corpus)
    if arguments.experts:
        show_experts(notes, config, dev)


if __name__ == "__main__":
    with log_to_stderr():
        main()
