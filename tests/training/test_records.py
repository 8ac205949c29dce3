"""What a model learns from a hospital's whole records."""

import json
import random

import pytest

from cascade import train

TITLES = {
    "J18.9": "Neumonía",
    "I10": "Hipertensión arterial",
    "K80.20": "Colelitiasis",
    "R50.9": "Fiebre",
    "L40.0": "Psoriasis vulgar",
    "M10.9": "Gota",
    "N40.0": "Hiperplasia de próstata",
}
SETTINGS = {"encoder": "none", "test_size": 0, "baselines": False}


def records(count=200):
    """This hospital codes a denied fever, and puts gout first. Each gallstone is operated on."""
    draw, rows = random.Random(0), []
    for number in range(count):
        codes = draw.sample(list(TITLES)[:-1], 3)
        said = [f"{'Sin ' * (code == 'R50.9')}{TITLES[code].lower()}." for code in codes]
        operated = "K80.20" in codes
        said += ["Se realiza colecistectomía laparoscópica."] * operated
        said += draw.sample(["Buena evolución.", "Se pauta reposo.", "Control en consulta."], 2)
        codes.sort(key=lambda code: code != "M10.9")
        text = f"Acude el día {number}. {' '.join(said)}"
        rows.append({"text": text, "codes": codes, "procedures": ["0FT44ZZ"] * operated})
    return rows


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "catalogue.csv"
    path.write_text("code,title\n" + "".join(f"{c},{t}\n" for c, t in TITLES.items()), "utf-8")
    return path


@pytest.fixture(scope="module")
def model(catalogue):
    slip = {"text": "Neumonía leve.", "codes": ["J18.9", "ZZZ"], "procedures": []}
    return train([*records(), slip], SETTINGS | {"catalogue": catalogue})


def chosen(suggestions):
    return [each.code for each in suggestions if each.selected]


def test_the_hospitals_habits_outrank_the_guidelines(model):
    [row] = model.predict(["Neumonía. Sin fiebre. Gota. Buena evolución."])
    assert sorted(chosen(row.suggestions)) == ["J18.9", "M10.9", "R50.9"]
    assert (row.suggestions[0].code, row.suggestions[0].principal) == ("M10.9", True)


def test_procedures_are_learned_beside_the_diagnoses_and_given_apart(model):
    [row] = model.predict(["Colelitiasis. Gota. Se realiza colecistectomía laparoscópica."])
    assert chosen(row.procedures) == ["0FT44ZZ"]
    assert "0FT44ZZ" not in [each.code for each in row.suggestions]
    assert row.morphologies is None


def test_a_label_that_is_no_code_never_becomes_a_suggestion(model):
    assert "ZZZ" not in [disease.code for disease in model.manifest.diseases]


def test_a_note_in_another_style_is_not_accepted(model):
    usual = "Acude el día 3. neumonía. gota. psoriasis vulgar. Se pauta reposo. Buena evolución."
    other = f"AP: NAMC. DLP. FA.\nEF: TA 120/70, FC 80, ACP ok, ABD ok, MMII ok.\nJC: {usual}\n" * 4
    first, second = model.predict([usual, other], accept=0.8)
    assert first.accepted
    assert chosen(second.suggestions)
    assert not any(each.accepted for each in second.suggestions)


def test_a_row_is_accepted_only_if_its_whole_record_is(model):
    text = (
        "Acude el día 3. colelitiasis. gota. neumonía. Se realiza colecistectomía laparoscópica. "
    )
    [row] = model.predict([text + "Se pauta reposo. Buena evolución."], accept=0.8)
    assert all(each.accepted for each in row.suggestions if each.selected)
    assert chosen(row.procedures)
    assert not row.accepted


def test_coded_referrals_get_the_catalogue_by_default_and_keep_their_accuracy(shared):
    folder = shared / "data/notes/referrals_all"
    model = train(folder / "train.jsonl", SETTINGS | {"calibration_size": 0})
    assert len(model.labels) > 2000
    lines = (folder / "dev.jsonl").read_text(encoding="utf-8").splitlines()
    pairs = zip(model.predict(folder / "dev.jsonl", 5), map(json.loads, lines), strict=True)
    found = [[each.code == gold["code"] for each in row.suggestions] for row, gold in pairs]
    assert sum(own[0] for own in found) / len(found) > 0.61
    assert sum(map(any, found)) / len(found) > 0.80
