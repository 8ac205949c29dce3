import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade import Cascade, compare, evaluate, sweep, train
from cascade.models.encoders import Pretrained
from cascade.models.tokens import NoteTokenizer, Passages, Reading
from cascade.training import passages, stages
from cascade.training.classifier import TextClassifier
from cascade.training.passages import draw_passages, need_passages, rank_passages
from tests.support.toy import FILLER, long_notes, tiny_encoder, toy_notes
from tests.training.test_resume import interrupt_second_epoch, weights_of


@pytest.fixture
def bare(quick):
    settings = {"order": ["type"], "anonymize": "none", "lexical": False, "test_size": 0}
    return {**quick, **settings, "batch_size": 4, "epochs": 6, "split": "random", "retries": 0}


@pytest.mark.parametrize(
    ("lengths", "max_windows", "expected"),
    [([20, 900, 900], 8, True), ([20, 20, 5000], 8, False), ([900], 1, False)],
)
def test_auto_goes_by_the_typical_note_and_leaves_a_cut_alone(lengths, max_windows, expected):
    assert need_passages([np.zeros(length) for length in lengths], max_windows) is expected


def test_the_passage_with_the_notes_own_disease_ranks_first(encoder, monkeypatch):
    monkeypatch.setattr(passages, "_NOTES_AT_A_TIME", 2)
    reading = Reading(lowercase=True, window=512, max_windows=8)
    tokenizer = NoteTokenizer(Pretrained(str(encoder)).tokenizer, reading, Passages(tokens=64))
    guide = TextClassifier.fit(["placas zona", "comedones zona"], [[0], [1]], ["psoriasis", "acné"])
    filler = " ".join(random.Random(0).choices(FILLER, k=150))
    texts = [f"placas {filler} comedones"] * 2 + ["zona"]
    rankings = rank_passages(guide, tokenizer, tokenizer.encode(texts), [()] * 3, [[0], [1], [0]])
    assert list(rankings) == [[0, 1, 2], [2, 1, 0], [0]]


@given(st.integers(1, 12).flatmap(lambda count: st.permutations(range(count))))
def test_every_epoch_takes_the_top_passages_and_any_other_can_be_drawn(ranking):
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
    assert model.manifest.settings["passages"] is True
    assert "passages of up to 64 tokens" in (model.folder / "README.md").read_text(encoding="utf-8")
    assert not (model.folder / "weights" / "lexical.safetensors").exists()
    assert evaluate(model, long_notes(8, seed=1)).metrics["accuracy"] == 1
    short = model.predict(["placas", "comedones"])
    assert [prediction.suggestions[0].label for prediction in short] == ["psoriasis", "acné"]


def test_the_reasons_are_not_lost_in_a_shift_of_the_passages(bare):
    model = train(long_notes(16), {**bare, "lexical": True, "hide_context": 0, "warm_start": False})
    for prediction in model.predict(long_notes(6, seed=9), explain=True):
        assert {"placas", "comedones"} & set(prediction.reasons[0].phrase.split())


def test_a_sweep_reads_in_one_way_whatever_its_other_encoders_would_choose(
    tmp_path, bare, monkeypatch
):
    answers = iter([True, False])
    monkeypatch.setattr(stages, "need_passages", lambda *_: next(answers))
    encoders = [bare["encoder"], str(tiny_encoder(tmp_path / "other", "bert"))]
    settings = {**bare, "epochs": 1, "orders": [[]], "encoder": encoders}
    result = sweep(long_notes(6), settings, out=tmp_path / "out")
    assert list(answers) == [False]
    assert Cascade.load(result.best).manifest.components.passages


def test_a_comparison_shows_passages_only_where_the_reading_changed(tmp_path, bare):
    data = Path(__file__).parents[1] / "models" / "data"
    for name, notes, changed in [("short", toy_notes(6), False), ("long", long_notes(6), True)]:
        new = train(notes, {**bare, "epochs": 1, "order": []})
        compare(Cascade.load(data / "v1-fused"), new, toy_notes(3, seed=1), out=tmp_path / name)
        page = (tmp_path / name / "report.html").read_text(encoding="utf-8")
        assert ('<td>passages</td><td class="text">false</td>' in page) is changed
        assert ('<td>passages</td><td class="text">null</td>' in page) is False


def test_a_resumed_run_draws_the_passages_of_an_unbroken_one(tmp_path, bare, monkeypatch):
    settings = {**bare, "epochs": 2, "order": []}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_second_epoch(patch)
        train(long_notes(6), settings, out=tmp_path / "model")
    resumed = train(long_notes(6), settings, out=tmp_path / "model")
    assert resumed.manifest.components.passages
    assert weights_of(resumed) == weights_of(train(long_notes(6), settings))
