"""Notes a CPU second, beside the peers and the last release, as a Markdown table.

    python scripts/benchmarks/speed.py NOTES [--models DIR] [--earlier CHECKOUT]

Each figure of ours is from a new process, which first answers some training notes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coding import ONE_CATEGORY, RECORD, WORDS_ONLY, Bench, show

from cascade.labels.catalogues import load_catalogue
from ontology.medcat_linker import build_medcat
from ontology.text import fold

# Run by whichever release is on the path.
TIMER = """
import json, sys, time
from cascade import Cascade
model, (earlier, texts, explain) = Cascade.load(sys.argv[1]), json.load(sys.stdin)
model.predict(earlier)
start = time.process_time()
rows = [each.to_dict() for each in model.predict(texts, 5, explain=explain)]
print(len(rows) / (time.process_time() - start))
"""
FEW = 20


def texts_of(bench: Bench, corpus: str, part: str = "dev") -> list[str]:
    return [row["text"] for row in bench.rows(corpus, part)]


def run(release: Path | None, *arguments: str, given: str = "") -> str:
    env = os.environ | ({"PYTHONPATH": str(release)} if release else {})
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, input=given, cwd=release, env=env, text=True)


def earlier_model(bench: Bench, corpus: str, release: Path) -> Path:
    if not (model := bench.models / f"earlier-{corpus}").exists():
        settings = [f"--set={k}={v}" for k, v in (WORDS_ONLY | {"catalogue": "cie10"}).items()]
        data = f"--data={bench.file(corpus, 'train')}"
        run(release, "-m", "cascade", "train", data, f"--out={model}", *settings)
    return model


def timed(predict: Callable[[list[str]], Any], texts: list[str]) -> int:
    start = time.process_time()
    predict(texts)
    return round(len(texts) / (time.process_time() - start))


def fasttext_rate(bench: Bench) -> str:
    """Its prediction alone, with a softmax over subwords. One epoch makes a model of that size."""
    if not find_spec("fasttext"):
        return ""
    import fasttext

    def line(text: str) -> str:
        return " ".join(text.lower().split())

    rows = bench.rows("certificates", "train")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"__label__{row['code']} {line(row['text'])}\n" for row in rows)
        file.flush()
        model = fasttext.train_supervised(file.name, epoch=1, minn=3, maxn=5, thread=1, verbose=0)
    texts = list(map(line, texts_of(bench, "certificates")))
    return f"fastText {timed(lambda own: model.predict(own, k=5), texts)}"


def medcat_rate(bench: Bench) -> str:
    """It only finds the catalogue's names, with its quickest tokenizer and no spelling check."""
    titles = load_catalogue("cie10es").titles
    medcat = build_medcat((code, name) for code, names in titles.items() for name in names)
    texts = list(map(fold, texts_of(bench, "codiesp_cases")))
    return f"MedCAT {timed(lambda own: list(map(medcat.get_entities, own)), texts)}"


def rows(bench: Bench, release: Path | None) -> Iterator[list[Any]]:
    def rate(
        model: Path, corpus: str, after: int, *, explain: bool = False, by: Path | None = None
    ) -> int:
        given = [texts_of(bench, corpus, "train")[:after], texts_of(bench, corpus), explain]
        return round(float(run(by, "-c", TIMER, str(model), given=json.dumps(given))))

    for corpus, many, peer in (
        ("certificates", 10_000, fasttext_rate),
        ("codiesp_cases", 500, medcat_rate),
    ):
        model, peers = bench.trained(corpus).folder, peer(bench)
        earlier = release and earlier_model(bench, corpus, release)
        for after in (FEW, many):
            own = [rate(model, corpus, after, explain=explain) for explain in (False, True)]
            before = rate(earlier, corpus, after, by=release) if earlier else ""
            yield [f"`{corpus}`", after, *own, before, peers]
    for title, name, settings in (
        ("all of `cie10es`", "record", RECORD),
        ("2,000 categories", "category", ONE_CATEGORY),
    ):
        model = bench.model(name, None, settings).folder
        first = rate(model, "codiesp_cases", FEW)
        yield [f"`codiesp_cases`, first day, {title}", FEW, first, "", "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--earlier", type=Path, help="a checkout of the last release")
    given = parser.parse_args()
    header = ["Notes a CPU second", "After notes", "Text to rows", "With `--explain`"]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.notes.resolve(), (given.models or Path(scratch)).resolve())
        show([*header, "The last release", "A peer"], rows(bench, given.earlier))


if __name__ == "__main__":
    main()
