"""Learning from long notes: when to read them in passages, and which of those to learn from.

A few words decide a long note. Averaged with thousands of others they leave too faint a trace for
a few hundred notes to teach, so each update takes the passages that are likeliest to hold them.
"""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from cascade.models.tokens import NoteTokenizer, Passages
from cascade.models.tree import Prefix
from cascade.training.classifier import TextClassifier

logger = logging.getLogger(__name__)

PASSAGES = Passages(tokens=64)
# What a code attends to where no layer gives a token its context.
PHRASES = Passages(tokens=12)
# What an epoch takes of a note: its top-ranked passages, and others drawn at random. Those teach
# the network to say little where there is little, as most passages are like that when it predicts.
TOP_RANKED, DRAWN = 2, 2
# At this length, passages and whole windows learn about equally well.
LONG_NOTE_TOKENS = 256
_NOTES_AT_A_TIME = 256


def need_passages(notes: Sequence[np.ndarray], max_windows: int) -> bool:
    """What `passages=auto` means. It holds for all notes, so a model predicts as it was trained."""
    median = float(np.median([len(note) for note in notes]))
    needed = max_windows > 1 and median > LONG_NOTE_TOKENS
    if needed:
        logger.info("The median note has %d tokens, so notes are read in passages.", median)
    return needed


def rank_passages(
    guide: TextClassifier,
    tokenizer: NoteTokenizer,
    notes: Sequence[np.ndarray],
    prefixes: Sequence[Prefix],
    diseases: Sequence[Sequence[int]],
) -> Iterator[list[int]]:
    """The indices of each note's passages, from the one that points most to its own diseases."""
    for start in range(0, len(notes), _NOTES_AT_A_TIME):
        chunk = slice(start, start + _NOTES_AT_A_TIME)
        pieces = list(map(tokenizer.pieces, notes[chunk], prefixes[chunk]))
        texts = tokenizer.backend.decode_batch([ids.tolist() for note in pieces for ids in note])
        by_note = np.split(guide.margins(texts), np.cumsum([len(note) for note in pieces])[:-1])
        for margins, own in zip(by_note, diseases[chunk], strict=True):
            yield np.argsort(-margins[:, own].max(axis=1), kind="stable").tolist()


def draw_passages(ranking: Sequence[int], random: np.random.Generator) -> list[int]:
    """The indices of the passages that one epoch learns from, in the note's own order."""
    return sorted(
        [*ranking[:TOP_RANKED], *random.permutation(ranking[TOP_RANKED:])[:DRAWN].tolist()]
    )
