"""Tables, messages and bundles as record systems export them."""

import datetime
import decimal
import io
import json

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.notes import read_bytes, read_notes
from tests.records.documents import b64, cda, section


def read(content, file_name="", **options):
    data = content.encode() if isinstance(content, str) else content
    return list(read_bytes(data, ReadOptions(**options), file_name=file_name))


def texts(*arguments, **options):
    return [note.text for note in read(*arguments, **options)]


def workbook(*rows, formats=()):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            shown = dict(formats).get(number, "General")
            sheet.write_row(number, 0, row, book.add_format({"num_format": shown}) if row else None)
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    ['nota\na\n""\nb\n\n', "nota\r\na\r\n\r\nb\r\n", workbook(["nota"], ["a"], [], ["b"])],
    ids=range(3),
)
def test_an_empty_note_keeps_its_row(content):
    assert [(note.id, note.text) for note in read(content)] == [("1", "a"), ("2", ""), ("3", "b")]


def test_a_double_spaced_column_has_no_empty_notes():
    assert texts("nota\r\r\na\r\r\nb\r\r\n") == ["a", "b"]


@pytest.mark.parametrize("file_name", ["", "a.txt", "a.csv"])
def test_rows_with_no_header_are_never_one_note(file_name):
    with pytest.raises(CascadeError, match="needs a header row"):
        read("A1;7001;Tos seca y fiebre.\nA2;7002;Gota en el pie.\n", file_name)


@pytest.mark.parametrize("file_name", ["", "a.xls", "a.html"])
def test_a_table_saved_as_html(file_name):
    rows = "<tr><th>NHC</th><th>Informe</th></tr><tr><td>1</td><td>a<br>b</td></tr>"
    assert texts(f"<table>{rows}<tr><td>2</td><td>c</td></tr></table>", file_name) == ["a\nb", "c"]


def test_a_report_in_several_columns():
    table = "Motivo de ingreso;Antecedentes;Evolución;Juicio clínico\nTos;;Mejora;Asma\n"
    with pytest.raises(CascadeError, match="'Juicio clínico' could be a part of the text"):
        read(table)
    (note,) = read(table, label_column="Juicio clínico")
    assert (note.text, note.label) == ("Motivo de ingreso:\nTos\nEvolución:\nMejora", "Asma")
    (note,) = read(table, text_columns=("Evolución", "Juicio clínico"))
    assert (note.text, note.label) == ("Evolución:\nMejora\nJuicio clínico:\nAsma", None)
    assert texts("Anamnesis;Exploración\nTos;Sibilancias\n") == ["Tos\nSibilancias"]
    assert texts("Motivo;Exploración;Informe\na;b;c\n") == ["c"]


def test_icd9_codes_saved_as_numbers(caplog):
    rows = [["nota", "CIE-9"], ["a", 42], ["b", "042"], ["c", 250.1]]
    notes = read(workbook(*rows, formats={3: "000.00"}))
    assert [note.code for note in notes] == ["042", "042", "250.10"]
    assert "may have lost zeros" in caplog.text
    assert [note.code for note in read("nota;código\na;42\nb;7\n")] == ["42", "7"]


def test_a_parquet_folder_with_a_databases_types(tmp_path):
    for part in ("07", "08"):
        columns = {
            "texto": [part],
            "nhc": pyarrow.array([decimal.Decimal(5550)], pyarrow.decimal128(20, 6)),
            "fin": pyarrow.array([2**48], pyarrow.timestamp("ms")),
            "fecha": [datetime.date(2024, 3, 25)],
        }
        (folder := tmp_path / f"label={part}").mkdir()
        pyarrow.parquet.write_table(pyarrow.table(columns), folder / "part-0.snappy.parquet")
    (tmp_path / "_SUCCESS").touch()
    notes = [(note.text, note.label, note.patient) for note in read_notes(tmp_path)]
    assert notes == [("07", "07", "5550"), ("08", "08", "5550")]


def test_a_text_is_optional_where_only_codes_are_needed():
    rows = [[{"codes": "I10"}], [{"codes": "I10", "nota": "a"}]]
    assert [note.text for one in rows for note in read_notes(one, text=None)] == ["", "a"]


def result(*orders, patient="P1"):
    segments = ["MSH|^~\\&|AP|H|||20250301||ORU^R01|m|P|2.5", f"PID|1||{patient}"]
    for number, status, text in orders:
        segments += [f"OBR|1||{number}|BX{'|' * 21}{status}", f"OBX|1|TX|||{text}"]
    return "\r".join(segments) + "\r"


@pytest.mark.parametrize(
    ("statuses", "kept"), [("FC", "1"), ("CF", "0"), ("PF", "1"), ("FCC", "2"), ("FF", "01")]
)
def test_a_later_result_replaces_an_earlier_one(statuses, kept):
    messages = (result(("B1", status, number)) for number, status in enumerate(statuses))
    assert texts("".join(messages)) == list(kept)


def test_a_correction_leaves_other_orders_and_patients_alone():
    first = result(("B1", "F", "a"), ("B2", "F", "b")) + result(("B1", "F", "c"), patient="P2")
    assert texts(first + result(("B1", "C", "d"))) == ["b", "c", "d"]


@pytest.mark.parametrize("second", ["CARTA||^text^plain", "INF||^text^XML"])
def test_two_attachments_stay_apart(second):
    first = b64(cda(section("Fractura."))).rstrip("=")
    observations = (
        f"OBX|1|ED|INF||^text^XML^Base64^{first}\rOBX|2|ED|{second}^Base64^{b64('Alta.')}"
    )
    assert texts(result() + observations) == ["Fractura.\nAlta."]


def test_the_clinicians_of_an_order_are_known():
    segments = f"ORC{'|' * 12}71^Casa^Luz\rOBR{'|' * 32}72&Olmo&Paz&&&Dra\rOBX|1|TX|||a"
    assert read(result() + segments)[0].identifiers == ("P1", "Casa", "Luz", "Olmo", "Paz")


def bundle(*resources):
    return json.dumps({"resourceType": "Bundle", "entry": [{"resource": r} for r in resources]})


def test_a_fhir_document():
    inner = {"title": "Evolución", "text": {"div": "<div><p>Mejora.</p></div>"}}
    sections = [{"title": "Curso", "section": [inner]}, {"title": "Vacía"}]
    composition = {"resourceType": "Composition", "id": "c", "section": sections}
    assert texts(bundle(composition)) == ["Curso\nEvolución\nMejora."]


def test_a_referral_as_chiles_guide_shapes_it():
    request = {
        "resourceType": "ServiceRequest",
        "reasonCode": [
            {"coding": [{"system": "http://example.org/CSDerivadoParaCodigo", "code": "2"}]}
        ],
        "supportingInfo": [{"reference": "Condition/c"}, {"reference": "QuestionnaireResponse/q"}],
    }
    item = {"text": "Motivo", "answer": [{"valueString": "Dolor del pie."}]}
    answers = {"resourceType": "QuestionnaireResponse", "id": "q", "item": [{"item": [item]}]}
    condition = {"resourceType": "Condition", "id": "c", "code": {"coding": [{"code": "M10.9"}]}}
    (note,) = read(bundle(request, answers, condition))
    assert (note.text, note.code, note.secondary) == ("Dolor del pie.", "M10.9", ())
