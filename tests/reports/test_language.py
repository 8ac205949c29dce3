import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from cascade.errors import CascadeError
from cascade.reports.language import (
    check_language,
    current_language,
    decimal,
    in_language,
    number,
    percent,
    points,
)
from cascade.reports.page import page_environment, render_page
from tests.reports import messages


def test_every_message_has_its_spanish():
    assert messages.untranslated() == {}, "python -m tests.reports.messages prints their entries"


def test_no_spanish_is_left_over():
    used = messages.used()
    assert [e.id for _, e in messages.translated() if (e.context, e.id) not in used] == []


def test_files_that_share_a_message_agree_on_it():
    versions = defaultdict(set)
    for _, entry in messages.translated():
        versions[entry.context, entry.id].add(entry.string)
    assert {key: found for key, found in versions.items() if len(found) > 1} == {}


def test_the_spanish_keeps_each_field_and_tag():
    def marks(text):
        return set(re.findall(r"%\(\w+\)[sd]|</?\w+", text))

    for _, entry in messages.translated():
        for english, spanish in zip(*map(messages.forms, (entry.id, entry.string)), strict=True):
            assert marks(spanish) == marks(english), english
            assert "%" not in re.sub(r"%%|%\(\w+\)[sd]", "", english + spanish), english


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en", ["12,345", "0.500", "87.5%", "90%", "−1.2", "+0.0", "–"]),
        ("es", ["12.345", "0,500", "87,5\xa0%", "90\xa0%", "−1,2", "+0,0", "–"]),
    ],
)
def test_numbers_follow_the_language(language, written):
    with in_language(language):
        shares = [percent(0.875), percent(0.9, 0), points(-0.012), points(-1e-9), percent(None)]
        assert [number(12345), decimal(0.5), *shares] == written


def test_one_template_serves_both_languages():
    template = page_environment().from_string("{{ 0.5 | decimal(1) }}")
    with in_language("es"):
        assert template.render() == "0,5"
    assert template.render() == "0.5"
    with in_language("es"):
        spanish = render_page("base.html")
    assert '<html lang="es">' in spanish and "producto sanitario" in spanish
    assert "medical device" in render_page("base.html")


def test_a_value_in_a_message_stays_text():
    template = page_environment().from_string("{% trans %}<b>{{ name }}</b> 5%{% endtrans %}")
    assert template.render(name="<i>%s") == "<b>&lt;i&gt;%s</b> 5%"


def test_another_thread_keeps_its_own_language():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(current_language).result()
        with in_language("es"):
            assert pool.submit(current_language).result() == "en"


def test_a_language_is_read_from_its_tag_or_refused():
    assert [check_language(tag) for tag in ("ES", "es-CL", "en_GB")] == ["es", "es", "en"]
    with pytest.raises(CascadeError, match=r"language='fr'.*Spanish \(es\)"):
        check_language("fr")


def test_a_whole_percentage_never_rounds_to_always_or_never():
    shown = [percent(share, 0) for share in (0, 0.003, 0.006, 0.994, 0.996, 1)]
    assert shown == ["0%", "0.3%", "1%", "99%", "99.6%", "100%"]
