"""How a chain's stages build on one another, and what becomes of a stage that collapses."""

import logging

import numpy as np
import pytest
import torch
from transformers import AutoModel

from cascade import Cascade, CascadeError, optimize, train
from cascade.models.tokens import Window
from cascade.training.examples import Example
from cascade.training.loop import Loop
from tests.support.scores import by_code
from tests.support.toy import tiny_encoder, toy_notes
from tests.training.test_resume import weights_of


@pytest.fixture
def bare(quick):
    return {**quick, "test_size": 0, "anonymize": "none", "lexical": False, "order": []}


@pytest.mark.parametrize("warm_start", [True, False])
def test_a_warm_stage_knows_the_diseases_before_its_first_update(bare, monkeypatch, warm_start):
    right_at_first, run = {}, Loop.run

    def spy(loop, name, *arguments, **options):
        best = loop.log_probs([example.windows for example in loop.examples]).argmax(axis=1)
        right_at_first[name] = np.mean(best == [example.targets[0] for example in loop.examples])
        return run(loop, name, *arguments, **options)

    monkeypatch.setattr(Loop, "run", spy)
    train(toy_notes(), {**bare, "order": ["type"], "warm_start": warm_start})
    assert (right_at_first["type → disease"] > 0.7) == warm_start


def test_the_context_is_hidden_in_its_share_of_the_epochs():
    told, bare = ([Window(np.arange(length), length)] for length in (5, 3))
    example, random = Example(told, (0,), None, bare, 0.3), np.random.default_rng(0)
    hidden = [example.for_epoch(random).windows is bare for _ in range(2000)]
    assert np.mean(hidden) == pytest.approx(0.3, abs=0.03)


def collapse_above(monkeypatch, rate):
    """Any higher learning rate leaves the head blind to the note."""
    train_epoch = Loop.train_epoch

    def collapsing(loop, epoch, title):
        loss = train_epoch(loop, epoch, title)
        if loop.config.learning_rate > rate:
            torch.nn.init.zeros_(loop.network.head.weight)
        return loss

    monkeypatch.setattr(Loop, "train_epoch", collapsing)


def test_a_collapsed_stage_recovers_and_a_killed_retry_resumes(bare, tmp_path, monkeypatch, caplog):
    settings = {**bare, "epochs": 3}
    gentle = train(toy_notes(), settings)
    collapse_above(monkeypatch, settings["learning_rate"])
    settings["learning_rate"] *= 4
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        train_epoch = Loop.train_epoch

        def interrupted(loop, epoch, title):
            if epoch == 2 and loop.config.learning_rate < settings["learning_rate"]:
                raise KeyboardInterrupt
            return train_epoch(loop, epoch, title)

        patch.setattr(Loop, "train_epoch", interrupted)
        train(toy_notes(), settings, out=tmp_path / "model")
    assert "starts again at a lower learning rate" in caplog.text

    caplog.set_level(logging.INFO)
    caplog.clear()
    assert weights_of(train(toy_notes(), settings, out=tmp_path / "model")) == weights_of(gentle)
    assert sum(": loss" in line for line in caplog.messages) == 2


def test_a_stage_that_always_collapses_fails_the_run_unless_retries_are_off(
    bare, monkeypatch, caplog
):
    collapse_above(monkeypatch, 0)
    with pytest.raises(CascadeError, match=r"one class for every note, even at .* 0\.000625"):
        train(toy_notes(), {**bare, "epochs": 1})
    train(toy_notes(), {**bare, "epochs": 1, "retries": 0})
    assert "Lower learning_rate (now 0.01)" in caplog.text


@pytest.fixture(scope="module")
def crowded_encoder(tmp_path_factory):
    """Like a plain masked language model's, its states are tiny beside what they all share."""
    folder = tiny_encoder(tmp_path_factory.mktemp("crowded"))
    model = AutoModel.from_pretrained(folder)
    last = model.encoder.layer[-1].output.LayerNorm
    last.weight.data *= 0.03
    last.bias.data[0] = 18
    model.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    "model", [{}, {"order": ["type"]}, {"order": ["type"], "architecture": "fused"}]
)
def test_heads_fitted_first_see_past_what_all_states_share(bare, crowded_encoder, model):
    brief = {"epochs": 1, "learning_rate": 1e-4, "head_learning_rate": 3e-3, "retries": 0}
    settings = {**bare, **model, **brief, "encoder": crowded_encoder, "pooling": "last"}
    new = toy_notes(5, seed=1)

    def accuracy(**changes):
        trained = train(toy_notes(), settings | changes)
        best = trained.scorer.score([note["text"] for note in new]).codes[:, 0]
        return np.mean(
            [trained.labels[i] == note["label"] for i, note in zip(best, new, strict=True)]
        )

    assert accuracy() >= 0.8 > 0.4 > accuracy(heads_first=False)


def test_an_encoder_whose_states_are_spread_trains_as_without_that_phase(bare):
    auto, off, on = (
        weights_of(train(toy_notes(), {**bare, "epochs": 1, "heads_first": choice}))
        for choice in ("auto", False, True)
    )
    assert auto == off != on


def test_only_a_crowded_encoder_has_its_first_states_added(bare, crowded_encoder):
    spread, crowded = (
        train(toy_notes(), {**bare, "epochs": 1, "encoder": encoder}).manifest
        for encoder in (bare["encoder"], crowded_encoder)
    )
    assert (spread.settings["pooling"], spread.components.first_last) == ("last", None)
    assert (crowded.settings["pooling"], crowded.components.first_last) == ("first_last", True)


def test_first_and_last_states_are_pooled_after_loading_and_in_int8(
    bare, crowded_encoder, tmp_path
):
    settings = {"encoder": crowded_encoder, "architecture": "fused", "order": ["type"]}
    model = train(toy_notes(), {**bare, **settings, "epochs": 2}, out=tmp_path / "model")
    texts = [note["text"] for note in toy_notes(2, seed=1)]

    def probabilities(each):
        return np.exp(by_code(each.scorer.score(texts)))

    loaded = Cascade.load(model.folder, precision="fp32")
    whole = probabilities(loaded)
    assert probabilities(optimize(model, out=tmp_path / "copy")) == pytest.approx(whole, abs=0.05)
    loaded.scorer.cascade.architecture.network.first_last = False
    assert np.abs(probabilities(loaded) - whole).max() > 0.2
