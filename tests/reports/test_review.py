import re
from html import unescape
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.analysis.patterns import Kind
from cascade.checking import Check
from cascade.inference.prediction import Prediction, Reason, Sentence, Suggestion
from cascade.reports.review import KIND_NAMES, review_page
from tests.reports.browser import open_page


def prediction(note_id, probability, text="", spans=(), **fields):
    reasons = [Reason(text[start:end], start, end, 0.1) for start, end in spans]
    suggestions = [Suggestion("<i>acné</i>", "L70", probability)]
    return Prediction(
        note_id, suggestions, {"site": "cara"}, {}, reasons=reasons, text=text, **fields
    )


def test_doubtful_notes_come_first_with_their_phrases_marked():
    text = "😀 <b>pústulas</b> en cara\n" + "x" * 400
    predictions = [
        prediction("sure", 0.9, text, [(2, 17), (21, 25)], review=False, kept={"sala": "<3>"}),
        prediction("doubtful", 0.3, review=True),
        Prediction("empty", [], {}, {}, review=True),
        prediction("middling", 0.6, review=False),
    ]
    with open_page(review_page(iter(predictions))) as page:
        assert page.locator(".id").all_inner_texts() == ["empty", "doubtful", "middling", "sure"]
        assert page.locator(".flag").count() == 2
        assert page.locator("mark").all_inner_texts() == ["<b>pústulas</b>", "cara"]
        assert sorted(page.locator(".reasons q").all_inner_texts()) == ["<b>pústulas</b>", "cara"]
        last = page.inner_text("article >> nth=-1")
        assert all(part in last for part in ("<i>acné</i>", "90.0%", "site: cara", "sala: <3>"))


@pytest.mark.parametrize(
    ("padding", "outside", "quotes"), [(0, False, 0), (400, False, 1), (400, True, 0)]
)
def test_evidence_is_quoted_where_it_saves_reading(padding, outside, quotes):
    suggestion = Suggestion("acné", "L70", 0.5, evidence=Sentence("Pústulas.", 0, 9))
    note = Prediction("1", [suggestion], {}, {}, text="Pústulas." + "x" * padding, outside=outside)
    assert review_page([note]).count('class="evidence') == quotes


@given(
    st.text("ab<>&é😀 ", max_size=20),
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)).map(sorted), max_size=4),
)
def test_overlapping_reasons_neither_lose_nor_repeat_text(text, spans):
    html = review_page([prediction("1", 0.5, text, spans)])
    note = re.search(r'<p class="note" lang="es">(.*?)</p>', html)[1]
    assert unescape(re.sub("</?mark>", "", note)) == text
    marked = unescape("".join(re.findall("<mark>(.*?)</mark>", note)))
    assert marked == "".join(c for i, c in enumerate(text) if any(a <= i < b for a, b in spans))


def test_every_kind_of_scope_has_a_name():
    assert set(KIND_NAMES) == set(get_args(Kind))


def test_a_note_that_is_flagged_for_a_cancer_says_so():
    suggestions = [Suggestion("nevus", "D22", 0.6), Suggestion("melanoma", "C43", 0.3)]
    check = Check("suspected_cancer", ("C43",), "The note names a cancer.")
    page = review_page([Prediction("1", suggestions, {}, {}, outside=True, checks=[check])])
    assert "The note names a cancer." in page and "something else" not in page


def test_a_record_shows_its_principal_diagnosis_and_selected_procedures():
    principal = Suggestion("apendicitis", "K35.80", 0.9, selected=True, principal=True)
    done = [
        Suggestion(name, "0DTJ4ZZ", 0.5, selected=name == "hecho") for name in ("hecho", "otro")
    ]
    page = review_page([Prediction("1", [principal], {}, {}, procedures=done, model="0123")])
    assert all(part in page for part in ("principal diagnosis", "hecho", "<code>0123</code>"))
    assert "otro" not in page
