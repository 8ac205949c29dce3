"""The whole way, in a real browser and against a real server."""

import json
import shutil
import signal
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest

from cascade.records.output import write_rows
from tests.reports.browser import OFFLINE
from tests.serving.support import DISEASES, MARKER, notes, server

NEW_DISEASE = {"Rosácea": ("L71", "rubor mejillas eritema centrofacial")}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
        launched.close()


@contextmanager
def app_page(browser, address, locale):
    """On leaving, checks that the app asked no other host for anything, and logged no error."""
    problems = []
    with browser.new_context(locale=locale, base_url=address) as context:
        page = context.new_page()
        page.on("request", lambda r: r.url.startswith(address) or problems.append(r.url))
        page.on("console", lambda m: m.type != "error" or problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        yield page
        assert problems == []


def press(page, key):
    """Press a key that puts another note on the screen, and wait for it."""
    before = page.query_selector("#stage > *")
    page.keyboard.press(key)
    before.wait_for_element_state("hidden")


def search_and_pick(page, words):
    page.keyboard.press("/")
    page.keyboard.insert_text(words)
    page.keyboard.press("Enter")
    page.wait_for_selector("#choices input:focus")


def test_upload_correct_restart_export_retrain_compare(browser, cli, model, tmp_path):
    first, store, export = tmp_path / "notes.csv", tmp_path / "review.db", tmp_path / "coded.csv"
    write_rows(notes(), first)
    incoming = notes(8, seed=4, diseases=NEW_DISEASE) + notes(1, seed=5)
    rows = [{"id": n["id"], "nota": f"Acude Ramón Ibáñez. {n['text']}"} for n in incoming]
    write_rows(rows, tmp_path / "upload.xlsx")
    truth = {note["id"]: note["code"] for note in incoming}

    with (
        server(model.folder, "--store", store) as running,
        app_page(browser, running.address, "es-ES") as page,
    ):
        page.goto("/")
        page.get_by_role("main").get_by_role("link", name="Añadir notas").click()
        page.get_by_label("Codificador").fill("Begoña")
        page.get_by_label("Texto de la nota").fill("Placas y escamas en codos. Niega fiebre.")
        page.get_by_role("button", name="Ver sugerencias").click()
        assert "L40" in page.inner_text("#preview .proposed")
        page.set_input_files("[type=file]", tmp_path / "upload.xlsx")
        page.get_by_role("button", name="Añadir a la cola").click()
        page.get_by_text("Se han añadido 11 notas.").wait_for()
        page.get_by_role("link", name="Empezar a codificar").click()

        name = page.inner_text(".desk h1")
        assert "Ramón" not in page.inner_text(".text")
        for key in "sx":
            press(page, key)
            assert page.inner_text(".desk h1") != name
            press(page, "z")
            assert page.inner_text(".desk h1") == name
        page.keyboard.press("+")
        page.keyboard.press("2")
        assert page.locator("#choices :checked").count() == 2
        page.keyboard.press("+")

        for _ in incoming:
            if truth[page.inner_text(".desk h1").split()[-1]] == "L71":
                search_and_pick(page, "rosacea")
            else:
                page.wait_for_selector("mark.lit")
            press(page, "Enter")
        assert page.inner_text("h1") == "La cola está al día"
        running.kill()

    with (
        server(model.folder, "--store", store) as running,
        app_page(browser, running.address, "en-GB") as page,
    ):
        page.goto("/queue?state=done")
        assert page.get_by_role("cell", name="Begoña").count() == 11
        page.goto("/summary")
        assert page.locator(".figure").all_inner_texts() == ["11", "27%", "0"]
        assert "L71 Rosácea" in page.inner_text("tbody tr")
        page.get_by_role("link", name="Español").click()
        page.get_by_text("Aún hay pocas notas").wait_for()
        assert page.locator(".figure").all_inner_texts()[1] == "27\N{NO-BREAK SPACE}%"

    assert cli("review", "export", "--store", store, "-o", export).status == 0
    settings = ["--set", "encoder=none", "--set", "min_examples=3"]
    trained = cli("train", "--data", first, "--data", export, "--out", tmp_path / "new", *settings)
    assert trained.status == 0, trained.err
    later = notes(15, seed=6, diseases=DISEASES | NEW_DISEASE)
    write_rows(later + notes()[:20], tmp_path / "later.csv")
    out = tmp_path / "comparison"
    compared = cli("compare", model.folder, tmp_path / "new", tmp_path / "later.csv", "--out", out)
    assert compared.status == 0, compared.err
    found = json.loads((out / "comparison.json").read_bytes())
    assert found["seen_notes"] > 10 and found["interval"][0] > 0


def test_tls_a_swap_by_signal_and_a_stop_that_finishes_its_work(model, other_model, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    certificate, key, link = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "current"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *files], check=True, capture_output=True)
    link.symlink_to(model.folder)
    trusted = ssl.create_default_context(cafile=certificate)

    with (
        server(link, "--tls-cert", certificate, "--tls-key", key) as running,
        httpx2.Client(
            base_url=running.address, verify=trusted, trust_env=False, timeout=60
        ) as client,
        ThreadPoolExecutor() as pool,
    ):

        def ask(count=1, **options):
            body = {"notes": [{"text": f"placas {MARKER}"}] * count, **options}
            return client.post("/v1/predict", json=body).json()["predictions"]

        link.unlink()
        link.symlink_to(other_model.folder)
        assert ask()[0]["model"] == model.manifest.id
        running.send_signal(signal.SIGHUP)
        assert any(ask()[0]["model"] == other_model.manifest.id for _ in range(5000))

        slow = pool.submit(ask, 150, explain=True)
        while not slow.done() and "cascade_waiting_notes 0" in client.get("/metrics").text:
            pass
        running.terminate()
        assert len(slow.result()) == 150
        assert running.wait(60) == 0
        assert MARKER not in running.stderr.read()
