"""Names that a PDF broke up, and clinical words that look like names."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anonymize import Anonymizer
from anonymize.reading import mended

NAMES = st.sampled_from(["Martínez", "Cristóbal", "Ordóñez", "Verónica", "Rodríguez", "Agustín"])


def tex(name):
    """As TeX draws an accent: by itself, before its letter."""
    letters = unicodedata.normalize("NFD", name).replace("i\u0301", "´ı")
    return re.sub("(.)\u0303", r"˜\1", re.sub("(.)\u0301", r"´\1", letters))


@settings(derandomize=True, max_examples=60)
@given(NAMES, st.integers(1, 6), st.booleans())
def test_a_name_goes_however_it_was_broken(clinical, name, cut, capitals):
    for written in (tex(name), f"{name[:cut]} {name[cut:]}", " ".join(name)):
        text = f"Dra. {written}, por tos."
        text = text.upper() if capitals else text
        assert clinical.anonymize(text).text.lower() == "dra. [entidad], por tos."


@pytest.mark.parametrize(
    "marked",
    [
        "APELLIDOS{GOMEZ OLIVARES}EDAD: 40",
        "Vino {JUANGOMEZ} ayer. Firma {DRSANCHEZ}",
        "Acude {Ló pez} con {Fer nán dez}.",
        "Paciente: {L U I S  G I L}\nTos.",
        "Vive en la {calle Haya de la Torre s/n}",
        "La enfermedad de {García} empeora. Vino {Vidal}. Lo vio el Dr. {Wagner}.",
        "Con suelo pélvico débil; al ex físico, normal. Grupos A B C D. Células por campo y moco.",
        "Angulo de Treitz. Reflejo de Moro. Liquen de Vidal. Esofagitis grado B de Los Ángeles.",
        "Secuencia de Pierre Robin. Enfermedad de Charcot-Marie-Tooth. Pie diabético Wagner 3.",
        "Presenta Tos, Ofec i Esquinç de Canell. Càncer de Pulmó. Al·lèrgies: Penicil·lina.",
        "Dolor en rodilla D. Flora normal. Lo vio el Dr. Hipertensión. Va al C.S. Faringitis.",
    ],
)
def test_examples(clinical, marked):
    text = re.sub("[{}]", "", marked)
    assert clinical.anonymize(text).text == re.sub("{.*?}", "[Entidad]", marked)


def test_loose_accents_are_mended_and_apostrophes_are_not():
    text = "neumon´ıa, lesi´on, Garci´a, ni˜no, Jose´ en d´abril, O´Neill, 5´ 30"
    assert mended(text).text == "neumonía, lesión, García, niño, José en d´abril, O´Neill, 5´ 30"


def test_the_default_keeps_the_numbers_that_are_medicine():
    assert Anonymizer().anonymize("DM tipo 2. Fractura de L1.").spans == ()
