"""The terms that are added where a metastasis is told with its primary tumour."""

import random

from cascade.analysis import analyse
from cascade.coding.mentions import note_terms

PIECES = (
    *("metástasis", "METÁSTASIS DE", "carcinoma", "carcinomatosis", "de origen", "origen"),
    *("primario", "Primario en el", "hígado", "ovárico", "colon", "ganglio", "MMII", "probable"),
    *("de", "en", "con", "sin", "no", "y", ",", ".", "\n"),
)


def test_added_terms_keep_the_order_and_the_bounds_of_the_text():
    chance, added = random.Random(0), 0
    for _ in range(3000):
        text = " ".join(chance.choices(PIECES, k=chance.randint(1, 10)))
        terms, starts, ends, joints = note_terms(analyse(text))
        assert len(terms) == len(starts) == len(ends) == len(joints)
        assert all(0 <= start < end <= len(text) for start, end in zip(starts, ends, strict=True))
        assert starts == sorted(starts), text
        added += "cancer" in terms
    assert added > 10
