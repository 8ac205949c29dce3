"""Toy notes that need no torch, and real servers on the loopback address."""

import random
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import uvicorn
from fastapi.testclient import TestClient

from cascade.serving.app import build_app
from cascade.serving.review.queue import Filter, notes_in_turn
from cascade.serving.review.sheets import sheet_of
from cascade.serving.server import server_config
from cascade.serving.settings import Settings

DISEASES = {
    "psoriasis": ("L40", "placas escamas codos plateadas"),
    "acné": ("L70", "comedones pústulas espalda grasa"),
    "melanoma": ("C43", "asimétrica pigmentada irregular negra"),
}
FILLER = [
    "lesión",
    "desde",
    "hace",
    "meses",
    "picor",
    "leve",
    "control",
    "revisión",
    "piel",
    "zona",
]
WORDS_ONLY = {"encoder": "none", "catalogue": "none", "baselines": False}
# A word that is in no message, catalogue or model.
MARKER = "zurumbático"


def notes(per_class=30, seed=0, diseases=DISEASES):
    draw, rows = random.Random(seed), {}
    for label, (code, words) in diseases.items():
        wanted = len(rows) + per_class
        while len(rows) < wanted:
            chosen = draw.sample(words.split(), 3) + draw.sample(FILLER, 4)
            text, name = " ".join(draw.sample(chosen, len(chosen))), f"{seed}-{len(rows)}"
            row = {"id": f"n{name}", "patient": f"p{name}", "text": text}
            rows.setdefault(text, {**row, "label": label, "code": code})
    return list(rows.values())


def listed(store, **wanted):
    with store.connected() as db:
        return notes_in_turn(db, Filter(**wanted))


def decide(desk, note, diagnoses=None, action="code"):
    """With no diagnoses, it takes what is ticked."""
    sheet = sheet_of(diagnoses) if diagnoses else note.sheet()
    return desk.decide(note.id, note.version, action, sheet)


def code_next(desk, diagnoses=None, action="code"):
    return decide(desk, desk.next(Filter()), diagnoses, action)


@contextmanager
def client_of(load, **settings):
    app = build_app(load, Settings(**settings))
    with TestClient(app, base_url="http://127.0.0.1") as client:
        yield client
    app.state.engine.close()


@contextmanager
def threaded_server(model, **given):
    """Yield the address of a real server in this process, which is quicker to start."""
    settings = Settings(**given)
    app = build_app(lambda: model, settings)
    running = uvicorn.Server(server_config(app, settings))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=running.run, args=[[listening]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            running.should_exit = True
            thread.join()
            app.state.engine.close()


@contextmanager
def server(*arguments):
    """Yield a `cascade serve` process, with its `address`, once it listens."""
    command = [sys.executable, "-m", "cascade", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            for line in process.stderr:
                said += line
                if " answers at " in line:
                    process.address = line.split()[-1].removesuffix("/v1/predict")
                    break
            else:
                raise AssertionError(said)
            yield process
        finally:
            process.send_signal(signal.SIGKILL)
