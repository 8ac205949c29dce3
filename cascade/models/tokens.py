"""From a note and its earlier relations to the windows of tokens that an encoder reads."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from tokenizers import Tokenizer

from cascade.errors import CascadeError
from cascade.models.spelling import Spelling
from cascade.models.tree import Prefix, describe
from ontology.text import unaccented

# Tokens that neighbouring windows share, so that no phrase is only ever read cut in two.
OVERLAP = 32
# Stands in for a removed token while a note is cut. The encoder never sees it.
_GAP = -1


class Reading(BaseModel, frozen=True):
    """How a model reads text."""

    lowercase: bool
    window: int
    max_windows: int
    # How many of the encoder's layers were kept, if not all.
    layers: int | None = None
    # Whether the model has a `Spelling`, by which it corrects typos first.
    respelt: bool = False


class Passages(BaseModel, frozen=True):
    """What is read of a note is cut into windows that hold at most this many of its tokens."""

    tokens: int


class Window(NamedTuple):
    ids: np.ndarray
    # Where the second text's token type starts; the window's length if it has none.
    second_from: int


class _Frame(NamedTuple):
    """The tokens that stand around a note: special ones, and the relations as a second text."""

    before: np.ndarray
    after: np.ndarray
    second_length: int


class NoteTokenizer:
    """Tokenizes a note once, then frames it for any stage. Only the note is ever cut."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        reading: Reading,
        passages: Passages | None = None,
        spelling: Spelling | None = None,
    ) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.backend = tokenizer
        self.reading = reading
        self.passages = passages
        self.spelling = spelling
        added = tokenizer.get_added_tokens_decoder().values()
        self._special = [token.content for token in added if token.special]
        self._frames: dict[Prefix, _Frame] = {}

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        prepared = [self._prepare(text) for text in texts]
        encodings = self.backend.encode_batch_fast(prepared, add_special_tokens=False)
        return [np.array(encoding.ids, dtype=np.int32) for encoding in encodings]

    def windows(self, note: np.ndarray, prefix: Prefix = ()) -> list[Window]:
        """The note's pieces, each followed by the relations in `prefix`."""
        return self.framed(self.pieces(note, prefix), prefix)

    def framed(self, pieces: Sequence[np.ndarray], prefix: Prefix = ()) -> list[Window]:
        frame = self._frame(prefix)
        framed = (np.concatenate([frame.before, piece, frame.after]) for piece in pieces)
        return [Window(ids, len(ids) - frame.second_length) for ids in framed]

    def pieces(self, note: np.ndarray, prefix: Prefix = ()) -> list[np.ndarray]:
        """What is read of the note, in evenly sized pieces that overlap."""
        note = note[: self.capacity(prefix)]
        room = self._room(prefix)
        if self.passages:
            room = min(room, self.passages.tokens)
        overlap = _overlap(room)
        count = max(1, math.ceil((len(note) - overlap) / (room - overlap)))
        size = math.ceil((len(note) + (count - 1) * overlap) / count)
        starts = (number * (size - overlap) for number in range(count))
        pieces = (note[start : start + size] for start in starts)
        return [piece[piece != _GAP] for piece in pieces]

    def capacity(self, prefix: Prefix = ()) -> int:
        """How many of a note's tokens are read."""
        room = self._room(prefix)
        return room + (self.reading.max_windows - 1) * (room - _overlap(room))

    def _room(self, prefix: Prefix) -> int:
        frame = self._frame(prefix)
        room = self.reading.window - len(frame.before) - len(frame.after)
        if room < 1:
            raise CascadeError(
                f"The relations '{describe(prefix)}' fill a window of {self.reading.window} "
                "tokens. Raise max_length, or shorten them in the relation table."
            )
        return room

    def _frame(self, prefix: Prefix) -> _Frame:
        if prefix not in self._frames:
            # A stand-in note shows where this tokenizer's own template puts the first text.
            sample = self.backend.encode("a", self._prepare(describe(prefix)) if prefix else None)
            note = [index for index, text in enumerate(sample.sequence_ids) if text == 0]
            ids = np.array(sample.ids, dtype=np.int32)
            self._frames[prefix] = _Frame(ids[: note[0]], ids[note[-1] + 1 :], sum(sample.type_ids))
        return self._frames[prefix]

    def _prepare(self, text: str) -> str:
        text = " ".join(unicodedata.normalize("NFC", text).split())
        if self.spelling:
            text = self.spelling.in_text(text)
        if self.reading.lowercase and self.reading.layers == 0:
            # No layer is there to learn that "neumonia" is "neumonía".
            text = unaccented(text)
        elif self.reading.lowercase:
            text = text.lower()
        # `split_special_tokens` is not enough: SentencePiece finds "</s>" in its own vocabulary.
        for token in self._special:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text


def distinct_windows(windows: Iterable[Window]) -> tuple[list[Window], list[int]]:
    """Each different window once, and the index among those of every window given.

    The copies of a note that a search for reasons scores have most of their passages in common.
    """
    distinct: list[Window] = []
    index_of: dict[tuple[bytes, int], int] = {}
    indices = []
    for window in windows:
        key = (window.ids.tobytes(), window.second_from)
        indices.append(index_of.setdefault(key, len(distinct)))
        if indices[-1] == len(distinct):
            distinct.append(window)
    return distinct, indices


def cut_like(whole: np.ndarray, shortened: np.ndarray) -> np.ndarray:
    """A note that lacks a stretch of `whole`, made to fall into the same pieces."""
    shared = min(len(whole), len(shortened))
    differ = np.flatnonzero(whole[:shared] != shortened[:shared])
    gap = np.full(len(whole) - shared, _GAP, dtype=shortened.dtype)
    return np.insert(shortened, differ[0] if len(differ) else shared, gap)


def _overlap(room: int) -> int:
    return min(OVERLAP, room // 4)
