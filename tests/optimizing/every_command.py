"""Runs the commands that take a model in a new process, and says whether torch was imported."""

import json
import sys
from pathlib import Path

from fastapi.testclient import TestClient

from cascade import Cascade
from cascade.cli.main import main
from cascade.serving.app import build_app
from cascade.serving.settings import Settings


def run(*arguments):
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        assert not stop.code, arguments


def serve(model, notes, out):
    rows = map(json.loads, Path(notes).read_bytes().splitlines())
    asked = {"notes": [{"id": row["id"], "text": row["text"]} for row in rows]}
    app = build_app(lambda: model, Settings())
    with TestClient(app, base_url="http://127.0.0.1") as client:
        out.write_bytes(client.post("/v1/predict", json=asked).content)
    app.state.engine.close()


if __name__ == "__main__":
    for number, (folder, notes, flag) in enumerate(json.loads(sys.argv[2])):
        out, model = Path(sys.argv[1], str(number)), Cascade.load(folder)
        out.mkdir()
        run("predict", folder, notes, "--explain", flag, "-o", out / "rows.jsonl")
        oracle = [] if model.manifest.components.selection else ["--oracle"]
        run("evaluate", folder, notes, *oracle, "--out", out / "evaluation")
        run("compare", folder, folder, notes, "--out", out / "comparison")
        if model.manifest.components.drift:
            run("drift", folder, notes, "--out", out / "drift")
        run("review", "add", folder, notes, "--store", out / "review.db")
        serve(model, notes, out / "served.json")
    print("Imported:", ", ".join({"torch", "transformers"} & set(sys.modules)) or "nothing")
