"""The synthetic notes that the speed benchmark runs on."""

import numpy as np
from transformers import AutoTokenizer

from cascade.demo.notes import synthetic_notes
from cascade.doctor.workload import note_lengths
from ontology.nomenclature import paper_rows

_CLASSES = 25


def mixed_notes(count: int, encoder: str, seed: int) -> list[dict[str, str]]:
    """Random words, in log-normal lengths, labelled with the paper's commonest diseases."""
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    words = sorted({w for n in synthetic_notes() for w in n["text"].lower().split() if w.isalpha()})
    costs = np.array([len(tokenizer.tokenize(f" {word}")) for word in words])
    random = np.random.default_rng(seed)
    lengths = note_lengths(count, random)
    labels = list(paper_rows())[:_CLASSES]
    notes = []
    for number, length in enumerate(lengths):
        drawn = random.integers(len(words), size=int(length))
        text = " ".join(words[i] for i in drawn[costs[drawn].cumsum() <= length])
        notes.append({"text": text, "label": labels[number % _CLASSES]})
    return notes


def token_counts(texts: list[str], encoder: str) -> list[int]:
    return [len(ids) for ids in AutoTokenizer.from_pretrained(encoder)(texts)["input_ids"]]
