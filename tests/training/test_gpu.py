import numpy as np
import pytest
import torch

from cascade import Cascade, train
from tests.support.toy import toy_notes

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
NEW = toy_notes(5, seed=1)


@pytest.mark.parametrize("architecture", ["chain", "fused"])
@pytest.mark.parametrize("extra", [{"precision": "auto"}, {"precision": "fp16"}, {"compile": True}])
def test_it_learns_on_the_gpu_and_predicts_alike_on_the_cpu(quick, architecture, extra):
    torch.cuda.reset_peak_memory_stats()
    model = train(toy_notes(), {**quick, **extra, "architecture": architecture, "lexical": False})
    assert torch.cuda.max_memory_allocated() > 0
    texts = [note["text"] for note in NEW]
    on_gpu = np.exp(model.scorer.score(texts).log_probs)
    on_cpu = np.exp(Cascade.load(model.folder, device="cpu").scorer.score(texts).log_probs)
    truth = [model.labels.index(note["label"]) for note in NEW]
    assert np.mean(on_gpu.argmax(axis=1) == truth) > 0.8
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.1)


def test_no_stage_stays_on_the_gpu_after_it_is_trained(quick):
    train(toy_notes(), {**quick, "order": []})
    before = torch.cuda.memory_allocated()
    train(toy_notes(), quick)
    assert torch.cuda.memory_allocated() <= before + 2**20
