"""Runs `cascade` command lines for `machine.Machine`, in one process that is watched.

Each line of stdin is a JSON list of arguments, and is answered by a JSON line. No socket can be
used here, and a file is searched for the marker before it is deleted.
"""

import importlib
import json
import logging
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

MARKER, STREAMS = sys.argv[1].encode(), Path(sys.argv[2])
NETWORK_EVENTS = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
LOCAL_HUB = urlsplit(os.environ.get("HF_ENDPOINT", "//none"))
seen = {"network": [], "deleted": []}


def watch(event, arguments):
    if event in NETWORK_EVENTS:
        address = arguments[1] if event == "socket.connect" else arguments
        if address[:2] == (LOCAL_HUB.hostname, LOCAL_HUB.port):
            return
        seen["network"].append(event)
        raise OSError("the network is blocked")
    if event in ("os.remove", "shutil.rmtree"):
        path = Path(os.fsdecode(arguments[0]))
        files = [file for file in (path, *path.glob("**/*")) if file.is_file()]
        seen["deleted"] += [str(file) for file in files if MARKER in file.read_bytes().lower()]


def run(arguments):
    from cascade.cli.main import main

    if arguments[0] == "call":
        return getattr(importlib.import_module(arguments[1]), arguments[2])(*arguments[3:])
    try:
        if arguments[0] == "connect":
            socket.socket().connect(("127.0.0.1", int(arguments[1])))
        main(arguments)
    except SystemExit as stop:
        return stop.code or 0
    except OSError:
        return "blocked"


if __name__ == "__main__":
    sys.addaudithook(watch)
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    # Descriptors, so that what libraries and child processes print is caught too.
    for number, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(STREAMS / name, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    logging.basicConfig(level=logging.DEBUG, filename=STREAMS / "log")
    for line in sys.stdin:
        status = run(json.loads(line))
        sys.stdout.flush()
        sys.stderr.flush()
        answers.write(json.dumps({"status": status, **seen}) + "\n")
        for events in seen.values():
            events.clear()
