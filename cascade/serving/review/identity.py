"""When a note that comes in is one that the store has already. A row number is no identity."""

import hashlib
import hmac
import json
from collections import Counter
from typing import NamedTuple

from cascade.deidentify.pseudonyms import shareable_id
from cascade.models.masked_text import masked_key
from cascade.models.seen import text_key
from cascade.serving.review.advisor import Masked
from cascade.serving.review.store import Store

_DIGEST_BYTES = 16


class Identity(NamedTuple):
    digest: bytes
    # The digest that it has if a store of format 1 took it in.
    first_digest: bytes
    name: str
    patient: str | None
    episode: str | None


class Identities:
    """Of the notes of one source, in their order."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._key = store.text_key
        self._repeats = Counter[bytes]()

    def of(self, masked: Masked) -> Identity:
        note = masked.note
        patient = self._store.pseudonym(note.patient) if note.patient else None
        # Where the source has one number for both, it must not give the patient away.
        name = patient if patient and note.id == note.patient else note.id
        episode = patient if note.episode and note.episode == note.patient else note.episode
        masked_words = json.dumps([name, patient, masked_key(masked.text)])
        digest = first_digest = hashlib.sha256(masked_words.encode()).digest()[:_DIGEST_BYTES]
        # Lacking an id or a patient, hash the original: masked, two patients' notes may be alike.
        if not (note.id_is_row_number or patient):
            digest = self._keyed(name, text_key(note.text))
        elif note.id_is_row_number:
            whose = [patient, episode] if patient else [episode, note.identifiers, dict(note.kept)]
            digest = self._keyed(whose, text_key(note.text))
            # Two rows that say "Caries" are two notes, and the same two in the next export.
            self._repeats[digest] += 1
            digest = self._keyed(digest.hex(), self._repeats[digest])
            name = f"n{note.id}-{digest.hex()[:8]}"
        if note.id_is_file_name:
            name = shareable_id(note, self._store.key)
        return Identity(digest, first_digest, name, patient, episode)

    def _keyed(self, *parts: object) -> bytes:
        return hmac.digest(self._key, json.dumps(parts).encode(), "sha256")[:_DIGEST_BYTES]
