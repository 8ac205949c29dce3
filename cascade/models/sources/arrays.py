"""Operations on dense and sparse tables that the sources share."""

from collections.abc import Callable, Sequence
from itertools import accumulate, filterfalse, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

_TEAM = 8
_ROWS_AT_A_TIME = 32
_WORTH_SORTING = 1000
_MOST_WORDS = 1 << 16
_ENTRY = np.dtype([("column", np.int32), ("value", np.float32)])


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


class RowsByWord:
    """The rows of a table that were worked out for the latest words. They stay in this process."""

    def __init__(self) -> None:
        self._rows: dict[str, bytes] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return RowsByWord, ()

    def table(
        self, words: Sequence[str], width: int, rows_of: Callable[[list[str]], sparse.csr_matrix]
    ) -> sparse.csr_matrix:
        rows = self._rows = self._rows if len(self._rows) < _MOST_WORDS else {}
        if new := list(filterfalse(rows.__contains__, words)):
            found = rows_of(new)
            packed = np.rec.fromarrays([found.indices, found.data], _ENTRY).tobytes()
            edges = pairwise((_ENTRY.itemsize * found.indptr).tolist())
            rows.update(zip(new, (packed[start:end] for start, end in edges), strict=True))
        own = list(map(rows.__getitem__, words))
        entries = np.frombuffer(b"".join(own), _ENTRY)
        starts = np.fromiter(accumulate(map(len, own), initial=0), np.int32) // _ENTRY.itemsize
        parts = (entries["value"].copy(), entries["column"].copy(), starts)
        return sparse.csr_matrix(parts, (len(words), width))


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


def dense_product(left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
    """Notes share their commonest terms, so each row of `right` is read once for many of them."""
    product = np.empty((left.shape[0], right.shape[1]), np.float32)
    for start in range(0, len(product), _ROWS_AT_A_TIME):
        own = Entries.of(left[start : start + _ROWS_AT_A_TIME])
        used, place = np.unique(own.col, return_inverse=True)
        block = np.zeros((len(used), min(_ROWS_AT_A_TIME, len(product) - start)), np.float32)
        block[place, own.row] = own.data
        product[start : start + _ROWS_AT_A_TIME] = (right[used].T @ block).T
    return product


def highest(slots: np.ndarray, values: np.ndarray, size: int, floor: float = 0) -> np.ndarray:
    """The highest of the values given for each slot."""
    table = np.empty(size, np.float32)
    table.fill(floor)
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


def largest_by_row(table: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's largest values, in no order."""
    rows, width = table.shape
    if (teams := width // _TEAM) <= 2 * count:
        return np.argpartition(table, -count)[:, -count:]
    # They all lie in the teams of columns that have the highest maxima, which are quick to find.
    maxima = table[:, : teams * _TEAM].reshape(rows, _TEAM, teams).max(axis=1)
    members = largest_by_row(maxima, count)[:, :, None] + teams * np.arange(_TEAM)
    spare = np.broadcast_to(np.arange(teams * _TEAM, width), (rows, width % _TEAM))
    columns = np.hstack([members.reshape(rows, count * _TEAM), spare])
    values = table.take(columns + width * np.arange(rows)[:, None])
    return np.take_along_axis(columns, largest_by_row(values, count), 1)


def renumbered(ids: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, without a sort, for whole numbers below `size`."""
    numbers = np.zeros(size, np.int32)
    numbers[ids] = 1
    used = np.flatnonzero(numbers > 0)
    numbers[used] = np.arange(len(used))
    return used, numbers[ids]


def lookup(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `wanted` are among the sorted `keys`, and where."""
    if not len(keys):
        return np.zeros(len(wanted), bool), np.empty(0, np.intp)
    # A search in order stays in the processor's cache, and is several times quicker.
    order = wanted.argsort() if len(wanted) > _WORTH_SORTING else slice(None)
    index = np.empty(len(wanted), np.intp)
    index[order] = keys[:-1].searchsorted(wanted[order])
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
