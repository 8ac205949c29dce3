"""Keeps a name that the anonymizer missed from being confirmed through an expert's weights."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np

from anonymize.packaged import packaged_lists
from cascade.models.experts.base import Examples


def without_private_words(examples: Examples, in_catalogue: Callable[[str], bool]) -> Examples:
    """Drop each word of a single patient's notes, unless a dictionary or the catalogue has it."""
    words = examples.words
    allowed = examples.patients_with(words.by_note()) > 1
    for index in np.flatnonzero(~allowed).tolist():
        word = words.vocabulary[index]
        allowed[index] = in_catalogue(word) or word in _dictionary()
    return dataclasses.replace(examples, words=words.only(allowed))


@functools.cache
def _dictionary() -> frozenset[str]:
    """Spanish word forms, without proper nouns."""
    lists = packaged_lists()
    return frozenset().union(lists["common"], lists["verbs"], lists["rare"])
