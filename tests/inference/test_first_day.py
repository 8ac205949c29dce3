"""A model from the catalogue alone, as a hospital uses it on its first day."""

import dataclasses
import json

import numpy as np
import pytest

from cascade import Cascade, CascadeError, check, train
from tests.support.toy import write_catalogue, write_jsonl

REPORT = (
    "Nombre: Remedios Zubizarreta Olano. Mujer de 81 años.\n"
    "ANTECEDENTES FAMILIARES: madre con cáncer de colon.\n"
    "ANTECEDENTES PERSONALES: HTA. Neumonía en 2015.\n"
    "ENFERMEDAD ACTUAL: Dolor abdominal de dos días. No presenta\nictericia.\n"
    "EVOLUCIÓN: Se realiza colecistectomía laparoscópica. Al tercer día, hipopotasemia.\n"
    "DIAGNÓSTICO PRINCIPAL: Colecistitis aguda litiásica.\n"
    "RECOMENDACIONES: Si presenta fiebre, acudirá a urgencias."
)


def chosen(suggestions):
    return {each.code: each for each in suggestions if each.selected}


@pytest.fixture(scope="module")
def record(catalogue_model):
    return catalogue_model.predict([REPORT], k=30)[0]


def test_the_principal_diagnosis_is_marked_and_comes_first(record):
    assert [each.code for each in record.suggestions if each.principal] == ["K80.00"]
    assert record.suggestions[0].code == "K80.00"


def test_only_what_a_coder_would_give_is_selected(record):
    assert set(chosen(record.suggestions)) == {"K80.00", "I10", "E87.6", "Z80.0"}
    assert set(chosen(record.procedures)) == {"0FT44ZZ"}
    assert record.checks == []


def test_each_selected_diagnosis_says_whether_it_was_present_on_admission(record):
    poa = {code: each.poa for code, each in chosen(record.suggestions).items()}
    assert poa == {"K80.00": "S", "I10": "S", "E87.6": "N", "Z80.0": "E"}


def test_mentions_point_into_the_text_as_given_though_the_model_reads_it_masked(record):
    assert "Zubizarreta" not in record.text
    found = chosen(record.suggestions) | chosen(record.procedures)
    quoted = {code: REPORT[slice(*each.mentions[0][:2])] for code, each in found.items()}
    assert quoted["K80.00"] == "Colecistitis aguda litiásica"
    assert quoted["E87.6"] == "hipopotasemia"
    assert quoted["0FT44ZZ"].startswith("colecistectomía")


def test_a_mention_that_is_not_coded_says_why(catalogue_model):
    [row] = catalogue_model.predict(["Lumbalgia. No presenta\nhernia inguinal."], k=100)
    [hernia] = [each for each in row.suggestions if each.code == "K40.90"]
    assert not hernia.selected
    assert hernia.mentions[0].status == "negated"


def test_the_reasons_are_the_mentions(catalogue_model):
    [row] = catalogue_model.predict([REPORT], explain=True)
    assert row.reasons[0].phrase == "Colecistitis aguda litiásica"
    assert row.reasons[0].weight > 0.5
    assert row.suggestions[0].evidence.sentence.endswith("Colecistitis aguda litiásica.")


def test_a_code_that_the_patients_sex_forbids_is_not_selected(catalogue_model):
    rows = [{"text": "Hiperplasia benigna de próstata.", "sex": sex} for sex in "MF"]
    man, woman = catalogue_model.predict(rows)
    assert list(chosen(man.suggestions)) == ["N40.0"]
    assert not chosen(woman.suggestions)


def test_a_cancer_that_is_described_and_not_named_gets_a_check(catalogue_model):
    text = "Varón de 63 años con úlcera en borde de lengua de tres meses que no cicatriza."
    assert "suspected_cancer" in [each.rule for each in catalogue_model.predict([text])[0].checks]


def test_it_says_that_it_is_not_calibrated_and_refuses_to_accept(catalogue_model, caplog):
    model = Cascade.load(catalogue_model.folder)
    assert "not calibrated on yours" in caplog.text
    with pytest.raises(CascadeError, match="had too few notes to learn from"):
        model.predict([REPORT], accept=0.9)


