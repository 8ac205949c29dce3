from cascade.models.sources.profiles import _cosines
from cascade.models.sources.terms import count_terms
from cascade.models.sources.words import Words

PROFILES = ["gota. dedo gordo hinchado y rojo", "colelitiasis. dolor tras comer frituras", ""]


def cosines(profiles, *notes):
    return profiles.of_terms(count_terms(Words.of(notes)))


def test_a_note_is_likest_the_profile_that_shares_its_words_typos_and_all():
    profiles = _cosines(PROFILES, Words.of(["control"]))
    likeness = cosines(profiles, "se le hincha el dedo", "le caen mal las fritura", "")
    assert likeness[:2].argmax(axis=1).tolist() == [0, 1]
    assert not likeness[2].any()
    assert not likeness[:, 2].any()


def test_a_word_that_most_notes_have_counts_for_less():
    def likeliest(usual):
        return cosines(_cosines(PROFILES, Words.of([usual] * 200)), "dolor gordo").argmax()

    assert (likeliest("dolor"), likeliest("gordo")) == (0, 1)


def test_the_notes_add_no_term_of_their_own():
    plain, named = (_cosines(PROFILES, Words.of([note] * 3)) for note in ("", "zubizarreta"))
    assert plain.buckets.tolist() == named.buckets.tolist()
