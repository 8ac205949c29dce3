"""Skipping the padding on a CPU changes nothing that a network learns."""

import pytest
import torch

from cascade.models.batches import pack
from cascade.models.encoders import Pretrained
from cascade.models.fused_network import FusedNetwork
from cascade.models.network import Network
from cascade.models.tokens import NoteTokenizer, Reading
from tests.models.test_decoding import tree_of
from tests.support.toy import tiny_encoder


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("words", [11, 300])
def test_skipping_the_padding_gives_the_same_gradients(tmp_path, family, fused, words):
    pretrained = Pretrained(str(tiny_encoder(tmp_path, family, dropout=0)))
    encoder = pretrained.load(attention_probs_dropout_prob=0)
    tree = tree_of(["aaa", "aba", "baa"])
    network = FusedNetwork(encoder, tree, 32) if fused else Network(encoder, 3)
    tokenizer = NoteTokenizer(
        pretrained.tokenizer, Reading(lowercase=True, window=512, max_windows=1)
    )
    notes = tokenizer.encode(["placas", "zona " * words, "costra en labio"])
    batch = pack([tokenizer.windows(note, ("mano",))[0] for note in notes], torch.device("cpu"))

    def gradients(training):
        loss = network.train(training).loss(network(batch), torch.arange(3)).sum()
        return torch.autograd.grad(loss, list(network.parameters()))

    torch.testing.assert_close(gradients(True), gradients(False), atol=1e-4, rtol=1e-3)
