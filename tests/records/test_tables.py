import csv
import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records import decoding, limits
from cascade.records.formats import json_files
from cascade.records.notes import read_notes
from cascade.records.tables import read_table

NOTES = [
    ("007", 'Placas en codos, con "picor"; 2,5 cm', "psoriasis"),
    ("3E+132", "Niño con acné.\nSegunda línea", "acné"),
    ("NA", "NA", "NA"),
]
HEADER = ("id", "texto", "diagnóstico")
RECORDS = [dict(zip(HEADER, note, strict=True)) for note in NOTES]


def as_csv(rows=(HEADER, *NOTES), separator=",", ending="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue().replace("\n", ending)


def read(path, **options):
    return [(n.id, n.text, n.label) for n in read_notes(path, ReadOptions(**options))]


@pytest.fixture
def save(tmp_path):
    def write(content, name="notes.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


SAVED_CSV = {
    "clean": as_csv(),
    "semicolons": as_csv(separator=";"),
    "tabs": as_csv(separator="\t"),
    "bars": as_csv(separator="|"),
    "sep line": "sep=;\r\n" + as_csv(separator=";"),
    "crlf": as_csv(ending="\r\n"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "titles": "Notas\nExportado el 3 de marzo, por admisión\n\n" + as_csv(),
    "padded titles": "Informe;;\nFecha:;3/3/2024;\n;;\n" + as_csv(separator=";"),
    "empty rows": as_csv([HEADER, (), NOTES[0], ("", "", ""), *NOTES[1:], (" ",), ()]),
    "loud header": as_csv([(" ID ", "TEXTO", "Diagnostico"), *NOTES]),
    "spare separator": as_csv([(*row, "") for row in (HEADER, *NOTES)]),
    "pandas index": as_csv([("", *HEADER), *((n, *note) for n, note in enumerate(NOTES))]),
    "two exports joined": as_csv([HEADER, NOTES[0]]) + as_csv([HEADER, *NOTES[1:]]),
    "total row": as_csv([HEADER, *NOTES, ("Total", "", "3")]),
}
SAVED_JSON = {
    "lines": "\n".join(map(json.dumps, RECORDS)),
    "blank lines": "\r\n\r\n".join(map(json.dumps, RECORDS)) + "\r\n",
    "list": json.dumps(RECORDS),
    "indented": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped": json.dumps({"exported": "hoy", "notas": RECORDS}),
    "columns": json.dumps({key: [record[key] for record in RECORDS] for key in HEADER}),
    "pandas": json.dumps({k: {n: r[k] for n, r in enumerate(RECORDS)} for k in HEADER}),
    "split": json.dumps({"columns": HEADER, "index": [0, 1, 2], "data": NOTES}),
    "keys vary": json.dumps([{k.upper(): v for k, v in RECORDS[0].items()}, *RECORDS[1:]]),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", SAVED_CSV)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(save, form, encoding):
    assert read(save(SAVED_CSV[form].encode(encoding))) == NOTES


@pytest.mark.parametrize("name", ["notes.json", "notes"])
@pytest.mark.parametrize("form", SAVED_JSON)
def test_every_json_layout_reads_alike(save, form, name):
    assert read(save(SAVED_JSON[form], name)) == NOTES


@pytest.mark.parametrize("name", ["A [1] (copia) ñ*.CSV", "a.csv.txt", "a.xls", "-a", "%s{0}.tsv"])
def test_the_file_name_does_not_matter(save, name):
    assert read(save(as_csv(), name)) == NOTES


@pytest.mark.parametrize("content", [as_csv(separator=";"), SAVED_JSON["lines"]])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode("cp1252"))))
    assert read("-") == NOTES


@pytest.mark.parametrize(
    "text", ["Placas en codos, con picor", "Anamnesis:\nAcné, leve.\nSin fiebre, bien.\n", "[1] a"]
)
def test_prose_in_a_text_file_is_one_note(save, text):
    assert read(save(text, "nota 1.txt"), text_columns=("Motivo",)) == [("nota 1", text, None)]


def test_a_column_of_labels_keeps_its_commas(save):
    labels = ["Dermatitis, no especificada", "Acné, vulgar", "Nevus; otro, atípico"]
    table = read_table(save("\n".join(["Etiqueta", *labels])), header_hints=["etiqueta"])
    assert [row.cells[table.find("label", "etiqueta")] for row in table] == labels


def test_a_header_is_found_without_hints_and_its_repeats_are_numbered(save):
    table = read_table(
        save("Apellidos,,,\n,,1º,2º\nOrden,Apellido,Total,Total\n1,GIL,9,8\n2,NA,7,6")
    )
    assert table.columns == ["Orden", "Apellido", "Total", "Total (2)"]
    assert [row.cells["Apellido"] for row in table] == ["GIL", "NA"]


def test_unquoted_tsv_keeps_its_quotes(save):
    assert read(save('id\ttext\n1\t"Pica" mucho\n'))[0][1] == '"Pica" mucho'


def test_a_key_that_appears_late_is_found(save):
    records = [{"text": "a"}] * 1500 + [{"text": "b", "label": "acné"}]
    reader = read_notes(save("\n".join(map(json.dumps, records)), "notes.jsonl"))
    assert reader.columns == {"label": "label"}
    assert list(reader)[-1].label == list(read_notes(iter(records)))[-1].label == "acné"


@pytest.mark.parametrize("padding", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_sample_may_end_inside_a_character(save, monkeypatch, encoding, padding):
    monkeypatch.setattr(decoding, "SAMPLE_BYTES", 2048)
    text = "x" * padding + "漢😀😀 ok" * 400
    assert read(save(f"text\n{text}\n".encode(encoding)))[0][1] == text


def test_an_accent_past_the_sample_names_its_line_and_the_option(save, monkeypatch):
    monkeypatch.setattr(decoding, "SAMPLE_BYTES", 2048)
    path = save(("text\n" + "abc\n" * 1000 + "niño\n").encode("cp1252"))
    with pytest.raises(CascadeError, match=r"line 1002.*--encoding"):
        read(path)
    assert read(path, encoding="latin-1")[-1][1] == "niño"
    with pytest.raises(CascadeError, match="not a known encoding"):
        read(path, encoding="base64")


BAD = {
    "extra cell": ("n.csv", b"id,text\n1,a\n2,SECRETO, y mas\n3,c\n", "line 3.*3 cells"),
    "missing cell": ("n.csv", b"id,text\n1,a\nSECRETO\n3,c\n", "line 3.*1 cell "),
    "open quote": ("n.csv", b'id,text\n1,a\n2,"SECRETO\n3,c\n', "line 3.*not closed"),
    "quote closed later": ("n.csv", b'id,text\n1,a\n2,"SECRETO\n3,"c"\n', "line 3.*quote"),
    "stray byte": ("n.csv", b"id,text,\xc3\xb1\n1,a,\n2,SECRETO\x81,\n3,c,\n", "line 3.*enc"),
    "error cell": ("n.csv", b"id,text,label\n1,a,\n2,SECRETO,#N/A\n3,c,\n", "line 3.*#N/A"),
    **{
        name: ("n.jsonl", b'{"text":"a"}\n%s\n{"text":"c"}' % line, f"line 2.*{cause}")
        for name, line, cause in [
            ("cut json", b'{"text":"SECRETO', "not valid JSON"),
            ("no object", b'["SECRETO"]', "not an object"),
            ("nested text", b'{"text":["SECRETO"]}', "list or an object"),
            ("half a character", b'{"text":"SECRETO\\ud83d"}', "not valid"),
            ("deep", b'{"text":"b","x":' + b"[" * 150 + b"]" * 150 + b"}", "100 levels"),
            ("very deep", b'{"x":' + b"[" * 200_000, "100 levels"),
            ("long number", b'{"id":' + b"9" * 5000 + b"}", "number too long"),
            ("long note", b'{"text":"' + b"SECRETO " * 130_000 + b'"}', "1,000,000"),
            ("note as label", b'{"text":"b","label":"' + b"SECRETO " * 90 + b'"}', "label is"),
        ]
    },
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_record_stops_the_run_or_is_counted(save, caplog, fault):
    name, content, message = BAD[fault]
    with pytest.raises(CascadeError, match=f"{name}, {message}.*--skip-bad") as stop:
        read(save(content, name))
    reader = read_notes(save(content, name), ReadOptions(skip_bad=True))
    assert [(note.id, note.text) for note in reader] == [("1", "a"), ("3", "c")]
    assert reader.skipped == 1
    assert "skipped 1 bad record" in caplog.text
    assert "SECRETO" not in f"{stop.value} {caplog.text}"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"[]", "holds no records"),
        (b"%PDF-1.7", "is a PDF"),
        (b"\x1f\x8b\x08", "is compressed"),
        (b"PK\x03\x04 SECRETO", "not an Excel workbook"),
        (b"PAR1 SECRETO", "damaged Parquet"),
        (b"<html><table>SECRETO", "XML or HTML"),
        (bytes(range(1, 250)) * 3, "not text"),
        (b'[{"text": "a"},\n{"text": SECRETO}]', "line 2.*not valid JSON"),
        (b'[{"text": "SECRETO"}', "before its list is closed"),
        (b"[" * 100_000, "100 levels"),
        (b"1,Vino SECRETO hoy,acne\n2,Otra nota larga,nevus\n", "first row is not shown"),
        (b"a,Vino hoy,acne\nb,Vino SECRETO,enfermedad\n", "first row is not shown"),
        (b"clave,relato\n1,SECRETO\n", "Its columns are: clave, relato"),
    ],
    ids=range(14),
)
def test_a_file_that_cannot_be_read_says_why(save, content, message):
    with pytest.raises(CascadeError, match=message) as stop:
        read(save(content))
    assert "SECRETO" not in str(stop.value)


