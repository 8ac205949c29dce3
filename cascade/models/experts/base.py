"""What an expert learns from, what it gives, and how it is stored."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from cascade.models.experts.arrays import count_table
from cascade.models.experts.words import Words

# Under each measure's name, an array with a row for each note and a column for each code.
Evidence = dict[str, np.ndarray]


@dataclass(frozen=True)
class Examples:
    """Labelled notes. `targets` has a one for each code of each note."""

    words: Words
    targets: sparse.csr_matrix
    # The same number for the notes of one patient.
    patients: np.ndarray

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        targets: Sequence[int] | Sequence[Sequence[int]],
        classes: int,
        patients: np.ndarray | None = None,
    ) -> "Examples":
        """With no `patients`, each text is another's."""
        patients = np.arange(len(texts)) if patients is None else patients
        return cls(Words.of(texts), target_table(targets, classes), patients)

    def select(self, rows: np.ndarray) -> "Examples":
        return Examples(self.words.select(rows), self.targets[rows], self.patients[rows])

    def patients_with(self, terms: sparse.csr_matrix) -> np.ndarray:
        """For each column of a table with a row for each note, how many patients have it."""
        patients, number = np.unique(self.patients, return_inverse=True)
        if len(patients) < len(number):
            shape = (len(patients), len(number))
            terms = count_table(number, np.arange(len(number)), shape) @ terms
        return terms.getnnz(axis=0)


def target_table(
    targets: Sequence[int] | Sequence[Sequence[int]], classes: int
) -> sparse.csr_matrix:
    """From each note's class or classes."""
    own = [[each] if isinstance(each, int | np.integer) else each for each in targets]
    rows = np.repeat(np.arange(len(own)), [len(each) for each in own])
    columns = np.array([index for each in own for index in each], dtype=int)
    return count_table(rows, columns, (len(own), classes)).sign()


class Stored:
    """A dataclass of arrays, sparse tables and word lists, kept in one file with no pickle."""

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            arrays |= _flattened(field.name, getattr(self, field.name))
        path.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_file(path)
        return cls(**{name: _restored(name, arrays) for name in {n.split(".")[0] for n in arrays}})


def _flattened(name: str, value: Any) -> dict[str, np.ndarray]:
    if sparse.issparse(value):
        parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
        return {f"{name}.{part}": array for part, array in parts.items()} | {
            f"{name}.shape": np.array(value.shape)
        }
    if isinstance(value, list):
        return {f"{name}.lines": np.frombuffer("".join(f"{w}\n" for w in value).encode(), np.uint8)}
    return {name: value}


def _restored(name: str, arrays: Mapping[str, np.ndarray]) -> Any:
    if name in arrays:
        return arrays[name]
    if f"{name}.lines" in arrays:
        return arrays[f"{name}.lines"].tobytes().decode().split("\n")[:-1]
    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return sparse.csr_matrix(parts, tuple(arrays[f"{name}.shape"]))
