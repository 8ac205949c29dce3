import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cascade.inference.explain import phrases, weightiest_phrases, without


@given(st.text("aé1 ,.\n[]\u0301", max_size=60))
def test_phrases_are_ordered_short_and_apart(text):
    spans = phrases(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(1 <= len(text[start:end].split()) <= 3 for start, end in spans)
    assert len(without(text, spans)) == len(text) - sum(e - s - 1 for s, e in spans)


def test_a_mask_is_no_phrase():
    text = "Acude [Entidad] con placas."
    assert [text[start:end] for start, end in phrases(text)] == ["Acude", "con placas"]


def test_one_deciding_word_is_found_in_a_long_note_at_a_bounded_cost():
    text = "sin cambios. " * 900 + "lesión perlada. " + "sin cambios. " * 300
    scored = []

    def probability(texts):
        scored.extend(texts)
        return np.array([0.9 if "perlada" in trial else 0.2 for trial in texts])

    [(weight, (start, end))] = weightiest_phrases(text, probability)
    assert (text[start:end], round(weight, 6)) == ("lesión perlada", 0.7)
    assert len(scored) < 90
