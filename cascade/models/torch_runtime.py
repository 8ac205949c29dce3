"""A model folder's networks, run by torch."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from accelerate import init_empty_weights
from safetensors import safe_open
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel, PreTrainedModel

from cascade.errors import option
from cascade.models.code_network import CodeNetwork
from cascade.models.encoders import ENCODER_OPTIONS
from cascade.models.folder import (
    ENCODER_CONFIG,
    FUSED_WEIGHTS,
    SHARED_WEIGHTS,
    required_file,
    stage_weights,
)
from cascade.models.fused_network import FusedNetwork
from cascade.models.hardware import Hardware
from cascade.models.manifest import Manifest
from cascade.models.network import Network
from cascade.models.neural import advising_on_memory
from cascade.models.runtime import Networks, Placement
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import RelationTree


def load_with_torch(
    folder: Path, manifest: Manifest, placement: Placement, tokenizer: NoteTokenizer
) -> Networks:
    hardware = Hardware.choose(placement.device, placement.precision, placement.batch_tokens)
    advice = f"The model does not fit. Free the device, or use {option('device', 'cpu')}."
    with advising_on_memory(advice):
        networks = torch_networks(folder, manifest, hardware)
    on_cpu = hardware.device.type == "cpu"
    return Networks(tokenizer, networks, hardware.batch_tokens, hardware.chunk_notes, not on_cpu)


def torch_networks(folder: Path, manifest: Manifest, hardware: Hardware) -> dict[str, Network]:
    """Build the networks from the library's own classes, so no code in the folder can run."""
    config = AutoConfig.from_pretrained(
        required_file(folder, ENCODER_CONFIG).parent, local_files_only=True, trust_remote_code=False
    )
    frozen = manifest.settings["freeze_embeddings"]
    shared = _load_weights(folder, SHARED_WEIGHTS, hardware) if frozen else {}

    def empty_encoder() -> PreTrainedModel:
        with init_empty_weights(include_buffers=False):
            return AutoModel.from_config(config, add_pooling_layer=False, **ENCODER_OPTIONS)

    networks = empty_networks(folder, manifest, empty_encoder)
    for name, network in networks.items():
        network.first_last = bool(manifest.components.first_last)
        network.load_state_dict({**shared, **_load_weights(folder, name, hardware)}, assign=True)
        network.requires_grad_(False).to(hardware.device).eval()
    return networks


def empty_networks(
    folder: Path, manifest: Manifest, encoder: Callable[[], PreTrainedModel]
) -> dict[str, Network]:
    """Each network of this model, under the name of its weights file."""
    tree = RelationTree(manifest.trained_diseases, manifest.order)
    fused = manifest.components.fused
    if fused and not fused.max_queries:
        with safe_open(required_file(folder, FUSED_WEIGHTS), "pt") as weights:
            [codes] = weights.get_slice("head.bias").get_shape()
        several = not manifest.task.is_exclusive
        return {FUSED_WEIGHTS: CodeNetwork(encoder(), codes, several=several)}
    if fused:
        return {FUSED_WEIGHTS: FusedNetwork(encoder(), tree, fused.max_queries)}
    return {
        stage_weights(depth): Network(encoder(), len(classes))
        for depth, classes in enumerate(tree.classes)
        if len(classes) > 1
    }


def _load_weights(folder: Path, name: str, hardware: Hardware) -> Mapping[str, torch.Tensor]:
    """The encoder's weights take the chosen precision; the heads' stay in fp32."""
    return {
        key: tensor.to(hardware.device, hardware.dtype if key.startswith("encoder.") else None)
        for key, tensor in load_file(required_file(folder, name)).items()
    }
