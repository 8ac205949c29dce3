import datetime
import html
import io
import json
import tempfile

import pypdf
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records import limits
from cascade.records.formats import xlsx
from cascade.records.notes import read_bytes, read_notes
from tests.records.documents import b64, cda, document_reference, pdf, run, section, word

TEXT = "Vino Inés Peña.\nLesión <1 mm"
RTF = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Vino \b In\'e9s\b0\~Pe\-\u241?a.\par Lesi\'f3n <1 mm}"
HTML = "<div>Vino <b>In&eacute;s</b>&nbsp;Pe<i>&#241;</i>a.<br>Lesión\n <1 mm</div>"
MAKERS = {
    "rtf": RTF.encode,
    "html": f"<html><head><title>x</title></head><body>{HTML}</body></html>".encode,
    "docx": lambda: word(
        f"<w:p>{run('Vino Inés Peña.')}<w:r><w:br/></w:r>{run('Lesión &lt;1 mm')}</w:p>"
    ),
    "pdf": lambda: pdf(*TEXT.split("\n")),
    "xml": cda(
        section("<paragraph>Vino Inés <content>Peña</content>.</paragraph>Lesión &lt;1 mm")
    ).encode,
}


@pytest.fixture(scope="module")
def files():
    return {suffix: make() for suffix, make in MAKERS.items()}


def text_of(cell):
    (note,) = read_notes([cell])
    return note.text


def texts(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return [note.text for note in read_bytes(data, ReadOptions(**options))]


def hl7(*observations):
    return "\r".join([r"MSH|^~\&|||||||ORU^R01|m1|P|2.5", *(f"OBX|1|{o}" for o in observations)])


@pytest.mark.parametrize("suffix", MAKERS)
def test_a_document_reads_alike_wherever_it_stands(files, suffix, tmp_path):
    data = files[suffix]
    (tmp_path / f"n1.{suffix}").write_bytes(data)
    for source in (tmp_path, tmp_path / f"n1.{suffix}"):
        assert [(note.id, note.text) for note in read_notes(source)] == [("n1", TEXT)]
    encoded = b64(data)
    pieces = [encoded[start : start + 64] for start in range(0, len(encoded), 64)]
    for carrier in (
        data,
        f"id,text\n1,{encoded}\n",
        hl7(f"ED|||^AP^^Base64^{encoded}"),
        hl7(f"ED|||^AP^^Hex^{data.hex()}"),
        hl7(*(f"ED|||^AP^^Base64^{piece}" for piece in pieces)),
        hl7(*(f"TX|||{piece}" for piece in pieces)),
        json.dumps(document_reference("d", data, "application/octet-stream")),
        *(
            []
            if suffix == "xml"
            else [cda(f'<nonXMLBody><text representation="B64">{encoded}</text></nonXMLBody>')]
        ),
    ):
        assert texts(carrier) == [TEXT]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (RTF, TEXT),
        (HTML, TEXT),
        (html.escape(HTML), TEXT),
        (b64(TEXT), TEXT),
        (f"Antes\n{RTF}{RTF} después", f"Antes\n{TEXT}\n{TEXT}\ndespués"),
        (r"{\rtf1 bien \u-10179?\u-8704? cortad", "bien 😀 cortad"),
        ("Vino In&eacute;s  &amp; R&D;", "Vino Inés  & R&D;"),
        ("uno <b>dos</b>\ntres <mitad y >5 <NOMBRE>", "uno dos\ntres <mitad y >5 <NOMBRE>"),
        ("<table><tr><td>Ana<br>Gil</td><td>3</td></tr></table><!-- x -->", "Ana\nGil: 3"),
        ("<p class=MsoNormal>a<o:p></o:p></p><style>p{}</style><P>b", "a\nb"),
        ("<html><head><title>a</title><body>b", "b"),
        ("<div>" * 2000 + "hondo", "hondo"),
    ],
    ids=range(12),
)
def test_markup_in_a_cell(cell, text, caplog):
    assert text_of(cell) == text
    assert "read as their plain text: 1" in caplog.text


