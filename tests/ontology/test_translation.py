import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ontology import Enricher, OntologyError, translation
from tests.ontology.local_server import HANG, serving

constants = pytest.importorskip("deep_translator.constants")
ERROR_PAGE = "Error 500 (Server Error)!!1500.That’s an error."
DATA = Path(__file__).parent / "data"


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    """Every test here talks to a local server, and has a cache of its own."""
    with serving() as server:
        monkeypatch.setitem(constants.BASE_URLS, "GOOGLE_TRANSLATE", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
        server.answers["tularemia ulcerosa"] = "Tularaemia"
        yield server


def test_nothing_is_sent_unless_asked_for(service):
    assert Enricher().enrich("tularemia ulcerosa").code is None
    assert service.asked == []


def test_a_translation_links_is_flagged_and_is_cached(service):
    for label in ("tularemia ulcerosa", "TULAREMIA  ulcerosa"):
        result = Enricher(translate=True).enrich(label)
        assert (result.code, result.linked_by) == ("A21", "translation")
        assert result.doubts == ('linked by its translation, "Tularaemia"',)
    assert service.asked == ["tularemia ulcerosa"]


def test_a_translation_reaches_the_english_names_of_umls(service):
    service.answers["tumor del vértice"] = "Pancoast's tumor"
    result = Enricher(translate=True, umls=DATA / "umls-v1.sqlite").enrich("tumor del vértice")
    assert (result.code, result.sources["site"]) == ("C34.1", "umls")


def test_a_partly_matching_translation_lends_nothing(service):
    service.answers["algo raro"] = "Tularaemia of the ear"
    assert Enricher(translate=True).enrich("algo raro").code is None


def test_only_short_unlinked_undenied_labels_are_sent(service):
    note = "paciente de ochenta años que acude por una lesión que le pica desde hace meses"
    labels = {"acné": None, "llaga": None, "local": "K02", "no tularemia": None, note: None}
    Enricher(translate=True).enrich_all(labels | {"Nombre: Ana": None, "vista el 3/4/24": None})
    assert service.asked == []


def test_a_notes_file_gives_up_only_its_labels(service, cli, tmp_path):
    notes = tmp_path / "notes.csv"
    notes.write_text("text,label\nAna tiene fiebre,tularemia ulcerosa\n", encoding="utf-8")
    assert json.loads(cli("enrich", notes, "--translate").out)["code"] == "A21"
    assert service.asked == ["tularemia ulcerosa"]


@pytest.mark.parametrize(
    ("answer", "said"), [(HANG, "did not answer"), (429, "429"), (500, "answered with an error")]
)
def test_a_failing_service_is_asked_once(service, monkeypatch, caplog, answer, said):
    monkeypatch.setattr(translation, "TIMEOUT_SECONDS", 0.5 if answer == HANG else 30)
    service.answers["uno"] = answer
    results = Enricher(translate=True).enrich_all(["uno", "dos", "caries"])
    assert [result.code for result in results] == [None, None, "K02"]
    assert set(service.asked) <= {"uno"}
    assert said in caplog.text


@pytest.mark.parametrize("answer", ["", None])
def test_an_empty_answer_is_reported_and_not_cached(service, caplog, answer):
    service.answers["uno"] = answer
    results = Enricher(translate=True).enrich_all(["uno", "tularemia ulcerosa"])
    assert [result.code for result in results] == [None, "A21"]
    assert "no translation" in caplog.text
    service.answers["uno"] = "Cholera"
    assert Enricher(translate=True).enrich("uno").code == "A00"


def test_an_error_page_is_neither_cached_nor_taken_from_the_cache(service, caplog, tmp_path):
    service.answers["uno"] = ERROR_PAGE
    assert Enricher(translate=True).enrich("uno").code is None
    assert "error page" in caplog.text
    assert not (tmp_path / "cache").exists()
    (tmp_path / "cache").mkdir()
    poisoned = {"version": 1, "es-en": {"uno": ERROR_PAGE}}
    (tmp_path / "cache/translations.json").write_text(json.dumps(poisoned))
    service.answers["uno"] = "Cholera"
    assert Enricher(translate=True).enrich("uno").code == "A00"


def test_a_hang_does_not_keep_python_from_exiting(service, tmp_path):
    service.answers["uno"] = HANG
    program = f"""
import pathlib, platformdirs
from deep_translator.constants import BASE_URLS
from ontology import translation
BASE_URLS["GOOGLE_TRANSLATE"] = {service.url!r}
platformdirs.user_cache_path = lambda name: pathlib.Path({str(tmp_path)!r})
translation.TIMEOUT_SECONDS = 0.5
print(translation.Translator().translate("uno"))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=40)
    assert done.stdout.strip() == b"None"


def test_a_cache_of_format_1_is_read_and_a_damaged_one_replaced(service, tmp_path):
    (tmp_path / "cache").mkdir()
    cache = Path(shutil.copy(DATA / "translations-v1.json", tmp_path / "cache/translations.json"))
    assert Enricher(translate=True).enrich("Cólera morbo").code == "A00"
    assert service.asked == []
    cache.write_text("[1")
    assert Enricher(translate=True).enrich("tularemia ulcerosa").code == "A21"


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "deep_translator", None)
    with pytest.raises(OntologyError, match=r"clinical-cascade\[translate\]"):
        Enricher(translate=True)
