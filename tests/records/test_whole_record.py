"""Episodes, demographics, procedures, morphologies and present-on-admission, from each format."""

import json

import pytest

from cascade.deidentify.running import anonymized_rows, build_anonymizer
from cascade.note import ReadOptions
from cascade.records.notes import ColumnError, read_bytes, read_notes
from tests.records.documents import document_reference

REGISTER = """HISTORIA;Nº episodio;FECNAC;SEXO;FECINICONT;INFORME;D1;POAD1;D2;POAD2;PROC1;PROC2;M1
88;A7;3021960;2;02022025 0930;Tumor de colon.;C187;S;T81.41XA;N;0dtn4zz;B020;8140/3
89;A8;01012025;1;31012025 0000;Bronquiolitis.;J21.0;E;;;;;
"""


def read(content, **options):
    data = content if isinstance(content, str) else json.dumps(content)
    return list(read_bytes(data.encode(), ReadOptions(**options)))


def codes(note):
    return [diagnosis.code for diagnosis in note.diagnoses]


def test_the_discharge_registers_columns():
    first, second = read(REGISTER)
    assert (first.id, first.episode, first.patient, first.sex) == ("A7", "A7", "88", "F")
    assert (first.age, second.sex, second.age) == (64, "M", pytest.approx(30 / 365.25))
    assert (codes(first), first.poa) == (["C187", "T81.41XA"], {"C18.7": "S", "T81.41XA": "N"})
    assert (first.procedures, first.morphologies) == (("0DTN4ZZ", "B020"), ("8140/3",))
    assert (codes(second), second.procedures, second.id_is_row_number) == (["J21.0"], (), False)


def test_anonymized_rows_read_back_as_the_same_record():
    rows = list(anonymized_rows(read_bytes(REGISTER.encode()), build_anonymizer("clinical")))
    assert not {"sex", "age", "episode"} & set(rows[0])
    for before, after in zip(read(REGISTER), read_notes(rows), strict=True):
        for field in ("diagnoses", "poa", "procedures", "morphologies"):
            assert getattr(before, field) == getattr(after, field)


def test_a_mixed_cell_is_sorted_by_kind():
    notes = read("texto;códigos\na;B2111ZZ, I21.09, B02.0\nb;C50.911 8500/3\nc;0HTT0ZZ\n")
    assert [codes(note) for note in notes] == [["I21.09", "B02.0"], ["C50.911"], []]
    assert [note.procedures for note in notes] == [("B2111ZZ",), (), ("0HTT0ZZ",)]
    assert notes[1].morphologies == ("8500/3",)
    assert all(note.id_is_row_number for note in notes)


@pytest.mark.parametrize(
    ("column", "own"),
    [("codes", ["BW20", "B020"]), ("codes", ["8140/3"]), ("procedures", ["0DTJ4ZZ"])],
)
def test_a_sources_only_codes_are_its_labels(column, own):
    (note,) = read_notes([{"text": "a", column: own}])
    assert (codes(note), note.procedures, note.morphologies) == (own, (), ())


def test_the_principal_comes_first():
    rows = [
        {"text": "a", "principal": one, "codes": ["I10", "J18.9"]} for one in ("J189", "K35.80")
    ]
    assert list(map(codes, read_notes(rows))) == [["J18.9", "I10"], ["K35.80", "I10", "J18.9"]]


def test_columns_that_only_look_like_the_registers():
    (note,) = read("texto;cie10;D1;M1;Procedimiento;Historia\na;I10;bien;sí;Cura local;Dos años\n")
    assert (codes(note), note.procedures, note.morphologies) == (["I10"], (), ())
    assert (note.patient, note.identifiers) == (None, ())
    (note,) = read("texto;cie10;C3;C4;Episodio;PROC1\na;I10;110;25;Diabetes tipo 2;47.01\n")
    assert (codes(note), note.procedures, note.episode, note.id) == (["I10"], (), None, "1")


def test_an_episode_of_several_notes_is_not_their_id():
    rows = "episodio;nota\nE1;a\nE1;b\n"
    assert [(note.id, note.episode) for note in read(rows)] == [("1", "E1"), ("2", "E1")]
    assert [(note.id, note.text) for note in read(rows, join_rows=True)] == [("E1", "a\nb")]


