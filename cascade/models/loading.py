"""Which runtime opens a model folder's networks."""

from pathlib import Path

from tokenizers import Tokenizer

from cascade.models.chain import Chain
from cascade.models.embeddings import Embeddings
from cascade.models.folder import FUSED_WEIGHTS, SPELLING, TOKENIZER, required_file, stage_weights
from cascade.models.fused import CodeVectors, Fused
from cascade.models.manifest import Manifest
from cascade.models.neural import CascadeSource
from cascade.models.runtime import Networks, Placement
from cascade.models.spelling import Spelling
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import RelationTree


def load_networks(folder: Path, manifest: Manifest, placement: Placement) -> Networks:
    """Every network of a model that has an encoder. Only the runtime in use is imported."""
    components = manifest.components
    assert components.reading
    reading = components.reading
    spelling = Spelling.load(required_file(folder, SPELLING)) if reading.respelt else None
    tokenizer = NoteTokenizer(_load_tokenizer(folder), reading, components.passages, spelling)
    if reading.layers == 0:
        embeddings = Embeddings.load(required_file(folder, FUSED_WEIGHTS))
        return Networks(tokenizer, {FUSED_WEIGHTS: embeddings}, reading.window)
    if components.int8:
        from cascade.models.onnx_runtime import load_with_onnx

        return load_with_onnx(folder, components.int8, placement, tokenizer)
    from cascade.models.torch_runtime import load_with_torch

    return load_with_torch(folder, manifest, placement, tokenizer)


def load_cascade(folder: Path, manifest: Manifest, placement: Placement) -> CascadeSource | None:
    """None for a model with no encoder, which so imports no runtime."""
    if manifest.components.reading is None:
        return None
    networks = load_networks(folder, manifest, placement)
    return CascadeSource(
        _architecture(networks, manifest),
        networks.batch_tokens,
        networks.chunk_notes,
        networks.on_accelerator,
    )


def _architecture(networks: Networks, manifest: Manifest) -> Chain | Fused:
    components, runtimes = manifest.components, networks.runtimes
    tree = RelationTree(manifest.trained_diseases, manifest.order)
    if components.fused and not components.fused.max_queries:
        several = not manifest.task.is_exclusive
        return CodeVectors(runtimes[FUSED_WEIGHTS], tree, networks.tokenizer, several=several)
    if components.fused:
        return Fused(runtimes[FUSED_WEIGHTS], tree, networks.tokenizer)
    names = {depth: stage_weights(depth) for depth in range(len(tree.targets))}
    stages = {depth: runtimes[name] for depth, name in names.items() if name in runtimes}
    beam = components.chain.beam if components.chain else None
    return Chain(stages, tree, networks.tokenizer, beam)


def _load_tokenizer(folder: Path) -> Tokenizer:
    path = required_file(folder, TOKENIZER)
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise ValueError(path.name) from error
