"""The formats in which coded records go back to the record system."""

import csv
import json
from dataclasses import replace

import pytest
from fhir.resources.R4B.bundle import Bundle

from cascade.records.exports import Coded, Record, system_of, write_records
from cascade.records.tables import read_table

REPORT = Record(
    id="a",
    status="coded",
    episode="0071",
    kept={"servicio": "URO", "status": "=alta"},
    diagnoses=[Coded("Hidronefrosis", "N13.2", "S"), Coded("Estreñimiento", "K59.00", "N")],
    procedures=[Coded("Dilatación", "0T768DZ")],
    morphologies=[Coded("Carcinoma", "8120/3")],
    system="icd10cm",
    coder="ana",
    decided="2025-03-01T10:00:00+00:00",
    key="k1",
)
REJECTED = Record(id="b", status="rejected")


def written(tmp_path, form, *records, name="out.csv"):
    write_records(records, tmp_path / name, form)
    assert (tmp_path / name).stat().st_mode & 0o077 == 0
    return [row.cells for row in read_table(tmp_path / name)]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_the_table_has_a_row_for_each_record(tmp_path, name):
    report, rejected = written(tmp_path, "table", REPORT, REJECTED, name=name)
    shown = ["episode", "status", "status_kept", "principal", "codes", "poa", "procedures"]
    assert [report[column] for column in shown] == [
        *("0071", "coded", "=alta", "N13.2", "N13.2 | K59.00", "S | N", "0T768DZ")
    ]
    assert (rejected["id"], rejected["status"], rejected["codes"]) == ("b", "rejected", "")


def test_the_cmbd_has_the_registers_clinical_columns_in_order(tmp_path, shared):
    with (shared / "data/cmbd/layout.tsv").open(encoding="utf-8") as file:
        layout = [row for row in csv.DictReader(file, delimiter="\t") if 23 <= int(row["n"]) <= 29]
    columns = []
    for row in layout:
        first = row["name"].partition("-")[0]
        columns += [f"{first[:-1]}{int(first[-1]) + n}" for n in range(int(row["repeats"]))]
    assert list(written(tmp_path, "cmbd", REJECTED)[0]) == ["EPISODIO", *columns]


def test_the_cmbd_joins_an_episodes_notes_and_never_two_patients(tmp_path):
    earlier = Record(id="z", episode="0071", diagnoses=[Coded("", "R10.9"), Coded("", "N13.2")])
    joined, rejected = written(tmp_path, "cmbd", earlier, REPORT, REJECTED)
    assert {name: cell for name, cell in joined.items() if cell} == {
        **{"EPISODIO": "0071", "servicio": "URO", "status": "=alta", "D1": "N13.2", "POAD1": "S"},
        **{"D2": "K59.00", "D3": "R10.9", "POAD2": "N", "PROC1": "0T768DZ", "M1": "8120/3"},
    }
    assert set(rejected.values()) == {"b", ""}
    two = [replace(REPORT, patient=patient) for patient in "12"]
    assert len(written(tmp_path, "cmbd", *two)) == 2


def test_what_the_cmbd_has_no_column_for_is_kept_and_named(tmp_path, caplog):
    many = [Coded("", f"A{number:02}") for number in range(22)]
    [row] = written(tmp_path, "cmbd", Record(id="a", diagnoses=many))
    assert (row["D20"], row["NO_CABEN"]) == ("A19", "A20 | A21")
    assert "NO_CABEN" in caplog.text


@pytest.mark.parametrize(
    ("system", "code", "column"),
    [("icdo", "8140/3", "M1"), ("icd10pcs", "0DTJ4ZZ", "PROC1"), ("icpc2", "K86", "NO_CABEN")],
)
def test_a_code_of_another_system_is_no_diagnosis_of_the_cmbd(tmp_path, system, code, column):
    [row] = written(tmp_path, "cmbd", Record(id="a", diagnoses=[Coded("", code)], system=system))
    assert (row["D1"], row[column]) == ("", code)


def bundle_of(tmp_path, *records):
    write_records(records, tmp_path / "out.json", "fhir")
    Bundle.model_validate_json((tmp_path / "out.json").read_bytes())
    entries = json.loads((tmp_path / "out.json").read_bytes()).get("entry", [])
    return {entry["fullUrl"]: entry["resource"] for entry in entries}


def test_the_bundle_is_valid_and_ranks_the_diagnoses(tmp_path):
    local = Record(id="c", diagnoses=[Coded("acné", None), Coded("", "K40.90")], system="icd10")
    resources = bundle_of(tmp_path, REPORT, REJECTED, local)
    report, rejected, _ = (r for r in resources.values() if r["resourceType"] == "Encounter")
    assert [
        (
            resources[each["condition"]["reference"]]["code"]["coding"][0]["code"],
            each["rank"],
            each["extension"][0]["valueCodeableConcept"]["coding"][0]["code"],
        )
        for each in report["diagnosis"]
    ] == [("N13.2", 1, "Y"), ("K59.00", 2, "N")]
    assert "diagnosis" not in rejected and rejected["meta"]["tag"] == [{"code": "rejected"}]
    codings = (c for r in resources.values() for c in r.get("code", {}).get("coding", ()))
    assert [coding["system"].rpartition("/")[2] for coding in codings] == [
        *("icd-10-cm", "icd-10-cm", "icd-o-3", "ICD10", "icd-10-cm")
    ]
    corrected = bundle_of(tmp_path, replace(REPORT, diagnoses=REPORT.diagnoses[:1]))
    assert corrected.keys() < resources.keys()
    assert bundle_of(tmp_path) == {}


def test_a_models_edition_is_told_by_its_codes():
    assert system_of("icd10", ["I10", "K40.90"]) == "icd10cm"
    assert system_of(None, ["I10", None]) == "icd10"
    assert system_of("icpc2", ["K86"]) == "icpc2"
