"""The settings that follow the size of the corpus."""

import dataclasses
from collections import Counter
from pathlib import Path

import pytest

from cascade import Config
from cascade.config import load_config
from cascade.models.task import OneDiagnosis
from cascade.note import Note
from cascade.training import splits
from cascade.training.corpus import no_notes
from cascade.training.defaults import for_notes

SIZED = ("batch_size", "epochs", "freeze_embeddings", "has_code_vectors")


def settled(config, notes, classes=25):
    distinct = [Note(str(n), "texto", f"clase {n}") for n in range(classes)]
    split = no_notes(Config(anonymize="none"))
    parts = split.parts | {"train": distinct * (notes // classes)}
    config = for_notes(config, dataclasses.replace(split, parts=parts, task=OneDiagnosis()))
    return tuple(getattr(config, key) for key in SIZED)


@pytest.mark.parametrize(
    ("settings", "notes", "classes", "expected"),
    [
        ({}, 6_000, 25, (16, 6, True, False)),
        ({}, 30_000, 25, (64, 4, True, False)),
        ({}, 90_000, 5_000, (128, 3, False, True)),
        ({"max_queries": 0}, 500, 25, (16, 6, True, True)),
        ({"encoder_layers": 0}, 500, 25, (16, 6, False, True)),
        (
            {"architecture": "chain", "batch_size": 8, "epochs": 6},
            90_000,
            5_000,
            (8, 6, True, False),
        ),
        ({"freeze_embeddings": True}, 90_000, 5_000, (128, 3, True, True)),
        ({"format_version": 1}, 90_000, 5_000, (16, 6, True, False)),
    ],
)
def test_only_what_is_unset_follows_the_notes(settings, notes, classes, expected):
    assert settled(Config(**settings), notes, classes) == expected


def test_the_papers_recipe_follows_nothing():
    paper = load_config(Path(__file__).parents[2] / "configs/paper.yaml")
    assert settled(paper, 90_000, 5_000) == (64, 10, False, False)
    assert {"test_size", "validation_size", "calibration_size"} <= paper.model_fields_set


@pytest.mark.parametrize("split", ["stable", "random"])
def test_held_out_notes_are_capped_unless_their_share_is_set(monkeypatch, split):
    monkeypatch.setattr(splits, "_MOST_HELD_OUT", dict.fromkeys(splits.PARTS, 100))
    notes = [Note(str(n), f"nota {n}", "a") for n in range(3_000)]
    sizes = Counter(splits.assign_parts(notes, Config(split=split, validation_size=0.1)))
    found = [sizes[part] for part in ("test", "validation", "calibration")]
    assert found == pytest.approx([100, 300, 100], rel=0.25)


def test_a_growing_corpus_moves_notes_only_into_train(monkeypatch):
    monkeypatch.setattr(splits, "_MOST_HELD_OUT", dict.fromkeys(splits.PARTS, 100))
    notes = [Note(str(n), f"nota {n}", "a") for n in range(3_000)]
    before, after = (splits.assign_parts(notes[:size], Config()) for size in (900, 3_000))
    assert {new for old, new in zip(before, after, strict=False) if new != old} == {"train"}
