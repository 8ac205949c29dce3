"""The quick table operations give what the plain ones do."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from cascade.models.sources import arrays
from cascade.models.sources.arrays import (
    RowsByWord,
    dense_product,
    largest_by_row,
    lookup,
    renumbered,
)


@pytest.mark.parametrize("width", [5, 80, 96, 1001, 12_566])
def test_a_rows_largest_values_are_found_wherever_they_stand(width):
    table = np.random.default_rng(width).normal(size=(7, width))
    table[0, -1], table[1, :5] = 9, 9 + np.arange(5)
    assert (np.sort(largest_by_row(table, 5)) == np.sort(np.argsort(table)[:, -5:])).all()


@pytest.mark.parametrize("size", [0, 30, 5000])
def test_looking_up_and_renumbering_agree_with_numpy(size):
    random = np.random.default_rng(size)
    keys, wanted = np.unique(random.integers(10, 90, 40)), random.integers(0, 100, size)
    found, places = lookup(keys, wanted)
    assert (found == np.isin(wanted, keys)).all()
    assert (keys[places] == wanted[found]).all()
    np.testing.assert_equal(renumbered(wanted, 100), np.unique(wanted, return_inverse=True))


@pytest.mark.parametrize("rows", [0, 1, 32, 70])
def test_a_dense_product_is_the_sparse_one(rows):
    left = sparse.random(rows, 50, 0.03, "csr", np.float32, random_state=rows)
    right = sparse.random(50, 9, 0.3, "csr", np.float32, random_state=1)
    np.testing.assert_allclose(dense_product(left, right), (left @ right).toarray(), rtol=1e-5)


def test_a_words_row_is_worked_out_once_and_never_pickled(monkeypatch):
    monkeypatch.setattr(arrays, "_MOST_WORDS", 4)
    rows, asked = RowsByWord(), []

    def vowels(words):
        return np.array([[word.count(vowel) for vowel in "aeiou"] for word in words], np.float32)

    def rows_of(words):
        asked.append(words)
        return sparse.csr_matrix(vowels(words))

    for words in (["asma", "tvp"], ["otitis", "tvp", "asma", "acne"], ["asma"]):
        assert (rows.table(words, 5, rows_of).toarray() == vowels(words)).all()
    # The last comes after the limit was reached.
    assert asked == [["asma", "tvp"], ["otitis", "acne"], ["asma"]]
    assert b"asma" not in pickle.dumps(rows)