@pytest.mark.parametrize(
    ("column", "cells", "sexes"),
    [
        ("sexo", ["H", "M"], ["M", "F"]),
        ("sexo", ["M", "F"], ["M", "F"]),
        ("sexo", ["M"], [None]),
        ("sex", ["M"], ["M"]),
        ("sexo", ["Varón", "MUJER", "9"], ["M", "F", None]),
        ("sexo", ["0", "1"], [None, None]),
    ],
)
def test_sex(column, cells, sexes):
    assert [note.sex for note in read_notes([{"text": "a", column: c} for c in cells])] == sexes


def test_age():
    cells = [87, "45 años", "6 meses", "0,25", "1950", "adulto", None]
    ages = [note.age for note in read_notes([{"text": "a", "edad": cell} for cell in cells])]
    assert ages == [87, 45, 0.5, 0.25, None, None, None]


def test_joined_rows_keep_the_whole_record():
    rows = "id;texto;cie10;poa;proc1;edad\n1;a;K35.80;S;;\n1;a;I10;N;0DTJ4ZZ;30\n"
    (note,) = read(rows, join_rows=True)
    assert (note.poa, note.procedures, note.age) == ({"K35.80": "S", "I10": "N"}, ("0DTJ4ZZ",), 30)


def test_hl7():
    segments = [
        "MSH|^~\\&|||||20250301||ORU^R01|m|P|2.7",
        "PID|1||7||Peña^Inés||19800415|F",
        "PV1|1|I" + "|" * 17 + "V55^^^H",
        "DG1|1||C18.7^colon^I10^8140/3^adenocarcinoma^ICDO" + "|" * 23 + "Y",
        "PR1|1||0DTN4ZZ^sigmoidectomía^I10P",
        "PR1|2||45.76^sigmoidectomía^I9C",
        "OBX|1|TX|||a",
    ]
    reader = read_bytes("\r".join(segments).encode())
    (note,) = reader
    assert (note.episode, note.sex, note.age, note.poa) == ("V55", "F", 44, {"C18.7": "S"})
    assert (note.procedures, note.morphologies) == (("0DTN4ZZ",), ("8140/3",))
    assert list(reader.notices.values()) == [1]


def test_fhir():
    def coded(kind, name, code, system="http://hl7.org/fhir/sid/icd-10-cm", **elements):
        concept = {"coding": [{"system": system, "code": code}]}
        return {"resourceType": kind, "id": name, "code": concept, **elements}

    def listed(name, use, **elements):
        role = {"coding": [{"code": use}]}
        return {"condition": {"reference": f"Condition/{name}"}, "use": role, "rank": 1, **elements}

    stay, pcs = {"reference": "Encounter/e"}, "http://www.cms.gov/Medicare/Coding/ICD10"
    flag = {"url": "http://example.org/diagnosis-onAdmission", "valueCode": "n"}
    resources = [
        document_reference(
            "d", "a", subject={"reference": "Patient/p"}, context={"encounter": stay}
        ),
        {"resourceType": "Patient", "id": "p", "gender": "male", "birthDate": "1950-06-01"},
        {
            "resourceType": "Encounter",
            "id": "e",
            "identifier": [{"value": "V9"}],
            "period": {"start": "2025-05-31T10:00:00Z"},
            "diagnosis": [
                listed("a", "CM", extension=[flag]),
                listed("b", "AD"),
                listed("c", "DD"),
            ],
        },
        *map(coded, ["Condition"] * 3, "abc", ["N17.9", "R10.9", "K35.80"]),
        coded("Procedure", "x", "0DTJ4ZZ", pcs, encounter=stay, status="completed"),
        coded("Procedure", "y", "0FT44ZZ", pcs, encounter=stay, status="not-done"),
    ]
    (note,) = read({"resourceType": "Bundle", "entry": [{"resource": r} for r in resources]})
    assert (note.episode, note.sex, note.age) == ("V9", "M", 74)
    assert (codes(note), note.poa) == (["K35.80", "R10.9", "N17.9"], {"N17.9": "N"})
    assert note.procedures == ("0DTJ4ZZ",)


def test_an_error_about_columns_offers_them():
    with pytest.raises(ColumnError) as error:
        read("id;uno\n1;a\n")
    assert error.value.header == ("id", "uno")
