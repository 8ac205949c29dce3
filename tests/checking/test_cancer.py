import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade import checking
from cascade.analysis import analyse
from cascade.checking import suspected_cancers
from cascade.reports.language import in_language
from ontology import cie10es
from ontology.codes import is_cancer

ULCER = "Úlcera en borde lateral de lengua de tres meses, que no cicatriza. Desdentado parcial."


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (ULCER, ["C06"]),
        ("LENGUA CON ULCERA DE 6 SEMANAS", ["C06"]),
        ("Úlcera en la lengua desde hace cinco días.", []),
        ("Úlcera crónica en la pierna. Lengua normal.", []),
        ("Sin úlceras en la lengua desde hace meses.", []),
        ("Varón de 62 años con hemoptisis.", ["C34"]),
        ("Varón de 22 años con hemoptisis.", []),
        ("Varón de 62 años con hemoptisis por bronquiectasias.", []),
        ("Varón de 62 años. Acudir a urgencias si presenta hemoptisis.", []),
        ("Su madre tuvo un bulto en la mama.", []),
        ("Hombre de 70 años con hematuria indolora. Se descarta infección urinaria.", ["C67"]),
        ("Mujer de 58 años, se palpa nódulo en mama izquierda.", ["C50"]),
        ("Lunar en la espalda que ha cambiado de color.", ["C43"]),
        ("Nódulo en cuello uterino, persistente.", []),
        ("Epigastralgia y baja de peso.", ["C16"]),
        ("Epigastralgia, sin baja de peso.", []),
    ],
)
def test_a_described_cancer(text, codes):
    assert [check.codes[0] for check in suspected_cancers(analyse(text))] == codes


def test_a_record_that_has_its_cancer_misses_nothing():
    assert suspected_cancers(analyse(ULCER), ["C02.1"]) == []
    assert suspected_cancers(analyse(ULCER), ["D01"], "icpc2") != []


def test_the_message_is_in_the_users_language_and_quotes_no_note():
    with in_language("es"):
        [check] = suspected_cancers(analyse(ULCER))
    assert check.message.startswith("La nota describe una úlcera oral de más de tres semanas")
    assert "lengua" not in check.message


def test_each_criterion_has_real_terms_and_a_real_code():
    data = tomllib.loads(Path(checking.__file__).with_name("cancer.toml").read_text("utf-8"))
    for each in data["criteria"]:
        terms = [each[key] for key in ("sign", "site", "nearby", "also") if key in each]
        assert {*terms, *each.get("unless", ())} <= data["terms"].keys()
        assert cie10es.exists(each["code"])


@given(st.lists(st.sampled_from(["úlcera", "lengua", "meses", "no", ".", "\n", "masa", "cuello"])))
def test_any_note_names_each_site_once(words):
    codes = [check.codes for check in suspected_cancers(analyse(" ".join(words)))]
    assert len(set(codes)) == len(codes)


def test_few_referrals_for_something_else_are_flagged(shared):
    lines = (shared / "data/notes/referrals_all/train.jsonl").read_text("utf-8").splitlines()
    texts = [row["text"] for row in map(json.loads, lines) if not is_cancer(row["code"] or "")]
    assert sum(bool(suspected_cancers(analyse(text))) for text in texts) < len(texts) / 50
