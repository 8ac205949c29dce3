import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from openpyxl import Workbook

from cascade import Cascade, train
from cascade.cli.main import main
from cascade.errors import CascadeError
from cascade.labels.catalogues import load_catalogue, search_catalogue
from cascade.labels.ministry import fetch_tables

DIAGNOSES = "Diagnosticos_Tabla_Referencia_CIE10ES_2026.xlsx"
PROCEDURES = "Procedimientos_Tabla_Referencia_CIE10ES_2026.xlsx"
FLAGS = "Manifestación,Perinatal,Pediátrico,Obstétrico,Adulto,Mujer,Hombre,Poa_Exento"
HEADER = ["Código", "Descripción", "Nodo_Final", *FLAGS.split(","), "Dp_no principal", "Vcdp"]


def row(code, title, *flags):
    return [code, title, *(1 if name in flags else None for name in HEADER[2:])]


ROWS = [
    row("Cap.02", "Neoplasias"),
    row("C60-C63", "Neoplasias malignas de órganos genitales masculinos"),
    row("C61\xa0", "Neoplasia maligna de próstata (oficial)", "Nodo_Final", "Hombre"),
    row("J96", "Insuficiencia respiratoria"),
    row("T36.0", "Penicilinas"),
    row("T36.0X", "Penicilinas"),
    row("Z37.\xa00", "Con un nacido vivo", "Nodo_Final", "Mujer", "Poa_Exento", "Dp_no principal"),
]


def write(path, rows, year=2026, above=()):
    book = Workbook()
    book.active.title = f"ES{year} Nuevos"
    book.active.append(rows[0])
    book.active.append(rows[-1])
    sheet = book.create_sheet(f"ES{year} Completa + Marcadores")
    for each in (*above, *rows):
        sheet.append(each)
    book.save(path)
    return path


@pytest.fixture
def published(tmp_path):
    folder = tmp_path / "published"
    folder.mkdir()
    write(folder / DIAGNOSES, [HEADER, *ROWS])
    procedures = [["B2111ZZ", "Fluoroscopia coronaria"], ["0VT00ZZ", "Resección de próstata", 1]]
    write(folder / PROCEDURES, [["Código", "Descripción", "Hombre", "Mujer"], *procedures])
    return folder


@pytest.fixture
def mirror(published):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=published)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_diagnoses_have_their_official_titles_flags_and_edition(published, caplog):
    catalogue = load_catalogue(published / DIAGNOSES)
    assert (catalogue.system, catalogue.edition) == ("icd10", "CIE-10-ES 2026")
    assert list(catalogue.titles) == ["C61", "J96", "T36.0", "Z37.0"]
    assert catalogue.title("Z37.0") == "Con un nacido vivo"
    assert catalogue.flags["Z37.0"] == {"female", "poa_exempt", "not_principal"}
    assert list(filter(catalogue.is_final, catalogue.titles)) == ["C61", "Z37.0"]
    assert caplog.messages == []


def test_procedures_stay_procedures(published):
    catalogue = load_catalogue(published / PROCEDURES)
    assert (catalogue.system, list(catalogue.titles)) == ("icd10pcs", ["0VT00ZZ", "B2111ZZ"])
    assert catalogue.flags["0VT00ZZ"] == {"male"}


def test_an_older_edition_has_its_header_on_the_second_row(tmp_path):
    path = write(tmp_path / "tabla.xlsx", [HEADER, *ROWS], 2020, above=[["Tabla de referencia"]])
    catalogue = load_catalogue(path)
    assert (catalogue.edition, len(catalogue.titles)) == ("CIE-10-ES 2020", 4)


def test_a_damaged_row_is_named(tmp_path):
    path = write(tmp_path / "tabla.xlsx", [HEADER, *ROWS, row("¿?", "Nada")])
    with pytest.raises(CascadeError, match="row 9: this is not a CIE-10-ES code"):
        load_catalogue(path)


def test_fetched_tables_are_listed_and_searched_together(mirror, tmp_path, capsys):
    out = tmp_path / "tables"
    for arguments in (["fetch", "--out", out, "--mirror", mirror], ["list", out]):
        with pytest.raises(SystemExit, match="0"):
            main(["catalogue", *map(str, arguments)])
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert rows[1] == {"code": "J96", "title": "Insuficiencia respiratoria", "final": False}
    assert len(rows) == 6
    assert search_catalogue(out, "cáncer de próstata")[0].title.endswith("(oficial)")
    assert search_catalogue(out, "b2111zz") == [("B2111ZZ", "Fluoroscopia coronaria", True)]


@pytest.mark.parametrize(
    ("contents", "message"), [(None, "Could not download"), ("<html>", "something other")]
)
def test_a_failed_download_leaves_nothing(mirror, published, tmp_path, contents, message):
    (published / PROCEDURES).unlink()
    if contents:
        (published / PROCEDURES).write_text(contents)
    with pytest.raises(CascadeError, match=message):
        fetch_tables(tmp_path / "tables", mirror=mirror)
    assert [path.name for path in tmp_path.iterdir()] == ["published"]


def test_a_model_of_the_tables_codes_with_their_titles_and_rules(published, tmp_path):
    # As in the real table, most codes are finer than WHO's.
    knees = [row(f"M17.{end}", f"Gonartrosis {end}", "Nodo_Final") for end in (10, 11, 12, 30, 31)]
    write(published / DIAGNOSES, [HEADER, *ROWS, *knees])
    train(None, {"catalogue": published}, out=tmp_path / "model")
    for table in published.iterdir():
        table.unlink()
    model = Cascade.load(tmp_path / "model")
    note = "Diagnóstico: cáncer de próstata.\nProcedimientos: prostatectomía radical abierta."
    (record,) = model.predict([note])
    first = record.suggestions[0]
    assert (first.code, first.selected) == ("C61", True)
    assert first.label == "Neoplasia maligna de próstata (oficial)"
    assert [(each.code, each.label) for each in record.procedures if each.selected] == [
        ("0VT00ZZ", "Resección de próstata")
    ]
    assert "CIE-10-ES 2026" in model.manifest.model_dump_json()
