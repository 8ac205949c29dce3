"""A model folder's networks, run by torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import init_empty_weights
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, PreTrainedModel

from cascade.errors import option
from cascade.models.chain import Chain
from cascade.models.encoders import ENCODER_OPTIONS
from cascade.models.folder import (
    ENCODER_CONFIG,
    FUSED_WEIGHTS,
    SHARED_WEIGHTS,
    TOKENIZER,
    required_file,
    stage_weights,
)
from cascade.models.fused import Fused
from cascade.models.fused_network import FusedNetwork
from cascade.models.hardware import Hardware
from cascade.models.manifest import Manifest
from cascade.models.network import Network
from cascade.models.neural import CascadeExpert, advising_on_memory
from cascade.models.runtime import Placement
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import RelationTree

AnyNetwork = TypeVar("AnyNetwork", bound=Network)


def load_with_torch(folder: Path, manifest: Manifest, placement: Placement) -> CascadeExpert:
    hardware = Hardware.choose(placement.device, placement.precision, placement.batch_tokens)
    advice = f"The model does not fit. Free the device, or use {option('device', 'cpu')}."
    with advising_on_memory(advice):
        architecture = load_architecture(folder, manifest, hardware)
    return CascadeExpert(architecture, hardware.batch_tokens, hardware.chunk_notes)


def load_architecture(folder: Path, manifest: Manifest, hardware: Hardware) -> Chain | Fused:
    """Build the networks from the library's own classes, so no code in the folder can run."""
    components = manifest.components
    assert components.reading
    tree = RelationTree(manifest.trained_diseases, manifest.order)
    tokenizer = NoteTokenizer(_load_tokenizer(folder), components.reading, components.passages)
    config = AutoConfig.from_pretrained(
        required_file(folder, ENCODER_CONFIG).parent, local_files_only=True, trust_remote_code=False
    )
    frozen = manifest.settings["freeze_embeddings"]
    shared = _load_weights(folder, SHARED_WEIGHTS, hardware) if frozen else {}

    def fill(network: AnyNetwork, name: str) -> AnyNetwork:
        network.load_state_dict({**shared, **_load_weights(folder, name, hardware)}, assign=True)
        return network.requires_grad_(False).to(hardware.device).eval()

    def empty_encoder() -> PreTrainedModel:
        with init_empty_weights(include_buffers=False):
            return AutoModel.from_config(config, **ENCODER_OPTIONS)

    if components.fused:
        fused = FusedNetwork(empty_encoder(), tree, components.fused.max_queries)
        return Fused(fill(fused, FUSED_WEIGHTS), tree, tokenizer)
    networks = {
        depth: fill(Network(empty_encoder(), len(classes)), stage_weights(depth))
        for depth, classes in enumerate(tree.classes)
        if len(classes) > 1
    }
    return Chain(networks, tree, tokenizer, components.chain.beam if components.chain else None)


def _load_tokenizer(folder: Path) -> Tokenizer:
    path = required_file(folder, TOKENIZER)
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise ValueError(path.name) from error


def _load_weights(folder: Path, name: str, hardware: Hardware) -> Mapping[str, torch.Tensor]:
    """The encoder's weights take the chosen precision; the heads' stay in fp32."""
    return {
        key: tensor.to(hardware.device, hardware.dtype if key.startswith("encoder.") else None)
        for key, tensor in load_file(required_file(folder, name)).items()
    }
