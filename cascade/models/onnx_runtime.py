"""An optimized model's networks, run in int8 by ONNX Runtime. Nothing here imports torch."""

import logging
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from cascade.errors import CascadeError, option
from cascade.models.folder import required_file
from cascade.models.optimized import Int8, graph_file, words_file
from cascade.models.runtime import Networks, Placement
from cascade.models.tokens import NoteTokenizer, Window, distinct_windows
from cascade.workers import own_cores

# ONNX Runtime reports its use to Microsoft, unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

logger = logging.getLogger(__name__)

_ERRORS_ONLY = 3


class OnnxNetwork:
    """Runs each window by itself, on one core.

    In int8 that is as fast as a batch. It needs no padding, a note's result can't depend on its
    neighbours, and no thread ever waits for another that has lost its core.
    """

    def __init__(self, graph: Path, words: Mapping[str, np.ndarray]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        # The graph has its fused operators already, and those of the higher levels are slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # The library's errors have no base of their own.
            raise ValueError(graph.name) from error
        # A graph has no input for what its network ignores.
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._words = words

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        windows, copies = distinct_windows(window for note in notes for window in note)
        if len(windows) > 1 and _thread_count() > 1:
            with ThreadPoolExecutor(_thread_count()) as threads:
                logits = np.vstack(list(threads.map(self._run, windows)))
        else:
            logits = np.vstack([self._run(window) for window in windows])
        starts = np.cumsum([0, *map(len, notes)])[:-1]
        return np.logaddexp.reduceat(logits[copies], starts, axis=0)

    def _run(self, window: Window) -> np.ndarray:
        second = np.arange(len(window.ids)) >= window.second_from
        given = {
            "ids": window.ids[None].astype(np.int64),
            "token_types": second[None].astype(np.int64),
            **self._words,
        }
        return self._session.run(None, {name: given[name] for name in self._inputs})[0]


def load_with_onnx(
    folder: Path, int8: Int8, placement: Placement, tokenizer: NoteTokenizer
) -> Networks:
    if (placement.device or "cpu").partition(":")[0] != "cpu":
        raise CascadeError(
            f"{folder} is optimized for a CPU. Leave out {option('device', placement.device)}, "
            "or give the model that it was made from."
        )
    if placement.precision != "auto":
        logger.warning("An optimized model runs in int8, so %s has no effect.", option("precision"))
    # For a program that had imported the library before this module.
    onnxruntime.disable_telemetry_events()
    tables = {
        name: load_file(required_file(folder, words_file(name)))
        for name in set(int8.networks.values())
    }
    runtimes = {
        name: OnnxNetwork(required_file(folder, graph_file(name)), tables[table])
        for name, table in int8.networks.items()
    }
    return Networks(tokenizer, runtimes, tokenizer.reading.window)


@cache
def _thread_count() -> int:
    """The variable that limits torch and NumPy limits these threads too."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(limit), 1) if limit.isdecimal() else own_cores()
