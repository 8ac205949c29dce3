"""Suggest diagnoses from Spanish clinical notes.

The names here are the public ones. Each is imported on first use, as most of them need torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cascade.analysis import find_scopes as find_scopes
    from cascade.checking import check as check
    from cascade.config import Config as Config
    from cascade.errors import CascadeError as CascadeError
    from cascade.evaluation.compare import compare as compare
    from cascade.evaluation.drift import drift as drift
    from cascade.evaluation.evaluate import evaluate as evaluate
    from cascade.inference.cascade import Cascade as Cascade
    from cascade.inference.prediction import Prediction as Prediction
    from cascade.labels.enrichment import enrich as enrich
    from cascade.note import ReadOptions as ReadOptions
    from cascade.reports.rewriting import report as report
    from cascade.training.inspection import inspect_notes as inspect_notes
    from cascade.training.optimizing.optimize import optimize as optimize
    from cascade.training.sweeps.sweep import sweep as sweep
    from cascade.training.train import train as train

_HOMES = {
    "Cascade": "cascade.inference.cascade",
    "CascadeError": "cascade.errors",
    "Config": "cascade.config",
    "Prediction": "cascade.inference.prediction",
    "ReadOptions": "cascade.note",
    "check": "cascade.checking",
    "compare": "cascade.evaluation.compare",
    "drift": "cascade.evaluation.drift",
    "enrich": "cascade.labels.enrichment",
    "evaluate": "cascade.evaluation.evaluate",
    "find_scopes": "cascade.analysis",
    "inspect_notes": "cascade.training.inspection",
    "optimize": "cascade.training.optimizing.optimize",
    "report": "cascade.reports.rewriting",
    "sweep": "cascade.training.sweeps.sweep",
    "train": "cascade.training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cascade' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
