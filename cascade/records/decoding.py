"""Bytes into text."""

import codecs
import functools
import io
from collections.abc import Iterator
from typing import BinaryIO, TextIO

from cascade.errors import CascadeError, option
from cascade.records import limits

SAMPLE_BYTES = 1 << 20
# An error handler that leaves a lone surrogate, by which the record at fault is found.
MARK_UNREADABLE = "cascade-mark-unreadable"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]

codecs.register_error(MARK_UNREADABLE, lambda error: ("\udcff", error.end))


def choose_encoding(sample: bytes, given: str | None = None, declared: str | None = None) -> str:
    """The encoding that the user gave, or the one that chardet finds.

    Where the data declares one, the choice is between that and UTF-8: an editor that saves a
    file again leaves its declaration as it was.
    """
    if given is not None:
        return _known(given)
    import chardet

    among = ["utf-8", declared] if declared else _ENCODINGS
    found = chardet.detect(
        sample, max_bytes=SAMPLE_BYTES, include_encodings=among, no_match_encoding=among[-1]
    )
    # UTF-8 reads ASCII too, and marks any later byte that it can't.
    return "utf-8" if found["encoding"] in (None, "ascii") else _known(found["encoding"])


def decode(data: bytes, encoding: str | None = None) -> str:
    """A whole text, with Unix line ends."""
    text = data.decode(choose_encoding(data, encoding), MARK_UNREADABLE)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def open_text(stream: BinaryIO, encoding: str) -> TextIO:
    return io.TextIOWrapper(stream, encoding, MARK_UNREADABLE, newline="")


def read_lines(text: TextIO, name: str) -> Iterator[str]:
    """Lines with their own endings, and never more of one in memory than the limit."""
    with text:
        number = 0
        while line := text.readline(limits.RECORD_CHARACTERS + 1):
            number += 1
            if len(line) > limits.RECORD_CHARACTERS:
                raise CascadeError(f"{name}, line {number}: {limits.RECORD_TOO_LONG}. Remove it.")
            yield line.lstrip("\ufeff") if number == 1 else line


@functools.lru_cache(maxsize=64)
def codec_named(name: str) -> str | None:
    """The codec of a character set that a message declares, if it is one that chardet knows."""
    try:
        codec = codecs.lookup(name).name
        choose_encoding(b"a", declared=codec)
    except (LookupError, ValueError):
        return None
    # Windows systems declare Latin-1, and write its superset.
    return "cp1252" if codec in ("iso8859-1", "ascii") else codec


def name_the_encoding() -> str:
    return f"Name the encoding, as in {option('encoding', 'cp1252')}"


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise CascadeError(
            f"{encoding!r} is not a known encoding. "
            f"Give {option('encoding')} utf-8, utf-16 or cp1252."
        ) from None
    return codecs.lookup(encoding).name
