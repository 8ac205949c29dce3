"""The lists' layouts are those of the published files; their entries are our own."""

import functools
import http.server
import threading

import openpyxl
import pytest

from cascade.deidentify.official_lists import read_lists
from cascade.deidentify.running import lists_fingerprint
from cascade.errors import CascadeError


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


@pytest.fixture
def published(tmp_path):
    folder = tmp_path / "published"
    folder.mkdir()
    names = [["Frecuencias de nombres"], [], ["Orden", "Nombre", "Frecuencia"]]
    workbook(
        folder / "nombres_por_edad_media.xlsx",
        Hombres=[*names, ["1", "JOSE", 9], ["2", "NA", 8]],
        Mujeres=[*names, ["1", "NEREA", 7], ["2", "NAN", 6]],
    )
    surnames = [["Apellidos"], [None, None, "Apellido 1º"], ["Orden", "Apellido", "Total", "Total"]]
    # A workbook is told by its contents, so this stands in for INE's older format.
    workbook(
        folder / "apellidos_frecuencia.xls",
        Comunes=[*surnames, [1, "IBAÑEZ", 9, 9]],
        Raros=[*surnames, [2, "ZUQUI", 20, ".."]],
    )
    towns = [["Municipios"], ["CMUN", "NOMBRE"], ["1", "Agurain/Salvatierra"], ["2", "Coruña, A"]]
    workbook(folder / "17codmun.xlsx", DIC17=towns, Hoja1=[])
    workbook(folder / "CNH_2024.xlsx", DIRECTORIO=[["CCN", "Nombre Centro"], [1, "Hospital Zuca"]])
    crea = (
        "  Orden\tFrec.absoluta\r\n  1.\tjosé \t9,999,518 \t 6.5 \r\n  2.\thospital\t99 \t 1.0 \r\n"
    )
    (folder / "10000_formas.TXT").write_bytes(crea.encode("latin-1"))
    return folder


@pytest.fixture
def mirror(published):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = functools.partial(Quiet, directory=published)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_reads_each_layout_without_notices(published, caplog):
    with caplog.at_level("INFO"):
        lists = read_lists(published)
    assert lists.given_names == {"JOSE", "NA", "NEREA", "NAN"}
    assert lists.surnames == {"IBAÑEZ", "ZUQUI"}
    assert lists.places == {"Agurain", "Salvatierra", "Coruña", "A Coruña"}
    assert lists.hospitals == {"Hospital Zuca"}
    assert lists.frequent_words == {"josé", "hospital"}
    assert caplog.text == ""


def test_reads_the_real_files(shared):
    lists = read_lists(shared / "data" / "lists")
    assert {"ANTONIO", "MARIA CARMEN", "NA", "NAN"} <= lists.given_names
    assert {"GARCIA", "MOUTEIRA"} <= lists.surnames
    assert "A Coruña" in lists.places
    assert len(lists.hospitals) > 800
    assert len(lists.frequent_words) == 10_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_reads_own_lists_however_they_were_saved(tmp_path, encoding):
    (tmp_path / "Deny.TXT").write_bytes("# staff\r\n Ibáñez, Inés \r\n\r\nPeña".encode(encoding))
    (tmp_path / "allow.txt").touch()
    assert read_lists(tmp_path).deny == {"Ibáñez, Inés", "Peña"}


def test_says_which_files_it_did_not_read(published, caplog):
    (published / "staff.txt").write_text("Ana")
    read_lists(published)
    assert "staff.txt" in caplog.text


def test_mistakes_are_explained(tmp_path):
    with pytest.raises(CascadeError, match="not a folder"):
        read_lists(tmp_path / "missing")
    with pytest.raises(CascadeError, match="holds no word list"):
        read_lists(tmp_path)
    (tmp_path / "apellidos.csv").write_text("a,b\n1,2\n")
    with pytest.raises(CascadeError, match="no column Apellido"):
        read_lists(tmp_path)


def test_the_fingerprint_follows_contents_and_roles(tmp_path):
    (tmp_path / "allow.txt").write_text("Ana")
    first = lists_fingerprint(tmp_path)
    (tmp_path / "README.md").write_text("Our lists")
    assert lists_fingerprint(tmp_path) == first
    deny = (tmp_path / "allow.txt").rename(tmp_path / "deny.txt")
    second = lists_fingerprint(tmp_path)
    deny.write_text("Eva")
    assert len({first, second, lists_fingerprint(tmp_path)}) == 3


def test_fetched_lists_serve_the_paper_profile(cli, mirror, tmp_path):
    out = tmp_path / "lists"
    out.mkdir()
    (out / "deny.txt").write_text("azul")
    assert cli("lists", "fetch", "--out", out, "--mirror", mirror).status == 0
    (tmp_path / "notes.csv").write_text("text\nJosé Ibáñez 3 azul\n", "utf-8")
    outcome = cli("anonymize", tmp_path / "notes.csv", "--profile", "paper", "--lists", out)
    assert "José [Entidad]  [Entidad]" in outcome.out


@pytest.mark.parametrize(
    ("served", "message"), [(None, "Could not download"), ("<html>Moved</html>", "other than")]
)
def test_a_failed_fetch_leaves_nothing(cli, mirror, published, tmp_path, served, message):
    broken = published / "CNH_2024.xlsx"
    broken.write_text(served) if served else broken.unlink()
    outcome = cli("lists", "fetch", "--out", tmp_path / "lists", "--mirror", mirror)
    assert outcome.status == 2
    assert message in outcome.err
    assert list(tmp_path.iterdir()) == [published]


def test_a_mistyped_mirror_is_explained(cli, tmp_path):
    outcome = cli("lists", "fetch", "--out", tmp_path / "lists", "--mirror", "http://[127.0.0.1")
    assert outcome.status == 2
    assert "is not a valid web address" in outcome.err
