"""The routes that programs call."""

import asyncio
import base64
import json
import logging
import shutil
import threading

import pytest
from fastapi import HTTPException
from hypothesis import given
from hypothesis import strategies as st

from cascade import Cascade, CascadeError
from cascade.inference.prediction import Request
from cascade.note import Note
from cascade.serving.engine import Engine
from cascade.serving.metrics import Metrics
from tests.serving.support import MARKER, client_of, notes

TEXT = "Acude Ramón Ibáñez con placas y escamas en los codos."
HL7 = (
    "MSH|^~\\&|HIS|H|X|Y|20240102||MDM^T02|m1|P|2.5||||||8859/1\r"
    f"PID|1||77||Ibáñez^Ramón\rTXA|1|DS||||||||||d1\rOBX|1|TX|||{TEXT}\r"
).encode("latin-1")
ATTACHMENT = {"contentType": "text/plain", "data": base64.b64encode(TEXT.encode()).decode()}
FHIR = json.dumps(
    {
        "resourceType": "DocumentReference",
        "id": "d1",
        "status": "current",
        "content": [{"attachment": ATTACHMENT}],
    }
).encode()


def rows_of(predictions):
    return json.loads(json.dumps([prediction.to_dict() for prediction in predictions]))


@pytest.mark.parametrize("options", [{}, {"k": 3, "explain": True, "min_confidence": 0.9}])
def test_json_notes_get_the_rows_of_predict(service, model, options):
    given_notes = [{"id": "a", "text": TEXT}, {"id": 7, "text": ""}, {"text": "comedones"}]
    answer = service.post("/v1/predict", json={"notes": given_notes, **options})
    assert answer.json() == {"predictions": rows_of(model.predict(given_notes, **options))}
    assert answer.json()["predictions"][0]["suggestions"][0]["code"] == "L40"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (HL7, "x-application/hl7-v2+er7"),
        (FHIR, "application/fhir+json"),
        (FHIR, "application/json"),
    ],
    ids=["hl7", "fhir", "fhir as json"],
)
def test_a_message_gets_the_rows_of_its_file(service, model, tmp_path, body, kind):
    (tmp_path / "message").write_bytes(body)
    answer = service.post("/v1/predict?k=1", content=body, headers={"Content-Type": kind})
    assert answer.json()["predictions"] == rows_of(model.predict(tmp_path / "message", k=1))
    assert answer.json()["predictions"][0]["suggestions"][0]["code"] == "L40"


