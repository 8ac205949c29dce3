"""Coding a whole report, and losing none of the work."""

from playwright.sync_api import expect

from cascade.serving.review.desk import Desk
from cascade.serving.review.exporting import records_of
from cascade.serving.review.intake import add_notes
from cascade.serving.review.queue import Filter, tallies
from tests.serving.browser.coder import SUGGESTED, saved
from tests.serving.support import listed

CHANGED = ["N13.1", "K59.00", "K40", "I10", "0TJ98ZZ"]


def change(coder):
    coder.keys("ArrowDown", "p")
    coder.add("I10")
    assert coder.codes() == CHANGED


def test_the_record_is_filed_as_it_is_shown(reports, visit):
    coder = visit()
    assert (coder.codes("#principal"), coder.codes("#procedure")) == (["K59.00"], ["0TJ98ZZ"])
    coder.keys("1", "Enter")
    coder.hears("Choose the principal diagnosis")
    coder.keys("1", "ArrowDown", "p", "ArrowDown", "o")
    for typed in ("m8120/3", "0t768dz", "s72001a"):
        coder.add(typed)
    # From the category, down by two steps.
    coder.row("K40").locator(".code").click()
    coder.keys("ArrowRight")
    coder.page.locator("#results [data-code='K40.9'] .finer").click()
    coder.page.wait_for_selector("#results [data-code='K40.91']")
    coder.pick()
    coder.pick("ArrowLeft", "ArrowDown")
    assert coder.page.locator(".text .lit").all_inner_texts() == ["hernia inguinal"]
    shown = coder.codes()
    assert shown == ["N13.1", "K59.00", "K40.91", "S72.001A", "0TJ98ZZ", "0T768DZ", "8120/3"]
    assert coder.turn("Enter").note == "r2"
    assert saved(reports)["r1"][1] == shown
    [record] = records_of(reports, [listed(reports, state="done")[0].id])
    assert [each.poa for each in record.diagnoses] == ["S", "N", "S", "S"]


def test_codes_and_mentions_lead_to_each_other_and_checks_follow(reports, visit):
    coder = visit()
    page = coder.page
    expect(page.locator("mark.seen")).to_have_text("estreñimiento")
    expect(page.locator("mark.seen")).to_be_in_viewport()
    coder.keys("m")
    expect(page.locator("mark.seen")).to_have_text("Estreñimiento")
    expect(page.locator("mark.seen")).to_be_in_viewport()
    coder.row("N13.1").hover()
    expect(page.locator("mark.lit", has_text="obstrucción ureteral")).to_be_in_viewport()
    coder.row("N13.1").locator(".title").click()
    page.locator("mark", has_text="fiebre").click()
    assert page.inner_text(".entry.current .name").split()[::2] == ["R50.9", "denied"]
    assert coder.row("J18.9").locator(".status").inner_text() == "past"
    assert coder.codes() == SUGGESTED

    coder.add("N40")
    expect(page.locator("#checks li")).to_contain_text("N40")
    expect(page.locator(".flagged .code")).to_have_text("N40")
    coder.keys(" ")
    expect(page.locator("#checks li")).to_have_count(0)


def test_reload_language_skip_and_undo_keep_the_coders_codes(reports, visit):
    coder = visit()
    change(coder)
    coder.keys("+", "Escape")
    coder.page.reload()
    assert (coder.settled().note, coder.codes()) == ("r1", CHANGED)
    coder.page.click("#language")
    coder.page.wait_for_selector("html[lang=es] .desk")
    assert (coder.settled().note, coder.codes()) == ("r1", CHANGED)
    for key in ("s", "x", "Enter"):
        assert coder.turn(key).note == "r2"
        coder.keys("3")
        assert (coder.turn("z").note, coder.codes()) == ("r1", CHANGED)
        coder.hears("sobre la nota r1")
    # Three times unticked and ticked, and never put back by going away.
    assert (coder.turn("s").note, coder.codes()) == ("r2", ["K59.00", "N13.1", "0TJ98ZZ"])
    coder.page.click("#discard")
    expect(coder.row("K40").locator("input")).to_be_checked()
    assert (coder.go("/?state=skipped").note, coder.codes()) == ("r1", CHANGED)


