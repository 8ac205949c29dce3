"""The review app's pieces, without a browser."""

import pytest
from starlette.requests import HTTPConnection

from cascade.inference.prediction import Evidence, Prediction, Reason, Suggestion
from cascade.models.tree import Disease
from cascade.serving.pages import language_of
from cascade.serving.review.advisor import Advisor
from cascade.serving.review.catalogue import CodeSearch
from cascade.serving.review.marks import stretches, supports_in
from tests.serving.support import client_of


def search_of(*diagnoses):
    return CodeSearch([Disease(label=a, code=b, relations={}, notes=n) for a, b, n in diagnoses])


def test_codes_are_found_by_code_or_words_with_or_without_accents():
    search = search_of(("acné juvenil", "L70", 9), ("psoriasis", "L40", 5))

    def codes(typed):
        return [found.code for found in search.find(typed)]

    assert search.find("l70")[0] == search.find("ACNE")[0] == ("acné juvenil", "L70")
    assert codes("l40")[:2] == ["L40", "L40.0"]
    assert codes("l400") == codes("L40.0") == ["L40.0"]
    assert codes("rosácea")[0] == codes("rosacea")[0] == codes("ROSAC")[0] == "L71"
    assert codes("vulg psori") == ["L40.0", "L40"]
    assert codes("L40.01") == ["L40.0"]
    assert codes("") == codes("?") == codes("zzzz") == []


def test_a_model_of_other_codes_or_with_a_catalogue_offers_only_its_own():
    morphology = search_of(("Adenocarcinoma", "8140/3", 4), ("Melanoma", "8720/3", 4))
    assert morphology.find("8140/3") == [("Adenocarcinoma", "8140/3")]
    assert not morphology.find("rosacea")
    assert not search_of(("Acné", "L70", 4), ("Psoriasis", "L40", 0)).find("rosacea")


def test_evidence_is_marked_where_the_model_read_another_masking():
    shown = "[Nombre], 45 años, tipo 2. Placas de 3 cm en codos. Niega fiebre."
    read = "[Entidad],  años, tipo . Placas de  cm en codos. Niega fiebre."
    start = read.index("Placas")
    reason = Reason("Placas de  cm", start, start + 13, 0.5)
    prediction = Prediction("", [Suggestion("a", "L40", 0.9)], {}, {}, reasons=[reason], text=read)
    cut = list(stretches(shown, supports_in(shown, prediction)))
    assert "".join(stretch.text for stretch in cut) == shown
    assert [(s.text, s.supports) for s in cut if s.supports] == [("Placas de 3 cm", [("a", "L40")])]
    assert [s.text for s in cut if s.is_mask] == ["[Nombre]"]
    assert [(s.text, s.assertion) for s in cut if s.assertion] == [("fiebre", "negated")]


def test_a_sentence_is_marked_by_its_titles_words_or_else_whole():
    text = "Tose. Tiene otras hernias inguinales sin gangrena."
    titles = ["Otra hernia inguinal, sin gangrena", "Asma"]
    sentences = [Evidence.at(text, 6, len(text)), Evidence.at(text, 0, 5)]
    found = [Suggestion(t, None, 0.4, evidence=s) for t, s in zip(titles, sentences, strict=True)]
    slight = [Reason("hernias", 18, 25, 0.4), Reason("Tose", 0, 4, 0.01)]
    supports = supports_in(text, Prediction("", found, {}, {}, reasons=slight, text=text))
    marked = dict.fromkeys(titles, "")
    for stretch in stretches(text, supports):
        for diagnosis in set(stretch.supports):
            marked[diagnosis.label] += stretch.text
    assert list(marked.values()) == ["hernias inguinales", "Tose"]


def test_a_long_note_has_its_evidence(model):
    text = "Acude a revisión. " * 40 + "Tiene psoriasis, con placas y escamas en los codos."
    supports = Advisor(model).supports(text)
    assert min(s.start for s in supports if s.diagnosis.code == "L40") >= text.index("Tiene")


@pytest.mark.parametrize(
    ("body", "field", "value"),
    [
        (b"a;b\n1;placas\n", "text_columns", "b"),
        (b'{"text": "placas"}\n{"text": ', "skip_bad", "true"),
    ],
)
def test_a_refused_upload_names_in_spanish_the_field_that_helps(model, store, body, field, value):
    with client_of(lambda: model, store=store.path, language="es") as client:
        refused = client.post("/review/upload", content=body).json()
        assert refused["field"] == field and f'name="{field}"' in client.get("/add").text
        assert refused["detail"].startswith("No se ha añadido nada. ")
        again = client.post("/review/upload", content=body, params={field: value})
        assert "Se ha a" in again.text and '"pending": "7"' in again.text


@pytest.mark.parametrize(
    ("accepted", "cookie", "language"),
    [
        ("es-CL,es;q=0.9,en;q=0.8", "", "es"),
        ("gl, en;q=0.3, es;q=0.7", "", "es"),
        ("en-GB", "", "en"),
        ("en-GB", "cascade_language=es", "es"),
        ("fr,es;q=0", "", "fallback"),
    ],
)
def test_the_language_follows_the_browser(accepted, cookie, language):
    headers = [(b"accept-language", accepted.encode()), (b"cookie", cookie.encode())]
    request = HTTPConnection({"type": "http", "headers": headers, "query_string": b""})
    assert language_of(request, "fallback") == language


def test_the_routes_check_what_they_are_sent(other_model, store):
    with client_of(lambda: other_model, store=store.path) as client:
        client.get("/")
        opened = client.post("/review/notes/1/open").text
        # Another model had answered, so the note has changed.
        assert 'data-version="1"' in opened

        def decide(version, *diagnoses):
            body = {"version": version, "action": "code", "diagnoses": diagnoses}
            return client.post("/review/notes/1/decision", json=body).status_code

        assert decide(1) == decide(1, ["invented", "L40"]) == 422
        assert decide(0, ["acné", "L70"]) == 409
        assert decide(1, ["acné", "L70"]) == 200
        assert other_model.manifest.id in client.get("/summary").text

        refused = client.post("/review/upload", content=b'{"text": "placas"}\n{"text": ')
        assert refused.status_code == 422
        hostile = {"notes": [{"id": "<i>", "text": "<b onclick=x> y placas <2"}]}
        assert client.post("/v1/queue", json=hostile).json()["added"] == 1
        for page in (client.get("/queue").text, client.post("/review/notes/7/open").text):
            assert "&lt;i&gt;" in page and "<i>" not in page and "<b onclick" not in page
        store.path.unlink()
        assert client.get("/queue").status_code == 503
