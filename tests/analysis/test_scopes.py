import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonymize.folding import fold
from cascade.analysis import affirmed, analyse, find_scopes


def marked(text):
    return [(scope.kind, text[scope.start : scope.end]) for scope in find_scopes(text)]


@pytest.mark.parametrize(
    ("text", "kind", "phrase"),
    [
        ("Se descarta hernia inguinal.", "negated", "hernia inguinal"),
        ("Hernia inguinal descartada por ecografía.", "negated", "Hernia inguinal"),
        ("Sin fiebre, tos ni disnea, con cefalea.", "negated", "fiebre, tos ni disnea"),
        ("Cefalea.VIH negativo", "negated", "VIH"),
        ("Carcinoma de mama HER2 negativo", "negated", "HER2"),
        ("Dolor, Murphy (-)", "negated", "Murphy"),
        ("Cefalea s/ náuseas", "negated", "náuseas"),
        ("Alergias: no. Cefalea", "negated", "Alergias"),
        ("Alergias: no cefalea de meses", "negated", "Alergias"),
        ("Sin antecedentes mórbidos hernia inguinal", "negated", "antecedentes mórbidos"),
        (
            "Sin signos sugestivos de ca. basocelular",
            "negated",
            "signos sugestivos de ca. basocelular",
        ),
        ("Sin signos de\ninfección\nCefalea", "negated", "signos de\ninfección"),
        ("No antecedentes de asma ni tos", "negated", "antecedentes de asma ni tos"),
        ("En ningún momento presenta crisis", "negated", "presenta crisis"),
        ("Hernia inguinal no se observa.", "negated", "Hernia inguinal"),
        ("Sin hallazgos aparte de fimosis", "negated", "hallazgos"),
        ("Fimosis alergias (-)", "negated", "alergias"),
        ("Solicito se descarte glaucoma", "uncertain", "glaucoma"),
        ("No ha sido descartada neumonía", "uncertain", "neumonía"),
        (
            "No presenta gastritis y úlcera duodenal",
            "negated",
            "presenta gastritis y úlcera duodenal",
        ),
        ("Testículo no descendido en su padre", "family", "Testículo no descendido"),
        ("Mamá con asma", "family", "asma"),
        ("Hijo de madre con asma", "family", "asma"),
        ("Refiere hermano con asma", "family", "asma"),
        ("obs. mioma uterino", "uncertain", "mioma uterino"),
        ("No se puede descartar neumonía.", "uncertain", "neumonía"),
        ("¿Psoriasis?", "uncertain", "Psoriasis"),
        ("Fiebre sin foco aparente", "uncertain", "foco"),
        ("Madre con hernia inguinal.", "family", "hernia inguinal"),
        ("Su tío fue operado de cáncer, consulta por tos", "family", "cáncer"),
        ("Antecedentes familiares: HTA. Asma\nCefalea", "family", "HTA. Asma"),
        ("Melanoma en la abuela materna", "family", "Melanoma"),
    ],
)
def test_a_scope_is_found_however_it_is_typed(text, kind, phrase):
    for typed in (str, str.upper, fold, lambda t: unicodedata.normalize("NFD", t)):
        assert marked(typed(text)) == [(kind, typed(phrase))]
    assert marked(text.replace(" ", " \u00a0")) == [(kind, phrase.replace(" ", " \u00a0"))]


@pytest.mark.parametrize(
    "text",
    [
        "Testículo no descendido",
        "PIEZA 1.8 NO ERUPCIONADA",
        "Linfoma no Hodgkin",
        "Acude con su madre por fimosis.",
        "Acompañado de su padre con diagnóstico de asma",
        "Madre refiere fimosis",
        "Cáncer de mama con metástasis",
        "Sospecha de hernia inguinal",
        "Se deriva para descartar glaucoma",
        "No escucha bien",
        "No se palpa testículo derecho",
        "Ausencia de dientes anteriores",
        "Cefalea que no cede con analgesia",
        "Discrepancia dentomaxilar negativa",
        "Sin embargo persiste el dolor",
        "MAMA CON NODULO PALPABLE",
        "Madre refiere que su hijo tiene fimosis",
        "Al igual que su madre tiene asma",
        "Testículo derecho no se observa.",
        "No es capaz de leer",
        "Sin alivio de su lumbago",
    ],
)
def test_what_describes_the_patient_stays_evidence(text):
    assert affirmed(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Se descarta testículo no descendido, presenta fimosis", "Se descarta , presenta fimosis"),
        ("SIN FIEBRE CON HERNIA UMBILICAL", "SIN CON HERNIA UMBILICAL"),
        ("Sin fiebre y dolor al tragar", "Sin y dolor al tragar"),
        ("Mamá con asma. Mama con nódulo", "Mamá con . Mama con nódulo"),
        ("Sin antecedentes familiares de interés, hipertenso", "Sin , hipertenso"),
        ("No es hernia inguinal, es hidrocele", "No , es hidrocele"),
        ("No presenta fiebre y consulta por tos", "No y consulta por tos"),
        ("No sugerente de glaucoma", "No"),
        ("A su madre le diagnosticaron asma", "A su madre"),
        ("Madre con dg. de asma", "Madre con"),
        ("no escozor Toma omeprazol", "no Toma omeprazol"),
    ],
)
def test_no_more_than_the_scope_is_blanked(text, left):
    assert " ".join(affirmed(text).split()) == left


PIECES = (
    "sin|no|ni|madre con|descartada|(-)|?|¿|negativo|obs.|tos|é|e\u0301|😀|İ|,|.|:|\n|\r\n|\t| | | "
)


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=30).map("".join))
def test_offsets_hold_for_any_text(text):
    scopes = find_scopes(text)
    assert all(0 <= scope.start < scope.end <= len(text) for scope in scopes)
    hidden = {i for scope in scopes if scope.discounted for i in range(scope.start, scope.end)}
    assert affirmed(text) == "".join(" " if i in hidden else c for i, c in enumerate(text))


def test_blanking_twice_takes_no_more():
    once = affirmed("Sin antecedentes mórbidos hernia inguinal, alergias: no")
    assert affirmed(once) == once


@pytest.mark.parametrize(
    ("text", "nothing"),
    [
        ("Su madre fue diagnosticada de asma.", True),
        ("Paciente de 40 años en quien se descarta hernia", True),
        ("Sin fiebre. Acné", False),
        ("No descendido", False),
    ],
)
def test_cues_and_idle_words_alone_say_nothing(text, nothing):
    assert analyse(text).says_nothing(affirmed(text)) == nothing


def test_the_command_gives_offsets_into_the_text_as_given(cli, tmp_path):
    texts = ["😀  Sin fiebre.", "", "Madre con asma"]
    lines = (json.dumps({"id": f"n{i}", "text": text}) for i, text in enumerate(texts))
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    done = cli("assertions", tmp_path / "notes.jsonl")
    assert [json.loads(line) for line in done.out.splitlines()] == [
        {"id": "n0", "spans": [{"start": 7, "end": 13, "kind": "negated"}]},
        {"id": "n1", "spans": []},
        {"id": "n2", "spans": [{"start": 10, "end": 14, "kind": "family"}]},
    ]
