"""What the record system gets back: acknowledgements, and the feed of decided records."""

import json

import pytest
from fhir.resources.R4B.bundle import Bundle

from cascade.note import Diagnosis
from cascade.serving.review.desk import Desk
from cascade.serving.review.erasing import forget
from cascade.serving.review.store import Store
from tests.serving.support import MARKER, client_of, code_next, decide, listed

HL7 = "x-application/hl7-v2+er7"
HERNIA = Diagnosis("Hernia", "K40.90")


def message(control, acks="|"):
    return (
        f"MSH|^~\\&|HIS|León|COD|H|20240102||MDM^T02|{control}|P|2.5|||{acks}||8859/1\r"
        f"PID|1||77\rPV1|1|I{'|' * 17}E9\rOBX|1|TX|||Placas en codos, {MARKER}.\r"
    ).encode("latin-1")


@pytest.mark.parametrize(("acks", "code"), [("|", "AA"), ("AL|NE", "CA"), ("NE|AL", "AA")])
def test_each_message_is_acknowledged_once_it_is_stored(app, acks, code):
    body = message(f"{code}1", acks) + message(f"{code}2", acks)
    answer = app.post("/v1/queue", content=body, headers={"Accept": HL7, "Content-Type": HL7})
    assert (answer.status_code, answer.headers["content-type"]) == (200, HL7)
    msh, first, _, second = answer.content.decode("latin-1").splitlines()
    fields = msh.split("|")
    assert (fields[2:6], fields[8]) == (["COD", "H", "HIS", "León"], "ACK^T02^ACK")
    assert (first, second) == (f"MSA|{code}|{code}1", f"MSA|{code}|{code}2")
    assert app.post("/v1/queue", content=body).json() == {"added": 0, "present": 2, "empty": 0}


@pytest.mark.parametrize(
    ("body", "said"),
    [(message("m7").replace(b"PID|1", MARKER.encode()), "MSA|AE|m7\r"), (b"MSH|", "MSA|AE|\r")],
)
def test_a_bad_message_gets_its_error_in_the_acknowledgement(app, body, said):
    answer = app.post("/v1/queue", content=body, headers={"Accept": "application/hl7-v2"})
    assert f"{said}ERR|" in answer.text and MARKER[:6] not in answer.text


def test_the_cursor_misses_no_correction(model, store):
    with client_of(lambda: model, store=store.path) as client:
        cursor = ""

        def news(**options):
            nonlocal cursor
            page = client.get("/v1/records", params={"after": cursor, **options}).json()
            cursor = page["cursor"]
            return [(r["id"], r["status"], r["codes"]) for r in page["records"]], page["more"]

        desk = Desk(store, "ana", "1")
        assert news() == ([], False)
        first, second = code_next(desk, [HERNIA]), code_next(desk, action="reject")
        code_next(desk, action="skip")
        assert news(limit=1) == ([(first.name, "coded", ["K40.90"])], True)
        assert news(limit=1) == ([(second.name, "rejected", [])], False)
        decide(desk, first, [Diagnosis("acné", "L70"), HERNIA])
        assert news() == ([(first.name, "coded", ["L70", "K40.90"])], False)
        for request in "abc":
            desk.undo(request)
        assert news()[0] == [(first.name, "coded", ["K40.90"]), (second.name, "withdrawn", [])]
        # The number of an erased note's change is never given again.
        assert forget(store.path, notes=[second.name]).exports[0]["path"] == "GET /v1/records"
        third = code_next(desk, [HERNIA])
        assert news() == ([(third.name, "coded", ["K40.90"])], False)
        assert news() == ([], False)
        for wrong in ("x", "999"):
            assert client.get("/v1/records", params={"after": wrong}).status_code == 422


def test_an_episode_comes_back_whole_with_no_text(model, tmp_path, cli):
    with client_of(lambda: model, store=tmp_path / "s.db") as client:
        client.post("/v1/queue?keep=PV1-2", content=message("a") + message("b"))
        desk = Desk(Store.open(tmp_path / "s.db"), "ana", "1")
        earlier, later = sorted(listed(desk.store), key=lambda note: note.id)
        decide(desk, later, [HERNIA])
        cursor = client.get("/v1/records").json()["cursor"]
        decide(desk, earlier)
        cmbd, fhir = (
            client.get(f"/v1/records?after={cursor}&format={f}") for f in ("cmbd", "fhir")
        )
    [row] = cmbd.json()["records"]
    assert [row[name] for name in ("EPISODIO", "PV1-2", "D1", "D2")] == ["E9", "I", "K40.90", "L40"]
    assert len(Bundle.model_validate_json(fhir.content).entry) == 3
    assert fhir.headers["x-cursor"] == cmbd.json()["cursor"] != cursor
    written = {
        f: cli("review", "export", "--store", desk.store.path, "--format", f).out
        for f in ("table", "cmbd", "fhir")
    }
    assert (json.loads(written["cmbd"]), json.loads(written["fhir"])) == (row, fhir.json())
    assert not any(MARKER in text for text in written.values())
