"""Whether an unknown word is a slip of the fingers."""

from collections.abc import Mapping, Sequence

from anonymize.lexicon import shelf


def is_near(key: str, lists: Sequence[Mapping[str, str]]) -> bool:
    """Whether one edit, past its first letter, makes it a word of these shelved lists."""
    from rapidfuzz.distance import OSA

    # In a word of six letters or more, one edit leaves the first three or the last two alone.
    start, end = f" {key[:3]}", f"{key[-2:]} "
    for shelves in lists:
        for length in (len(key), len(key) + 1, len(key) - 1):
            words = f" {shelves.get(shelf(key[0], length), '')} "
            for part, offset in ((start, 1), (end, 2 - length)):
                at = words.find(part)
                while at >= 0:
                    if OSA.distance(key, words[at + offset : at + offset + length]) <= 1:
                        return True
                    at = words.find(part, at + 1)
    return False
