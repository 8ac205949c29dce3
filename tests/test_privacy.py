"""A marker is planted in every note. It may come out only in output that the user asked for.

The commands run in a process with its own empty home, cache and temporary folders, every logger
at DEBUG, no offline switch set, and no use of sockets.
"""

import contextlib
import html
import json
import pickle
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import httpx2
import pandas as pd
import pytest

from cascade.cli.main import COMMANDS
from cascade.models.folder import seal
from cascade.models.manifest import Manifest
from cascade.records.output import write_rows
from tests.ontology.miniature_umls import tables, write_zip
from tests.records import documents
from tests.screening.tables import clinic
from tests.support.machine import MARKER, ROOT, Machine, holds_marker
from tests.support.toy import toy_notes

WITH_IDS = ("split.csv", "predictions.csv")
MODEL_FILES = {
    *("README.md", "manifest.json", "relations.csv", "seen.safetensors", "split.csv"),
    *("metrics.json", "predictions.csv", "report.html", "codes.json", "encoder", "weights"),
}


def marked(seed):
    return [{**row, "text": f"{row['text']} {MARKER}"} for row in toy_notes(12, seed)]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("privacy"))
    for suffix in ("csv", "xlsx", "parquet"):
        write_rows(marked(0), machine.given / f"notes.{suffix}")
    write_rows(marked(1), machine.given / "later.jsonl")
    with machine.process:
        yield machine


@pytest.fixture(scope="module")
def settings(quick):
    return [f"--set={key}={value}" for key, value in {**quick, "epochs": 1}.items()]


@pytest.fixture(scope="module")
def model(machine, settings):
    machine.run("train", "--data", machine.given / "notes.csv", "--out", "model", *settings)
    return machine.root / "model"


