"""What an encoder adds to the same model without it, note by note, as a Markdown table.

    python scripts/benchmarks/encoder.py NOTES CORPUS... [--models DIR] [--set KEY=VALUE]

Unless --set says otherwise, the encoder is MiniLM's word embeddings alone.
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

FIGURES = {"top_1": "Top-1", "top_5": "Top-5", "map": "MAP"}


def by_note(bench: Bench, model: Cascade, corpus: str, figures: list[str]) -> np.ndarray:
    """A row for each figure, and a column for each note."""
    answers = bench.answers(model, corpus, 100 if "map" in figures else 5)
    found = [
        ranking_figures([gold], [[each["code"] for each in row["suggestions"]]])
        for gold, row in zip(bench.rows(corpus), answers, strict=True)
    ]
    return np.array([[own[figure] for own in found] for figure in figures])


def compare(bench: Bench, corpus: str, settings: Row) -> Iterator[list[Any]]:
    model = bench.model(corpus, bench.file(corpus, "train"), settings)
    figures = ["top_1", "top_5"] if model.manifest.task.is_exclusive else ["map"]
    whole = by_note(bench, model, corpus, figures)
    model.manifest.components.encoder_weights = None
    words = by_note(bench, model, corpus, figures)
    for figure, before, after in zip(figures, words, whole, strict=True):
        gain = 100 * (after - before)
        interval = f"{gain.mean():+.1f} ± {1.96 * gain.std(ddof=1) / len(gain) ** 0.5:.1f}"
        yield [f"`{corpus}`", FIGURES[figure], before.mean(), after.mean(), interval]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    settings = {"encoder": SMALL_ENCODER, "encoder_layers": 0} | parse_assignments(given.set)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(given.notes, given.models or Path(folder), None)
        rows = (row for corpus in given.corpora for row in compare(bench, corpus, settings))
        show(["Corpus", "Figure", "Without", "With", "Points gained, 95% interval"], rows)


if __name__ == "__main__":
    main()
