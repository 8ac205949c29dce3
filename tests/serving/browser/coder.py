"""What a coder sees and does, and a report with a fixed answer for them to work on."""

from urllib.parse import urljoin

from cascade.inference.prediction import Span
from cascade.serving.review.answers import Answer, Suggested
from cascade.serving.review.desk import set_answer
from cascade.serving.review.exporting import records_of
from cascade.serving.review.intake import add_notes
from tests.serving.support import listed

REPORT = (
    "Estreñimiento habitual. Neumonía en 2018. Niega fiebre.\n"
    + "Constantes dentro de lo normal durante el turno.\n" * 40
    + "Ureteroscopia. Diagnóstico: obstrucción ureteral, hernia inguinal y estreñimiento."
)
ROWS = [
    ("K59.00", "Estreñimiento", True, "diagnosis", "S", ["estreñimiento", "Estreñimiento"], None),
    ("N13.1", "Obstrucción ureteral", True, "diagnosis", "S", ["obstrucción ureteral"], None),
    ("K40", "Hernia inguinal", True, "diagnosis", "S", ["hernia inguinal"], None),
    ("J18.9", "Neumonía", False, "diagnosis", None, ["Neumonía"], "past"),
    ("R50.9", "Fiebre", False, "diagnosis", None, ["fiebre"], "negated"),
    ("0TJ98ZZ", "Ureteroscopia", True, "procedure", None, ["Ureteroscopia"], None),
]
SUGGESTED = ["K59.00", "N13.1", "K40", "0TJ98ZZ"]


def add_reports(model, store):
    rows = [{"id": f"r{n}", "episode": f"E{n}", "sex": "F", "text": REPORT} for n in (1, 2, 3)]
    add_notes(model, rows, store.path)
    suggestions, text = [], listed(store)[0].text
    for code, label, proposed, kind, poa, phrases, status in ROWS:
        spans = [Span(text.index(p), text.index(p) + len(p), status) for p in phrases]
        suggestions.append(Suggested(label, code, 0.2 + 0.7 * proposed, proposed, kind, poa, spans))
    for note in listed(store):
        with store.writing() as db:
            set_answer(db, note.id, Answer(model.manifest.id, True, suggestions, False, None), [])


def saved(store):
    """Each decided note's coder and codes."""
    return {
        record.id: (
            record.coder,
            [c.code for c in (*record.diagnoses, *record.procedures, *record.morphologies)],
        )
        for record in records_of(store, [note.id for note in listed(store, state="done")])
    }


class Coder:
    def __init__(self, page):
        self.page = page

    def go(self, path):
        self.page.goto(urljoin(self.page.url, path) if path[0] == "/" else path)
        return self.settled()

    def new_tab(self, path="/"):
        return Coder(self.page.context.new_page()).go(urljoin(self.page.url, path))

    def settled(self):
        self.page.wait_for_selector("body:not(:has(#stage)), #stage[aria-busy=false]")
        return self

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def turn(self, key):
        """Press a key that puts a note on the screen anew, and wait for it."""
        before = self.page.query_selector("#stage > *")
        self.keys(key)
        if key.isalpha() and len(key) == 1:
            # Any key that is no character spares the wait for a word's next letter.
            self.keys("ArrowDown")
        before.wait_for_element_state("hidden")
        return self.settled()

    def add(self, typed):
        self.keys("/")
        self.page.keyboard.insert_text(typed)
        self.pick()

    def pick(self, *keys):
        self.keys(*keys, "Enter")
        self.page.wait_for_selector("#sheet input:focus")

    def hears(self, words):
        self.page.locator("#status", has_text=words).wait_for()
        self.settled()

    def row(self, code):
        return self.page.locator(f'#sheet .entry[data-key^="{code} "]')

    def codes(self, part="#sheet"):
        return self.page.locator(f"{part} .entry:has(input:checked) .code").all_inner_texts()

    def record(self):
        """Each ticked diagnosis and procedure, with its present-on-admission."""
        rows = self.page.locator(".part:not(:has(#morphology)) .entry:has(input:checked)")
        cells = "r => [r.querySelector('.code').innerText, r.querySelector('.poa')?.value ?? null]"
        return list(map(tuple, rows.evaluate_all(f"rows => rows.map({cells})")))

    def walk_to(self, code):
        """With the arrows. It starts with one, which also ends any run of letters."""
        self.keys("ArrowUp")
        codes = self.page.locator("#sheet .entry .code").all_inner_texts()
        steps = codes.index(code) - codes.index(self.page.inner_text(".entry.current .code"))
        self.keys(*["ArrowDown" if steps > 0 else "ArrowUp"] * abs(steps))
        return self

    @property
    def note(self):
        return self.page.inner_text("#stage h1").split()[-1]