@pytest.mark.parametrize(
    "cell",
    [
        *("Breslow <1 mm y >5", "{sin} ulceración", "a <b y c> d", "<ana@x.es> H&E; a&not b"),
        *(
            "p <0,05 <p 10",
            "electroencefalografia",
            "ESTERNOCLEIDOMASTOIDEO",
            "uno\ndos\ntres\ncuatro",
        ),
        *("1234567890123456", "Dermatitis/Psoriasis", r"C:\rtf {\b}", "<script>a</script>"),
    ],
)
def test_plain_text_is_untouched(cell, caplog):
    assert text_of(cell) == cell
    assert not caplog.text


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("abñÉ<>&{}\\/;#1€", min_size=1, max_size=8), min_size=1, max_size=5))
def test_any_words_read_back_from_markup(words):
    text = " ".join(words)
    escaped = "".join(c if c.isalnum() and c.isascii() else rf"\u{ord(c)}?" for c in text)
    assert text_of(f"<p>{html.escape(text)}</p>") == text_of(rf"{{\rtf1 {escaped}}}") == text


def test_each_section_has_its_own_markup():
    (note,) = read_notes([{"a": b64(RTF), "b": "<p>fin</p>"}], ReadOptions(text_columns=("a", "b")))
    assert note.text == f"{TEXT}\nfin"


def test_rtf_that_is_cut_at_a_fixed_length():
    pieces = [RTF[:61], RTF[61:]]
    assert texts(
        hl7(*("FT|||" + p.replace("\\", "\\E\\").replace("~", "\\R\\") for p in pieces))
    ) == [TEXT]
    rows = [{"id": "n", "text": piece} for piece in pieces]
    assert [note.text for note in read_notes(rows, ReadOptions(join_rows=True))] == [TEXT]


def test_what_follows_an_attachment_is_no_part_of_it():
    rtf, plain = b64(r"{\rtf1 uno  }".ljust(15)), b64("dos".ljust(6, "s"))
    values = [f"ED|||^^^Base64^{rtf}", "TX|||Normal", *[f"ED|||^^^Base64^{plain}"] * 2]
    assert texts(hl7(*values)) == ["uno\nNormal\ndossss\ndossss"]


def test_word_gives_what_is_on_the_page():
    changes = f"<w:ins>{run('nuevo')}</w:ins><w:del><w:r><w:delText>viejo</w:delText></w:r></w:del>"
    control = f"<w:sdt><w:sdtContent><w:p>{run('campo')}</w:p></w:sdtContent></w:sdt>"
    table = f"<w:tbl><w:tr><w:tc><w:p>{run('celda')}</w:p></w:tc></w:tr></w:tbl>"
    assert texts(word(f"<w:p>{changes}</w:p>{control}{table}")) == ["nuevo\ncampo\ncelda"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_cda_header(encoding):
    narrative = '<list><item>a</item><item>b<content revised="delete">c</content></item></list>'
    (note,) = read_bytes(cda(section(narrative)).encode(encoding), dates=True)
    assert (note.text, note.patient, note.date) == ("a\nb", "0071", datetime.date(2024, 3, 25))
    assert set(note.identifiers) == {"Inés", "Peña", "Sáez", "0071", "600111222"}


def test_a_scan_says_so(tmp_path, caplog):
    scan = pdf("")
    with pytest.raises(CascadeError, match=r"the upload: it is a scan.*OCR"):
        texts(scan)
    assert texts(hl7(f"ED|||^AP^PDF^Base64^{b64(scan)}")) == [""]
    assert texts(pdf("uno", "")) == ["uno"]
    assert "Attachments (it is a scan" in caplog.text
    assert "pages that have no text layer" in caplog.text
    (tmp_path / "a.pdf").write_bytes(scan)
    (tmp_path / "b.txt").write_text("dos")
    assert [note.id for note in read_notes(tmp_path, ReadOptions(skip_bad=True))] == ["b"]


def test_a_pdf_needs_no_password_only_if_it_opens_without_one(files):
    def locked(password):
        writer, data = pypdf.PdfWriter(clone_from=io.BytesIO(files["pdf"])), io.BytesIO()
        writer.encrypt(password, "dueño", algorithm="AES-128")
        writer.write(data)
        return data.getvalue()

    assert texts(locked("")) == [TEXT]
    with pytest.raises(CascadeError, match="with a password"):
        texts(locked("clave"))


def test_a_printed_copy_is_not_read_twice(files, tmp_path, caplog):
    attached = f"ED|||^AP^PDF^Base64^{b64(files['pdf'])}"
    assert texts(hl7(*(f"TX|||{line}" for line in TEXT.split("\n")), attached)) == [TEXT]
    assert texts(hl7("TX|||Ver adjunto", attached)) == [f"Ver adjunto\n{TEXT}"]
    for name, data in {"a.pdf": files["pdf"], "a.txt": b"uno", "b.xml": b"<other/>"}.items():
        (tmp_path / name).write_bytes(data)
    assert [note.text for note in read_notes(tmp_path)] == ["uno"]
    assert "left out 2 files" in caplog.text


def test_xml_entities_are_never_expanded(tmp_path):
    (tmp_path / "local").write_text("SECRETO")
    for entity in ('"SECRETO"', f'SYSTEM "{(tmp_path / "local").as_uri()}"'):
        doctype = f"<!DOCTYPE ClinicalDocument [<!ENTITY e {entity}>]>"
        for data in (cda(section("&e;"), doctype), word(f"<w:p>{run('&e;')}</w:p>", doctype)):
            with pytest.raises(CascadeError, match="declares entities"):
                texts(data)


@pytest.mark.parametrize(
    ("limit", "suffix"), [("WORD_UNPACKED_BYTES", "docx"), ("DOCUMENT_BYTES", "pdf")]
)
def test_a_document_past_a_limit(files, monkeypatch, limit, suffix):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(CascadeError, match="the limit of 100 bytes"):
        texts(files[suffix])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.sampled_from(list(MAKERS)), st.floats(0, 1), st.integers(0, 300), st.binary(max_size=4))
