"""The review app's pieces, without a browser."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import HTTPConnection

from cascade import records
from cascade.inference.prediction import Span
from cascade.models.tree import Disease
from cascade.reports.language import in_language
from cascade.serving.pages import language_of
from cascade.serving.review.answers import Suggested
from cascade.serving.review.codebook import Codebook
from cascade.serving.review.marks import SpanMover, stretches
from cascade.serving.review.reader_messages import notice
from tests.serving.support import client_of


def book_of(system, *diagnoses):
    return Codebook([Disease(label=a, code=b, relations={}, notes=9) for a, b in diagnoses], system)


@pytest.mark.parametrize(
    ("typed", "code", "kind"),
    [
        ("l70", "L70", "diagnosis"),
        ("k4090", "K40.90", "diagnosis"),
        (" S72.001A ", "S72.001A", "diagnosis"),
        ("0dtj4zz", "0DTJ4ZZ", "procedure"),
        ("B2111ZZ", "B2111ZZ", "procedure"),
        ("M8140/3", "8140/3", "morphology"),
    ],
)
def test_any_valid_code_is_found_as_typed(book, typed, code, kind):
    first = book.find(typed)[0]
    assert (first.code, first.kind, first == book.exact(typed)) == (code, kind, True)
    assert first in book


def test_words_find_codes_and_a_category_steps_down(book):
    assert ("acné", "L70") in [entry.diagnosis for entry in book.find("ACNE")[:2]]
    assert book.find("rosacea")[0].code.startswith("L71")
    assert "K40.9" in [entry.code for entry in book.children("K40")]
    assert [entry.code for entry in book.children("K40.9")] == ["K40.90", "K40.91"]
    assert book.exact("K40.97") is book.exact("0DTJ") is book.exact("acné") is None
    assert book.find("") == book.find("?") == book.find("zzzz") == []


def test_a_model_of_another_system_keeps_to_it():
    book = book_of("icdo", ("Adenocarcinoma", "8140/3"), ("Melanoma", "8720/3"))
    assert [book.find(typed)[0].kind for typed in ("melan", "8500/3")] == ["diagnosis"] * 2
    assert not book.find("rosacea") and not book.exact("K40.90")


def test_mentions_are_moved_to_the_masked_text():
    original = "Ramón Ibáñez de la Torre, 45 años. Placas de 3 cm en codos. Niega fiebre."
    shown = "[Nombre], 45 años. Placas de 3 cm en codos. Niega fiebre."
    start = original.index("Placas")
    mentions = SpanMover(original, shown)([Span(0, 5), Span(start, start + 14)])
    cut = list(stretches(shown, [Suggested("a", "L40", 0.9, True, mentions=mentions)]))
    assert [(s.text, s.mentions) for s in cut if s.mentions] == [("Placas de 3 cm", {"L40 a": 0})]
    assert [s.text for s in cut if s.is_mask] == ["[Nombre]"]
    assert [(s.text, s.assertion) for s in cut if s.assertion] == [("fiebre", "negated")]


WORDS = st.lists(st.sampled_from(["sin", "tos", "[Nombre]", "3", ".", "\n", "é"])).map(" ".join)


@given(WORDS, WORDS, st.integers(0, 30), st.integers(0, 30))
def test_marking_never_changes_the_text(source, shown, start, length):
    mentions = SpanMover(source, shown)([Span(start, start + length)])
    cut = stretches(shown, [Suggested("a", None, 1, True, mentions=mentions)])
    assert "".join(stretch.text for stretch in cut) == shown


@pytest.mark.parametrize(
    ("body", "advice", "field", "value"),
    [
        (b"a;b\n1;placas\n", "Marque las columnas", "text_columns", "b"),
        (b'{"text": "placas"}\n{"text": ', "Fila 2: ", "skip_bad", "true"),
    ],
)
def test_a_refused_upload_says_in_spanish_what_helps(app, body, advice, field, value):
    spanish = {"Accept-Language": "es", "X-File-Name": "notas.csv"}
    refused = app.post("/review/upload", content=body, headers=spanish).json()["detail"]
    assert refused.startswith(f"No se ha añadido nada. {advice}")
    assert f'name="{field}"' in app.post("/review/inspect", content=body, headers=spanish).text
    again = app.post("/review/upload", content=body, params={field: value}, headers=spanish)
    assert '"finished": true' in again.text


def test_each_notice_of_the_readers_has_its_spanish():
    sources = (path.read_text("utf-8") for path in Path(records.__file__).parent.rglob("*.py"))
    notices = re.findall(
        r'"([A-Z][a-z][^"\n]+, (?:of )?(?:which|whose|so) [^"\n]+\w)"', "".join(sources)
    )
    with in_language("es"):
        said = [notice(f"{each}: 2 (the first at The file, line 3).") for each in notices]
    assert len(said) > 15 and [each.original for each in said if each.original] == []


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
        opened = client.post("/review/notes/1/open").text
        # Another model had answered, so the note has changed.
        assert 'data-version="1"' in opened

        def decide(version, *rows):
            body = {"version": version, "action": "code", "sheet": rows}
            return client.post("/review/notes/1/decision", json=body).status_code

        acne = ["acné", "L70", "diagnosis", True, True]
        assert decide(1) == decide(1, ["invented", "L40.77", *acne[2:]]) == 422
        assert decide(1, acne[:4]) == decide(1, acne, ["psoriasis", "L40", *acne[2:]]) == 422
        assert decide(0, acne) == 409
        assert decide(1, acne) == 200
        assert other_model.manifest.id in client.get("/summary").text

        refused = client.post("/review/upload", content=b'{"text": "placas"}\n{"text": ')
        assert refused.status_code == 422
        hostile = {"notes": [{"id": "<i>", "text": "<b onclick=x> y placas <2"}]}
        assert client.post("/v1/queue", json=hostile).json()["added"] == 1
        for page in (client.get("/queue").text, client.post("/review/notes/7/open").text):
            assert "&lt;i&gt;" in page and "<i>" not in page and "<b onclick" not in page
        store.path.unlink()
        assert client.get("/queue").status_code == 503
