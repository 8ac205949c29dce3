"""Salted hashes of the notes that a model was made from, to leave them out of later tests."""

import hashlib
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from cascade.models.sources.arrays import lookup


@dataclass(frozen=True)
class SeenNotes:
    salt: bytes
    # Sorted.
    hashes: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> "SeenNotes":
        salt = secrets.token_bytes(16)
        return cls(salt, np.unique(_hash(texts, salt)))

    def contains(self, texts: Iterable[str]) -> list[bool]:
        return lookup(self.hashes, _hash(texts, self.salt))[0].tolist()

    def save(self, path: Path) -> None:
        path.write_bytes(save({"salt": np.frombuffer(self.salt, np.uint8), "hashes": self.hashes}))

    @classmethod
    def load(cls, path: Path) -> "SeenNotes":
        arrays = load_file(path)
        return cls(arrays["salt"].tobytes(), arrays["hashes"])


def text_key(text: str) -> str:
    """The same for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _hash(texts: Iterable[str], salt: bytes) -> np.ndarray:
    digests = (hashlib.blake2b(text_key(t).encode(), digest_size=8, salt=salt) for t in texts)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), dtype="<i8")
