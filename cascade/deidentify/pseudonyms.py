"""Keyed pseudonyms, which keep a patient's notes together without saying whose they are."""

import hashlib
import hmac
import secrets
import unicodedata
from pathlib import Path

from cascade.errors import CascadeError, option

_SHORTEST_KEY = 16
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
