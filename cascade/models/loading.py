"""Which runtime opens a model folder's networks."""

from pathlib import Path

from cascade.models.manifest import Manifest
from cascade.models.neural import CascadeExpert
from cascade.models.runtime import Placement


def load_cascade(folder: Path, manifest: Manifest, placement: Placement) -> CascadeExpert | None:
    """None for a model with no encoder, which so imports no runtime."""
    if manifest.components.reading is None:
        return None
    from cascade.models.torch_runtime import load_with_torch

    return load_with_torch(folder, manifest, placement)
