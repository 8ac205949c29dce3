import dataclasses
import datetime
import logging

import numpy as np
import pandas as pd
import pytest

from cascade.errors import CascadeError
from cascade.labels.spelling import label_key, read_label_map, relabel
from cascade.note import Note, ReadOptions
from cascade.records.notes import read_notes


def one(record, **options):
    (note,) = read_notes([record], ReadOptions(**options))
    return note


def test_columns_are_found_under_spanish_names():
    record = {"ID_Nota": 7, "Nota Clínica": "a", "DIAGNOSTICO": " acné ", "CIE-10": "L70"}
    reader = read_notes([{**record, "Nº Historia": "01", "Paciente": "Ana", "Peso": 3}])
    assert reader.text_columns == ("Nota Clínica",)
    assert reader.columns["patient"] == "Nº Historia"
    assert reader.unused_columns == ("Paciente", "Peso")
    note = Note("7", "a", "acné", "L70", "01", identifiers=("Ana",), place="the notes, item 1")
    assert list(reader) == [dataclasses.replace(note, code_system="icd10")]


def test_two_possible_texts_are_both_named(tmp_path):
    with pytest.raises(CascadeError, match=r"'texto' and 'Nota' .* --text-column"):
        one({"texto": "a", "Nota": "b"})
    (tmp_path / "n.csv").write_text("text,text\na,b\n")
    with pytest.raises(CascadeError, match=r"'text' and 'text \(2\)'"):
        read_notes(tmp_path / "n.csv")


def test_sections_join_in_the_order_asked():
    record = {"Plan": "crema", "Exploración": "", "Motivo": "picor", "Edad": 30}
    note = one(record, text_columns=("motivo", "exploracion", "plan"), keep=("edad",))
    assert (note.id, note.text, note.kept) == ("1", "picor\ncrema", {"edad": "30"})


@pytest.mark.parametrize(
    "options",
    [
        {"text_columns": ("text", "Diagnóstico")},
        {"text_columns": ("cie10",)},
        {"label_column": "text"},
    ],
)
def test_the_answer_is_refused_as_text(options):
    with pytest.raises(CascadeError, match="can't be the text"):
        one({"text": "a", "diagnostico": "b", "cie10": "L70"}, **options)


@pytest.mark.parametrize("role", ["id", "label", "code"])
def test_notes_cannot_be_given_a_role_that_reports_show(role):
    with pytest.raises(CascadeError, match="named like a column of notes"):
        one({"nota": "a", "plan": "b"}, text_columns=("plan",), **{f"{role}_column": "nota"})


def test_an_unknown_column_lists_the_real_ones():
    with pytest.raises(CascadeError, match=r"no column 'dx'.*text, edad.*--label-column"):
        one({"text": "a", "edad": 1}, label_column="dx")


def test_python_sources():
    frame = pd.DataFrame(
        {"id": [1.0, np.nan], "text": ["a", None], "label": pd.array(["x", pd.NA], "string")}
    )
    expected = [("1", "a", "x"), ("2", "", None)]
    for source in (frame, frame.set_index("id"), frame.to_dict("records")):
        assert [(n.id, n.text, n.label) for n in read_notes(source)] == expected
    sections = ReadOptions(text_columns=("Motivo",))
    assert [note.text for note in read_notes(frame["text"], sections)] == ["a", ""]
    assert list(read_notes(iter([Note("9", "a")]))) == [Note("9", "a")]
    assert list(read_notes([])) == []
    with pytest.raises(CascadeError, match="from a dict"):
        read_notes({"text": "a"})


def test_a_folder_of_text_files(tmp_path, caplog):
    (tmp_path / "acné").mkdir()
    (tmp_path / "acné" / "a.TXT").write_bytes("Niño\r\ncon picor".encode("cp1252"))
    (tmp_path / "10.txt").write_bytes("Lesión".encode("utf-16"))
    (tmp_path / "2.txt").write_text("")
    (tmp_path / "2.ann").write_text("x")
    (tmp_path / "._2.txt").write_text("x")
    notes = read_notes(tmp_path, ReadOptions(label_column="folder"))
    assert [(n.id, n.text, n.label) for n in notes] == [
        ("2", "", None),
        ("10", "Lesión", None),
        ("acné/a", "Niño\ncon picor", "acné"),
    ]
    assert "left out 1 file not ending in .txt" in caplog.text


def dates(values, **options):
    records = [{"text": "a", "fecha": value} for value in values]
    return [note.date for note in read_notes(records, ReadOptions(**options), dates=True)]


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-25", "2024/3/25 10:30", "2024-03-25T23:00:00+01:00", "202403251030-0500"),
        *("25/03/2024", "25.3.2024 9:05", "3/25/2024", "25 de marzo de 2024", "25-Mar-2024"),
        *(45376, pd.Timestamp("2024-03-25 10:00")),
    ],
)
def test_date_forms(value):
    assert dates([value, None]) == [datetime.date(2024, 3, 25), None]


