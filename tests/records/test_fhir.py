import datetime
import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records import decoding, limits
from cascade.records.notes import read_bytes, read_notes
from tests.records.documents import b64, document_reference

ICD10, SNOMED = "http://hl7.org/fhir/sid/icd-10", "http://snomed.info/sct"
DAY = datetime.date(2024, 3, 25)


def concept(code, display, system=ICD10):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def link(reference):
    return {"reference": reference}


def condition(name, code, **elements):
    return {"resourceType": "Condition", "id": name, "code": code, **elements}


ASTHMA, GOUT = concept("J45", "asma"), concept("M10", "gota")
RESOURCES = [
    document_reference(
        "d1",
        "Sibilancias, niña",
        subject=link("https://example.org/fhir/Patient/p1/_history/2"),
        date="2024-03-25T23:30:00-03:00",
        context={"encounter": [link("Encounter/e1")]},
        author=[link("Practitioner/m1"), {"reference": "Organization/1", "display": "Neumología"}],
    ),
    {
        "resourceType": "DiagnosticReport",
        "id": "r1",
        "subject": link("Patient/p1"),
        "encounter": link("Encounter/e2"),
        "effectivePeriod": {"start": "2024-03-25"},
        "conclusion": "Cristales de urato",
    },
    {
        "resourceType": "ServiceRequest",
        "id": "s1",
        "subject": link("Patient/p1"),
        "authoredOn": "2024-03-25",
        "reasonCode": [{"coding": [*concept("9", "Gout", SNOMED)["coding"], *GOUT["coding"]]}],
        "reasonReference": [link("Condition/c2")],
        "note": [{"text": "Uno"}, {"text": "Dos"}],
    },
    {
        "resourceType": "Patient",
        "id": "p1",
        "identifier": [{"value": "12345678Z"}],
        "name": [{"family": "Peña", "given": ["Inés", "M"]}],
        "telecom": [{"value": "600111222"}],
    },
    {"resourceType": "Practitioner", "id": "m1", "name": [{"family": "Sáez"}]},
    {
        "resourceType": "Encounter",
        "id": "e1",
        "diagnosis": [
            {"condition": link("Condition/c1"), "rank": 2},
            {"condition": link("Condition/c2"), "rank": 1},
        ],
    },
    condition(
        "c0",
        ASTHMA,
        encounter=link("Encounter/e2"),
        verificationStatus={"coding": [{"code": "refuted"}]},
    ),
    condition("c1", GOUT, encounter=link("Encounter/e2")),
    condition("c2", ASTHMA),
]
EXPECTED = [
    ("d1", "Sibilancias, niña", "asma", "J45"),
    ("r1", "Cristales de urato", "gota", "M10"),
    ("s1", "Uno\nDos", "gota", "M10"),
]


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": one} for one in resources]}


def read(content, **options):
    data = content if isinstance(content, str) else json.dumps(content)
    return list(read_bytes(data.encode(), ReadOptions(**options), dates=True))


def summary(notes):
    return [(note.id, note.text, note.label, note.code) for note in notes]


FORMS = {
    "bundle": json.dumps(bundle(*RESOURCES)),
    "sorted keys": json.dumps(bundle(*RESOURCES), indent=2, sort_keys=True, ensure_ascii=False),
    "nested": json.dumps(bundle(bundle(*RESOURCES[:2]), *RESOURCES[2:])),
    "lines": "\n".join(map(json.dumps, RESOURCES)),
    "pages": "\n".join(json.dumps(bundle(*part)) for part in (RESOURCES[:4], RESOURCES[4:])),
    "list": json.dumps(RESOURCES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form):
    notes = read(FORMS[form], text_columns=("Motivo",))
    assert summary(notes) == EXPECTED
    assert {(note.patient, note.date, note.code_system) for note in notes} == {("p1", DAY, "icd10")}
    assert set(notes[0].identifiers) == {"12345678Z", "Peña", "Inés", "600111222", "Sáez"}


def test_a_bulk_export_is_a_folder(tmp_path):
    for resource in RESOURCES:
        with (tmp_path / f"{resource['resourceType']}.ndjson").open("a") as file:
            print(json.dumps(resource), file=file)
    (tmp_path / "manifest.json").write_text('{"output": []}')
    assert sorted(summary(read_notes(tmp_path))) == EXPECTED
    with pytest.raises(CascadeError, match="give its folder"):
        read_notes(tmp_path / "Patient.ndjson")


def test_a_long_pipe_is_read_twice(monkeypatch):
    monkeypatch.setattr(decoding, "SAMPLE_BYTES", 512)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["lines"].encode())))
    assert summary(read_notes("-")) == EXPECTED


