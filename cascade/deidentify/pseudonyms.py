"""Keyed pseudonyms, which keep a patient's notes together without saying whose they are."""

import functools
import hashlib
import hmac
import re
import secrets
import unicodedata
from pathlib import Path

from anonymize import Anonymizer
from cascade.errors import CascadeError, option
from cascade.note import Note

_SHORTEST_KEY = 16
_LONG_NUMBER = re.compile(r"(?<!\d)0*+(?:\d[-._ ]?){5}")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+")
_HOW_TO_MAKE = 'Make one with: python -c "import secrets; print(secrets.token_hex())" > FILE'


def read_key(path: Path | None) -> bytes:
    """The secret in a file, or a random one that is never stored."""
    if path is None:
        return secrets.token_bytes()
    if not path.exists():
        raise CascadeError(f"The key file {path} does not exist. {_HOW_TO_MAKE}")
    if path.is_dir():
        raise CascadeError(
            f"{path} is a folder, and {option('key_file')} takes a file. {_HOW_TO_MAKE}"
        )
    # Editors add a byte-order mark or a line end, which must not change every pseudonym.
    key = path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
    if len(key) < _SHORTEST_KEY:
        raise CascadeError(
            f"The key in {path} has under {_SHORTEST_KEY} bytes, so it could be guessed. "
            f"{_HOW_TO_MAKE}"
        )
    return key


def pseudonym(patient: str, key: bytes) -> str:
    """The letter in front keeps a spreadsheet from reading it as a number."""
    name = unicodedata.normalize("NFC", patient).encode()
    return "P" + hmac.new(key, name, hashlib.sha256).hexdigest()[:20]


def shareable_id(note: Note, key: bytes) -> str:
    """The note's id, unless it is a file's name that may say whose the note is."""
    if not note.id_is_file_name:
        return note.id
    # A name in a file's name has no sentence around it, so each word is given a cue.
    words = ", ".join(
        f"paciente {word.title()}" for word in _WORD.findall(_CAPITAL.sub(" ", note.id))
    )
    found = _name_finder().anonymize(words, (*note.identifiers, note.patient or "")).spans
    return "F" + pseudonym(note.id, key)[1:] if found or _LONG_NUMBER.search(note.id) else note.id


@functools.cache
def _name_finder() -> Anonymizer:
    return Anonymizer("clinical")
