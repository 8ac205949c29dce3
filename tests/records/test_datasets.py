import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import datasets
import pytest

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.notes import read_notes

EXPECTED = [("007", "Niño SECRETO", "nevus"), ("8", "NA", None)]
CSV = "id;texto;diagnóstico\n007;Niño SECRETO;nevus\n8;NA;\n".encode()


def read(source, **options):
    return [(n.id, n.text, n.label) for n in read_notes(source, ReadOptions(**options))]


@pytest.fixture
def dataset():
    columns = {"id": ["007", "8"], "text": ["Niño SECRETO", "NA"], "label": [1, -1]}
    names = datasets.ClassLabel(names=["acné", "nevus"])
    return datasets.Dataset.from_dict(columns).cast_column("label", names)


def test_class_labels_come_out_as_names(dataset, tmp_path):
    dataset.to_parquet(tmp_path / "repo/train.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    in_memory = (dataset, dataset.with_format("pandas"), dataset.to_iterable_dataset())
    on_disk = (tmp_path / "repo/train.parquet", tmp_path / "saved", f"hf:{tmp_path}/repo")
    for source in (*in_memory, *on_disk):
        assert read(source) == EXPECTED


def test_one_of_several_splits_must_be_chosen(dataset):
    splits = datasets.DatasetDict(train=dataset, test=dataset.select([1]))
    with pytest.raises(CascadeError, match="train, test with --sheet"):
        read(splits)
    assert read(splits, sheet="test") == EXPECTED[1:]


def test_a_split_of_several_files(tmp_path):
    (tmp_path / "train-1.csv").write_bytes(CSV)
    (tmp_path / "train-2.csv").write_bytes(CSV)
    assert read(f"hf:{tmp_path}") == EXPECTED * 2


def test_a_dataset_that_cannot_be_had(tmp_path):
    with pytest.raises(CascadeError, match=r"Can't load hf:nadie/nada.*no network"):
        read("hf:nadie/nada")
    with pytest.raises(CascadeError, match="does not exist"):
        read(f"hf:{tmp_path}/missing")


class Hub(BaseHTTPRequestHandler):
    """As much of the hub as it takes to serve one dataset of one file."""

    commit = "a" * 40
    entry = {"type": "file", "path": "notas.csv", "size": len(CSV), "oid": commit}  # noqa: RUF012

    def answer(self):
        path = urlsplit(self.path).path
        if path.endswith("/notas.csv") and "/resolve/" in path:
            return CSV
        if "/tree/" in path:
            return (
                json.dumps([self.entry]).encode() if path.endswith(("main", self.commit)) else None
            )
        if "/paths-info/" in path:
            asked = self.rfile.read(int(self.headers["Content-Length"]))
            return json.dumps([self.entry] if b"notas.csv" in asked else []).encode()
        if path.startswith("/api/datasets/"):
            info = {"id": "h/notas", "sha": self.commit, "siblings": [{"rfilename": "notas.csv"}]}
            return json.dumps(info).encode()
        return None

    def do_GET(self):
        body = self.answer()
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", self.commit)
        self.send_header("Content-Length", str(len(body or b"")))
        if body is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        else:
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.end_headers()
        if body and self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


READ_FROM_HUB = """
import json, socket
from cascade.records.notes import read_notes

look_up = socket.getaddrinfo
def only_here(host, *rest, **named):
    assert host == "127.0.0.1", host
    return look_up(host, *rest, **named)
socket.getaddrinfo = only_here
print(json.dumps([(n.id, n.text, n.label) for n in read_notes("hf:h/notas")]))
"""


def test_a_hub_dataset_leaves_its_text_in_no_cache(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "TMPDIR": str(tmp_path),
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        }
        command = [sys.executable, "-c", READ_FROM_HUB]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
        server.shutdown()
    assert run.returncode == 0, run.stderr
    assert list(map(tuple, json.loads(run.stdout))) == EXPECTED
    left = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in left if b"SECRETO" in path.read_bytes()]
    assert not list(tmp_path.glob("cascade-*"))
