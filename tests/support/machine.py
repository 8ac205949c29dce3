"""A watched process that runs commands, and fails when a planted word turns up on its disk."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

# A plain lower-case word, which the anonymizer leaves, so that masking can't hide a leak.
MARKER = "zorzalitis"
ROOT = Path(__file__).parents[2]


def holds_marker(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    else:
        content = path.read_bytes()
    return MARKER.encode() in content.lower().replace(b"\0", b"") or MARKER in path.name


class Machine:
    """Inputs go in `given`, and output that is meant to hold notes in `asked`.

    With the address of a local imitation of the hub, it may connect to that and nothing else.
    """

    def __init__(self, folder, hub=None):
        self.given, self.asked, self.root = folder / "given", folder / "asked", folder / "machine"
        self.home, self.temporary = self.root / "home", self.root / "tmp"
        for path in (self.given, self.asked, self.home, self.temporary):
            path.mkdir(parents=True)
        environment = {"HOME": self.home, "TMPDIR": self.temporary, "OMP_NUM_THREADS": "1"}
        environment |= {"HF_ENDPOINT": hub} if hub else {}
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "tests/support/watched_commands.py", MARKER, self.root],
            env={"PATH": os.environ["PATH"], "PYTHONPATH": ROOT, **environment},
            cwd=self.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, *arguments):
        print(json.dumps(list(map(str, arguments))), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def call(self, function, *arguments):
        """Run a module's function there. Its arguments are made strings, and its result is JSON."""
        answer = self.ask("call", function.__module__, function.__name__, *arguments)
        assert answer["network"] == []
        return answer["status"]

    def said(self, stream="err"):
        """What the last command printed, with its lines unwrapped."""
        return " ".join((self.root / stream).read_text().split())

    def run(self, *arguments, status=0):
        for stream in ("out", "err", "log"):
            (self.root / stream).write_text("")
        answer = self.ask(*arguments)
        assert answer["status"] == status, (self.root / "err").read_text()
        assert answer["network"] == []
        # A draft of the output that was asked for is the one file that may hold notes for a while.
        assert [file for file in answer["deleted"] if not file.startswith(str(self.asked))] == []
        assert [file for file in self.files(self.root) if holds_marker(file)] == []
        assert list(self.asked.rglob(".draft-*")) == []

    @staticmethod
    def files(folder):
        return [path for path in folder.rglob("*") if path.is_file()]
