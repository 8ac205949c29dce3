"""A model's torch networks, written as int8 ONNX graphs. Each is traced from its own `forward`."""

import warnings
from pathlib import Path
from typing import Any

import onnx_ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from safetensors.torch import save
from torch import Tensor, nn

from cascade.console import progress, silenced
from cascade.models.batches import Batch
from cascade.models.encoders import WORD_EMBEDDINGS
from cascade.models.folder import SHARED_WEIGHTS, TOKENIZER
from cascade.models.hardware import Hardware
from cascade.models.manifest import Manifest
from cascade.models.network import Network
from cascade.models.optimized import Int8, graph_file, words_file
from cascade.models.torch_runtime import torch_networks
from cascade.training.optimizing.layers import Int8Embedding, Int8Layers, quantize_rows
from cascade.training.optimizing.vocabulary import prune_tokenizer

_OPSET = 20
_EMBEDDING_STEPS = 127


def export_networks(source: Path, manifest: Manifest, draft: Path) -> Int8:
    """Write the graphs, their word tables and the tokenizer of `source` into `draft`."""
    assert manifest.components.reading
    tokenizer, kept = prune_tokenizer(source / TOKENIZER, manifest.components.reading)
    tokenizer.save(str(draft / TOKENIZER), pretty=False)
    tables = {}
    in_fp32 = Hardware(torch.device("cpu"), torch.float32, manifest.components.reading.window)
    for name, network in progress(torch_networks(source, manifest, in_fp32).items(), "Exporting"):
        tables[name] = SHARED_WEIGHTS if manifest.settings["freeze_embeddings"] else name
        if not (table_path := draft / words_file(tables[name])).exists():
            rows = network.encoder.get_parameter(WORD_EMBEDDINGS)[kept]
            table, scales = quantize_rows(rows, _EMBEDDING_STEPS)
            table_path.write_bytes(save({"words": table, "word_scales": scales[:, None]}))
        onnx_ir.save(_graph(network), draft / graph_file(name))
    return Int8(source=manifest.id, networks=tables)


class _OneWindow(nn.Module):
    """A network in int8, which reads one window with no padding. It takes the network apart."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        encoder: Any = network.encoder
        encoder.set_input_embeddings(Int8Embedding())
        encoder.encoder.layer = nn.ModuleList([Int8Layers(encoder.encoder.layer)])
        self.network = network

    def forward(
        self, ids: Tensor, token_types: Tensor, words: Tensor, word_scales: Tensor
    ) -> Tensor:
        embedding = f"encoder.{WORD_EMBEDDINGS.removesuffix('.weight')}"
        table = {f"{embedding}.table": words, f"{embedding}.scales": word_scales}
        batch = Batch(ids, token_types, torch.ones_like(ids, dtype=torch.bool))
        return torch.func.functional_call(self.network, table, (batch,))


def _graph(network: Network) -> onnx_ir.Model:
    size = network.encoder.get_parameter(WORD_EMBEDDINGS).shape[1]
    # Sizes of no meaning: each is marked as free.
    width, words = 11, 13
    example = {
        "ids": torch.zeros(1, width, dtype=torch.int64),
        "token_types": torch.zeros(1, width, dtype=torch.int64),
        "words": torch.zeros(words, size, dtype=torch.int8),
        "word_scales": torch.ones(words, 1),
    }
    free = torch.export.Dim.DYNAMIC
    # The exporter warns of its own internals, and of torchvision's absence.
    with silenced("torch.onnx"), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _OneWindow(network).eval(),
            tuple(example.values()),
            input_names=list(example),
            dynamic_shapes=({1: free}, {1: free}, {0: free}, {0: free}),
            opset_version=_OPSET,
            # ONNX Runtime does the same as it loads a graph, in a hundredth of the time.
            optimize=False,
            verbose=False,
        )
    assert program
    # The exporter notes each node's stack trace, with this machine's paths.
    return ClearMetadataAndDocStringPass()(program.model).model