def test_no_text_is_taken_for_a_path(service, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("id,text\nfrom the file,placas\nagain,codos\n")
    answer = service.post("/v1/predict", json={"notes": [{"id": "own", "text": str(path)}]})
    assert [row["id"] for row in answer.json()["predictions"]] == ["own"]
    for body in ({"notes": str(path)}, {"notes": [str(path)]}, str(path)):
        assert service.post("/v1/predict", json=body).status_code == 422
    assert service.post("/v1/predict", content=str(path)).status_code == 422


@pytest.mark.parametrize(
    "body",
    [
        MARKER,
        f'{{"notes": [{{"text": "{MARKER}"',
        json.dumps([MARKER]),
        json.dumps({MARKER: 1, "notes": []}),
        json.dumps({"notes": [{"text": [MARKER]}]}),
        json.dumps({"notes": [{MARKER: MARKER}]}),
        json.dumps({"notes": [{"text": MARKER}], "k": MARKER}),
        json.dumps({"notes": [{"text": MARKER}], "coverage": 0.999}),
        json.dumps({"notes": [{"text": MARKER + "\ud800"}]}),
        json.dumps({"resourceType": MARKER}),
        f"MSH|{MARKER}",
        "[" * 5000,
    ],
    ids=range(12),
)
def test_a_refusal_quotes_no_note(service, caplog, body):
    caplog.set_level(logging.DEBUG, "cascade")
    answer = service.post("/v1/predict", content=body.encode())
    assert answer.status_code == 422
    assert MARKER[:6] not in answer.json()["detail"] + caplog.text


VALUES = st.sampled_from(
    [None, True, -1, 10**30, 0.5, 1e999, "", "\0", "<p>", [], [[]], {}, {"": 1}]
)
NOTES = st.dictionaries(st.sampled_from(["text", "id", "patient", "label", "nombre"]), VALUES)


@given(st.fixed_dictionaries({"notes": st.lists(NOTES, max_size=2)}, optional={"k": VALUES}))
def test_any_json_is_answered_or_refused(service, body):
    assert service.post("/v1/predict", content=json.dumps(body)).status_code in (200, 422)


def test_a_bug_is_logged_without_its_message(service, model, monkeypatch, caplog):
    def choke(_scorer, texts, whole=None):
        raise RuntimeError(texts)

    monkeypatch.setattr(type(model.scorer), "score", choke)
    answer = service.post("/v1/predict", json={"notes": [{"text": MARKER}]})
    assert answer.status_code == 500
    assert "RuntimeError" in caplog.text
    assert MARKER not in answer.text + caplog.text


def test_too_much_is_refused_with_its_limit(service):
    large = json.dumps({"notes": [{"text": "a" * 100_000}]}).encode()
    for body in (large, iter([large[:50], large[50:]])):
        answer = service.post("/v1/predict", content=body)
        assert (answer.status_code, "0.10 MB" in answer.text) == (413, True)
    answer = service.post("/v1/predict", json={"notes": [{"text": "a"}] * 1001})
    assert (answer.status_code, "1,000 notes" in answer.text) == (413, True)


def test_health_schema_and_metrics(service, model):
    assert service.get("/health").json() == {"status": "ok", "model": model.manifest.id}
    described = service.get("/openapi.json").json()["paths"]["/v1/predict"]["post"]
    assert len(described["requestBody"]["content"]) == 3
    assert {"200", "413", "422", "429"} == set(described["responses"])
    service.post("/v1/predict", json={"notes": [{"text": TEXT}]})
    assert service.get(f"/{MARKER}").status_code == service.get("/").status_code == 404
    metrics = service.get("/metrics").text
    assert 'cascade_requests_total{route="/v1/predict",status="200"}' in metrics
    assert f'cascade_model_info{{id="{model.manifest.id}"}}' in metrics
    assert MARKER[:6] not in metrics


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses(model, monkeypatch):
    engine, batches, score = Engine(lambda: model, 6, Metrics()), [], type(model.scorer).score
    texts = [note["text"] for note in notes(2, seed=3)]

    def counting(scorer, texts, whole=None):
        batches.append(len(texts))
        if MARKER in [note.text for note in texts]:
            raise RuntimeError
        return score(scorer, texts, whole)

    async def ask(texts):
        calls = [engine.predict([Note(text, text)], Request()) for text in texts]
        return await asyncio.gather(*calls, return_exceptions=True)

    async def twice():
        return await ask([*texts, "one too many"]), await ask([texts[0], MARKER])

    monkeypatch.setattr(type(model.scorer), "score", counting)
    (*answers, refused), (spared, failed) = asyncio.run(twice())
    assert batches == [6, 2, 1, 1]
    assert [answer.id for [answer] in answers] == texts
    assert isinstance(refused, HTTPException) and refused.status_code == 429
    assert spared[0].id == texts[0] and isinstance(failed, RuntimeError)


@pytest.mark.parametrize(("count", "explain"), [(200, False), (1, True)])
def test_a_long_request_lets_a_short_one_past(model, monkeypatch, count, explain):
    engine, passes, score = Engine(lambda: model, 1000, Metrics()), [], type(model.scorer).score
    started, short_is_waiting = threading.Event(), threading.Event()

    def counting(scorer, notes, *others, **options):
        started.set()
        short_is_waiting.wait(30)
        passes.append("short" if getattr(notes[0], "id", "") == "short" else "long")
        return score(scorer, notes, *others, **options)

    async def together():
        long = asyncio.create_task(
            engine.predict([Note("", TEXT)] * count, Request(explain=explain))
        )
        await asyncio.to_thread(started.wait)
        short = asyncio.create_task(engine.predict([Note("short", TEXT)], Request(3)))
        await asyncio.sleep(0.01)
        short_is_waiting.set()
        await asyncio.gather(long, short)

    monkeypatch.setattr(type(model.scorer), "score", counting)
    asyncio.run(together())
    assert passes[:3] == ["long", "short", "long"]


def test_explaining_reads_nothing_from_the_models_folder(model, tmp_path):
    model.save(tmp_path / "model")
    with client_of(lambda: Cascade.load(tmp_path / "model")) as client:
        shutil.rmtree(tmp_path / "model")
        reply = client.post("/v1/predict", json={"notes": [{"text": TEXT}], "explain": True})
    assert reply.json()["predictions"][0]["reasons"]


def test_a_new_model_takes_over_with_no_failed_request(model, other_model):
    loading, asked = threading.Event(), threading.Event()
    models = [model, CascadeError("It is damaged."), other_model]

    def load():
        if isinstance(found := models.pop(0), Exception):
            raise found
        if found is other_model:
            loading.set()
            asked.wait(30)
        return found

    def answering():
        answer = client.post("/v1/predict", json={"notes": [{"text": TEXT}]})
        return answer.json()["predictions"][0]["model"]

    with client_of(load) as client:
        assert client.post("/v1/reload").json() == {"detail": "It is damaged."}
        reload = threading.Thread(target=client.post, args=["/v1/reload"])
        reload.start()
        loading.wait(30)
        assert answering() == model.manifest.id
        asked.set()
        reload.join()
        assert answering() == other_model.manifest.id
