"""The files of a model folder, and the networks that they hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import init_empty_weights
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, PreTrainedModel

from cascade.config import MAX_RELATIONS
from cascade.errors import CascadeError
from cascade.files import check_replaceable
from cascade.models.chain import Chain
from cascade.models.encoders import ENCODER_OPTIONS
from cascade.models.fused import Fused, FusedNetwork
from cascade.models.hardware import Hardware
from cascade.models.manifest import MANIFEST, Manifest
from cascade.models.network import Network
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import RelationTree

ENCODER_CONFIG = "encoder/config.json"
TOKENIZER = "encoder/tokenizer.json"
# Word embeddings that training left frozen are the same in every stage, and are stored once.
SHARED_WEIGHTS = "weights/shared.safetensors"
FUSED_WEIGHTS = "weights/fused.safetensors"
LEXICAL_WEIGHTS = "weights/lexical.safetensors"
SEEN_NOTES = "seen.safetensors"
RELATION_TABLE = "relations.csv"
MODEL_CARD = "README.md"
SPLIT = "split.csv"
REPORT = "report.html"
_ENTRIES = {"encoder", "weights", MANIFEST, SEEN_NOTES, RELATION_TABLE, MODEL_CARD, SPLIT, REPORT}
_ENTRIES |= {"metrics.json", "predictions.csv"}

AnyNetwork = TypeVar("AnyNetwork", bound=Network)


def stage_weights(depth: int) -> str:
    return f"weights/stage-{depth}.safetensors"


_INNER_FILES = {ENCODER_CONFIG, TOKENIZER, SHARED_WEIGHTS, FUSED_WEIGHTS, LEXICAL_WEIGHTS}
_INNER_FILES |= {stage_weights(depth) for depth in range(MAX_RELATIONS + 1)}


def check_destination(folder: Path, overwrite: bool) -> None:
    """Allow a new or empty folder, or with `overwrite` one that holds just a model."""
    is_model = (folder / MANIFEST).is_file()
    check_replaceable(folder, _ENTRIES if is_model else set())
    for inner in ("encoder", "weights"):
        check_replaceable(folder / inner, {Path(name).name for name in _INNER_FILES})
    if is_model and not overwrite:
        raise CascadeError(f"{folder} already holds a model. Add --overwrite to replace it.")


def required_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise CascadeError(f"{folder / name} is missing. Copy the whole model folder again.")
    return folder / name


def load_architecture(folder: Path, manifest: Manifest, hardware: Hardware) -> Chain | Fused:
    """Build the networks from the library's own classes, so no code in the folder can run."""
    components = manifest.components
    tree = RelationTree(manifest.diseases, manifest.order)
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
