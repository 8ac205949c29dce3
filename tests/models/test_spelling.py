import random

import pytest

from cascade.models.sources.words import Words
from cascade.models.spelling import Spelling

NAMES = [["Neumonía bacteriana", "neumonía basal"], ["Shock hipovolémico"], ["Cansado"]]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("NEUMONIA BACRTERIANA", "NEUMONIA bacteriana"),
        ("Shock hipobolemico, nuemonía.", "Shock hipovolemico, neumonia."),
        # A word of the dictionary was meant, and a first letter is no slip.
        ("casado, aneumonia", "casado, aneumonia"),
    ],
)
def test_only_a_slip_is_corrected(typed, read):
    assert Spelling.of(NAMES).in_text(typed) == read


def test_of_two_words_as_near_the_commoner_was_meant():
    for common, rare in (("ileostomia", "ileotomia"), ("ileotomia", "ileostomia")):
        assert Spelling.of([[rare], [common, common]]).in_text("ileoxtomia") == common


def test_words_and_texts_are_corrected_alike_and_once():
    draw, spelling = random.Random(0), Spelling.of(NAMES)
    for _ in range(300):
        letters = list(" ".join(draw.choices(spelling.words, k=3)))
        for _ in range(draw.randrange(4)):
            letters.insert(draw.randrange(len(letters)), draw.choice("aeíñS .-7"))
        text = spelling.in_text("".join(letters))
        assert spelling.in_text(text) == text
        one, other = Words.of([text]), spelling.in_words(Words.of(["".join(letters)]))
        assert (one.vocabulary, one.ids.tolist()) == (other.vocabulary, other.ids.tolist())
