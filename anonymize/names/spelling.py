"""How much a word that no list holds is spelt like a name: naive Bayes over letter trigrams."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

_SMOOTHING = 2
# Weights are stored as whole numbers. Trigrams overlap, so their evidence counts half.
_SCALE = 10
_ONE_POINT = 2 * _SCALE


def trigram_weights(names: Iterable[str], words: Iterable[str]) -> dict[str, int]:
    """The log of how many times commoner each trigram is in `names` than in `words`."""
    in_names = Counter(trigram for name in names for trigram in _trigrams(name))
    in_words = Counter(trigram for word in words for trigram in _trigrams(word))
    balance = in_words.total() / max(in_names.total(), 1)
    ratios = {
        trigram: (in_names[trigram] * balance + _SMOOTHING) / (in_words[trigram] + _SMOOTHING)
        for trigram in sorted(in_names | in_words)
    }
    return {trigram: round(_SCALE * math.log(ratio)) for trigram, ratio in ratios.items()}


def name_likeness(key: str, weights: Mapping[str, int]) -> int:
    """Above 0 for "vilarrubias" and "khaoula", and below for "semierupcionado"."""
    return round(sum(filter(None, map(weights.get, _trigrams(key)))) / _ONE_POINT)


def _trigrams(key: str) -> list[str]:
    padded = f"^^{key}$"
    return [padded[start : start + 3] for start in range(len(key) + 1)]