@pytest.mark.parametrize("content", ["text\n%s", '[{"text": "%s"}]', '{"text": "%s"}\n{}'])
def test_an_endless_record_is_refused(save, monkeypatch, content):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    with pytest.raises(CascadeError, match="longer than the limit"):
        read(save(content % ("a" * 5000)))


def test_a_missing_file_is_named_but_a_note_in_its_place_is_not(tmp_path):
    with pytest.raises(CascadeError, match=r"mis notas\.csv does not exist"):
        read(tmp_path / "mis notas.csv")
    with pytest.raises(CascadeError, match="put it in a list") as stop:
        read("Vino SECRETO el 3/4 con picor")
    assert "SECRETO" not in str(stop.value)


spanish = st.text("abcñáÉü ,;\t|\"'\n.¿5", min_size=1, max_size=30).map(lambda text: "x" + text)


@given(
    texts=st.lists(spanish, min_size=1, max_size=5),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "cp1252", "utf-16"]),
)
def test_any_csv_reads_back(tmp_path_factory, texts, separator, encoding):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(as_csv([("id", "text"), *enumerate(texts)], separator).encode(encoding))
    assert [note.text for note in read_notes(path)] == texts


@given(texts=st.lists(st.text(), min_size=1, max_size=5), chunk=st.integers(1, 40))
def test_a_json_list_streams_across_any_chunk_boundary(tmp_path_factory, texts, chunk):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps([{"text": text, "n": -1.5e10, "ok": False} for text in texts]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "_CHUNK", chunk)
        assert [note.text for note in read_notes(path)] == texts