def test_day_and_month_are_never_guessed():
    assert dates(["03/04/2024", "25/04/2024"])[0] == datetime.date(2024, 4, 3)
    assert dates(["03/04/2024", "04/25/2024"])[0] == datetime.date(2024, 3, 4)
    assert dates(["03/04/24 9:00"], date_format="%d/%m/%y") == [datetime.date(2024, 4, 3)]
    with pytest.raises(CascadeError, match=r"item 1.*day or the month first.*--date-format"):
        dates(["03/04/2024", "05/04/2024"])
    with pytest.raises(CascadeError, match=r"item 2.*not a real date"):
        dates(["25/04/2024", "04/25/2024"])
    assert one({"text": "a", "fecha": "ayer"}).date is None


def labels(values, codes=None, **options):
    pairs = zip(values, codes or [None] * len(values), strict=True)
    return [note.label for note in relabel([Note("1", "a", *pair) for pair in pairs], **options)]


def test_spellings_merge_into_the_commonest(caplog):
    caplog.set_level(logging.INFO)
    given = ["ACNE  vulgar", "acné vulgar", "acne\u0301\xa0vulgar", "NA", None]
    assert labels(given) == ["acné vulgar"] * 3 + ["NA", None]
    assert "1 label that differ" in caplog.text
    assert labels(["Acne", "acné"]) == labels(["acné", "Acne"]) == ["acné"] * 2
    assert label_key("L70.0") != label_key("L7.00")


def test_labels_from_codes():
    codes = ["l40.0", "L400", "L40.5", "C4A.1", None]
    assert labels([None] * 5, codes, label_from="code") == ["L40.0"] * 2 + codes[2:]
    assert labels(["x"] * 5, codes, label_from="category") == ["L40"] * 3 + ["C4A", None]
    with pytest.raises(CascadeError, match="not one ICD-10 code"):
        labels(["x"], ["696.1"], label_from="category")
    with pytest.raises(CascadeError, match="--code-column"):
        labels(["x"], label_from="code")


@pytest.mark.parametrize(
    "content",
    [
        "from,to\nAcne juvenil,acné\notros,\n",
        "Nueva;Etiqueta\nacné;Acne juvenil\n;otros\n",
        "label,new_label\nAcne juvenil,acné\notros,\n",
    ],
)
def test_a_label_map_renames_and_removes(tmp_path, content):
    (tmp_path / "map.csv").write_text(content, encoding="cp1252")
    label_map = read_label_map(tmp_path / "map.csv")
    assert labels(["acné juvenil", "Otros", "nevus"], label_map=label_map) == [
        "acné",
        None,
        "nevus",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [("from,to\na,b\nA,c\n", "line 3.*already maps"), ("nevo,nevus\nx,y\n", "from and to")],
)
def test_a_bad_label_map(tmp_path, content, message):
    (tmp_path / "map.csv").write_text(content)
    with pytest.raises(CascadeError, match=message):
        read_label_map(tmp_path / "map.csv")


def test_dates_with_a_months_name():
    written = [
        "martes, 1º de octubre de 2024",
        "Oct 1, 2024 9:30",
        "01OCT2024:09:30:00",
        "1 oct 2024",
    ]
    assert dates(written) == [datetime.date(2024, 10, 1)] * 4
    with pytest.raises(CascadeError, match="has no day"):
        dates(["2024-10"])


def test_setiembre_is_a_month():
    assert dates(["1 de Setiembre del 2023", "01-set-2023"]) == [datetime.date(2023, 9, 1)] * 2


@pytest.mark.parametrize("header", ["RUT", "CURP"])
def test_chilean_and_mexican_headers(header):
    record = {"Fundamento clínico": "a", "Observaciones": "b", "HIPOTESIS DIAGNOSTICA": "gota"}
    note = one({**record, header: "X123"})
    assert (note.text, note.label, note.patient) == ("a", "gota", "X123")


def joined(rows, header=("id", "línea", "text", "label", "nhc")):
    records = [dict(zip(header, row, strict=False)) for row in rows]
    notes = read_notes(records, ReadOptions(join_rows=True))
    return [(note.id, note.text, [one.label for one in note.diagnoses]) for note in notes]


def test_rows_join_by_id_in_the_order_of_their_lines():
    rows = [("3", 10, "fin", ""), ("b", 1, "otra", "gota"), ("", 1, "sola"), ("3", 9, "de", "asma")]
    assert joined(rows) == [("3", "de\nfin", ["asma"]), ("b", "otra", ["gota"]), ("3", "sola", [])]


def test_a_row_for_each_diagnosis_joins_into_one_note():
    rows = [("a", "tos", "asma"), ("a", "tos", "gota")]
    assert joined(rows, ("id", "text", "label")) == [("a", "tos", ["asma", "gota"])]


def test_rows_that_cannot_be_joined(caplog):
    with pytest.raises(CascadeError, match=r"item 1: .*several patients"):
        joined([("a", 1, "uno", "", "p1"), ("a", 2, "dos", "", "p2")])
    with pytest.raises(CascadeError, match="--id-column"):
        joined([("uno",)], ("text",))
    assert len(list(read_notes([{"id": "a", "línea": n, "text": "b"} for n in (1, 2)]))) == 2
    assert "--join-rows would join: 1" in caplog.text


def test_diagnoses_alone_need_no_text():
    (note,) = read_notes([{"dx": "gota", "cie10": "M10"}], text=False)
    assert (note.text, note.label, note.code) == ("", "gota", "M10")


def test_a_message_names_the_argument_in_python():
    with pytest.raises(CascadeError, match=r"Check label_column .* pass skip_bad=True"):
        one({"text": "a", "label": {"b": 1}})
