import json

import pytest

from cascade.labels.enrichment import enrich, relations_for
from cascade.labels.spelling import label_key, relabel, system_of
from cascade.note import Diagnosis, Note


def note(*codes, **fields):
    first, *rest = (Diagnosis(None, code) for code in codes)
    return Note("1", "", code=first.code, secondary=tuple(rest), **fields)


def classes(notes, **settings):
    return [[label for label, _ in each.diagnoses] for each in relabel(notes, **settings)]


def test_codes_are_the_labels_and_a_note_has_each_once():
    notes = [note("B86X", "b86", "L405"), note("L40.5† M07.3*", "L40.0")]
    assert classes(notes) == [["B86", "L40.5"], ["L40.5", "L40.0"]]
    assert classes(notes, label_from="category") == [["B86", "L40"], ["L40"]]
    assert classes(notes, label_map={"B86.X": ""}) == [["L40.5"], ["L40.5", "L40.0"]]


def test_a_listed_code_without_a_label_is_not_lost():
    notes = [note("L40.0", "l700", "B86", label="psoriasis"), note("L70.0", label="acné")]
    assert classes(notes) == [["psoriasis", "acné", "B86"], ["acné"]]


def test_each_system_keeps_its_own_spelling():
    assert classes([note("E8490", code_system="icd9")], label_from="category") == [["E849"]]
    assert classes([note("A10X"), note("A10")], code_system="other") == [["A10X"], ["A10"]]
    assert system_of([Note("1", "", label="8140/3")]) == "icdo"


@pytest.mark.parametrize(
    ("stored", "now"),
    [("B86.X", "B86"), ("L40.5†M07.3*", "L40.5"), ("6961", "696.1"), ("E84.90", "E849.0")],
)
def test_a_stored_models_classes_match_todays_spelling(stored, now):
    assert label_key(stored) == label_key(now)


def test_enrich_reads_messages_and_folders(cli, tmp_path):
    (tmp_path / "a.hl7").write_text(
        "MSH|^~\\&|A|B|C|D|20240101||ORU^R01|1|P|2.5\rOBX|1|TX|N||SECRETO\r"
        "DG1|1||S91^Psoriasis^IC2\r"
    )
    for source in (tmp_path / "a.hl7", tmp_path):
        outcome = cli("enrich", source)
        row = json.loads(outcome.out)
        assert (row["code"], row["type"]) == ("S91", "proceso autoinmune")
        assert "SECRETO" not in outcome.out + outcome.err


def test_enrich_takes_the_system_from_the_header_and_reads_every_code_of_a_cell():
    [psoriasis] = enrich([{"CIAP-2": "S91"}])
    assert (psoriasis.code, set(psoriasis.sources.values())) == ("S91", {"none"})
    results = enrich([{"cie10": "L40.0; L70.0"}, {"cie10": "l700"}])
    assert [result.label for result in results] == ["L40.0", "L70.0"]


def test_a_relation_that_hardly_divides_the_labels_gets_a_warning(caplog):
    relations_for(dict.fromkeys(["caries", "miopía", "asma", "lipoma", "sarna"]))
    assert "little to learn" not in caplog.text
    relations_for({code: code for code in ("K00.1", "K02.1", "K04.0", "K05.3", "K07.4")})
    assert "The site is 'boca' for 5 of 5 labels" in caplog.text


def test_a_full_stop_or_padding_makes_no_class():
    notes = [Note("1", "", label) for label in ("gota.", "gota", "asma", "B86X", "B86")]
    found = classes(notes, label_map={"asma\0": "gota\0"})
    assert found == [["gota"]] * 3 + [["B86"]] * 2
