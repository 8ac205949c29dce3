"""Keeps a name that the anonymizer missed from being confirmed through an expert's weights."""

import dataclasses
from collections.abc import Callable

import numpy as np

from anonymize.packaged import packaged_lexicon
from cascade.models.experts.base import Examples

# The packaged lists of Spanish word forms, which hold no proper nouns.
_DICTIONARY = frozenset(("common", "verbs", "rare", "medical"))


def without_private_words(examples: Examples, in_catalogue: Callable[[str], bool]) -> Examples:
    """Drop each word of a single patient's notes, unless a dictionary or the catalogue has it."""
    words, lexicon = examples.words, packaged_lexicon()
    allowed = examples.patients_with(words.by_note()) > 1
    for index in np.flatnonzero(~allowed).tolist():
        word = words.vocabulary[index]
        allowed[index] = in_catalogue(word) or not _DICTIONARY.isdisjoint(lexicon.lists_with(word))
    return dataclasses.replace(examples, words=words.only(allowed))
