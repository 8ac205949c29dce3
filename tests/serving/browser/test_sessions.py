"""Sessions that end, and several people at one browser."""

import pytest

from cascade.serving.review.desk import Desk
from cascade.serving.review.queue import Filter
from cascade.serving.users import FORMAT_VERSION, Password, Users
from tests.serving.browser.coder import SUGGESTED, saved
from tests.serving.support import threaded_server

PASSWORD = "una contraseña larga"


@pytest.fixture(scope="module")
def guarded(model, address, store_path):
    quick = Password(n=2, p=1)
    hashed = quick.model_copy(update={"hash": quick._hashed(PASSWORD)})
    users = Users(format_version=FORMAT_VERSION, people={"ana": hashed, "eva": hashed})
    store_path.with_name("users.json").write_text(users.model_dump_json())
    with threaded_server(model, store=store_path, users=store_path.with_name("users.json")) as at:
        yield at


def sign_in(coder, name=None, password=PASSWORD):
    """With no name, in the dialog that an ended session brings up."""
    if name:
        coder.page.fill("[name=name]", name)
    coder.page.fill("[type=password]:visible", password)
    coder.page.press("[type=password]", "Enter")
    if password == PASSWORD:
        coder.page.wait_for_selector("#again:not([open])", state="attached")
    return coder.settled()


def test_an_ended_session_loses_no_tick_and_no_pasted_text(reports, visit, guarded):
    coder = sign_in(visit(at=guarded), "ana")
    page = coder.page
    page.context.clear_cookies()
    coder.keys("3")
    page.wait_for_selector("#again[open]")
    page.reload()
    assert (sign_in(coder, "ana").note, coder.codes()) == ("r1", ["K59.00", "N13.1", "0TJ98ZZ"])

    coder.go("/add")
    page.wait_for_load_state("networkidle")
    page.context.clear_cookies()
    page.fill("textarea", "Placas en codos.")
    sign_in(coder, password="another")
    page.get_by_text("The name or the password is wrong").wait_for()
    with page.expect_response(lambda reply: reply.status == 204):
        sign_in(coder)
    page.click("#language")
    page.wait_for_function("() => document.querySelector('[lang=es] textarea[lang]')?.value")
    assert page.input_value("textarea") == "Placas en codos."
    assert "Placas" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_tab_never_decides_as_whoever_signed_in_since(reports, visit, guarded):
    ana = sign_in(visit(at=guarded), "ana")
    eva = sign_in(ana.new_tab("/login"), "eva")
    ana.keys("Enter")
    sign_in(ana).hears("Note r1 saved")
    assert (saved(reports), eva.note) == ({"r1": ("ana", SUGGESTED)}, "r2")


def test_signing_out_frees_the_notes_of_every_tab(reports, visit, guarded):
    ana = sign_in(visit(at=guarded), "ana")
    assert ana.new_tab().note == "r2"
    ana.page.get_by_role("button", name="Sign out").click()
    ana.page.wait_for_selector("form[action='/login']")
    assert [Desk(reports, "eva", tab).next(Filter()).name for tab in "12"] == ["r1", "r2"]
