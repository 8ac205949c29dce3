"""Names whose spaces a PDF got wrong: "M ercedes", "Valen zuela", "P E D R O", "NOMBRELUCIA"."""

import re
from collections.abc import Iterator, Sequence

from anonymize.alignment import Edit
from anonymize.vocabulary import Vocabulary
from anonymize.words import UNLISTED, Kind, Opens, Word

_SPACED_OUT = re.compile(r" (?<=\b[^\W\d_] )(?:[^\W\d_] ){1,40}[^\W\d_]\b")
_NAMES = (Kind.NAME, Kind.NAME_OR_WORD)
_NO_WORD = (*UNLISTED, Kind.LIKELY_NAME, Kind.LETTER, Kind.RARE_WORD)


def spaced_letters(text: str, vocabulary: Vocabulary) -> Iterator[Edit]:
    """The words of a name or a label that was set with a space after each letter."""
    for run in _SPACED_OUT.finditer(text):
        start = run.start() - 1
        word = text[start : run.end() : 2]
        if len(word) > 4 or vocabulary[word].listed:
            yield from ((at, at + 1, "") for at in range(start + 1, run.end(), 2))


def with_names_whole(
    pieces: list[str], words: list[Word], doubtful: Sequence[int], vocabulary: Vocabulary
) -> bool:
    """Join a broken name's words, and part a glued one's. Returns whether any were.

    `pieces` are a note's gaps and words in turn, and only the words at `doubtful` are looked at.
    """
    is_changed, limit = False, len(words)
    for index in reversed(doubtful):
        if index >= limit:
            continue
        if parts := words[index].parts:
            written = pieces[2 * index + 1]
            pieces[2 * index + 1 : 2 * index + 2] = written[:parts], "", written[parts:]
            words[index : index + 1] = vocabulary[written[:parts]], vocabulary[written[parts:]]
            is_changed = True
        elif found := _broken_name(pieces, words, index, vocabulary):
            limit, last = found
            own = slice(2 * limit + 1, 2 * last + 2)
            words[limit : last + 1] = [vocabulary["".join(pieces[own][::2])]]
            pieces[own] = ["".join(pieces[own])]
            is_changed = True
    return is_changed


def _broken_name(
    pieces: list[str], words: list[Word], index: int, vocabulary: Vocabulary
) -> tuple[int, int] | None:
    """The first and last of the two or three words around `index` that spell one name."""
    # A space stands for a neighbour that is missing, and so spells no name.
    key = words[index].key
    before = words[index - 1].key if index and pieces[2 * index] == " " else " "
    after = words[index + 1].key if index + 1 < len(words) and pieces[2 * index + 2] == " " else " "
    third = words[index + 2].key if index + 2 < len(words) and pieces[2 * index + 4] == " " else " "
    names = (key + after + third, before + key + after, key + after, before + key)
    if vocabulary.names.isdisjoint(names):
        return None
    places = ((index, index + 2), (index - 1, index + 1), (index, index + 1), (index - 1, index))
    for name, (first, last) in zip(names, places, strict=True):
        if name in vocabulary.names and vocabulary[name].kind in _NAMES:
            is_slashed = "/" in (pieces[2 * first][-1:], pieces[2 * last + 2][:1])  # Torre s/n
            if not is_slashed and _could_be_one(words[first : last + 1]):
                return first, last
    return None


def _could_be_one(run: list[Word]) -> bool:
    """As "Mar tín" could, and "con suelo", "y Ana" and "al ex" could not."""
    first, *rest = run
    if any(word.title or (word.upper and not first.upper) or not word.key for word in rest):
        return False
    is_cut = first.title and bool(first.opens & Opens.PIECE)
    if rest[-1].kind == Kind.NEVER or (first.kind == Kind.NEVER and not is_cut):
        is_long = sum(len(word.key) for word in run) > 5
        return is_long and any(word.kind in (*UNLISTED, Kind.LIKELY_NAME) for word in run)
    return is_cut or any(word.kind in _NO_WORD or not word.lists for word in run)