@given(
    start=st.sampled_from([b"", b"id,text\n", b'{"text":', b"[", b"MSH|^~\\&|", b"\xff\xfe"]),
    rest=st.binary(max_size=60) | st.text('|^~\\&\r\n",;{}[]:aOBX1 \x0b\x1c').map(str.encode),
    suffix=st.sampled_from(["csv", "json", "jsonl", "hl7", "txt"]),
)
def test_any_bytes_give_notes_or_a_message(tmp_path_factory, start, rest, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise.{suffix}"
    path.write_bytes(start + rest)
    try:
        assert all(isinstance(text.encode(), bytes) for _, text, _ in read(path))
    except CascadeError as error:
        assert "noise" in str(error)


def test_a_sheet_asked_of_a_text_file_gets_a_warning(tmp_path, caplog):
    (tmp_path / "notes.csv").write_text("text,label\nplacas,psoriasis\n")
    assert len(list(read_notes(tmp_path / "notes.csv", ReadOptions(sheet="2024")))) == 1
    assert "--sheet has no effect" in caplog.text


def test_json_as_python_and_people_write_it(save):
    content = '[{"text": "a\tNaN, ]}{", "label": NaN},\n]\n[{"text": "b\nc", "id": 1.5}]'
    assert read(save(content, "n.json")) == [("1", "a\tNaN, ]}{", None), ("1.5", "b\nc", None)]
    for bad, cause in (("9" * 5000, "number too long"), ('"\\ud83d"', "not valid in the file")):
        with pytest.raises(CascadeError, match=cause):
            read(save(f'[{{"text": {bad}}}]', "n.json"))


@pytest.mark.parametrize(
    "text",
    [
        "ACNÉ",
        "≥5 µm ±2",
        "niño\0",
        "ñ\0\0\0\0",
        "<meta charset=utf-16> ñ",
        "<meta charset=latin1> ñ",
    ],
)
def test_correct_utf8_is_never_overridden(save, text):
    assert read(save(f"id,text\n12,{text}\n"))[0][1] == text


def test_a_nul_is_named(save, caplog):
    assert read(save("id,text\n1,uno\n2,con\0 picor\n"))[1][1] == "con\0 picor"
    assert "NUL character" in caplog.text
    assert "line 3" in caplog.text
    with pytest.raises(CascadeError, match=r"NUL characters.*--encoding"):
        read(save("id,text\n1,niño con picor\n".encode("utf-16-le")), encoding="cp1252")


def test_a_nul_that_hides_the_encoding_gets_a_fix_that_works(save):
    path = save("id,text\n1,niño\0 con picor\n".encode("cp1252"))
    with pytest.raises(CascadeError, match="--encoding cp1252"):
        read(path)
    assert read(path, encoding="cp1252")[0][1] == "niño\0 con picor"


@pytest.mark.parametrize("line", ["\0\0\0", '2,"dos"\0'])
def test_a_nul_that_breaks_a_row_is_named_as_the_cause(save, line):
    with pytest.raises(CascadeError, match="line 3: it holds a NUL"):
        read(save(f"id,text\n1,una nota cualquiera\n{line}\n"))
