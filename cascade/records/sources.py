"""The bytes of a file, a pipe or an upload, whose beginning can be looked at first."""

import functools
import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from cascade.records import decoding


@dataclass
class ByteSource:
    name: str
    # Gives a stream from the first byte. A pipe has only one, until `make_rereadable` is called.
    open: Callable[[], BinaryIO] = field(repr=False)
    sample: bytes = field(repr=False)
    # Only its name and suffix are used: it may be that of an upload.
    path: Path | None = None
    is_pipe: bool = False
    # The encoding that the user named.
    given_encoding: str | None = None

    @classmethod
    def of_file(cls, name: str, path: Path, encoding: str | None) -> "ByteSource":
        with path.open("rb") as file:
            sample = file.read(decoding.SAMPLE_BYTES)
        return cls(name, lambda: path.open("rb"), sample, path, given_encoding=encoding)

    @classmethod
    def of_bytes(
        cls, name: str, data: bytes, encoding: str | None, file_name: str = ""
    ) -> "ByteSource":
        sample, path = data[: decoding.SAMPLE_BYTES], Path(file_name) if file_name else None
        return cls(name, lambda: io.BytesIO(data), sample, path, given_encoding=encoding)

    @classmethod
    def of_pipe(cls, name: str, pipe: BinaryIO, encoding: str | None) -> "ByteSource":
        """The pipe is left open."""
        sample = pipe.read(decoding.SAMPLE_BYTES)
        if len(sample) < decoding.SAMPLE_BYTES:
            return cls.of_bytes(name, sample, encoding)
        stream = io.BufferedReader(_Replay(sample, pipe))
        return cls(name, lambda: stream, sample, is_pipe=True, given_encoding=encoding)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @functools.cached_property
    def encoding(self) -> str:
        return decoding.choose_encoding(self.sample, self.given_encoding)

    @functools.cached_property
    def start(self) -> str:
        """The sample as text, from its first visible character."""
        return self.sample.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")

    def open_text(self) -> TextIO:
        return decoding.open_text(self.open(), self.encoding)

    def make_rereadable(self) -> None:
        """Set a pipe's bytes aside in a file with no name, which no crash can leave behind."""
        if not self.is_pipe:
            return
        spool = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(self.open(), spool)
        spool.flush()

        def reopen() -> BinaryIO:
            stream = os.fdopen(os.dup(spool.fileno()), "rb")
            stream.seek(0)
            return stream

        weakref.finalize(self, spool.close)
        self.open, self.is_pipe = reopen, False


# Opens the same sources anew, for a format that is read twice.
Sources = Callable[[], Iterable[ByteSource]]


class _Replay(io.RawIOBase):
    def __init__(self, sample: bytes, rest: Any) -> None:
        self._sample = io.BytesIO(sample)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._sample.readinto(buffer) or self._rest.readinto(buffer)
