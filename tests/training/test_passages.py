import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade import Cascade, CascadeError, Config, evaluate, sweep, train
from cascade.models.encoders import Pretrained
from cascade.models.lexical import LexicalExpert
from cascade.models.tokens import NoteTokenizer, Passages, Reading
from cascade.training import passages
from cascade.training.passages import choose_passages, draw_passages, rank_passages
from tests.support.toy import FILLER, long_notes
from tests.training.test_resume import interrupt_second_epoch, weights_of


@pytest.fixture
def bare(quick):
    settings = {"order": ["type"], "anonymize": "none", "lexical": False, "test_size": 0}
    return {**quick, **settings, "batch_size": 4, "epochs": 6}


@pytest.mark.parametrize(
    ("settings", "lengths", "expected"),
    [
        ({}, [20, 900, 900], True),
        ({}, [20, 20, 5000], False),
        ({"max_windows": 1}, [900], False),
        ({"max_windows": 1, "passages": True}, [20], True),
        ({"passages": False}, [900], False),
    ],
)
def test_auto_goes_by_the_typical_note_and_leaves_a_cut_alone(settings, lengths, expected):
    chosen = choose_passages(Config(**settings), [np.zeros(length) for length in lengths])
    assert chosen == (Passages(tokens=64) if expected else None)


def test_the_passage_with_the_notes_own_disease_ranks_first(encoder, monkeypatch):
    monkeypatch.setattr(passages, "_NOTES_AT_A_TIME", 2)
    reading = Reading(lowercase=True, window=512, max_windows=8)
    tokenizer = NoteTokenizer(Pretrained(str(encoder)).tokenizer, reading, Passages(tokens=64))
    guide = LexicalExpert.fit(["placas zona", "comedones zona"], [0, 1], ["psoriasis", "acné"])
    filler = " ".join(random.Random(0).choices(FILLER, k=150))
    texts = [f"placas {filler} comedones"] * 2 + ["zona"]
    rankings = rank_passages(guide, tokenizer, tokenizer.encode(texts), [()] * 3, [0, 1, 0])
    assert list(rankings) == [[0, 1, 2], [2, 1, 0], [0]]


@given(st.integers(1, 12).flatmap(lambda count: st.permutations(range(count))))
def test_every_epoch_takes_the_telling_passages_and_any_other_can_be_drawn(ranking):
    draws = [draw_passages(ranking, np.random.default_rng(epoch)) for epoch in range(60)]
    for drawn in draws:
        assert set(ranking[:2]) <= set(drawn)
        assert len(set(drawn)) == len(drawn) == min(4, len(ranking))
    assert set().union(*draws) == set(ranking)


@pytest.mark.parametrize(
    "settings", [{"architecture": "fused"}, {"architecture": "chain"}, {"context": "predicted"}]
)
def test_one_phrase_anywhere_in_a_long_note_decides(tmp_path, bare, settings):
    model = train(long_notes(16), {**bare, **settings}, out=tmp_path / "model")
    assert "passages of 64 tokens" in (model.folder / "README.md").read_text(encoding="utf-8")
    assert not (model.folder / "weights" / "lexical.safetensors").exists()
    assert evaluate(model, long_notes(8, seed=1)).metrics["accuracy"] == 1
    short = model.predict(["placas", "comedones"])
    assert [prediction.suggestions[0].label for prediction in short] == ["psoriasis", "acné"]


def test_a_resumed_run_draws_the_passages_of_an_unbroken_one(tmp_path, bare, monkeypatch):
    settings = {**bare, "epochs": 2, "order": []}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_second_epoch(patch)
        train(long_notes(6), settings, out=tmp_path / "model")
    resumed = train(long_notes(6), settings, out=tmp_path / "model")
    assert resumed.manifest.components.passages
    assert weights_of(resumed) == weights_of(train(long_notes(6), settings))


@pytest.mark.parametrize("run", [train, sweep])
def test_a_run_begun_before_there_were_passages_ends_without_them(tmp_path, bare, monkeypatch, run):
    notes, out = long_notes(6), tmp_path / "out"
    alike = {**bare, "epochs": 2, "order": []}
    settings = {**alike, "orders": [[]]} if run is sweep else alike
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_second_epoch(patch)
        run(notes, {**settings, "passages": False}, out=out)
    record = tmp_path / "out.partial" / "run.json"
    identity = json.loads(record.read_bytes())
    del identity["passages"]
    record.write_text(json.dumps(identity))

    with pytest.raises(CascadeError, match="changed since: passages"):
        run(notes, {**settings, "passages": True}, out=out)
    run(notes, settings, out=out)
    resumed = Cascade.load(out / "best" if run is sweep else out)
    assert resumed.manifest.components.passages is None
    assert weights_of(resumed) == weights_of(train(notes, {**alike, "passages": False}))
