import base64
import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.notes import read_notes

PEOPLE = (
    r"PID|1||007^^^H^MR~12345678Z^^^MI^NNESP||Peña^José^M|Ruiz|||||||^PRN^PH^^^^600111222",
    "NK1|1|de la O&de la&O^Inés",
    "PV1|1|O|||||4455^Sáez^Luz",
)


def message(*segments, number="m1", charset=""):
    header = rf"MSH|^~\&|HIS|H|||202403251030||MDM^T02|{number}|P|2.5||||||{charset}"
    return "\r".join([header, *segments]) + "\r"


def obx(value, kind="TX", status="F"):
    return f"OBX|1|{kind}|11506-3^Nota||{value}||||||{status}"


@pytest.fixture
def read(tmp_path):
    def notes(content, **options):
        (tmp_path / "export").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_notes(tmp_path / "export", ReadOptions(**options), dates=True))

    return notes


def test_the_usual_fields(read):
    (note,) = read(message(*PEOPLE, "DG1|1||L70.0^acné^I10", obx("Uno"), "NTE|1||Dos", obx("Tres")))
    assert (note.id, note.text, note.patient) == ("m1", "Uno\nDos\nTres", "007")
    assert (note.label, note.code, note.date) == ("acné", "L70.0", datetime.date(2024, 3, 25))
    assert set(note.identifiers) == {
        *("007", "12345678Z", "Peña", "José", "Ruiz", "600111222"),
        *("de la O", "de la", "Inés", "4455", "Sáez", "Luz"),
    }


FIRST, SECOND = message(obx("Niño")), message(obx("Acné"), number="m2")
FORMS = {
    "cr": FIRST + SECOND,
    "lf": (FIRST + "\r" + SECOND).replace("\r", "\n"),
    "crlf": (FIRST + SECOND).replace("\r", "\r\n"),
    "mllp": f"\x0b{FIRST}\x1c\r\x0b{SECOND[:-1]}\x1c\r",
    "batch": f"FHS|^~\\&\rBHS|^~\\&\r{FIRST}{SECOND}BTS|2\rFTS|1\r",
    "framed batch": f"\x0bBHS|^~\\&\r{FIRST}{SECOND}BTS|2\r\x1c\r",
    "framed pair": f"\x0b{FIRST}{SECOND}\x1c\r",
    "other signs": (FIRST + SECOND).replace("|", "#").replace("^", "*"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_envelope_reads_alike(read, form, encoding):
    notes = read(FORMS[form].encode(encoding))
    assert [(note.id, note.text) for note in notes] == [("m1", "Niño"), ("m2", "Acné")]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (r"a\.br\b\.sp2\c", "a\nb\nc"),
        ("a~b~~c", "a\nb\n\nc"),
        ("2 cm^2 & más", "2 cm^2 & más"),
        (r"\F\\S\\T\\R\\E\.br\E\ \H\ojo\N\ ", "|^&~\\.br\\ ojo "),
        (r"acn\XE9\ ni\XC3B1\o\X0D0A\fin", "acné niño\nfin"),
        (r"sí\no, C:\fotos\a", r"sí\no, C:\fotos\a"),
        ("línea\nDNI\notra", "línea\nDNI\notra"),
        ("par\rADD|tida", "partida"),
        ('""', ""),
    ],
)
def test_text_is_never_cut(read, value, text):
    assert read(message(obx(value, "FT")))[0].text == text


@given(st.text("|^~\\&.brFEX0 ñ\n", max_size=30).map(lambda text: f"a{text}z"))
def test_any_escaped_text_reads_back(tmp_path_factory, text):
    codes = {"|": "F", "^": "S", "~": "R", "\\": "E", "&": "T", "\n": ".br"}
    path = tmp_path_factory.getbasetemp() / "any.hl7"
    escaped = "".join(f"\\{codes[c]}\\" if c in codes else c for c in text)
    path.write_bytes(message(obx(escaped)).encode())
    assert [note.text for note in read_notes(path)] == [text]


