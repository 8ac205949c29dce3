"""Dataclasses of arrays, each kept in one file with no pickle."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from cascade.errors import CascadeError


class Stored:
    """Its fields are arrays, sparse tables and word lists. A None is left to the default."""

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
    if value is None:
        return {}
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


def weights_file(name: str, kind: type = Stored) -> str:
    return f"weights/{name}.{'safetensors' if issubclass(kind, Stored) else 'json'}"


def required_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise CascadeError(f"{folder / name} is missing. Copy the whole model folder again.")
    return folder / name
