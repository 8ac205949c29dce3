"""The figures of docs/results.md on coding, as Markdown tables.

    python scripts/benchmarks/coding.py accuracy|first-day|curve NOTES [--models DIR]

NOTES has a folder for each corpus, with its train and dev files. A model learns from all of the
first, and is scored on all of the second. Models are kept in DIR, and a later run reuses them.
"""

import argparse
import csv
import json
import random
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from cascade import Cascade, evaluate, train
from cascade.analysis import analyse
from cascade.coding import NameIndex, find_mentions
from cascade.labels.catalogues import load_catalogue
from ontology.codes import DIAGNOSIS

Row = dict[str, Any]

WORDS_ONLY = {"encoder": "none", "test_size": 0, "calibration_size": 0}
ONE_CATEGORY = {"catalogue": "cie10", "label_from": "category", "diagnoses": "one"}
RECORD = {"catalogue": "cie10es"}
# CodiEsp's evidence may be this many characters wider than the annotators' on either side.
SLACK = 10


@dataclass
class Bench:
    notes: Path
    models: Path

    def file(self, corpus: str, part: str) -> Path:
        return next((self.notes / corpus).glob(f"{part}.*"))

    def rows(self, corpus: str, part: str = "dev") -> list[Row]:
        with self.file(corpus, part).open(encoding="utf-8") as file:
            is_table = file.name.endswith(".csv")
            return list(csv.DictReader(file) if is_table else map(json.loads, file))

    def model(self, name: str, notes: Any, settings: Row) -> Cascade:
        folder = self.models / name
        return (
            Cascade.load(folder)
            if folder.exists()
            else train(notes, WORDS_ONLY | settings, out=folder)
        )

    def trained(self, corpus: str) -> Cascade:
        own = {"cantemist_cases": {"catalogue": self.notes.parent / "catalogues" / "cieo.csv"}}
        return self.model(corpus, self.file(corpus, "train"), own.get(corpus, {}))

    def answers(self, model: Cascade, corpus: str, k: int = 100) -> list[Row]:
        return [each.to_dict() for each in model.predict(self.file(corpus, "dev"), k)]


def plain(code: str | None) -> str:
    return (code or "").replace(".", "").upper()


def selected(row: Row, field: str = "suggestions") -> list[Row]:
    return [each for each in row.get(field) or () if each.get("selected")]


def f1(said: Iterable[Iterable[str]], truth: Iterable[Iterable[str]], size: int = 12) -> float:
    """Micro F1 of the codes, cut to `size` characters."""
    pairs = [
        [{plain(c)[:size] for c in own} for own in pair] for pair in zip(said, truth, strict=True)
    ]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def ranking_figures(gold: Sequence[Row], ranked: Iterable[Sequence[str]]) -> dict[str, float]:
    right = np.zeros((len(gold), 100))
    wanted = [set(map(plain, row.get("codes") or [row["code"]])) for row in gold]
    for marks, codes, own in zip(right, ranked, wanted, strict=True):
        marks[: len(codes[:100])] = [plain(code) in own for code in codes[:100]]
    precision = (right * right.cumsum(axis=1) / np.arange(1, 101)).sum(axis=1)
    average = (precision / list(map(len, wanted))).mean()
    return {"map": average, "top_1": right[:, 0].mean(), "top_5": right[:, :5].max(axis=1).mean()}


def code_figures(gold: Sequence[Row], rows: Sequence[Row]) -> list[float]:
    """MAP and F1 where notes have several codes, and else top-1 and top-5."""
    found = ranking_figures(gold, ([each["code"] for each in row["suggestions"]] for row in rows))
    if "codes" not in gold[0]:
        return [found["top_1"], found["top_5"]]
    said = ([each["code"] for each in selected(row)] for row in rows)
    return [found["map"], f1(said, (row["codes"] for row in gold))]


def record_figures(gold: Sequence[Row], records: Sequence[Sequence[str]]) -> list[float]:
    """F1, F1 by category, the principal diagnosis's category, and the share of traps selected."""
    pairs, truth = list(zip(gold, records, strict=True)), [row["codes"] for row in gold]
    first = [bool(codes) and codes[0][:3] == row["principal"][:3] for row, codes in pairs]
    traps = [
        any(c.startswith(trap) for c in codes) for row, codes in pairs for trap in row["never"]
    ]
    return [f1(records, truth), f1(records, truth, 3), float(np.mean(first)), float(np.mean(traps))]


def codes_of(rows: Sequence[Row], field: str = "suggestions") -> list[list[str]]:
    return [[each["code"] for each in selected(row, field)] for row in rows]