def test_each_message_has_its_own_character_set(read):
    sets = [("8859/1", "latin-1"), ("UNICODE UTF-8", "utf-8"), ("8859/1", "utf-8")]
    content = b"".join(message(obx("Niño"), charset=name).encode(real) for name, real in sets)
    content += message(obx("5 €"), charset="8859/15").encode("iso8859-15")
    assert [note.text for note in read(content)] == ["Niño"] * 3 + ["5 €"]
    wrong = message(obx("Niño"), charset="UNICODE UTF-8").encode("latin-1")
    with pytest.raises(CascadeError, match=r"message 1.*--encoding"):
        read(wrong)
    assert read(wrong, encoding="cp1252")[0].text == "Niño"


def test_fields_can_be_remapped(read):
    content = message(*PEOPLE, "OBR|1||F9|L40^psoriasis", obx("Uno"), "NTE|1||Dos", "ZNT|a^b")
    (note,) = read(
        content,
        text_columns=("obx-5", "ZNT.1"),
        id_column="OBR-3",
        label_column="OBR-4",
        code_column="OBR-4",
        patient_column="PID-5.2",
        keep=("PV1-2", "MSH-9"),
    )
    assert (note.id, note.text, note.patient) == ("F9", "Uno\na^b", "José")
    assert (note.label, note.code) == ("psoriasis", "L40")
    assert note.kept == {"PV1-2": "O", "MSH-9": "MDM^T02"}
    with pytest.raises(CascadeError, match="can't be the text"):
        read(content, text_columns=("DG1-4",))
    with pytest.raises(CascadeError, match="HL7 fields, such as OBX-5"):
        read(content, text_columns=("Motivo",))


def test_label_and_code_come_from_the_principal_diagnosis(read):
    (note,) = read(message("DG1|1||L70^acné", "DG1|2||L40|psoriasis" + "|" * 11 + "1", obx("a")))
    assert (note.label, note.code) == ("psoriasis", "L40")


def test_what_is_not_text_is_counted(read, caplog):
    plain = base64.b64encode("Niño".encode()).decode()
    notes = read(
        message(obx("^AP^PDF^Base64^JVBERi0x", "ED"), obx("JVBERi0x"), obx("37", "NM"))
        + message(obx(f"^text^plain^Base64^{plain}", "ED"), obx("de otro", status="W"))
        + "BTS|3"
    )
    assert [note.text for note in notes] == ["", "Niño"]
    for notice in ("not read: 2", "of the text: 1", "empty notes: 1", "left out: 1", "declares 3"):
        assert notice in caplog.text


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (message(obx("a"), "SECRETO suelto"), "not a segment"),
        ("MSH|^~\\&|SECRETO\r", "ends before"),
        ("\x0b" + message(obx("SECRETO")), "frame is not closed"),
        (message("PID|1||1", obx("SECRETO"), "PID|2||2", obx("b")), "several patients"),
        (message(obx("SECRETO ñ"), charset="EBCDIC"), "MSH-18"),
    ],
)
def test_a_bad_message_is_named_or_skipped(read, bad, cause):
    content = f"{FIRST}{bad}\x0b{SECOND}\x1c\r".encode("cp1252")
    with pytest.raises(CascadeError, match=f"message 2: .*{cause}") as stop:
        read(content)
    assert "SECRETO" not in str(stop.value)
    assert [note.text for note in read(content, skip_bad=True)] == ["Niño", "Acné"]


