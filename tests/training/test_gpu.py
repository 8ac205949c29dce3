import copy

import numpy as np
import pytest
import torch

from cascade import Cascade, train
from cascade.models.batches import pack
from cascade.models.encoders import Pretrained
from cascade.models.fused_network import FusedNetwork
from cascade.models.network import Network
from cascade.models.tokens import NoteTokenizer, Reading
from cascade.training.graphs import GraphedNetwork
from tests.models.test_decoding import tree_of
from tests.support.toy import tiny_encoder, toy_notes

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
NEW = toy_notes(5, seed=1)
# The encoder alone decides, and no word list is read.
BARE = {"anonymize": "none", "lexical": False, "catalogue": "none", "assertions": False}


@pytest.mark.parametrize("architecture", ["chain", "fused"])
@pytest.mark.parametrize(
    "extra",
    [{"precision": "auto"}, {"precision": "fp16"}, {"compile": True}, {"cuda_graphs": True}],
)
def test_it_learns_on_the_gpu_and_predicts_alike_on_the_cpu(quick, architecture, extra):
    torch.cuda.reset_peak_memory_stats()
    model = train(toy_notes(), {**quick, **BARE, **extra, "architecture": architecture})
    assert torch.cuda.max_memory_allocated() > 0
    on_gpu = [prediction.suggestions[0] for prediction in model.predict(NEW)]
    assert np.mean([s.label == note["label"] for s, note in zip(on_gpu, NEW, strict=True)]) > 0.8
    on_cpu = Cascade.load(model.folder, device="cpu", precision="fp32").predict(NEW, k=6)
    for best, expected in zip(on_gpu, on_cpu, strict=True):
        [same] = [each for each in expected.suggestions if each.label == best.label]
        assert best.probability == pytest.approx(same.probability, abs=0.1)


def test_the_doctor_finds_the_card_well(cli):
    done = cli("doctor")
    assert done.status == 0, done.err
    assert "GB of the card's" in done.out


def test_no_stage_stays_on_the_gpu_after_it_is_trained(quick):
    train(toy_notes(), {**quick, **BARE, "order": []})
    before = torch.cuda.memory_allocated()
    train(toy_notes(), quick | BARE)
    assert torch.cuda.memory_allocated() <= before + 2**20


@pytest.mark.parametrize("fused", [False, True])
def test_replayed_passes_give_the_gradients_of_plain_ones(tmp_path, fused):
    pretrained = Pretrained(str(tiny_encoder(tmp_path, dropout=0)))
    encoder = pretrained.load(attention_probs_dropout_prob=0)
    tree = tree_of(["aaa", "aba", "baa"])
    plain = (FusedNetwork(encoder, tree, 32) if fused else Network(encoder, 3)).cuda().train()
    replayed = copy.deepcopy(plain)
    graphed = GraphedNetwork(replayed)
    reading = Reading(lowercase=True, window=512, max_windows=1)
    tokenizer = NoteTokenizer(pretrained.tokenizer, reading)
    # Shapes come back with other notes, in batches that need different amounts of filling.
    for texts in (["placas", "costra", "zona"], ["zona " * 300], ["labio"], ["piel " * 299] * 2):
        windows = [tokenizer.windows(note)[0] for note in tokenizer.encode(texts)]
        targets = torch.arange(len(texts)).cuda()
        plain.loss(plain(pack(windows, targets.device)), targets).sum().backward()
        replayed.loss(graphed(windows), targets).sum().backward()
    found, expected = ([p.grad for p in each.parameters()] for each in (replayed, plain))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)