def evidence_f1(gold: Sequence[Row], rows: Sequence[Row]) -> float:
    right = total = 0
    for note, row in zip(gold, rows, strict=True):
        spans = [span for span in note["spans"] if span["kind"] == DIAGNOSIS]
        total += len(selected(row)) + len({span["code"] for span in spans})
        right += sum(
            any(
                plain(span["code"]) == plain(each["code"])
                and 0 <= span["start"] - mention["start"] <= SLACK
                and 0 <= mention["end"] - span["end"] <= SLACK
                for span in spans
            )
            for each in selected(row)
            for mention in each["mentions"][:1]
        )
    return 2 * right / total


def show(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, list):
            return " / ".join(map(cell, value))
        return f"{value:.3f}".removeprefix("0") if isinstance(value, float) else str(value)

    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
    print()


def accuracy(bench: Bench) -> None:
    def rows(corpus: str) -> Iterable[Sequence[Any]]:
        model, gold = bench.trained(corpus), bench.rows(corpus)
        answers, several = (
            bench.answers(model, corpus, 100 if "codes" in gold[0] else 5),
            "codes" in gold[0],
        )
        parts = {part: bench.file(corpus, part) for part in ("train", "dev")}
        fitted = evaluate(model, parts["dev"], k=5, baseline_data=parts["train"]).metrics[
            "baselines"
        ]
        linear: Row = fitted.get("tfidf_svm") or fitted["tfidf_logistic"]
        names = ("map", "micro_f1") if several else ("accuracy", "top_k_accuracy")
        baseline = [linear[f"{name}_all_notes"] for name in names]
        yield (
            f"`{corpus}`",
            "MAP / F1" if several else "Top-1 / top-5",
            baseline,
            code_figures(gold, answers),
        )
        if corpus == "codiesp_cases":
            yield "Its evidence", "F1", "", evidence_f1(bench.rows("codiesp_evidence"), answers)

    corpora = (
        "referrals_all",
        "codiesp_cases",
        "codiesp_procedures",
        "cantemist_cases",
        "certificates",
    )
    show(["Corpus", "Figures", "TF-IDF", "The model"], (r for c in corpora for r in rows(c)))


def first_day(bench: Bench) -> None:
    gold, titles = bench.rows("discharges"), load_catalogue("cie10es").titles
    answers, index = (
        bench.answers(bench.model("record", None, RECORD), "discharges"),
        NameIndex.build(titles),
    )
    spotted = [
        [each.specified for each in find_mentions(analyse(row["text"]), index)] for row in gold
    ]
    procedures = f1(codes_of(answers, "procedures"), (row["procedures"] for row in gold))
    show(
        [
            "`discharges`, synthetic",
            "F1",
            "By category",
            "Principal's category",
            "Traps selected",
            "Procedures' F1",
        ],
        [
            ["Every name in the report", *record_figures(gold, spotted), ""],
            ["The model", *record_figures(gold, codes_of(answers)), procedures],
        ],
    )
    gold, names = bench.rows("referrals_all"), dict[str, str]()
    for code, own in load_catalogue("cie10").titles.items():
        names[code[:3]] = " ".join([names.get(code[:3], ""), *own])
    tfidf = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 5), strip_accents="unicode", sublinear_tf=True
    )
    known = tfidf.fit_transform(names.values())
    cosines = (tfidf.transform([row["text"] for row in gold]) @ known.T).toarray()
    nearest = ranking_figures(gold, np.array(list(names))[np.argsort(-cosines)[:, :5]].tolist())
    answers = bench.answers(bench.model("category", None, ONE_CATEGORY), "referrals_all", 5)
    show(
        ["`referrals_all`", "Top-1", "Top-5"],
        [
            ["The nearest names by TF-IDF", nearest["top_1"], nearest["top_5"]],
            ["The model", *code_figures(gold, answers)],
        ],
    )


def curve(bench: Bench) -> None:
    def figures(corpus: str, name: str, settings: Row, count: int) -> list[float]:
        notes = bench.rows(corpus, "train")
        random.Random(0).shuffle(notes)
        model = bench.model(f"{name}-{count}" if count else name, notes[:count] or None, settings)
        if name == "record":
            return record_figures(bench.rows(corpus), codes_of(bench.answers(model, corpus)))[::2]
        return code_figures(bench.rows(corpus), bench.answers(model, corpus, 5))

    for corpus, what, name, settings, counts in (
        ("referrals_all", "top-1 / top-5", "category", ONE_CATEGORY, (0, 10, 30, 100, 300, 1000)),
        ("discharges", "F1 / principal's category", "record", RECORD, (0, 10, 30, 80)),
    ):
        cells = [figures(corpus, name, settings, count) for count in counts]
        show(["Training notes", *map(str, counts)], [[f"`{corpus}`, {what}", *cells]])


def main() -> None:
    tables: dict[str, Callable[[Bench], None]]
    tables = {"accuracy": accuracy, "first-day": first_day, "curve": curve}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--models", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        models = (arguments.models or Path(scratch)).resolve()
        tables[arguments.table](Bench(arguments.notes.resolve(), models))


if __name__ == "__main__":
    main()
