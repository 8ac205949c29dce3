"""Prediction and training, beside the peers and the last release, as Markdown tables.

    python scripts/benchmarks/speed.py NOTES [--models DIR] [--earlier CHECKOUT]

Each figure of ours is from a new process, which first answers some training notes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx2
import psutil
from coding import ONE_CATEGORY, RECORD, WORDS_ONLY, Bench, Row, show

from cascade.labels.catalogues import load_catalogue
from ontology.medcat_linker import build_medcat
from ontology.text import fold

# Run by whichever release is on the path.
TIMER = """
import json, sys, time
from cascade import Cascade
model, (earlier, texts, job) = Cascade.load(sys.argv[1]), json.load(sys.stdin)
# In parts too small to start workers, which would keep the tables and the time to themselves.
for at in range(0, len(earlier), 250):
    model.predict(earlier[at : at + 250])
start = time.process_time()
if job == "score":
    ranked = [model.scorer.score(texts[at : at + 1000]) for at in range(0, len(texts), 1000)]
else:
    rows = [each.to_dict() for each in model.predict(texts, 5, explain=job == "explain")]
print(len(texts) / (time.process_time() - start))
"""
ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+")
FEW, REQUESTS = 20, 200


def texts_of(bench: Bench, corpus: str, part: str = "dev") -> list[str]:
    return [row["text"] for row in bench.rows(corpus, part)]


def run(release: Path | None, *arguments: str, given: str = "") -> str:
    env = os.environ | ({"PYTHONPATH": str(release)} if release else {})
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, input=given, cwd=release, env=env, text=True)


def trained(bench: Bench, corpus: str, release: Path | None) -> tuple[Path, int]:
    """A new model by this release or an earlier one, and the CPU seconds that it took."""
    model = bench.models / f"{'earlier' if release else 'timed'}-{corpus}"
    settings = WORDS_ONLY | ({"catalogue": "cie10"} if release else {})
    options = [f"--data={bench.file(corpus, 'train')}", f"--out={model}", "--overwrite"]
    options += (f"--set={key}={value}" for key, value in settings.items())
    start = sum(os.times()[2:4])
    run(release, "-m", "cascade", "train", *options)
    return model, round(sum(os.times()[2:4]) - start)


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


def rate(bench: Bench, model: Path, corpus: str, after: int, job: str, by: Path | None) -> int:
    given = [texts_of(bench, corpus, "train")[:after], texts_of(bench, corpus), job]
    return round(float(run(by, "-c", TIMER, str(model), given=json.dumps(given))))


def predicting(bench: Bench, release: Path | None, seconds: list[Any]) -> Iterator[list[Any]]:
    """It adds a row to `seconds` for each training."""
    for corpus, many, peer in (
        ("certificates", 10_000, fasttext_rate),
        ("codiesp_cases", 500, medcat_rate),
    ):
        (model, took), peers = trained(bench, corpus, None), peer(bench)
        earlier, took_earlier = trained(bench, corpus, release) if release else (None, "")
        seconds.append([f"`{corpus}`", took, took_earlier, *requests(bench, model, corpus)])
        for after in (FEW, many):
            jobs = ("rows", "score", "explain")
            own = [rate(bench, model, corpus, after, job, None) for job in jobs]
            before = rate(bench, earlier, corpus, after, "rows", release) if earlier else ""
            yield [f"`{corpus}`", after, *own, before, peers]
    for title, name, settings in (
        ("all of `cie10es`", "record", RECORD),
        ("2,000 categories", "category", ONE_CATEGORY),
    ):
        model = bench.model(name, None, settings).folder
        for after in (FEW, 500):
            first = rate(bench, model, "codiesp_cases", after, "rows", None)
            yield [f"`codiesp_cases`, first day, {title}", after, first, "", "", "", ""]


def requests(bench: Bench, model: Path, corpus: str) -> list[str]:
    """A server's CPU milliseconds for a note in a batch, and for one that comes alone."""
    notes = [{"text": text} for text in texts_of(bench, corpus)[:REQUESTS]]
    command = [sys.executable, "-m", "cascade", "serve", str(model), "--port=0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = next(found[0] for line in server.stderr if (found := ADDRESS.search(line)))

        def cost(*batches: list[Row]) -> str:
            start = sum(server.cpu_times()[:2])
            for batch in batches:
                client.post(
                    f"{address}/v1/predict", json={"notes": batch, "k": 5}
                ).raise_for_status()
            return f"{1000 * (sum(server.cpu_times()[:2]) - start) / sum(map(len, batches)):.1f}"

        try:
            with httpx2.Client(timeout=None, trust_env=False) as client:
                cost(notes)
                return [cost(notes, notes), cost(*([note] for note in notes))]
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--earlier", type=Path, help="a checkout of the last release")
    given = parser.parse_args()
    header = [
        "Notes a CPU second",
        "After notes",
        "Text to rows",
        "Scoring alone",
        "With `--explain`",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.notes.resolve(), (given.models or Path(scratch)).resolve())
        seconds: list[Any] = []
        show([*header, "The last release", "A peer"], predicting(bench, given.earlier, seconds))
        header = ["CPU time", "Training, s", "The last release's", "A note in a batch, ms"]
        show([*header, "A lone request, ms"], seconds)


if __name__ == "__main__":
    main()
