"""One browser and one server for all the cases. Each case starts from an empty store."""

import shutil
from contextlib import ExitStack

import pytest

from cascade.serving.review.store import Store
from tests.reports.browser import OFFLINE
from tests.serving.browser.coder import Coder, add_reports
from tests.serving.support import threaded_server


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield launched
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
def visit(browser, address, store):
    """Opens a new browser profile. In the end, it must have logged no error, and asked no other
    host for anything."""
    problems = []
    with ExitStack() as stack:

        def open_profile(path="/", at=address, locale="en-GB", **options):
            context = browser.new_context(locale=locale, base_url=at, **options)
            stack.enter_context(context).set_default_timeout(20_000)
            context.on("request", lambda r: r.url.startswith(at) or problems.append(r.url))
            context.on("weberror", lambda error: problems.append(str(error.error)))
            context.on("console", lambda m: "Security Policy" in m.text and problems.append(m.text))
            return Coder(context.new_page()).go(path)

        yield open_profile
    assert problems == []
