"""Outside, acceptance and drift, on words-only models of synthetic referrals."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest

from cascade import Cascade, CascadeError, drift, train
from cascade.inference.safeguards import carry_over, refit_safeguards
from cascade.models.sources.words import hashed
from cascade.note import Note

OLD_MODEL = Path(__file__).parents[1] / "models" / "data" / "v1-fused"
KNOWN = {
    "K40": "hernia inguinal",
    "D25": "mioma uterino",
    "Q53": "testículo no descendido",
    "K80": "colelitiasis",
    "K02": "caries dental",
}
FRAMES = ("Se deriva por {}", "Paciente con {}", "Sospecha de {}", "Control de {}", "{} en estudio")
ASIDES = (
    "desde hace meses",
    "leve",
    "con dolor",
    "sin fiebre",
    "para evaluar",
    "urgente",
    "crónico",
)


def referrals(count, seed=0, diagnoses=KNOWN, each=1):
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        codes = draw.sample(list(diagnoses), each)
        text = ". ".join(draw.choice(FRAMES).format(diagnoses[code]) for code in codes)
        text += f", {', '.join(draw.sample(ASIDES, 3))}."
        labels = {"label": diagnoses[codes[0]], "code": codes[0]} if each == 1 else {"codes": codes}
        rows.append(
            {"id": f"{seed}-{number}", "patient": f"p{seed}-{number}", "text": text, **labels}
        )
    return rows


SETTINGS = {"encoder": "none", "baselines": False, "test_size": 0, "anonymize": "none"}
SETTINGS["catalogue"] = "none"


@pytest.fixture(scope="module")
def model():
    notes = referrals(300)
    notes[0]["text"] += " Zubiaurre."
    return train(notes, SETTINGS)


@pytest.fixture(scope="module")
def coder():
    return train(referrals(300, each=2), SETTINGS)


def written(rows, path):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize(
    "text", ["Se descarta hernia inguinal.", "Madre con hernia inguinal.", "HERNIA INGUINAL (-)"]
)
def test_a_denied_or_a_relatives_diagnosis_is_no_evidence(model, text):
    alone, beside = model.predict([text, f"{text}\nCaries dental."], accept=0.9)
    assert (alone.outside, alone.accepted) == (True, False)
    assert beside.suggestions[0].code == "K02"


@pytest.mark.parametrize(
    ("text", "rival"),
    [
        ("Leiomiosarcoma uterino", "C5"),
        ("Tumor testicular, sospecha de cáncer de testículo", "C62"),
        ("Psoriasis en placas", "L40"),
        ("El tren llegará con veinte minutos de retraso", None),
        ("12345", None),
    ],
)
def test_what_the_model_cannot_suggest_is_outside(model, text, rival):
    [prediction] = model.predict([text], min_confidence=0, accept=0.9)
    assert (prediction.outside, prediction.review, prediction.accepted) == (True, True, False)
    assert rival is None or prediction.to_dict()["rival"]["code"].startswith(rival)


def test_a_catalogue_model_flags_a_cancer_that_it_passed_over():
    model = train(referrals(60), {**SETTINGS, "catalogue": "cie10"})
    texts = [
        "Control de hernia inguinal, sospecha de malignidad",
        "Hernia inguinal, sin malignidad",
    ]
    answers = [(each.suggestions[0].code[:3], each.outside) for each in model.predict(texts)]
    assert answers == [("K40", True), ("K40", False)]


def test_its_own_notes_are_inside_and_accepted_rightly(model):
    notes = referrals(100, seed=1)
    predictions = Cascade.load(model.folder).predict(notes, accept=0.9)
    assert sum(prediction.outside for prediction in predictions) <= 10
    right = [p.suggestions[0].code == n["code"] for p, n in zip(predictions, notes) if p.accepted]  # noqa: B905
    assert len(right) >= 80
    assert all(right)


def test_notes_of_dropped_classes_count_as_wrong():
    """A fifth of the notes look like the others, but each has a diagnosis of its own."""
    notes = referrals(300)
    for number, note in enumerate(notes[::5]):
        note.update(label=f"rare {number}", code=None)
    model = train(notes, SETTINGS)
    assert model.predict(["Colelitiasis"], accept=0.6)
    with pytest.raises(
        CascadeError, match=r"at least 22 accepted notes.*accept=0\.[78]\d? at most"
    ):
        model.predict(["Colelitiasis"], accept=0.9)


def test_denials_count_where_the_labels_follow_them(caplog):
    notes = referrals(60)
    for note in notes[::3]:
        note["text"] = f"No presenta {note['label']}. {note['text'].split(', ', 1)[1]}"
    assert train(notes, SETTINGS).manifest.components.assertions is None
    assert "use assertions=True" in caplog.text
    assert train(notes, {**SETTINGS, "assertions": True}).manifest.components.assertions


def test_an_old_model_flags_only_a_note_with_nothing_to_read(tmp_path):
    old = Cascade.load(OLD_MODEL)
    predictions = old.predict(["12345", "Juan Pérez García", "El tren llega tarde"])
    assert [prediction.outside for prediction in predictions] == [True, True, False]
    with pytest.raises(CascadeError, match="Train it again"):
        old.predict(["placas"], accept=0.9)
    with pytest.raises(CascadeError, match="holds no summary"):
        drift(old, ["placas"] * 30, out=tmp_path / "drift")
    assert not list(tmp_path.iterdir())


def test_reasons_keep_out_of_what_is_denied(model):
    [prediction] = model.predict(["Se descarta colelitiasis. Obs. hernia inguinal"], explain=True)
    row = prediction.to_dict()
    assert [(scope["kind"], scope["phrase"]) for scope in row["scopes"]] == [
        ("negated", "colelitiasis"),
        ("uncertain", "hernia inguinal"),
    ]
    assert (row["reasons"][0]["phrase"], row["reasons"][0]["assertion"]) == (
        "hernia inguinal",
        "uncertain",
    )
    assert not any("colelitiasis" in reason["phrase"] for reason in row["reasons"])


def test_several_diagnoses_are_accepted_one_by_one_and_shown(cli, coder, tmp_path):
    text = "Paciente con colelitiasis. Control de caries dental, leve, urgente, con dolor."
    notes = written([{"text": text}, {"text": ""}], tmp_path / "notes.jsonl")
    flags = ["-k", 1, "--accept", 0.8, "--explain"]
    assert cli("predict", coder.folder, notes, *flags, "-o", tmp_path / "out.csv").status == 0
    first, empty = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert sorted(first["accepted_codes"].split(" | ")) == ["K02", "K80"]
    assert first["selected_codes"] == first["accepted_codes"]
    assert first["evidence_1"] in text
    assert (first["accepted"].lower(), empty["accepted"].lower()) == ("true", "false")

    cli("predict", coder.folder, notes, *flags, "--language", "es", "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count('class="evidence') == 2
    assert "aceptada" in page
    refused = cli("predict", coder.folder, notes, "--coverage", 0.9)
    assert refused.status == 2
    assert "--coverage is for models that give one" in refused.err


def test_drift_says_what_moved_and_quotes_no_note(cli, model, tmp_path):
    assert not drift(model, referrals(150, seed=2)).drifted
    others = referrals(
        50, seed=3, diagnoses={"L40": "psoriasis zarandeada", "J45": "asma bronquial"}
    )
    notes = written([*referrals(100, seed=2), *others, {"text": " "}], tmp_path / "notes.jsonl")
    done = cli("drift", model.folder, notes, "--out", tmp_path / "drift", "--language", "es")
    assert "Más notas quedan fuera" in done.out
    result = json.loads((tmp_path / "drift" / "drift.json").read_text(encoding="utf-8"))
    assert (result["format_version"], result["drifted"], result["empty"]) == (1, True, 1)
    assert result["signals"]["outside"]["now"] >= 1 / 3
    assert not any("zarandeada" in f.read_text("utf-8") for f in (tmp_path / "drift").iterdir())
    with pytest.raises(CascadeError, match="Give at least 20"):
        drift(model, referrals(5))


def test_the_vocabulary_keeps_no_word_of_one_patient(model):
    familiar = model.scorer.outside.vocabulary.familiar
    assert np.isin(hashed(["inguinal", "zubiaurr"]), familiar).tolist() == [True, False]


def test_the_thresholds_can_be_set_anew_or_carried_over(model):
    scorer = Cascade.load(model.folder).scorer
    components = scorer.manifest.components
    rows = referrals(60, seed=4)
    refit_safeguards(scorer, [Note(row["id"], row["text"], row["label"]) for row in rows])
    assert components.drift.confidence.notes == 60
    probabilities, notes = np.array([0.3, 0.9, 0.99]), np.array([1, 5, 50])
    before = components.acceptance.reliability.of(probabilities, notes)
    carry_over(components, lambda probabilities: probabilities / 2)
    assert components.acceptance.reliability.of(probabilities / 2, notes) == pytest.approx(before)