def test_predict_writes_the_record_without_the_note(catalogue_model, cli, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"id": "a", "episodio": "E7", "text": REPORT}])
    done = cli("predict", catalogue_model.folder, notes, "--format=fhir", "-o", tmp_path / "r.json")
    assert done.status == 0, done.err
    written = (tmp_path / "r.json").read_text(encoding="utf-8")
    assert all(code in written for code in ("K80.00", "0FT44ZZ", "E7"))
    assert "tercer día" not in written


def test_with_no_notes_a_catalogue_must_be_named():
    with pytest.raises(CascadeError, match="There are no notes"):
        train()


def test_a_hospitals_own_catalogue_makes_a_model_too(tmp_path):
    settings = {
        "catalogue": write_catalogue(tmp_path),
        "label_from": "category",
        "diagnoses": "one",
    }
    model = train(None, settings)
    assert model.predict(["Miopía en aumento."])[0].suggestions[0].code == "H52"


def test_whole_records_keep_their_accuracy_and_break_no_rule(catalogue_model, shared):
    """The reports are synthetic. The floors lie under what was measured, by its noise."""
    path = shared / "data/notes/discharges/dev.jsonl"
    gold = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    records = [list(chosen(row.suggestions)) for row in catalogue_model.predict(path)]
    pairs = [(set(codes), set(row["codes"])) for codes, row in zip(records, gold, strict=True)]
    assert 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs) > 0.76
    firsts = [
        codes[0][:3] == row["principal"][:3] for codes, row in zip(records, gold, strict=True)
    ]
    assert sum(firsts) / len(gold) > 0.8
    rows = [row | {"codes": codes} for codes, row in zip(records, gold, strict=True)]
    rows = [{name: row[name] for name in ("id", "codes", "sex", "age")} for row in rows]
    assert [each.checks for each in check(rows) if each.checks] == []


@pytest.fixture(scope="module")
def learned():
    """Its coders give asthma at three depths, and have seen lupus under its acronym."""
    codes = ["J45", "J45.9", "J45.909", "L70.0", "L40.0", "M32.9"]
    texts = ["Asma"] * 3 + ["Acné vulgar", "Psoriasis vulgar", "Paciente con LES"]
    notes = [
        {"text": f"{texts[at % 6]}. Hipertensión arterial.", "codes": [codes[at % 6], "I10"]}
        for at in range(90)
    ]
    notes = [note | {"text": f"{note['text']} {'.' * at}"} for at, note in enumerate(notes)]
    return train(notes, {"encoder": "none", "test_size": 0, "calibration_size": 0})


def test_a_note_that_names_a_diagnosis_has_a_record_however_unsure_the_model(learned):
    rules = learned.scorer.rules
    ranked = learned.scorer.rank(learned.scorer.analyse(["Asma. Niega psoriasis.", "Sin asma."]))
    ranked = rules.applied(dataclasses.replace(ranked, log_probs=ranked.log_probs - 9))
    selected = learned.manifest.task.selected(np.exp(ranked.log_probs))
    assert [learned.manifest.diseases[at].code for at in ranked.codes[selected]] == ["J45.909"]
    assert not selected[1].any()


def test_a_pronoun_is_no_acronym_to_what_was_learned(learned):
    pronoun, acronym = learned.predict(["Se les informa del alta.", "Paciente con LES."], k=10)
    assert "M32.9" in chosen(acronym.suggestions)
    assert [each.code for each in pronoun.suggestions if each.mentions and "M32" in each.code] == []


@pytest.mark.parametrize(("text", "anal"), [("67 años", False), ("67 ANOS", False), ("ano", True)])
def test_years_are_no_site(learned, text, anal):
    (row,) = learned.predict([f"{text} con cáncer"], k=10)
    assert any(each.code.startswith("C21") and each.mentions for each in row.suggestions) == anal


def test_words_that_two_names_read_are_one_mention(catalogue_model):
    text = "La TC muestra imágenes hepáticas hipodensas sugestivas de metástasis."
    [answer] = catalogue_model.predict([text])
    [mention] = chosen(answer.suggestions)["C78.7"].mentions
    assert text[mention.start : mention.end].endswith("metástasis")