@pytest.mark.parametrize("suffix", [".hl7", ".txt"])
def test_a_folder_of_messages(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_bytes(FIRST.encode())
    (tmp_path / f"b{suffix}").write_bytes(SECOND.encode("cp1252"))
    assert [note.text for note in read_notes(tmp_path)] == ["Niño", "Acné"]


def test_the_public_samples(shared):
    folder = shared / "data/hl7"
    (note,) = read_notes(folder / "ms_MDM-T02-03.hl7")
    assert len(note.text.split("\n")) == 29
    assert {"Clark", "Frederick", "Woolfson", "3196695816"} <= set(note.identifiers)
    assert "O157:H7 & other" in next(iter(read_notes(folder / "ms_ORU-R01-01.hl7"))).text
    assert len(list(read_notes(folder))) == 6
    (note,) = read_notes(folder / "ms_Diagnostic_Imaging_Report.ccda")
    assert note.text.startswith("Indications for Procedure\nSuspected lung tumor\nHistory\n")
    assert {"Adam", "Everyman", "12345", "Seven"} <= set(note.identifiers)


def dg1(coded, kind="", priority="", action=""):
    return f"DG1|1||{coded}|||{kind}{'|' * 9}{priority}{'|' * 6}{action}"


@pytest.mark.parametrize(
    "others",
    [
        dg1("R06^disnea", "A", "1"),
        dg1("R06^disnea", "W"),
        dg1("R06^disnea", "F", "0"),
        dg1("R06^disnea", "F", "10"),
        dg1("R06^disnea", "F", "1", "D"),
        dg1("", "F", "1"),
    ],
)
def test_which_diagnosis_is_the_principal(read, others):
    (note,) = read(message(others, dg1("J45^asma", "F", "2"), obx("a")))
    assert note.diagnoses[0] == ("asma", "J45")


@pytest.mark.parametrize(
    ("coded", "code", "system"),
    [
        ("R96^asma^ICPC2", "R96", "icpc2"),
        ("A12^asma^99LOCAL", "A12", "other"),
        ("A12^asma^99LOCAL^J45^Asma bronquial^I10", "J45", "icd10"),
        ("^^^J45^asma^CIE10", "J45", "icd10"),
        ("J45^asma", "J45", None),
    ],
)
def test_the_coding_system_and_the_alternate_code(read, coded, code, system):
    (note,) = read(message(dg1(coded), obx("a")))
    assert (note.label, note.code, note.code_system) == ("asma", code, system)


def test_a_note_never_mixes_code_systems(read, caplog):
    content = message(dg1("J45^asma^I10"), dg1("T92^gota^ICPC2"), dg1("I10", action="D"), obx("a"))
    assert read(content, all_diagnoses=True)[0].diagnoses == (("asma", "J45"), ("gota", None))
    assert "another system" in caplog.text


def test_iso_ir100_and_local_escapes(read, caplog):
    content = message(obx("Ni\\Zb1\\ño"), charset="ISO IR100").encode("latin-1")
    assert read(content)[0].text == "Niño"
    assert "own escapes" in caplog.text


def document(event, number, text=None, parent="", status=""):
    txa = f"TXA|1|DS{'|' * 10}{number}|{parent}{'|' * 6}{status}"
    return message(txa, *([obx(text)] if text else [])).replace("T02", event)


@pytest.mark.parametrize(
    ("later", "texts"),
    [
        (document("T10", "c", "nuevo", parent="a"), ["otro", "nuevo"]),
        (document("T10", "a", "nuevo", parent="a"), ["otro", "nuevo"]),
        (document("T09", "c", parent="a"), ["otro"]),
        (document("T11", "a"), ["otro"]),
        (document("T08", "a", "editado") + document("T04", "a", "firmado"), ["otro", "firmado"]),
        (document("T03", "a"), ["viejo", "otro"]),
        (document("T03", "a", status="OB"), ["otro"]),
        (document("T06", "c", "adenda", parent="a"), ["viejo", "otro", "adenda"]),
    ],
    ids=range(8),
)
def test_a_later_message_revises_a_document(read, later, texts):
    content = document("T02", "a", "viejo") + document("T02", "b", "otro") + later
    assert [note.text for note in read(content)] == texts


def test_a_character_may_have_an_escape_for_each_byte(read):
    (note,) = read(message(obx(r"Ni\XC3\\XB1\o Ib\XE1\\XF1\ez")))
    assert note.text == "Niño Ibáñez"


@pytest.mark.parametrize(("cancelled", "left"), [("1^RAD", ["lab"]), ("1", [])])
def test_two_applications_may_number_their_documents_alike(read, cancelled, left):
    sent = [message(f"TXA{'|' * 12}1^{name.upper()}", obx(name)) for name in ("lab", "rad")]
    cancellation = message(f"TXA{'|' * 12}{cancelled}").replace("T02", "T11")
    assert [note.text for note in read("".join([*sent, cancellation]))] == left
