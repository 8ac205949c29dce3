import datetime
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records import limits
from cascade.records.notes import read_notes
from cascade.records.tables import read_table

DAY = datetime.date(2024, 3, 4)
EXPECTED = [("007", "Niño con acné", "NA", DAY), ("8", "Placas", "psoriasis", DAY)]


def read(path, **options):
    notes = read_notes(path, ReadOptions(**options), dates=True)
    return [(note.id, note.text, note.label, note.date) for note in notes]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Léeme").append(["Exportado por admisión", "marzo"])
    sheet = book.create_sheet("Año 2024")
    header = [None, "ID", "Texto", "Diagnóstico", "Fecha"]
    for row in (
        ["Listado"],
        [],
        header,
        [None, 7, *EXPECTED[0][1:]],
        [],
        [None, 8.0, *EXPECTED[1][1:]],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    other = book.create_sheet("Otras")
    other.append(["text"])
    other.append(["Otra"])
    book.save(tmp_path / "notes.xlsx")
    return tmp_path / "notes.xlsx"


def test_the_sheet_with_the_notes_is_found_and_the_others_are_named(workbook, caplog):
    assert read(workbook) == EXPECTED
    assert "read sheet Año 2024, and not Léeme, Otras" in caplog.text


def test_a_sheet_is_chosen_by_name_or_number(workbook):
    assert read(workbook, sheet="otras") == read(workbook, sheet="4") == [("1", "Otra", None, None)]
    with pytest.raises(CascadeError, match=r"no sheet 'x'.*Léeme, Año 2024"):
        read(workbook, sheet="x")


def test_an_old_workbook():
    assert read(Path(__file__).parent / "data/notes.xls") == EXPECTED


def test_a_formula_gives_its_result_or_else_its_own_text(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "saved.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "uno\r\ndos_x0041_"])
        sheet.write_formula(2, 0, '="a"&"b"', None, "ab")
    assert [note.text for note in read_notes(tmp_path / "saved.xlsx")] == [
        "uno\r\ndos_x0041_",
        "ab",
    ]

    # openpyxl, and so pandas, saves any text that starts with = as a formula with no result.
    book = openpyxl.Workbook()
    for row in (["id", "text"], [1, "a"], [2, "=igual que ayer"], [3, None], [4, "=b"]):
        book.active.append(row)
    book.save(tmp_path / "made.xlsx")
    texts = [note.text for note in read_notes(tmp_path / "made.xlsx")]
    assert texts == ["a", "=igual que ayer", "", "=b"]


def test_a_workbook_that_unpacks_too_large_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_UNPACKED_BYTES", 1000)
    with pytest.raises(CascadeError, match="unpacks to more"):
        read(workbook)


def test_an_official_list(shared):
    table = read_table(shared / "data/lists/17codmun.xlsx")
    first = next(iter(table))
    assert (first.cells[table.find("nombre")], first.cells["CMUN"]) == (
        "Agurain/Salvatierra",
        "051",
    )