def test_a_bundle_is_read_an_entry_at_a_time(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    assert summary(read(json.dumps(bundle(*RESOURCES), indent=0))) == EXPECTED


def test_all_of_the_reasons():
    notes = read(FORMS["lines"], all_diagnoses=True)
    assert [[one.code for one in note.diagnoses] for note in notes] == [
        ["J45", "M10"],
        ["M10"],
        ["M10", "J45"],
    ]
    assert read(FORMS["lines"], code_system="snomed")[2].code == "9"


def test_uuids_contained_resources_and_binaries():
    note = document_reference("", "", subject=link("urn:uuid:7"), contained=[condition("c", GOUT)])
    note |= {"content": [{"attachment": {"url": "Binary/b"}}], "context": {"related": [link("#c")]}}
    entries = [
        {"fullUrl": "urn:uuid:1", "resource": note},
        {
            "fullUrl": "urn:uuid:7",
            "resource": {"resourceType": "Patient", "name": [{"text": "Luz"}]},
        },
        {"resource": {"resourceType": "Binary", "id": "b", "data": b64("Tofos")}},
    ]
    (found,) = read({"resourceType": "Bundle", "entry": entries})
    assert summary([found]) == [("urn:uuid:1", "Tofos", "gota", "M10")]
    assert (found.patient, found.identifiers) == ("7", ("Luz",))


def test_what_is_withdrawn_or_only_linked_is_counted(caplog):
    replaces = [{"code": "replaces", "target": link("DocumentReference/old")}]
    linked = [{"attachment": {"url": "https://example.org/note.txt"}}]
    notes = read(
        bundle(
            document_reference("old", "a"),
            document_reference("wrong", "b", docStatus="entered-in-error"),
            document_reference("past", "c", status="superseded"),
            document_reference("new", "d", relatesTo=replaces),
            {**document_reference("far", ""), "content": linked},
        )
    )
    assert [(note.id, note.text) for note in notes] == [("new", "d"), ("far", "")]
    assert "which are left out: 3" in caplog.text
    assert "never fetched" in caplog.text


def test_one_document_in_two_formats_is_read_once():
    forms = [
        {"contentType": "text/html", "data": b64("<p>Biopsia. Benigno</p>")},
        {"contentType": "text/plain", "data": b64("Biopsia.\nBenigno")},
    ]
    report = {"resourceType": "DiagnosticReport", "presentedForm": forms, "conclusion": "Benigno"}
    assert [note.text for note in read(report)] == ["Biopsia.\nBenigno"]


def test_a_generated_narrative_never_gives_the_answer_away():
    narrative = {"status": "generated", "div": "<div>Motivo: gota</div>"}
    request = {"resourceType": "ServiceRequest", "text": narrative}
    assert read(request)[0].text == "Motivo: gota"
    assert read({**request, "reasonCode": [GOUT]})[0].text == ""


def test_a_flat_export_is_still_a_table():
    assert read({"resourceType": "DocumentReference", "text": "uno"})[0].text == "uno"
    assert (
        read({**RESOURCES[1], "presentedForm": []}, text_columns=("conclusion",))[0].label is None
    )


KEYS = "resourceType id entry resource content attachment data subject reference coding code note"
ANY_JSON = st.recursive(
    st.sampled_from([None, 1, "", "#", "ñ", "Bundle", "Patient", "ServiceRequest", "Condition"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.data(), st.integers(0, len(RESOURCES) - 1), ANY_JSON)
def test_an_ill_formed_resource_gives_notes_or_a_message(data, position, value):
    resources = [dict(resource) for resource in RESOURCES]
    resources[position][data.draw(st.sampled_from([*resources[position], "contained"]))] = value
    try:
        assert len(read(bundle(*resources))) >= 2
    except CascadeError as error:
        assert "the upload" in str(error)


def notes_of(*resources, **options):
    return list(read_bytes("\n".join(map(json.dumps, resources)).encode(), ReadOptions(**options)))


@pytest.mark.parametrize(
    ("declared", "real"),
    [
        ("ISO-8859-15", "iso8859-15"),
        ("ISO-8859-1", "cp1252"),
        ("latin1", "utf-8"),
        ("utf-8", "cp1252"),
    ],
)
def test_an_attachment_has_its_own_character_set(declared, real):
    resource = document_reference("d", "Niño, 5 €".encode(real), f"text/plain; charset={declared}")
    assert notes_of(resource, encoding="cp1252")[0].text == "Niño, 5 €"


@pytest.mark.parametrize(
    "subject", [{"identifier": {"value": "12345678Z"}}, link("Patient?identifier=dni|12345678Z")]
)
def test_a_patient_is_found_by_number(subject):
    (note,) = notes_of(document_reference("d", "Tos", subject=subject), RESOURCES[3])
    assert note.patient == "p1"
    assert "Peña" in note.identifiers


def test_only_the_latest_version_of_a_note_counts():
    versions = [document_reference("d", f"v{n}", meta={"versionId": str(n)}) for n in (2, 10, 1)]
    assert [note.text for note in notes_of(*versions)] == ["v10"]
    versions[1]["status"] = "entered-in-error"
    assert notes_of(*versions) == []


def test_a_reason_for_having_no_code_is_no_diagnosis():
    absent = concept(
        "unknown", "Unknown", "http://terminology.hl7.org/CodeSystem/data-absent-reason"
    )
    (note,) = notes_of({**RESOURCES[2], "reasonCode": [absent]})
    assert note.diagnoses == ()


def test_an_encounters_diagnosis_comes_before_a_standing_problem():
    standing = {"category": [concept("problem-list-item", "")], "encounter": link("Encounter/e2")}
    conditions = (
        condition("a", ASTHMA, **standing),
        condition("b", GOUT, encounter=link("Encounter/e2")),
    )
    assert notes_of(RESOURCES[1], *conditions)[0].code == "M10"