def test_with_one_diagnosis_a_digit_chooses_and_plus_drops_nothing(model, store, visit):
    add_notes(model, [{"id": "a", "text": "Placas y escamas en codos."}], store.path)
    coder = visit()
    coder.page.wait_for_selector(".text .lit")
    coder.keys("2", "2", "ArrowUp", "1")
    assert coder.codes() == ["L40"]
    coder.keys("+", "2", "3", "+", "Escape")
    assert len(coder.codes()) == 3


def test_typing_fires_no_command_and_a_typed_code_is_never_ignored(reports, visit):
    coder = visit()
    coder.keys("ArrowDown")
    for word in ("sinusitis", "xeroderma", "ooforitis", "P07.30", "x 2", "8140/3", "Z79.4"):
        coder.page.keyboard.type(word)
        assert (coder.page.input_value("#search"), coder.codes()) == (word, SUGGESTED)
        coder.keys("Escape")
    coder.keys("x", "Backspace", "ArrowUp")
    assert coder.row("N13.1").locator(".poa").input_value() == "S"
    coder.page.keyboard.type("rosacea")
    coder.page.click("[data-action=code]")
    coder.hears("Nothing was saved")
    coder.page.fill("#search", "K40.97")
    coder.keys("Enter")
    coder.page.get_by_text("There is no such code").wait_for()
    coder.page.fill("#search", "k2100")
    coder.page.click("[data-action=code]")
    coder.hears("Note r1 saved")
    assert saved(reports)["r1"][1] == ["K59.00", "N13.1", "K40", "K21.00", "0TJ98ZZ"]
    # Alone, a letter is a command.
    coder.keys("s")
    coder.hears("Note r2 skipped")


def test_skipping_a_coded_note_claims_nothing_and_undo_returns_to_it(reports, visit):
    coder = visit().turn("Enter").turn("Enter")
    coder.go(f"/?note={listed(reports, state='done', words='r1')[0].id}").turn("s")
    coder.hears("Note r1 keeps the decision that it had")
    assert (coder.turn("z").note, sorted(saved(reports))) == ("r1", ["r1", "r2"])


# In the page itself, as a busy browser may send a request before it starts to intercept them.
LOSE_A_REPLY = """path => {
    const real = window.fetch;
    window.fetch = async (address, options) => {
        if (!address.endsWith(path)) return real(address, options);
        window.fetch = real;
        await real(address, options);
        throw new TypeError("lost");
    };
}"""


def test_a_retry_after_a_lost_reply_acts_once_and_says_so(reports, visit):
    coder = visit().turn("Enter")

    def lose_the_reply_to(path, key):
        coder.page.evaluate(LOSE_A_REPLY, path)
        coder.keys(key)
        coder.hears("does not answer")
        coder.turn(key)

    lose_the_reply_to("/decision", "Enter")
    coder.hears("Note r2 saved")
    lose_the_reply_to("/undo", "z")
    assert (coder.note, tallies(reports)["done"]) == ("r2", 1)


def test_each_tab_has_its_own_note_and_its_own_coder(reports, visit):
    first = visit()
    first.page.fill("#coder", "ana")
    first.page.press("#coder", "Enter")
    # As the browser duplicates a tab: with its address and its storage.
    with first.page.expect_popup() as opened:
        first.page.evaluate("open(location.href)")
    second = type(first)(opened.value).settled()
    second.hears("You have note r1 open in another tab")
    second.page.fill("#coder", "eva")
    second.page.click(".desk h1")
    assert (second.note, Desk(reports, "luis", "3").next(Filter()).name) == ("r2", "r3")
    first.page.reload()
    first.settled().turn("Enter")
    second.turn("Enter")
    assert saved(reports) == {"r1": ("ana", SUGGESTED), "r2": ("eva", SUGGESTED)}
