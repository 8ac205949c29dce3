"""Names in a note, and the final codes that their words choose."""

import pickle
import random
import unicodedata

import pytest

from cascade.coding import NameIndex
from cascade.coding.matching import DISTANT
from cascade.coding.specifying import specify
from cascade.errors import CascadeError

FEW = {
    "tumour": ["carcinoma de próstata", "carcinoma de vejiga"],
    "liver": ["absceso de hígado"],
    "lupus": ["LES"],
    "cough": ["tos"],
    "pressure": ["hipertensión"],
    "portal": ["hipertensión portal"],
    "a": ["hepatitis A"],
    "e": ["hepatitis E"],
    "second": ["bloqueo de segundo grado"],
    "belly": ["dolor abdominal"],
    "necrosis": ["necrosis"],
    "plain": ["migraña sin aura"],
    "aura": ["migraña con aura"],
}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Abscesos hepáticos.", {"liver": "Abscesos hepáticos"}),
        ("hipertensión portal", {"portal": "hipertensión portal"}),
        ("hipertensión. Portal de entrada", {"pressure": "hipertensión"}),
        ("hipertensoin de años", {"pressure": "hipertensoin"}),
        ("la necropsia", {}),
        ("se les informa", {}),
        ("SE LES INFORMA", {}),
        ("Mujer con LES activo", {"lupus": "LES activo"}),
        ("MUJER CON LES ACTIVO", {"lupus": "LES ACTIVO"}),
        ("hipertensiom", {"pressure": "hipertensiom"}),
        ("dolor y distensión abdominal", {"belly": "dolor y distensión abdominal"}),
        ("ACUDE CON TOS SECA", {"cough": "TOS"}),
        ("Hepatitis E aguda", {"e": "Hepatitis E aguda"}),
        ("hepatitis e ictericia", {}),
        ("hepatitis a los 20 años", {}),
        ("bloqueo de 2º grado", {"second": "bloqueo de 2º"}),
        ("bloqueo grado II", {"second": "bloqueo grado II"}),
        ("bloqueo de 2 días", {}),
        ("dolor intenso abdominal", {"belly": "dolor intenso abdominal"}),
        ("dolor con distensión abdominal", {}),
        ("dolor torácico y masa abdominal", {}),
        ("migraña sin aura", {"plain": "migraña sin aura"}),
        ("migraña con aura", {"aura": "migraña con aura"}),
        ("", {}),
    ],
)
def test_names_match_however_they_are_written(mentions, text, found):
    near = (m for m in mentions(text, NameIndex.build(FEW)) if m.exactness > DISTANT)
    assert {m.code: text[m.start : m.end] for m in near} == found


def test_any_text_gives_mentions_within_it(mentions, record):
    pieces = "sin |no |y |, |. |\n|2|3,5 cm|º|E |a |LES|uña|ǅ|İ|\u0301|ﬁebre|dolor |(|MID|:|FA "
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices(pieces.split("|"), k=chance.randint(0, 14)))
        found = [*mentions(text), *(m for entry in record(text) for m in entry.mentions)]
        assert all(0 <= m.start < m.end <= len(text) and 0 < m.exactness <= 1 for m in found), text


