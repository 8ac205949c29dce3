"""Training with a catalogue, with several diagnoses a note, and with no encoder."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest

from cascade import Cascade, CascadeError, evaluate, train
from cascade.models.sources.linear import Linear
from tests.support.toy import CODED, coded_notes, toy_notes, write_catalogue, write_jsonl

WORDS_ONLY = {"encoder": "none", "catalogue": "none", "baselines": False, "test_size": 0}


def first(model, text, **options):
    return model.predict([text], **options)[0].suggestions[0]


def test_it_suggests_a_code_that_no_note_had_with_its_title_and_relations(coding_model):
    [prediction] = coding_model.predict(["sospecha de colelitiasis"])
    best = prediction.suggestions[0]
    assert (best.code, best.label) == ("K80", "Colelitiasis")
    assert prediction.relations["site"] != "sin especificar"
    assert first(coding_model, "piedras en la vesícula").code == "K80"


def test_typical_findings_lead_to_a_code_that_no_note_had(coding_model):
    [prediction] = coding_model.predict(["podagra, hiperuricemia y tofos. colchicina"], k=1)
    assert prediction.suggestions[0].code == "M10"


def test_it_goes_to_the_final_codes_unless_the_labels_stop_short_of_them(coding_model, tmp_path):
    assert first(coding_model, "miopía").code == "H52.1"
    catalogue = write_catalogue(tmp_path)
    with catalogue.open("a", encoding="utf-8") as file:
        file.writelines(f"{code}.9,{title} sin especificar\n" for code, (title, _) in CODED.items())
    model = train(coded_notes(40), {**WORDS_ONLY, "catalogue": catalogue})
    assert {len(disease.code) for disease in model.manifest.diseases} == {3}
    assert first(model, "miopía").code == "H52"


def test_it_selects_each_of_a_notes_diagnoses_and_shows_its_sentence(coding_model):
    text = "Placas con escamas en codos. Control leve. Comedones y pústulas en espalda."
    [prediction] = coding_model.predict([text], k=1, explain=True)
    chosen = {s.code: s.evidence.sentence for s in prediction.suggestions if s.selected}
    assert chosen == {
        "L40": "Placas con escamas en codos.",
        "L70": "Comedones y pústulas en espalda.",
    }
    assert all(suggestion.probability > 0.5 for suggestion in prediction.suggestions)


def test_a_denied_diagnosis_is_not_selected(coding_model):
    [prediction] = coding_model.predict(["Comedones y pústulas. Se descarta psoriasis."], k=5)
    assert [s.code for s in prediction.suggestions if s.selected] == ["L70"]


def test_a_code_that_is_only_denied_shows_the_sentence_that_denies_it(coding_model):
    text = "Comedones y pústulas. Se descarta colelitiasis. Control leve."
    [prediction] = coding_model.predict([text], k=9, explain=True)
    [gallstones] = [s for s in prediction.suggestions if s.code == "K80"]
    assert gallstones.evidence.sentence == "Se descarta colelitiasis."


def test_a_words_only_model_predicts_without_torch(coding_model):
    program = (
        "import sys; from cascade import Cascade;"
        f"Cascade.load({str(coding_model.folder)!r}).predict(['placas']);"
        "print(*{'torch', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert loaded.stdout.split() == []


def test_a_catalogue_drops_no_rare_class_and_joins_the_labels_of_a_code(tmp_path):
    notes = [*toy_notes(8), {"text": "nódulo umbilical", "label": "rareza", "code": "Q99.7"}]
    settings = {**WORDS_ONLY, "catalogue": write_catalogue(tmp_path)}
    model = train(notes, settings | {"calibration_size": 0})
    notes_of = {disease.code: disease.notes for disease in model.manifest.diseases}
    assert (notes_of["Q99.7"], notes_of["C44"], notes_of["K80"]) == (1, 16, 0)
    assert model.manifest.dropped_classes == {}
    # One note does not outweigh the catalogue, where a nodule is a finding of C44.
    assert "rareza" in [each.label for each in model.predict(["nódulo umbilical"])[0].suggestions]
    assert first(model, "rareza").code == "Q99.7"


def test_a_catalogue_may_be_of_any_system(tmp_path):
    titles = {f"piel-{code}": title for code, (title, _) in CODED.items()} | {"x-7": "Gota"}
    rows = "".join(f"{code};{title}\n" for code, title in titles.items())
    (tmp_path / "own.csv").write_text(f"Código;Descripción\n{rows}", encoding="cp1252")
    notes = [{"text": n["text"], "code": f"piel-{n['codes'][0]}"} for n in coded_notes(60, most=1)]
    model = train(notes, {**WORDS_ONLY, "catalogue": tmp_path / "own.csv"})
    assert first(model, "ataque de gota").code == "x-7"


def test_without_a_catalogue_it_shows_titles_and_advises_one(caplog):
    rare = [{"text": f"rareza {'x' * n}", "code": f"K{20 + n}"} for n in range(12)]
    notes = [{"text": note["text"], "code": note["code"]} for note in toy_notes(10)]
    model = train(notes + rare, WORDS_ONLY)
    best = first(model, "placas escamas")
    assert (best.label, best.code) == ("Psoriasis", "L40")
    assert len(model.labels) == 5
    assert "cover only 83%" in caplog.text
    assert "catalogue='cie10'" in caplog.text


def test_several_diagnoses_get_a_fused_encoder_and_refuse_a_chain(quick, tmp_path, caplog):
    settings = {**quick, "epochs": 2, "test_size": 0, "catalogue": write_catalogue(tmp_path)}
    with pytest.raises(CascadeError, match="architecture=fused"):
        train(coded_notes(60), settings | {"architecture": "chain"})
    with caplog.at_level("INFO"):
        model = train(coded_notes(80), settings)
    assert "the architecture is fused" in caplog.text
    assert model.manifest.components.encoder_weights.weights
    [prediction] = model.predict(["placas escamas. comedones pústulas"])
    assert {s.code for s in prediction.suggestions if s.selected} == {"L40", "L70"}


def test_a_killed_fit_resumes_to_the_same_model(tmp_path, monkeypatch):
    notes = write_jsonl(tmp_path / "notes.jsonl", toy_notes(8))
    unbroken = train(notes, WORDS_ONLY)
    fit, calls = Linear.fit, []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(Linear, "fit", staticmethod(counted))
    with pytest.raises(KeyboardInterrupt):
        train(notes, WORDS_ONLY, out=tmp_path / "model")
    resumed = train(notes, WORDS_ONLY, out=tmp_path / "model")
    assert len(calls) == 7
    texts = ["placas leve", "costra"]
    assert np.array_equal(*(model.scorer.score(texts).log_probs for model in (unbroken, resumed)))


def test_stopping_the_baselines_leaves_the_model(tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cascade.evaluation.assess.Assessment.add_baselines", stop)
    with pytest.raises(KeyboardInterrupt):
        train(toy_notes(8), {"encoder": "none", "catalogue": "none"}, out=tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert first(Cascade.load(tmp_path / "model"), "placas escamas").code == "L40"
    assert list(json.loads((tmp_path / "model/metrics.json").read_bytes())["baselines"]) == [
        "majority"
    ]


@pytest.mark.parametrize("shared_column", ["patient", "id"])
def test_no_file_depends_on_a_name_in_one_patients_notes(shared_column):
    def files(name):
        notes = toy_notes(8)
        for note in random.Random(0).sample(notes, 2):
            note |= {"text": f"{note['text']} {name}", shared_column: "the same"}
        settings = {"anonymize": "none", "calibration_size": 0}
        digests = train(notes, WORDS_ONLY | settings).manifest.digests
        return {
            file: digests[file] for file in digests if "seen" not in file and "ranker" not in file
        }

    assert files("zubizarreta") == files("urrutikoetxea")


def test_notes_whose_patient_is_null_are_not_tested_as_one_patients():
    model = train([note | {"patient": "NULL"} for note in toy_notes(8)], WORDS_ONLY)
    assert model.manifest.components.acceptance.notes > 30


def test_notes_that_are_all_one_patients_give_an_uncalibrated_model_and_the_cause(caplog):
    model = train([note | {"patient": "ANON"} for note in toy_notes(8)], WORDS_ONLY)
    assert "Check that the patient column holds one id a patient" in caplog.text
    assert "the probabilities are uncalibrated" in caplog.text
    assert first(model, "placas escamas codos").label == "psoriasis"
    with pytest.raises(CascadeError, match=r"accept=0\.9"):
        model.predict(["placas"], accept=0.9)


def test_codes_in_the_label_column_meet_the_catalogue_at_their_depth(tmp_path):
    titles = "696,Piel\n696.1,Psoriasis\n706.1,Acné\n274,Gota\n274.1,Nefropatía gotosa\n"
    (tmp_path / "icd9.csv").write_text(f"code,title\n{titles}", encoding="utf-8")
    codes = {"psoriasis": "696.1", "acné": "706.1"}
    notes = [{"text": n["text"], "label": codes.get(n["label"])} for n in toy_notes(8)]
    model = train(notes, {**WORDS_ONLY, "catalogue": tmp_path / "icd9.csv"})
    assert {disease.code for disease in model.manifest.diseases} == {"696.1", "706.1", "274.1"}
    assert first(model, "placas escamas").label == "Psoriasis"


def test_codes_that_a_label_map_joins_take_its_name_and_no_one_code(tmp_path):
    (tmp_path / "map.csv").write_text("from,to\nC43,cáncer de piel\nC44,cáncer de piel\n", "utf-8")
    settings = {"catalogue": write_catalogue(tmp_path), "label_map": tmp_path / "map.csv"}
    model = train(coded_notes(80, most=1), WORDS_ONLY | settings)
    best = first(model, "perlada con telangiectasias")
    assert (best.label, best.code) == ("cáncer de piel", None)
    assert not {"C43", "C44"} & {disease.code for disease in model.manifest.diseases}


def test_a_label_typed_for_one_patient_is_not_stored(tmp_path):
    typed = {"text": "placas", "label": "psoriasis según Dr. Zubizarreta", "code": "L40"}
    model = train([*toy_notes(8), typed], {**WORDS_ONLY, "catalogue": write_catalogue(tmp_path)})
    files = [path for path in model.folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"zubizarreta" in path.read_bytes().lower()] == []
    assert model.manifest.label_codes["psoriasis"] == "L40"


def test_a_label_column_of_codes_shows_titles_without_a_catalogue():
    notes = [{"text": note["text"], "label": note["code"]} for note in toy_notes(8)]
    model = train(notes, WORDS_ONLY)
    best = first(model, "placas escamas")
    assert (best.label, best.code) == ("Psoriasis", "L40")
    assert evaluate(model, notes).metrics["covered_share"] == 1