def test_the_watch_sees_a_connection_and_a_leak(machine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        answer = machine.ask("connect", server.getsockname()[1])
    assert (answer["status"], answer["network"]) == ("blocked", ["socket.connect"])
    with pytest.raises(AssertionError, match="leak"):
        machine.run("anonymize", machine.given / "notes.csv", "-o", "leak.csv")
    (machine.root / "leak.csv").unlink()


def test_every_command_is_run_here():
    source = Path(__file__).read_text()
    assert [name for name in COMMANDS if f'("{name}", ' not in source] == []


def test_a_model_folder_holds_what_the_docs_say(model):
    assert {path.name for path in model.iterdir()} == MODEL_FILES
    suffixes = {path.suffix for path in Machine.files(model)}
    assert suffixes == {".md", ".json", ".csv", ".html", ".safetensors"}
    page = (ROOT / "docs/reference/privacy.md").read_text(encoding="utf-8")
    assert [name for name in MODEL_FILES if f"`{name}" not in page] == []


def test_inspect_anonymize_enrich_and_check(machine):
    notes = machine.given / "notes.xlsx"
    machine.run("inspect", notes)
    machine.run("enrich", notes)
    machine.run("check", notes)
    for suffix in ("xlsx", "jsonl"):
        machine.run("anonymize", notes, "--spans", "-o", machine.asked / f"masked.{suffix}")
        assert holds_marker(machine.asked / f"masked.{suffix}")


def test_predict_evaluate_and_compare(machine, model, settings):
    notes, later = machine.given / "notes.parquet", machine.given / "later.jsonl"
    machine.run("predict", model, later)
    machine.run("predict", model, later, "-o", "predictions.xlsx", "--min-confidence", 0.5)
    machine.run("predict", model, later, "-o", machine.asked / "review.html")
    assert holds_marker(machine.asked / "review.html")
    shared = shutil.copytree(model, machine.root / "copy", ignore=lambda *_: WITH_IDS)
    machine.run("predict", shared, later)
    machine.run("evaluate", model, later, "--out", "report", "--oracle", "--baseline-data", notes)
    other = ("--set=architecture=fused", "--set=anonymize=none", *settings)
    machine.run("train", "--data", notes, "--out", "fused", *other)
    machine.run("report", "report", "--language", "es")
    machine.run("compare", model, "fused", later, "--out", "comparison")


def test_assertions_drift_and_optimize(machine, model):
    later = machine.given / "later.jsonl"
    machine.run("assertions", later, "-o", "assertions.jsonl")
    machine.run("drift", model, later, "--out", "drift")
    machine.run("optimize", model, "--data", later, "--out", "optimized")
    machine.run("predict", "optimized", later)


def work_as_a_coder(client, upload):
    """True once it is done, and None while the server is not listening yet."""
    with contextlib.suppress(httpx2.ConnectError):
        client.get("/")
        for body, status in ({"text": MARKER}, 200), ({"text": [MARKER]}, 422):
            assert client.post("/v1/predict", json={"notes": [body]}).status_code == status
            assert client.post("/review/preview", json=body).status_code == status
        assert "finished" in client.post("/review/upload", content=upload).text
        assert MARKER in client.get("/queue", params={"words": MARKER}).text
        row = re.search('data-entry="(.*?)"', client.post("/review/notes/1/open").text)[1]
        decision = {"version": 0, "action": "code", "sheet": [json.loads(html.unescape(row))]}
        assert client.post("/review/notes/1/decision", json=decision).status_code == 200
        return True


def test_the_service_and_the_review_store(machine, model):
    store, notes = machine.asked / "review.db", machine.given / "notes.xlsx"
    machine.run("users", "add", "historia", "--token", "--users", "users.json")
    machine.run("review", "labels", notes)
    machine.run("review", "add", model, machine.given / "later.jsonl", "--store", store)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)
    with client, ThreadPoolExecutor(1) as pool:
        serving = pool.submit(lambda: machine.run("serve", model, "--store", store, "--port", port))
        try:
            while not (serving.done() or work_as_a_coder(client, notes.read_bytes())):
                time.sleep(0.2)
        finally:
            if not serving.done():
                machine.process.terminate()
        serving.result()
    machine.run("review", "export", "--store", store, "-o", machine.asked / "coded.csv")
    assert holds_marker(store) and holds_marker(machine.asked / "coded.csv")
    machine.run("review", "forget", "--older-than", 0, "--store", store)
    assert not holds_marker(store)


def test_a_sweep_over_a_dataset_fills_no_cache(machine, settings):
    datasets.Dataset.from_list(marked(0)).to_parquet(machine.given / "dataset/train.parquet")
    options = ("--out", "sweep", "--set=orders=[[], [site]]", *settings)
    machine.run("sweep", "--data", f"hf:{machine.given}/dataset", *options)
    # Token ids would be text too, and no search for the marker would find them.
    assert list(machine.root.rglob("*.arrow")) == []


def test_audit(machine):
    sheets = machine.asked / "audit"
    options = ("--out", sheets, "--format", "csv", "--fraction", 0.3)
    machine.run("audit", "sample", machine.given / "notes.csv", *options)
    for answer, status in ((MARKER, 2), ("no", 0)):
        for sheet in sheets.glob("*.csv"):
            frame = pd.read_csv(sheet).assign(name_left=answer, other_identifier_left="no")
            frame.assign(clinical_word_masked="no", comment=MARKER).to_csv(sheet, index=False)
        machine.run("audit", "score", sheets, status=status)


def test_screening_beside_a_column_of_notes(machine):
    table = machine.given / "clinic.csv"
    clinic().assign(nota=[f"visita {n} con {MARKER}" for n in range(60)]).to_csv(table, index=False)
    options = ("--target", "outcome", "--positive", "ill", "--model", "logistic")
    machine.run("screen", "custom", table, "--out", "screen", "--features", "marker,sex", *options)
    machine.run("screen", "apply", "screen", table)
    for mistake in (("--features", "marker,nota"), ("--target", "nota")):
        machine.run("screen", "custom", table, "--out", "failed", *options, *mistake, status=2)


