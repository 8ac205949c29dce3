"""What a part adds to the same model without it, note by note, as a Markdown table.

    python scripts/benchmarks/encoder.py NOTES CORPUS[:MODE]... [--models DIR] [--set KEY=VALUE]

The part is the encoder, which is MiniLM's word embeddings unless --set says otherwise. The modes:
`joined` makes a note of every three, `relations` takes away only type, site and severity, and
`layers` sets two of the encoder's layers against none.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from coding import Bench, Row, ranking_figures, show

from cascade import Cascade
from cascade.config import SMALL_ENCODER, parse_assignments
from cascade.records.output import write_rows

FIGURES = {"top_1": "Top-1", "top_5": "Top-5", "map": "MAP"}
PARTS = {"": "Encoder", "joined": "Encoder", "relations": "Relations", "layers": "Two layers"}


def joined(rows: list[Row]) -> list[Row]:
    threes = [rows[start : start + 3] for start in range(0, len(rows) - 2, 3)]
    return [
        {"text": ". ".join(row["text"] for row in own), "codes": sorted({r["code"] for r in own})}
        for own in threes
    ]


def by_note(model: Cascade, notes: list[Row], figures: list[str]) -> np.ndarray:
    """A row for each figure, and a column for each note."""
    answers = model.predict([note["text"] for note in notes], 100 if "map" in figures else 5)
    found = [
        ranking_figures([gold], [[each.code or "" for each in answer.suggestions]])
        for gold, answer in zip(notes, answers, strict=True)
    ]
    return np.array([[own[figure] for own in found] for figure in figures])


def same_relations(model: Cascade, path: Path) -> Path:
    """A relation table that tells none of the model's codes from another."""
    diseases = model.manifest.diseases
    write_rows(({"label": each.code, **diseases[0].relations} for each in diseases), path)
    return path


def compare(bench: Bench, case: str, settings: Row) -> Iterator[list[Any]]:
    corpus, _, mode = case.partition(":")
    part, notes, dev = PARTS[mode], bench.file(corpus, "train"), bench.rows(corpus)
    if mode == "joined":
        dev = joined(dev)
        whole = less = bench.model(
            f"{corpus}-{mode}", joined(bench.rows(corpus, "train")), settings
        )
    else:
        whole = less = bench.model(corpus, notes, settings)
    if mode == "layers":
        whole = bench.model(f"{corpus}-{mode}", notes, settings | {"encoder_layers": 2})
    elif mode == "relations":
        table = same_relations(whole, bench.models / "relations.csv")
        less = bench.model(f"{corpus}-{mode}", notes, settings | {"relations": table})
    figures = ["top_1", "top_5"] if whole.manifest.task.is_exclusive else ["map"]
    with_part = by_note(whole, dev, figures)
    if less is whole:
        less.manifest.components.encoder_weights = None
    name = f"`{corpus}`" + ", three lines a note" * (mode == "joined")
    for figure, before, after in zip(figures, by_note(less, dev, figures), with_part, strict=True):
        gain = 100 * (after - before)
        interval = f"{gain.mean():+.1f} ± {1.96 * gain.std(ddof=1) / len(gain) ** 0.5:.1f}"
        yield [name, part, FIGURES[figure], before.mean(), after.mean(), interval]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("cases", nargs="+", metavar="CORPUS[:MODE]")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    settings = {"encoder": SMALL_ENCODER, "encoder_layers": 0} | parse_assignments(given.set)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given.notes, given.models or Path(folder))
        rows = (row for case in given.cases for row in compare(bench, case, settings))
        show(["Corpus", "Part", "Figure", "Without", "With", "Points gained, 95% interval"], rows)


if __name__ == "__main__":
    main()
