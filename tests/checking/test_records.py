import csv
import json

import pytest

from cascade.checking import check
from cascade.errors import CascadeError


def rules(records, **options):
    return [[(c.rule, *c.codes) for c in record.checks] for record in check(records, **options)]


def test_codes_are_checked_however_they_are_typed():
    records = [
        {"codes": ["k3580", "I10", "0dtj4zz"], "sex": "F", "age": 30},
        {"codes": "c61; KO2", "sex": "mujer", "age": 30},
        {"codes": []},
    ]
    assert rules(records) == [[], [("no_code", "KO2"), ("sex", "C61")], [("no_diagnosis",)]]


def test_the_patient_is_read_from_the_note_if_no_column_says():
    records = [{"codes": ["N40.0"], "text": "Mujer de 40 años con disuria."}]
    assert rules(records) == [[("sex", "N40.0")]]


def test_a_note_in_the_column_of_codes_is_not_repeated():
    [record] = check([{"codes": "Paciente con zorzalitis " * 8}])
    assert [each.rule for each in record.checks] == ["no_code"]
    assert "zorzalitis" not in json.dumps(record.to_dict())


def test_the_catalogue_says_which_codes_exist():
    records = [{"codes": ["K07.4", "J96.01"]}]
    assert rules(records) == [[("unknown_code", "K07.4")]]
    assert rules(records, catalogue="cie10") == [[("unknown_code", "J96.01")]]


def test_records_without_codes_or_of_another_system_are_refused():
    with pytest.raises(CascadeError, match="no column with a usual name for the codes"):
        check([{"id": 1, "sala": "B"}])
    with pytest.raises(CascadeError, match="its codes are icpc2"):
        list(check([{"CIAP-2": "D01"}]))


def test_the_command_writes_a_row_for_each_record_in_the_users_language(cli, tmp_path):
    records = tmp_path / "cmbd.csv"
    records.write_text("id;sexo;edad;D1;D2\na;1;70;I11.0;\nb;2;70;I11.0;I50.9\n", "utf-8")
    cli("check", records, "-o", tmp_path / "out.jsonl", "--language", "es")
    fault = {
        "rule": "missing_code",
        "codes": ["I11.0"],
        "message": "I11.0 debe ir acompañado de otro código: I50.",
    }
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert list(rows) == [{"id": "a", "checks": [fault]}, {"id": "b", "checks": []}]
    cli("check", records, "-o", tmp_path / "out.csv")
    table = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["rules"] for row in table] == ["missing_code", ""]