def test_a_damaged_document_gives_a_note_or_a_message(files, suffix, where, lost, noise):
    start = int(where * len(files[suffix]))
    try:
        assert all(
            text.encode() is not None
            for text in texts(files[suffix][:start] + noise + files[suffix][start + lost :])
        )
    except CascadeError as error:
        assert "the upload" in str(error)
        assert "Vino" not in str(error)


def test_an_upload_is_never_a_path_and_touches_no_disk(tmp_path, monkeypatch):
    (tmp_path / "n.csv").write_text("text\nuno\n")
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["text", "a" * 100])
    monkeypatch.setattr(xlsx, "_TEXTS_IN_MEMORY_BYTES", 1)
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    assert texts(data.getvalue()) == ["a" * 100]
    for prose in (str(tmp_path / "n.csv"), "-", "hf:a/b"):
        assert texts(prose) == [prose]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r"{\rtf1\mac Mu\'96oz}", "Muñoz"),
        (r"{\rtf1\mac\ansicpg10000 Mu\'96oz}", "Muñoz"),
        (r"{\rtf1\pca Mu\'a4oz}", "Muñoz"),
        (r"{\rtf1\ansi\ansicpg0 Mu\'f1oz}", "Muñoz"),
        (r"{\urtf1\ansi \b Muñoz\b0}", "Muñoz"),
        (r"{\\rtf1\\ansi Mu\\'f1oz\\par\r\nCrece}", "Muñoz\nCrece"),
        (r"{\rtf1 Es {\deleted\revauthdel1 g\'f3ta}asma\v  id\v0  leve}", "Es asma leve"),
        (r"{\rtf1\viewkind4 C:\\v uno}", r"C:\v uno"),
        ("<p>Mu&amp;ntilde;oz &amp;lt;</p>", "Muñoz &lt;"),
        ("Mu&amp;ntilde;oz", "Muñoz"),
        ("<div contenteditable>Muñoz<input checked disabled></div>", "Muñoz"),
        ("<strong class='a'>Muñoz", "Muñoz"),
        ("<p>4x10<sup>3</sup> en 2 cm<sup>2</sup></p>", "4x10^3 en 2 cm2"),
        (f"data:text/html; charset=utf-8;base64,{b64('<p>Vino Muñoz</p>')}", "Vino Muñoz"),
    ],
)
def test_markup_as_editors_and_databases_write_it(cell, text):
    assert text_of(cell) == text
