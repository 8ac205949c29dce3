"""How well the assertion rules find scopes, and what they do for a model.

python scripts/benchmarks/assertions.py scopes NUBES/dev.jsonl
python scripts/benchmarks/assertions.py frames MODEL [--frames development]
python scripts/benchmarks/assertions.py corpora NOTES/referrals NOTES/codiesp ... [--set KEY=VALUE]
python scripts/benchmarks/assertions.py wrapping NOTES/codiesp_cases/train.jsonl [--width 72]
python scripts/benchmarks/assertions.py scaling
"""

import argparse
import json
import re
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from anonymize.folding import fold
from cascade import Cascade, train
from cascade.analysis import affirmed, analyse, find_scopes
from cascade.config import load_config

Spans = list[dict[str, Any]]

FRAMES = Path(__file__).parent / "frames"
# The baseline: from a common cue to the next punctuation.
SIMPLE_RULES = {
    "negated": re.compile(r"\b(?:no|sin|niega)\b([^.,;:()]*)", re.IGNORECASE),
    "uncertain": re.compile(
        r"\b(?:probable\w*|posible\w*|parece|sospecha de|compatibles? con)\b([^.,;:()]*)",
        re.IGNORECASE,
    ),
}
ODD_UNITS = (
    "a",
    " ",
    "\n",
    "a\u0301",
    "no ",
    "sin a, ",
    "ni ",
    "(-)",
    "?",
    "madre con ",
    "negativo ",
    "si ",
    "AF: x ",
    "en 2019 ",
    "[ ] ",
)


def simple_spans(text: str) -> Spans:
    return [
        {"start": match.start(1), "end": match.end(1), "kind": kind}
        for kind, rule in SIMPLE_RULES.items()
        for match in rule.finditer(text)
    ]


def our_spans(text: str) -> Spans:
    return [scope.to_dict() for scope in find_scopes(text)]


def word_f1(rows: list[dict[str, Any]], find: Callable[[str], Spans]) -> dict[str, float]:
    counts = {kind: np.zeros(2) for kind in SIMPLE_RULES}
    for row in rows:
        starts = [word.start() for word in re.finditer(r"\w+", row["text"])]
        both = row["spans"], find(row["text"])
        for kind, count in counts.items():
            truth, found = (
                {
                    i
                    for s in spans
                    if s["kind"] == kind
                    for i in starts
                    if s["start"] <= i < s["end"]
                }
                for spans in both
            )
            count += 2 * len(truth & found), len(truth) + len(found)
    return {kind: round(float(agreed / total), 3) for kind, (agreed, total) in counts.items()}


def scopes(given: argparse.Namespace) -> None:
    rows = [json.loads(line) for line in given.gold.read_text("utf-8").splitlines()]
    for name, spans in (("The rules", our_spans), ("Baseline", simple_spans)):
        print(json.dumps({"": name, **word_f1(rows, spans)}))


def frames(given: argparse.Namespace) -> None:
    """Each of the model's labels in each frame, as written and in capitals without accents."""
    model = Cascade.load(given.model)
    lines = (FRAMES / f"assertions_{given.frames}.txt").read_text("utf-8").splitlines()
    pairs = [line.split(" | ") for line in lines if not line.startswith("#")]
    labels = [disease.label for disease in model.manifest.trained_diseases]

    def first(side: int, least: float) -> str:
        cases = [(pair[side].format(label.lower()), label) for pair in pairs for label in labels]
        cases += [(fold(text).upper(), label) for text, label in cases]
        answers = model.predict([text for text, _ in cases], k=1)
        hits = [
            answer.suggestions[0].label == label and answer.suggestions[0].probability >= least
            for answer, (_, label) in zip(answers, cases, strict=True)
        ]
        return f"{np.mean(hits):.1%} of {len(hits)}"

    for name in ("With the rules", "Without them"):
        print(f"{name}: denied and first at 0.5 or more, {first(0, 0.5)}; ", end="")
        print(f"affirmed or suspected and first, {first(1, 0)}")
        model.manifest.components.assertions = None


def corpora(given: argparse.Namespace) -> None:
    """Top-1 accuracy on dev, or with several codes the mean average precision."""
    for corpus in given.corpora:
        for used in ("false", "true", "auto"):
            figures = []
            for seed in range(given.seeds):
                own = [f"assertions={used}", f"seed={seed}", "test_size=0", "baselines=false"]
                model = train(corpus / "train.jsonl", load_config(None, [*given.set, *own]))
                figures.append(mean_precision(model, corpus / "dev.jsonl"))
            print(f"{corpus.name}, assertions={used}: {np.mean(figures):.4f}", flush=True)


def mean_precision(model: Cascade, path: Path) -> float:
    notes = model.preparer.relabel(model.preparer.read(path))
    answers = model.predict(notes, k=100 if model.manifest.components.selection else 1)
    figures = []
    for note, answer in zip(notes, answers, strict=True):
        truth = {diagnosis.label for diagnosis in model.manifest.task.targets(note)}
        right = np.array([suggestion.label in truth for suggestion in answer.suggestions])
        figures.append((right * right.cumsum() / np.arange(1, len(right) + 1)).sum() / len(truth))
    return float(np.mean(figures))


def wrapping(given: argparse.Namespace) -> None:
    """How many denied words are lost or gained when notes are wrapped, and the time to read one."""

    def denied(text: str) -> list[bool]:
        note = analyse(text)
        return [note.status_of(start, start + 1) == "negated" for start in note.starts]

    texts = [json.loads(line)["text"] for line in given.notes.read_text("utf-8").splitlines()]
    wrap = textwrap.TextWrapper(given.width, break_long_words=False, break_on_hyphens=False).fill
    wrapped = np.concatenate([denied("\n".join(map(wrap, text.split("\n")))) for text in texts])
    whole = np.concatenate([denied(text) for text in texts])
    lost, gained = (whole & ~wrapped).sum(), (wrapped & ~whole).sum()
    print(f"Of {whole.sum()} denied words, wrapping loses {lost}. It adds {gained}.")
    start = time.process_time()
    for note in map(analyse, texts):
        _ = note.tokens, note.sections, note.scopes
    print(f"{(time.process_time() - start) / len(texts) * 1e3:.2f} ms a note")


def scaling(_: argparse.Namespace) -> None:
    """A ratio near 10 is linear."""

    def seconds(unit: str, characters: int) -> float:
        start = time.process_time()
        affirmed("sin " + unit * (characters // len(unit)) + " negativo")
        return time.process_time() - start

    for unit in ODD_UNITS:
        seconds(unit, 100)
        short, long = seconds(unit, 5_000), seconds(unit, 50_000)
        print(f"{unit!r}: {long:.2f} s, {long / short:.0f} times as long for ten times the text")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    own = {}
    for run in (scopes, wrapping, frames, corpora, scaling):
        own[run] = commands.add_parser(run.__name__, help=run.__doc__)
        own[run].set_defaults(run=run)
    own[scopes].add_argument("gold", type=Path)
    own[wrapping].add_argument("notes", type=Path)
    own[wrapping].add_argument("--width", type=int, default=72)
    own[frames].add_argument("model")
    own[frames].add_argument("--frames", choices=("development", "held_out"), default="held_out")
    own[corpora].add_argument("corpora", type=Path, nargs="+")
    own[corpora].add_argument("--set", action="append", default=[])
    own[corpora].add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
