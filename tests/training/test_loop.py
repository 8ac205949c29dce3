import pytest
import torch

from cascade import Config
from cascade.models.encoders import Pretrained
from cascade.models.network import Network, pool_windows
from cascade.models.tokens import NoteTokenizer, Reading
from cascade.training.examples import Example
from cascade.training.loop import Loop
from tests.support.toy import tiny_encoder


def test_an_examples_loss_is_the_mean_over_its_targets(tmp_path):
    pretrained = Pretrained(str(tiny_encoder(tmp_path / "encoder", dropout=0)))
    reading = Reading(lowercase=True, window=512, max_windows=1)
    tokenizer = NoteTokenizer(pretrained.tokenizer, reading)
    notes = [tokenizer.windows(ids) for ids in tokenizer.encode(["placas codos", "costra"])]
    examples = [Example(notes[0], (0, 1, 2)), Example(notes[1], (3,))]
    network = Network(pretrained.load(attention_probs_dropout_prob=0), 4)
    still = Config(epochs=1, learning_rate=1e-12, head_learning_rate=1e-12, precision="fp32")
    loop = Loop(network, examples, still, seed=0)
    log_probs = loop.log_probs(notes)
    expected = -(log_probs[0, :3].mean() + log_probs[1, 3]) / 2

    [epoch] = loop.run("disease", examples, tmp_path / "checkpoint.pt")
    assert [epoch["loss"], epoch["validation_loss"]] == pytest.approx([expected] * 2, abs=1e-5)
    best = log_probs.argmax(axis=1)
    assert epoch["validation_accuracy"] == (int(best[0] < 3) + int(best[1] == 3)) / 2


def test_windows_are_pooled_by_log_sum_exp_however_large_their_logits():
    logits = (500 * torch.randn(6, 3, generator=torch.manual_seed(0))).requires_grad_()
    expected = torch.stack([part.logsumexp(dim=0) for part in logits.split([2, 1, 3])])
    pooled = pool_windows(logits, [2, 1, 3])
    torch.testing.assert_close(pooled, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), logits) for x in (pooled, expected)))
