"""Keeps a name that the anonymizer missed from being confirmed through a source's weights."""

from collections.abc import Callable

import numpy as np

from anonymize.packaged import packaged_lexicon
from cascade.models.sources.notes import Examples
from cascade.models.sources.words import Words

# The packaged lists of Spanish word forms, which hold no proper nouns.
_DICTIONARY = frozenset(("common", "verbs", "rare", "medical"))


def public_words(words: Words, examples: Examples, in_catalogue: Callable[[str], bool]) -> Words:
    """Drop each word of a single patient's notes, unless a dictionary or the catalogue has it."""
    allowed = examples.patients_with(words.by_note()) > 1
    for index in np.flatnonzero(~allowed).tolist():
        word = words.vocabulary[index]
        is_listed = not _DICTIONARY.isdisjoint(packaged_lexicon().lists_with(word))
        allowed[index] = is_listed or in_catalogue(word)
    return words.only(allowed)
