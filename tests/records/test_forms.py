"""Forms, tables, columns and hidden text in Word, PDF, HTML and RTF."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.analysis import affirmed
from cascade.errors import CascadeError
from cascade.records.formats.markup import tidy
from cascade.records.notes import read_bytes
from tests.records.documents import WORD_NAMESPACE, pdf, run, word


def text_of(data):
    (note,) = read_bytes(data.encode() if isinstance(data, str) else data)
    return note.text


def paragraph(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def mark(kind, content=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{content}</w:fldChar></w:r>'


def form_field(data):
    return mark("begin", f"<w:ffData>{data}</w:ffData>") + mark("end")


def marked_up(rows, table, row, cell):
    return table % "".join(row % "".join(cell % one for one in cells) for cells in rows)


TABLES = {
    "docx": lambda rows: word(
        marked_up(
            rows, "<w:tbl>%s</w:tbl>", "<w:tr>%s</w:tr>", f"<w:tc>{paragraph(run('%s'))}</w:tc>"
        )
    ),
    "html": lambda rows: marked_up(rows, "<table>%s</table>", "<tr>%s</tr>", "<td><p>%s</p></td>"),
    "rtf": lambda rows: marked_up(rows, r"{\rtf1 %s}", r"\trowd\cellx9 %s\row ", r"%s\cell "),
    "pdf": lambda rows: pdf(
        [(50 + 150 * x, 600 - 15 * y, c) for y, row in enumerate(rows) for x, c in enumerate(row)]
    ),
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([["Gota", "No"], ["Asma", "Sí"]], "Gota: No\nAsma: Sí"),
        ([["", "Sí", "No"], ["Gota", "", "X"], ["Asma", "x", ""]], "Gota: No\nAsma: Sí"),
        ([["Nombre", "Apellidos"], ["Luz", "Casa"]], "Nombre: Luz; Apellidos: Casa"),
    ],
)
def test_an_answer_stays_beside_its_question(make, rows, text):
    assert text_of(make(rows)) == text


@pytest.mark.parametrize(
    "data",
    [
        word(
            paragraph(form_field('<w:checkBox><w:default w:val="0"/></w:checkBox>'), run(" Gota"))
            + paragraph(form_field("<w:checkBox><w:checked/></w:checkBox>"), run(" Asma"))
        ),
        word(paragraph(run("☐ Gota ☒ Asma"))),
        word(paragraph(run("Gota ☐ Asma ☑"))),
        word(paragraph('<w:r><w:sym w:char="F0A8"/></w:r>', run("Gota \uf0fe Asma"))),
        word(paragraph(run("Gota: ☐ Sí ☒ No")) + paragraph(run("Asma: Sí ☒ No ☐"))),
        '<p><input type="checkbox">Gota<br><input type="checkbox" checked>Asma</p>',
        r"{\rtf1 {\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres0}}}}Gota"
        r"\par{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1\ffdefres0}}}}Asma}",
        pdf(
            [(70, 600, "Gota"), (70, 580, "Asma")],
            fields=[
                (50, 600, "/FT/Btn/V/Off/AS/Off"),
                (50, 580, "/FT/Btn/AS/A/AP<</N<</A 3 0 R>>>>"),
            ],
        ),
    ],
    ids=range(8),
)
def test_only_what_is_ticked_is_affirmed(data):
    text = text_of(data)
    assert "Gota" in text
    assert "Gota" not in affirmed(text)
    assert "Asma" in affirmed(text)


def test_a_square_bullet_is_no_check_box():
    assert "no" not in text_of(word(paragraph(run("❑ Gota"))))


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.sampled_from([*"\ue002\ue003\ue004\ue005☐☒:\n", " gota ", " No ", " Sí "])))
def test_no_word_is_lost_in_any_table_or_form(pieces):
    text = tidy("".join(pieces))
    assert text.count("gota") == pieces.count(" gota ")
    assert not set(text) & set("\ue002\ue003\ue004\ue005☐☒")


HIDDEN = "<w:r><w:rPr>%s</w:rPr><w:t>gota</w:t></w:r>"
ENTRIES = '<w:listEntry w:val="gota"/><w:listEntry w:val="asma"/>'
LIST = f'<w:ddList><w:result w:val="1"/>{ENTRIES}</w:ddList>'
BOX = f"<w:txbxContent>{paragraph(run('asma'))}</w:txbxContent>"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f'<w:fldSimple w:instr="MERGEFIELD D">{run("asma")}</w:fldSimple>', "asma"),
        (mark("begin") + run("IF gota") + mark("separate") + run("asma") + mark("end"), "asma"),
        (form_field(LIST), "asma"),
        (HIDDEN % "<w:vanish/>" + HIDDEN % '<w:rStyle w:val="Pista"/>' + run("asma"), "asma"),
        (HIDDEN % '<w:vanish w:val="0"/>', "gota"),
        (f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{run('gota')}</w:sdt>{run('asma')}", "asma"),
        (f"<w:Choice>{BOX}</w:Choice><w:Fallback>{BOX}</w:Fallback>", "asma"),
        (run("a") + '<w:r><w:br w:type="page"/><w:t>b</w:t><w:cr/><w:t>c</w:t></w:r>', "a\nb\nc"),
    ],
    ids=range(8),
)
def test_word_fields_and_hidden_text(content, text):
    style = '<w:style w:styleId="Pista"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles = f'<w:styles xmlns:w="{WORD_NAMESPACE}">{style}</w:styles>'
    assert text_of(word(paragraph(content), parts=[("styles.xml", styles)])) == text


@pytest.mark.parametrize(
    "part",
    [
        "<html><body>Neumon&iacute;a</body></html>",
        r"{\rtf1 Neumon\'eda}",
        word(paragraph(run("Neumonía"))),
        "MIME-Version: 1.0\nContent-Transfer-Encoding: quoted-printable\n\n<p>Neumon=C3=ADa</p>",
    ],
    ids=range(4),
)
def test_a_part_embedded_in_word(part):
    links = '<Relationships><Relationship Id="c" Target="/word/part"/></Relationships>'
    parts = [("_rels/document.xml.rels", links), ("part", part)]
    assert text_of(word('<w:altChunk w:id="c"/>', parts=parts)) == "Neumonía"


@pytest.mark.parametrize(
    ("data", "is_named"),
    [
        (pdf("Asma", drawing="36 399 10 10 re S "), True),
        (pdf("Asma", drawing="36 395 200 20 re S 300 700 10 10 re S "), False),
        (r"{\rtf1 {\field{\*\fldinst { FORMCHECKBOX }}{\fldrslt {}}} Asma}", True),
    ],
    ids=["pdf", "pdf with frames", "rtf"],
)
def test_check_boxes_that_cannot_be_read_are_named(caplog, data, is_named):
    assert text_of(data) == "Asma"
    assert ("check boxes" in caplog.text) == is_named


def test_what_word_leaves_out_is_named(caplog):
    header = f'<w:hdr xmlns:w="{WORD_NAMESPACE}">{paragraph(run("Hospital"))}</w:hdr>'
    assert text_of(word(paragraph(run("a"), "<w:blip/>"), parts=[("header1.xml", header)])) == "a"
    assert "with pictures" in caplog.text
    assert "page headers" in caplog.text


def test_html_shows_its_fields_and_not_what_is_hidden():
    page = '<p>Motivo: <input value="tos"><span style="display: none">gota</span></p>'
    assert text_of(page) == "Motivo: tos"


def test_a_pdf_forms_values_stand_by_their_labels():
    fields = [
        (200, 600, "/FT/Tx/V(Tos seca)"),
        (200, 560, "/FT/Ch/Ff 131072/Opt[[(1)(Asma)]]/V(1)"),
    ]
    data = pdf([(50, 600, "Motivo:"), (50, 560, "Juicio:")], fields=fields)
    assert text_of(data) == "Motivo: Tos seca\nJuicio: Asma"


LEFT = [(50, 500, "Antecedentes: no tiene"), (50, 486, "gota ni artritis.")]
RIGHT = [(320, 500, "Ingresa con una crisis"), (320, 486, "de asma leve.")]


@pytest.mark.parametrize("rotate", [False, True])
@pytest.mark.parametrize("drawn", [LEFT + RIGHT, [LEFT[0], RIGHT[0], LEFT[1], RIGHT[1]]])
def test_pdf_columns_are_read_in_turn(drawn, rotate):
    text = "Antecedentes: no tiene gota ni artritis.\nIngresa con una crisis de asma leve."
    assert text_of(pdf(drawn, rotate=rotate)) == text


def test_running_headers_cut_no_sentence():
    def page(number, y, text):
        return [
            (50, 800, "Hospital del Este"),
            (50, y, text),
            (50, 30, f"Reservado. Pág. {number}"),
        ]

    data = pdf(page(1, 80, "No hay signos de"), page(2, 740, "apendicitis."))
    assert text_of(data) == "Hospital del Este\nNo hay signos de\napendicitis.\nReservado."


def test_a_scans_stamp_is_not_its_text(caplog):
    with pytest.raises(CascadeError, match="it is a scan"):
        text_of(pdf([(50, 20, "Copia compulsada")], picture=True))
    assert text_of(pdf("Asma", picture=True)) == "Asma"
    assert "mostly a picture" in caplog.text
