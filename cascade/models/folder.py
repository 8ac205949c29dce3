"""The files of a model folder."""

import hashlib
from pathlib import Path

from cascade.config import MAX_RELATIONS
from cascade.errors import CascadeError, option
from cascade.files import check_replaceable
from cascade.models.manifest import CODES, MANIFEST, Manifest
from cascade.models.optimized import OPTIMIZATION, graph_file, words_file
from cascade.models.ranking.ranker import NETWORK
from cascade.models.sources.listed import SOURCES
from cascade.models.stored import required_file as required_file
from cascade.models.stored import weights_file

WEIGHTS = "weights"
ENCODER_CONFIG = "encoder/config.json"
TOKENIZER = "encoder/tokenizer.json"
# Word embeddings that training left frozen are the same in every stage, and are stored once.
SHARED_WEIGHTS = "weights/shared.safetensors"
FUSED_WEIGHTS = "weights/fused.safetensors"
SPELLING = "weights/spelling.safetensors"
GROUPS = "groups"
VOCABULARY = "weights/vocabulary.safetensors"
RIVAL_TITLES = "weights/rivals.safetensors"
SEEN_NOTES = "seen.safetensors"
RELATION_TABLE = "relations.csv"
MODEL_CARD = "README.md"
SPLIT = "split.csv"
REPORT = "report.html"
_ENTRIES = {"encoder", "weights", MANIFEST, SEEN_NOTES, RELATION_TABLE, MODEL_CARD, SPLIT, REPORT}
_ENTRIES |= {"metrics.json", "predictions.csv", CODES, OPTIMIZATION}


def stage_weights(depth: int) -> str:
    return f"weights/stage-{depth}.safetensors"


_INNER_FILES = {ENCODER_CONFIG, TOKENIZER, SHARED_WEIGHTS, FUSED_WEIGHTS}
_INNER_FILES |= {stage_weights(depth) for depth in range(MAX_RELATIONS + 1)}
_INNER_FILES |= {int8(name) for name in _INNER_FILES for int8 in (graph_file, words_file)}
_INNER_FILES |= {VOCABULARY, RIVAL_TITLES, SPELLING}
_INNER_FILES |= {file for source in SOURCES.values() for file in source.files()}
# Older folders have their groups under the second name.
_INNER_FILES |= {NETWORK, weights_file(GROUPS), weights_file("kinship")}


def check_destination(folder: Path, overwrite: bool) -> None:
    """Allow a new or empty folder, or with `overwrite` one that holds just a model."""
    is_model = (folder / MANIFEST).is_file()
    check_replaceable(folder, _ENTRIES if is_model else set())
    for inner in ("encoder", "weights"):
        check_replaceable(folder / inner, {Path(name).name for name in _INNER_FILES})
    if is_model and not overwrite:
        raise CascadeError(
            f"{folder} already holds a model. Add {option('overwrite', True)} to replace it."
        )


def own_files(folder: Path) -> list[str]:
    """The names of the model's files, without any that someone has put beside them."""
    return sorted(name for name in _ENTRIES | _INNER_FILES if (folder / name).is_file())


def seal(folder: Path, manifest: Manifest) -> None:
    """Save the manifest of a finished folder, with the digest of each file that it answers from."""
    manifest.save_codes(folder)
    files = sorted(name for name in (*_INNER_FILES, SEEN_NOTES, CODES) if (folder / name).is_file())
    manifest.digests = {name: _digest(folder / name) for name in files}
    manifest.save(folder)


def verify(folder: Path, manifest: Manifest) -> None:
    for name, digest in manifest.digests.items():
        if _digest(required_file(folder, name)) != digest:
            raise CascadeError(
                f"{folder / name} is damaged: it is not the file that training wrote. "
                "Copy the model folder again."
            )


def _digest(path: Path) -> str:
    if path.suffix == ".json":
        # Git and FTP change a text file's line ends on the way to Windows.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
