"""From a discharge report to the record system, with a model that had no training notes."""

import csv
import io
import json

import pytest
from fhir.resources.R4B.bundle import Bundle

from cascade.records.output import write_rows
from tests.serving.support import server, threaded_server


@pytest.fixture
def reports(shared):
    with (shared / "data/notes/discharges/train.jsonl").open(encoding="utf-8") as file:
        rows = list(map(json.loads, file))
    return [row for row in rows if row["procedures"] and row["not_on_admission"]][:2]


def code_by_keyboard(coder, report):
    """Untick what is wrong, type what is missing, and mark the principal and what arose later."""
    wanted = [*report["codes"], *report["procedures"]]
    for code in coder.codes():
        if code not in wanted:
            coder.walk_to(code).keys(" ")
    for code in set(wanted) - set(coder.codes()):
        coder.add(code)
    coder.walk_to(report["principal"]).keys("p")
    for code in report["not_on_admission"]:
        coder.walk_to(code)
        while coder.row(code).locator(".poa").input_value() != "N":
            coder.keys("o")


def in_table(rows, episode):
    [row] = (row for row in rows if row["episode"] == episode)
    return [*zip(row["codes"], row["poa"], strict=True), *((c, None) for c in row["procedures"])]


def in_cmbd(rows, episode):
    [row] = (row for row in rows if row["EPISODIO"] == episode)
    diagnoses = [(row[f"D{n}"], row[f"POAD{n}"]) for n in range(1, 21)]
    return [pair for pair in diagnoses + [(row[f"PROC{n}"], None) for n in range(1, 21)] if pair[0]]


def in_fhir(text, episode):
    resources = {entry.fullUrl: entry.resource for entry in Bundle.model_validate_json(text).entry}
    [(url, encounter)] = (
        (url, r)
        for url, r in resources.items()
        if r.identifier and r.identifier[0].value == episode
    )
    spanish = {"Y": "S", "N": "N", "U": "D", "W": "I", "1": "E"}
    diagnoses = [
        (
            resources[each.condition.reference].code.coding[0].code,
            spanish[each.extension[0].valueCodeableConcept.coding[0].code],
        )
        for each in sorted(encounter.diagnosis, key=lambda each: each.rank)
    ]
    done = (r for r in resources.values() if r.get_resource_type() == "Procedure")
    return diagnoses + [(r.code.coding[0].code, None) for r in done if r.encounter.reference == url]


def test_a_report_coded_by_keyboard_outlasts_a_restart_in_each_format(
    catalogue_model, visit, reports, cli, tmp_path
):
    model = catalogue_model
    write_rows([{"episodio": r["id"], "informe": r["text"]} for r in reports], tmp_path / "in.csv")
    store, by_id = tmp_path / "review.db", {report["id"]: report for report in reports}
    with server(model.folder, "--store", store) as running:
        coder = visit("/add?language=es", at=running.address)
        coder.page.set_input_files("[type=file]", tmp_path / "in.csv")
        coder.page.get_by_role("button", name="Añadir a la cola").click()
        coder.page.get_by_role("link", name="Empezar a codificar").click()
        coder.page.wait_for_selector(".desk")
        report = by_id[coder.settled().note]
        code_by_keyboard(coder, report)
        filed = {coder.note: coder.record()}
        # The next comes with its evidence, and takes one key.
        assert coder.turn("Enter").page.locator(".text mark.coded").count()
        filed[coder.note] = coder.record()
        assert coder.turn("Enter").page.inner_text("h1") == "La cola está al día"
        coder.go("about:blank")

    own = filed[report["id"]]
    assert own[0][0] == report["principal"]
    assert sorted(code for code, _ in own) == sorted(report["codes"] + report["procedures"])
    assert {code for code, poa in own if poa == "N"} >= set(report["not_on_admission"])
    with threaded_server(model, store=store) as address:
        page = visit("/queue?language=en", at=address).page

        def download(name):
            with page.expect_download() as started:
                page.get_by_role("button", name=name).click()
            return started.value.path().read_text(encoding="utf-8-sig")

        cmbd, fhir = list(csv.DictReader(io.StringIO(download("RAE-CMBD")))), download("FHIR")
        polled = page.request.get(f"{address}/v1/records").json()["records"]
        assert visit("/summary", at=address).page.inner_text(".figure") == "2"
    exported = cli("review", "export", "--store", store, "--format", "table").out
    assert sorted(map(json.loads, exported.splitlines()), key=str) == sorted(polled, key=str)
    for episode, record in filed.items():
        assert in_table(polled, episode) == in_cmbd(cmbd, episode) == record
        assert in_fhir(fhir, episode) == record
