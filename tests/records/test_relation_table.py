from pathlib import Path

import pytest

from cascade.errors import CascadeError
from cascade.labels.enrichment import relations_for
from cascade.labels.relation_table import read_relation_table

FORMAT_1 = Path(__file__).parent / "data" / "relations-v1.csv"


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "relations.csv").write_text(text, encoding=encoding)
        return tmp_path / "relations.csv"

    return write


def test_format_1():
    assert read_relation_table(FORMAT_1) == {
        "psoriasys": {"code": "", "type": "", "site": "", "severity": ""},
        "Acné": {"code": "L70", "type": "enfermedad", "site": "todo", "severity": "leve"},
        "Hipoacusia, mixta": {
            "code": "H90",
            "type": "funcion patologica",
            "site": "oído",
            "severity": "leve",
        },
    }


def test_a_table_as_a_spanish_spreadsheet_saves_it(table):
    text = "Diagnóstico;Tipo;Localización;Gravedad;Etiología;Comentarios\n"
    text += "Otitis ;INFECCIÓN;Oido;Leve.;Bacteriana;ver\n;;;;;\nacné;;cara;?;bacteriana;\n"
    otitis, acne = relations_for({"OTITIS": None, "Acne": None}, table=table(text, "cp1252"))
    assert otitis == {
        "label": "OTITIS",
        "code": "",
        "type": "infeccion",
        "site": "oído",
        "severity": "leve",
        "etiología": "Bacteriana",
        **{f"{name}_source": "table" for name in ("type", "site", "severity", "etiología")},
    }
    assert (acne["site"], acne["etiología"]) == ("cara", "Bacteriana")
    assert (acne["severity"], acne["severity_source"]) == ("leve", "nomenclature")


def test_a_likely_typo_and_a_missing_label_are_reported(table, caplog):
    path = table("label,type,site,severity\nacné,enfermedad,cara,inofensibo\n")
    acne, _ = relations_for({"acné": None, "caries": None}, table=path)
    assert acne["severity"] == "inofensibo"
    assert "line 2" in caplog.text
    assert "Did you mean 'inofensivo'?" in caplog.text
    assert "no row for 1 of 2 labels, such as 'caries'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,site\nacné,cara\nACNE,torso\n", "line 3: this label has other values in .*line 2"),
        ("label,site\n,cara\n", "line 2: the label is empty"),
        ("label,site\n", "no rows"),
        ("label\nacné\n", "not a relation table"),
        ("name,site\nacné,cara\n", "not a relation table"),
        ("label,site,sitio\nacné,cara,torso\n", "both the site"),
        ("label,site,format_version\nacné,cara,2\n", "line 2: format_version is not 1"),
        ("text,label\nAna tiene granos,acné\n", "holds notes"),
    ],
)
def test_mistakes_are_named(table, text, message):
    with pytest.raises(CascadeError, match=message):
        read_relation_table(table(text))