def test_the_commands_that_read_no_notes_need_no_network(machine, settings):
    machine.run("demo", "--out", "demo", "--set=order=[]", *settings)
    machine.run("ontology", "import", write_zip(machine.given / "umls.zip", tables()))
    machine.run("catalogue", "search", "cie10es", "psoriasis")
    # test_device.py runs its trial, under the same watch.
    machine.run("doctor", "--set=encoder=none")
    # Downloading is this command's whole job, so it is only started.
    machine.run("lists", "fetch", "--help")


GOOD = "".join(f"{row['id']},{row['text']},{row['label']}\n" for row in marked(0))
BAD_FILES = {
    "shifted.csv": f"id,text,label\n{GOOD}x,con {MARKER}, y picor,acné\n",
    "quote.csv": f'id,text,label\n{GOOD}x,"con {MARKER},acné\n',
    "headless.csv": GOOD,
    "cut.jsonl": f'{{"text": "a", "label": "b"}}\n{{"text": "con {MARKER}',
    "cut.json": f'[{{"text": "con {MARKER}", "label": "b"}}, {MARKER}]',
    "stray.hl7": f"MSH|^~\\&|||||||ORU|1\rPID|1||7||{MARKER}\rcon {MARKER}\r",
    "damaged.xlsx": f"PK\x03\x04 con {MARKER}",
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_failing_runs(machine, model, settings, name):
    bad = machine.given / name
    bad.write_text(BAD_FILES[name], encoding="utf-8")
    for arguments in [
        ("inspect", bad),
        ("anonymize", bad, "-o", machine.asked / "failed.jsonl"),
        ("enrich", bad),
        ("check", bad),
        ("train", "--data", bad, "--out", "failed", *settings),
        ("sweep", "--data", bad, "--out", "failed", *settings),
        ("predict", model, bad, "-o", machine.asked / "failed.html"),
        ("evaluate", model, bad, "--out", "failed"),
        ("compare", model, model, bad, "--out", "failed"),
        ("audit", "sample", bad, "--out", machine.asked / "failed"),
        ("audit", "score", bad, bad),
        ("screen", "adnexal", bad, "--out", "failed"),
    ]:
        machine.run(*arguments, status=2)
    assert [*machine.asked.glob("failed*"), *machine.root.glob("failed*")] == []


def test_notes_given_in_the_wrong_place(machine, model, settings):
    notes = machine.given / "notes.csv"
    train = ("train", "--data", notes, "--out", "failed", *settings)
    for arguments in [
        (*train, "--label-column", "text", "--text-column", "patient"),
        (*train, "--id-column", "text"),
        (*train, "--set=split=date", "--date-column", "text", "--text-column", "text"),
        (*train, "--set=split_column=text"),
        (*train, f"--set=relations={machine.given / 'later.jsonl'}", "--set=order=[etiology]"),
        (*train, f"--set=label_map={notes}"),
        ("train", notes, "--data", notes, "--out", "failed"),
        ("predict", model, f"Paciente con {MARKER} en los codos"),
        ("predict", notes, notes),
        ("enrich", notes, "--label-column", "text"),
    ]:
        machine.run(*arguments, status=2)


SAID = f"Placas con {MARKER} en los codos"
DOCUMENTS = {
    "rtf": lambda: rf"{{\rtf1\ansi {SAID}\par}}".encode(),
    "html": lambda: f"<html><body><p>{SAID}</p></body></html>".encode(),
    "xml": lambda: documents.cda(documents.section(SAID)).encode(),
    "docx": lambda: documents.word(f"<w:p>{documents.run(SAID)}</w:p>"),
    "pdf": lambda: documents.pdf(SAID),
}


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_documents_as_files_and_attachments(machine, suffix):
    data = DOCUMENTS[suffix]()
    resources = [
        documents.document_reference("whole", data),
        documents.document_reference("cut", data[:-30]),
    ]
    observation = f"OBX|1|ED|||^^^Base64^{documents.b64(data)}"
    files = {
        f"note.{suffix}": data,
        f"{suffix}.ndjson": "\n".join(map(json.dumps, resources)).encode(),
        f"{suffix}.hl7": f"MSH|^~\\&|||||||ORU|1\r{observation}".encode(),
    }
    for name, content in files.items():
        (machine.given / name).write_bytes(content)
        machine.run("inspect", machine.given / name)
        machine.run("anonymize", machine.given / name, "-o", machine.asked / f"{name}.jsonl")
        assert holds_marker(machine.asked / f"{name}.jsonl")


def test_a_link_is_not_fetched(machine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        link = {"url": f"http://127.0.0.1:{server.getsockname()[1]}/Binary/1"}
        resource = {"resourceType": "DocumentReference", "content": [{"attachment": link}]}
        (machine.given / "linked.json").write_text(json.dumps(resource))
        machine.run("inspect", machine.given / "linked.json")
    assert "never fetched" in " ".join((machine.root / "err").read_text().split())


BAD_DOCUMENTS = {
    "cut.xml": documents.cda(documents.section(f"<{MARKER}>")).encode(),
    "entity.xml": documents.cda("", f'<!DOCTYPE ClinicalDocument [<!ENTITY a "{SAID}">]>').encode(),
    "cut.docx": documents.word(f"<{MARKER}>"),
    "cut.pdf": f"%PDF-1.4\n1 0 obj\n({SAID})\nstartxref\n{MARKER}\n%%EOF".encode(),
    "cut.ndjson": f'{{"resourceType": "Patient"}}\n{{"resourceType": "{SAID}'.encode(),
}


@pytest.mark.parametrize("name", BAD_DOCUMENTS)
def test_damaged_documents(machine, name):
    (machine.given / name).write_bytes(BAD_DOCUMENTS[name])
    machine.run("inspect", machine.given / name, status=2)


def test_skipped_records_are_named_by_place_alone(machine):
    bad = machine.given / "skipped.csv"
    bad.write_text(BAD_FILES["shifted.csv"], encoding="utf-8")
    machine.run("inspect", bad, "--skip-bad")
    assert "skipped 1 bad record" in (machine.root / "err").read_text()


class TouchesFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def plant_code(folder, encoder, model_type):
    """Python files and pickles wherever transformers would look for them."""
    proof = folder / "ran"
    for place in {folder, encoder}:
        (place / "custom.py").write_text(f"open({str(proof)!r}, 'w').close()\n")
        (place / "pytorch_model.bin").write_bytes(pickle.dumps(TouchesFile(proof)))
    config = json.loads((encoder / "config.json").read_text())
    auto_map = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    config |= {"auto_map": auto_map, "model_type": model_type, "trust_remote_code": True}
    (encoder / "config.json").write_text(json.dumps(config))
    return proof


@pytest.mark.parametrize(("model_type", "status"), [("roberta", 0), ("custom", 2)])
def test_no_code_runs_from_a_model_or_an_encoder(
    machine, model, encoder, settings, model_type, status
):
    notes = machine.given / "notes.csv"
    copy = shutil.copytree(model, machine.root / f"model-{model_type}")
    proofs = [plant_code(copy, copy / "encoder", model_type)]
    # Whoever can plant code can also write its digest.
    seal(copy, Manifest.load(copy))
    machine.run("predict", copy, notes, status=status)
    copy = shutil.copytree(encoder, machine.root / f"encoder-{model_type}")
    proofs.append(plant_code(copy, copy, model_type))
    options = (*settings, "--set=order=[]", f"--set=encoder={copy}")
    machine.run("train", "--data", notes, "--out", f"from-{model_type}", *options, status=status)
    assert [proof for proof in proofs if proof.exists()] == []
