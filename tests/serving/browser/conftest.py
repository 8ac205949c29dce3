"""One page and one server for all the cases. Each case starts from an empty store."""

import shutil

import pytest

from cascade.serving.review.store import Store
from tests.reports.browser import OFFLINE
from tests.serving.browser.coder import Coder, add_reports
from tests.serving.support import threaded_server


@pytest.fixture(scope="package")
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        context = launched.new_context(locale="en-GB", viewport={"width": 1100, "height": 600})
        context.set_default_timeout(20_000)
        yield context.new_page()
        launched.close()


@pytest.fixture(scope="package")
def store_path(tmp_path_factory):
    return tmp_path_factory.mktemp("browser") / "review.db"


@pytest.fixture(scope="package")
def address(model, store_path):
    with threaded_server(model, store=store_path) as found:
        yield found


@pytest.fixture
def store(address, store_path):
    opened = Store.open(store_path)
    with opened.writing() as db:
        db.execute("DELETE FROM notes")
    return opened


@pytest.fixture
def reports(model, store):
    """Three discharge reports, r1 to r3, that wait in this order."""
    add_reports(model, store)
    return store


@pytest.fixture
def visit(page, address, store):
    """Goes to a path. The app must raise no error, and ask no other host for anything."""
    problems = []
    listeners = {
        "request": lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url),
        "weberror": lambda error: problems.append(str(error.error)),
        "console": lambda m: "Security Policy" in m.text and problems.append(m.text),
    }
    for event, listener in listeners.items():
        page.context.on(event, listener)
    yield lambda path="/", at=address: Coder(page).go(at + path)
    for event, listener in listeners.items():
        page.context.remove_listener(event, listener)
    for other in page.context.pages[1:]:
        other.close()
    page.evaluate("sessionStorage.clear()")
    page.context.clear_cookies()
    assert problems == []
