"""Operations on dense and sparse tables that the sources share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn


class Entries(NamedTuple):
    """A table's entries, by row. They are far quicker to make than one of scipy's tables."""

    row: np.ndarray
    col: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, table: sparse.csr_matrix) -> "Entries":
        rows = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
        return cls(rows, table.indices[: len(rows)], table.data[: len(rows)])

    def table(self, shape: tuple[int, int]) -> sparse.csr_matrix:
        starts = np.searchsorted(self.row, np.arange(shape[0] + 1)).astype(np.int32)
        return sparse.csr_matrix((self.data, self.col.astype(np.int32, copy=False), starts), shape)


def count_table(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    """How often each cell is named."""
    order = np.argsort(rows, kind="stable")
    table = Entries(rows[order], columns[order], np.ones(len(rows), np.float32)).table(shape)
    table.sum_duplicates()
    return table


def top_products(
    left: sparse.csr_matrix, right: sparse.csr_matrix, count: int | None, least: float | None = None
) -> Entries:
    """Each row's `count` largest entries of a product, or with None all, that exceed `least`."""
    if count is not None and count < right.shape[1]:
        return Entries.of(sp_matmul_topn(left, right, count, least or 0.0))
    product = left @ right
    if least is not None:
        product.data[product.data < least] = 0
        product.eliminate_zeros()
    return Entries.of(product)


def highest(slots: np.ndarray, values: np.ndarray, size: int, floor: float = 0) -> np.ndarray:
    """The highest of the values given for each slot."""
    table = np.full(size, floor, np.float32)
    np.maximum.at(table, slots, values.astype(np.float32, copy=False))
    return table


def best_of_each(slots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each slot that has any, the index of its highest value. The first wins a tie."""
    order = np.lexsort((-values, slots))
    return order[np.diff(slots[order], prepend=-1) != 0]


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the largest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(-values, count)[:count]


def lookup(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `wanted` are among the sorted `keys`, and where."""
    if not len(keys):
        return np.zeros(len(wanted), bool), np.empty(0, np.intp)
    index = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    found = keys[index] == wanted
    return found, index[found]


def cells_of(table: sparse.csr_matrix) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From rows and columns to the values there."""
    return lambda rows, columns: np.asarray(table[rows, columns]).ravel()


def entries_of(table: sparse.csr_matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every entry of these rows: which of `rows` it is in, and its index in the data."""
    return ranges(table.indptr[rows], table.indptr[rows + 1])


def ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every index in these ranges: which range it is in, and the index."""
    counts = ends - starts
    owner = np.repeat(np.arange(len(starts)), counts)
    offsets = starts - np.cumsum(counts) + counts
    return owner, np.arange(len(owner)) + offsets[owner]


def unit_rows(table: sparse.spmatrix) -> sparse.csr_matrix:
    """Each row scaled to length one, in place if it is stored by rows already."""
    table = table.tocsr()
    counts = np.diff(table.indptr)
    filled = counts > 0
    lengths = np.sqrt(np.add.reduceat(np.square(table.data), table.indptr[:-1][filled]))
    table.data /= np.repeat(np.maximum(lengths, 1e-12), counts[filled])
    return table
