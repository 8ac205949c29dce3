"""A multilingual tokenizer, less the pieces that Spanish notes don't hold.

Such a vocabulary is most of a small encoder's size and of its time to load. What goes depends on
the alphabet alone, never on anyone's notes.
"""

import json
import re
from pathlib import Path

from tokenizers import Tokenizer

from cascade.models.tokens import Reading

_WORD_START = "▁"
# Any letter but those of Western Europe, and the Greek ones that units and molecules use.
_FOREIGN_LETTER = re.compile(r"[^\W\d_a-zA-ZªºµÀ-ÿŒœΔΩαβγδεκλμω]")


def prune_tokenizer(path: Path, reading: Reading) -> tuple[Tokenizer, list[int]]:
    """The smaller tokenizer, and the id that each of its tokens had.

    It cuts a word in those alphabets just as before, and spells out any other letter by letter.
    Only a unigram model can lose pieces without changing how the rest are used.
    """
    tokenizer = Tokenizer.from_file(str(path))
    content = json.loads(path.read_bytes())
    model = content["model"]
    if model["type"] != "Unigram" or tokenizer.get_vocab_size() > len(model["vocab"]):
        return tokenizer, list(range(max(tokenizer.get_vocab().values()) + 1))

    # The template names its special tokens by id, so nothing before them may move.
    fixed = max([*tokenizer.encode("", "").ids, model["unk_id"] or 0])
    added = {token["id"] for token in content["added_tokens"]}
    kept = [
        number
        for number, (piece, _) in enumerate(model["vocab"])
        if number <= fixed or number in added or _may_occur(piece, reading)
    ]
    model["vocab"] = [model["vocab"][number] for number in kept]
    for token in content["added_tokens"]:
        token["id"] = kept.index(token["id"])
    return Tokenizer.from_str(json.dumps(content)), kept


def _may_occur(piece: str, reading: Reading) -> bool:
    if len(piece.removeprefix(_WORD_START)) <= 1:
        return True
    return not _FOREIGN_LETTER.search(piece) and not (reading.lowercase and piece != piece.lower())
