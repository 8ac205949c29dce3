from cascade.reports.language import percent, points
from cascade.reports.page import render_page
from cascade.reports.plots import canvas, inlined
from tests.reports.browser import open_page


def test_every_page_says_that_it_is_not_a_medical_device():
    with open_page(render_page("base.html")) as page:
        assert "not a medical device" in page.inner_text("footer")


def test_a_figure_is_inlined_with_its_description_as_text():
    with open_page(str(inlined(canvas(), '"><b>loss'))) as page:
        assert page.get_attribute("img", "alt") == '"><b>loss'


def test_figures_are_written_for_reading():
    assert [percent(0.8123), percent(None)] == ["81.2%", "–"]
    assert [points(0.031), points(-0.02), points(-0.00001)] == ["+3.1", "−2.0", "+0.0"]
