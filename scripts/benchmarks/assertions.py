"""How well the assertion rules find scopes, by word.

python scripts/benchmarks/assertions.py NUBES/dev.jsonl
"""

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cascade.analysis import find_scopes

Spans = list[dict[str, Any]]

# The baseline: from a common cue to the next punctuation.
SIMPLE_RULES = {
    "negated": re.compile(r"\b(?:no|sin|niega)\b([^.,;:()]*)", re.IGNORECASE),
    "uncertain": re.compile(
        r"\b(?:probable\w*|posible\w*|parece|sospecha de|compatibles? con)\b([^.,;:()]*)",
        re.IGNORECASE,
    ),
}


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().gold.read_text("utf-8").splitlines()]
    for name, spans in (("The rules", our_spans), ("Baseline", simple_spans)):
        print(json.dumps({"": name, **word_f1(rows, spans)}))


if __name__ == "__main__":
    main()
