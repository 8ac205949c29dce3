import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ontology import Enricher
from ontology.enricher import MIXED, most_doubtful_first
from ontology.nomenclature import load_nomenclature, paper_rows
from ontology.resources import read_names
from ontology.rules import vocabulary
from ontology.text import fold, name_key


def test_the_papers_rows_come_out_exactly(shared):
    with (shared / "data/ontology/dermatology_nomenclature.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 47
    for row in rows:
        for label in (row["disease"], fold(row["disease"]).upper()):
            result = Enricher().enrich(label)
            assert result.relations == {name: row[name] for name in ("type", "site", "severity")}
            assert set(result.sources.values()) == {"nomenclature"}


def test_each_synonym_leads_to_its_own_disease_in_our_vocabulary():
    rows = paper_rows()
    for disease, synonym in [
        *read_names("nomenclature_synonyms.txt"),
        *zip(rows, rows, strict=True),
    ]:
        assert load_nomenclature()[name_key(synonym)] == rows[disease], synonym
        assert all(value in vocabulary(name) for name, value in rows[disease].items())


def test_each_relation_comes_from_the_first_source_that_has_it():
    table = {"PSORIASIS": {"site": "codo", "severity": "desconocido", "etiology": "genética"}}
    with_paper = Enricher(table=table).enrich("psoriasis")
    assert list(with_paper.relations.values()) == [
        "proceso autoinmune",
        "codo",
        "inofensivo",
        "genética",
    ]
    assert list(with_paper.sources.values()) == ["nomenclature", "table", "nomenclature", "table"]
    without = Enricher(table=table, nomenclature=False).enrich("psoriasis")
    assert (without.relations["severity"], without.sources["severity"]) == ("leve", "icd10")


def test_a_code_in_the_table_comes_before_the_given_one():
    result = Enricher(table={"local": {"code": "h521"}}).enrich("local", "H52.2")
    assert (result.code, result.linked_by, result.relations["site"]) == ("H52.1", "table", "ojo")


@pytest.mark.parametrize(
    ("label", "code", "doubts"),
    [
        ("caries", "K02.1", ()),
        ("caries", "H52", ("codes differ: H52 (given), K02 (name)",)),
        ("caries", "521.0", ("521.0 is not an ICD-10 code",)),
        ("local", "L40.7", ("L40.7 read as L40",)),
        ("HTA", None, ("linked by an abbreviation",)),
        ("HTA", "I10", ()),
        ("melanoma descartado", "C43.9", ("the label may deny its code",)),
        ("Placas (L40.0)", None, ("code taken from the label",)),
        ("local", None, ("unknown type, site, severity",)),
    ],
)
def test_doubts(label, code, doubts):
    assert Enricher().enrich(label, code).doubts == doubts


def test_mixing_the_nomenclature_is_flagged(caplog):
    assert [r.doubts for r in Enricher().enrich_all(["acné", "melanoma"])] == [(), ()]
    assert [r.doubts for r in Enricher(nomenclature=False).enrich_all(["acné", "asma"])] == [(), ()]
    assert not caplog.text
    assert [r.doubts for r in Enricher().enrich_all(["acné", "asma"])] == [(MIXED,), ()]
    assert "Sources are mixed" in caplog.text


def test_doubtful_rows_come_first_and_the_rest_keep_their_order():
    results = Enricher().enrich_all(["caries", "acné", "asma", "HTA", "xyzzy"])
    ordered = [result.label for result in most_doubtful_first(results)]
    assert ordered == ["xyzzy", "HTA", "acné", "caries", "asma"]


def test_the_default_sources_load_nothing_heavy():
    program = """
import sys, ontology
assert ontology.Enricher().enrich("x", "C44.311").code == "C44.311"
heavy = "anonymize cascade deep_translator medcat owlready2 pandas simple_icd_10_cm torch"
print(sorted(set(heavy.split()) & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"[]"


def test_the_manual_runs_and_lists_every_value():
    manual = (Path(__file__).parents[2] / "docs/reference/enrich.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    for relation in ("type", "site", "severity"):
        listed = re.search(rf"^\| {relation} \| ([^|\d]+) \|$", manual, re.MULTILINE)[1]
        assert set(listed.split(", ")) == set(vocabulary(relation))
