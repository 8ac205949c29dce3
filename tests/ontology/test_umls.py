import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ontology import Enricher, OntologyError, import_umls
from ontology.umls.release import copy_used_part
from ontology.umls.store import UmlsStore
from tests.ontology.miniature_umls import tables, write_zip

STORE_V1 = Path(__file__).parent / "data" / "umls-v1.sqlite"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """From a zip with no hyphen in its name and its files at the root, in an awkward folder."""
    folder = tmp_path_factory.mktemp("umls") / "año #1?"
    folder.mkdir()
    import_umls(write_zip(folder / "umls.zip", tables()), folder / "umls.sqlite")
    assert sorted(path.name for path in folder.iterdir()) == ["umls.sqlite", "umls.zip"]
    return folder / "umls.sqlite"


@pytest.fixture(params=["imported", "format 1"])
def enricher(request, store):
    return Enricher(umls=store if request.param == "imported" else STORE_V1, nomenclature=False)


@pytest.mark.parametrize(
    ("label", "code", "relations", "sources"),
    [
        ("LEPRA DE WILLAN", "L40", "proceso autoinmune/piel/leve", "icd10/umls/icd10"),
        ("Area de Celso", "L63.9", "proceso autoinmune/cabeza/leve", "icd10/umls/icd10"),
        (
            'tumor "de Pancoast"',
            "C34.1",
            "proceso neoplasico/aparato respiratorio/extrema",
            "umls/umls/icd10",
        ),
        ("saturnismo", "T56.0", "envenenamiento/todo/importante", "umls/icd10/icd10"),
        # Neither its parent's code and site, nor the site of the line above it.
        ("psoriasis ostrácea", None, "enfermedad/desconocido/desconocido", "umls/none/none"),
        ("mal ambiguo", None, "enfermedad/desconocido/desconocido", "umls/none/none"),
        (
            "trastornos papuloescamosos",
            None,
            "enfermedad/desconocido/desconocido",
            "umls/none/none",
        ),
        ("rubéola", "B06", "infeccion/todo/leve", "icd10/icd10/icd10"),
    ],
)
def test_relations_and_their_sources(enricher, label, code, relations, sources):
    result = enricher.enrich(label)
    assert result.code == code
    assert "/".join(result.relations.values()) == relations
    assert "/".join(result.sources.values()) == sources


@pytest.mark.parametrize(
    "label",
    ["metotrexato", "nombre retirado", "sin fiebre", "Willan", '"', "x' OR 1=1 --", "lepra*d"],
)
def test_only_whole_current_diagnoses_link(enricher, label):
    assert set(enricher.enrich(label).sources.values()) == {"none"}


def test_a_given_code_finds_its_concept(enricher):
    assert enricher.enrich("local 7", "l639").sources["site"] == "umls"


@pytest.mark.parametrize(
    ("label", "relation", "value"),
    [
        ("lipoma", "type", "tumor benigno"),
        ("queratosis actínica", "type", "precancer"),
        ("queratosis actínica", "site", "cara"),
        ("sarampión", "type", "infeccion"),
    ],
)
def test_a_coarse_value_never_replaces_a_finer_one(store, label, relation, value):
    result = Enricher(umls=store, nomenclature=False).enrich(label)
    assert (result.relations[relation], result.sources[relation]) == (value, "icd10")
    assert UmlsStore(store).find(label, "es").relations[relation] != value


def test_the_nomenclature_comes_before_umls(store):
    assert Enricher(umls=store).enrich("psoriasis").sources["type"] == "nomenclature"


def test_the_global_world_is_left_alone(store):
    from owlready2 import default_world

    assert default_world.graph.filename == ":memory:"
    assert "http://PYM/" not in default_world.ontologies


def _copied(release, folder):
    folder.mkdir()
    copy_used_part(release, folder)
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def test_every_layout_gives_the_same_copy(tmp_path):
    expected = _copied(write_zip(tmp_path / "a.zip", tables()), tmp_path / "flat")
    nested = write_zip(tmp_path / "umls-2025AB.zip", tables(), "2025AB/META/")
    shutil.unpack_archive(nested, tmp_path / "unpacked")
    windows = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in tables().items()}
    pieces = {}
    for name, text in tables().items():
        # The last line's empty RELA would repeat the one above it, in this layout.
        data = (text.rsplit("\n", 2)[0] if name == "MRREL.RRF" else text).encode()
        cut = data.find("á".encode()) + 1 or 100
        pieces |= {f"{name}.aa.gz": gzip.compress(data[:cut])}
        pieces |= {f"{name}.ab.gz": gzip.compress(data[cut:])}
    inner = write_zip(tmp_path / "inner.zip", pieces, "2025AB/META/").read_bytes()
    releases = [
        nested,
        tmp_path / "unpacked",
        write_zip(tmp_path / "windows.zip", windows),
        write_zip(tmp_path / "full.zip", {"2025AB-full/2025ab-1-meta.nlm": inner}),
    ]
    for number, release in enumerate(releases):
        assert _copied(release, tmp_path / str(number)) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"MRREL.RRF": None}, "has no MRREL.RRF"),
        ({"MRSTY.RRF": "C1|T047|A|B|C||\nC2|T047\nC3|T047|A|B|C||\n"}, "MRSTY.RRF, line 2 has 1 f"),
        ({"MRCONSO.RRF": tables()["MRCONSO.RRF"].encode("latin-1")}, r"line \d+ is not UTF-8"),
        ({"old/MRSTY.RRF": ""}, "several folders"),
        ({"MRSTY.RRF": None, "MRSTY.RRF.gz": b"not gzip"}, "damaged"),
        ({"MRSTY.RRF": ""}, "has no diagnosis"),
    ],
)
def test_a_bad_release_leaves_the_old_store(tmp_path, change, message):
    files = {name: text for name, text in (tables() | change).items() if text is not None}
    store = Path(shutil.copy(STORE_V1, tmp_path))
    with pytest.raises(OntologyError, match=message):
        import_umls(write_zip(tmp_path / "umls.zip", files), store)
    assert store.read_bytes() == STORE_V1.read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


def test_import_overwrites_nothing_but_a_store(tmp_path):
    release = write_zip(tmp_path / "umls.zip", tables())
    with pytest.raises(OntologyError, match="not a UMLS store"):
        import_umls(release, release)
    with pytest.raises(OntologyError, match="does not exist"):
        import_umls(tmp_path / "missing.zip", tmp_path / "store")


def test_a_foreign_newer_or_damaged_store_is_refused(tmp_path):
    with pytest.raises(OntologyError, match="cascade ontology import"):
        Enricher(umls=tmp_path / "missing")
    newer = shutil.copy(STORE_V1, tmp_path)
    with closing(sqlite3.connect(newer)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(OntologyError, match="has format 2"):
        Enricher(umls=newer)
    Path(newer).write_bytes(STORE_V1.read_bytes()[:1500])
    with pytest.raises(OntologyError, match="damaged"):
        Enricher(umls=newer).enrich("psoriasis")


def test_a_store_under_a_file_is_refused(tmp_path):
    (tmp_path / "labels.csv").touch()
    with pytest.raises(OntologyError, match=r"labels\.csv is a file\. Give another folder"):
        import_umls(tmp_path, tmp_path / "labels.csv" / "umls.sqlite")