def test_offsets_are_those_of_the_text_as_given(mentions):
    text = unicodedata.normalize("NFD", "Niño con ﬁebre e hipertensión portal.")
    (mention,) = mentions(text, NameIndex.build(FEW))
    assert unicodedata.normalize("NFC", text[mention.start : mention.end]) == "hipertensión portal"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Metástasis cerebrales, hepáticas y óseas", "C79.31 C78.7 C79.51"),
        ("Cáncer de colon y de recto", "C18.9 C20"),
        ("Gonartrosis izda", "M17.12"),
        ("Catarata nuclear en OI", "H25.12"),
        ("TVP poplítea en MID", "I82.431"),
        ("Adenocarcinoma de pulmón en LSI", "C34.12"),
        ("Mujer con carcinoma de mama D, CSE", "C50.411"),
        ("Varón con cáncer de mama izquierda", "C50.922"),
        ("Carcinoma basocelular nasal", "C44.311"),
        ("ERC G3b", "N18.32"),
        ("UPP sacra de grado IV", "L89.154"),
        ("Insuficiencia respiratoria crónica agudizada, hipercápnica", "J96.22"),
        ("Fractura pertrocantérea de fémur izq no desplazada", "S72.145A"),
        ("Fractura diafisaria de tibia derecha, abierta", "S82.201B"),
        ("Fractura diafisaria de tibia derecha, abierta grado IIIB", "S82.201C"),
        ("Hernia inguinal derecha recidivada", "K40.91"),
        ("IAM sin elevación del ST", "I21.4"),
        ("Tumor cerebral maligno", "C71.9"),
        ("Bloqueo aurículo-ventricular completo", "I44.2"),
        ("Insuficiencua cardiaca", "I50.9"),
        ("Pérdida de 12 kg de peso", "R63.4"),
        ("Metástasis pulmonares bilaterales", "C78.01 C78.02"),
        ("Tiene H.T.A. desde aquella época", "I10"),
        ("Fobia específica", "F40.298"),
        ("Grupo sanguíneo. FA: 230", ""),
        ("Enfisema pulmonar", "J43.9"),
        ("Depresión del ST. FA 412, 28 rpm", ""),
    ],
)
def test_the_words_around_a_name_choose_its_final_code(mentions, text, codes):
    found = {m.specified for m in mentions(text) if m.status == "present" and m.exactness > 0.8}
    assert found == set(codes.split())


def test_a_distant_site_gives_a_weak_mention_and_no_code_of_the_record(mentions, record):
    text = "Las metástasis, que ya se conocían, ocupan casi todo el hígado."
    assert [(m.specified, m.exactness == DISTANT) for m in mentions(text)] == [
        ("C79.9", False),
        ("C78.7", True),
    ]
    assert [entry.code for entry in record(text)] == ["C79.9"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Adenocarcinoma de colon estadio II", "8140/3"),
        ("Adenocarcinoma de colon estadio IV", "8140/6"),
        ("Adenocarcinoma de colon, G2", "8140/32"),
        ("Adenocarcinoma de próstata Gleason 4+5", "8140/33"),
        ("Metástasis de un adenocarcinoma de alto grado", "8140/64"),
        ("Carcinoma mal diferenciado de células grandes", "8012/33"),
    ],
)
def test_a_morphology_takes_its_spread_and_its_grade_which_is_no_stage(mentions, text, code):
    names = {"8140/3": ["adenocarcinoma"], "8140/32": ["adenocarcinoma grado II"]}
    index = NameIndex.build(names | {"8012/3": ["carcinoma de células grandes"]})
    assert [m.specified for m in mentions(text, index)] == [code]


def test_a_span_holds_the_words_that_chose_the_code(mentions):
    text = "Acude con neuritis vestibular derecha desde ayer."
    assert {text[m.start : m.end] for m in mentions(text)} == {"neuritis vestibular derecha"}


@pytest.mark.parametrize(
    "default", ["A41.9", "E11.9", "F32.9", "I50.9", "J44.9", "J96.90", "K40.90", "S72.90XA"]
)
def test_a_category_alone_gives_the_classifications_default(default):
    assert specify(default[:3], frozenset()) == default


def test_whos_edition_is_not_specified(mentions):
    names = NameIndex.build({"M17.9": ["gonartrosis"], "I84.9": ["hemorroides"], "A16.2": ["TBC"]})
    assert [m.specified for m in mentions("Gonartrosis derecha", names)] == ["M17.9"]


def test_an_index_survives_saving_and_a_change_of_process(mentions, tmp_path):
    built = NameIndex.build(FEW)
    before = [(m.name, m.code) for m in mentions("Absceso hepático e hipertensoin", built)]
    built.save(tmp_path / "names.json")
    for copy in NameIndex.load(tmp_path / "names.json"), pickle.loads(pickle.dumps(built)):
        assert [
            (m.name, m.code) for m in mentions("Absceso hepático e hipertensoin", copy)
        ] == before
    assert len(before) == 2
    assert "hipertensoin" not in (tmp_path / "names.json").read_text()


@pytest.mark.parametrize("stored", ["{", "[]", '{"format": 99}'])
def test_a_damaged_index_is_refused_by_name(tmp_path, stored):
    (tmp_path / "names.json").write_text(stored)
    with pytest.raises(CascadeError, match=r"names\.json"):
        NameIndex.load(tmp_path / "names.json")
