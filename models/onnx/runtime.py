"""Run a prepared model: one text per call, and one single-threaded call per core.

Dynamic int8 takes its scale from the whole batch, so batching would make a text's result depend on its
neighbours. Single calls need no padding and are as fast.
"""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

# Its official builds make a device id and report to Microsoft as they load, before the call below can stop them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from .preparation import PreparedModel

onnxruntime.disable_telemetry_events()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


shared_tokenizer = cache(load_tokenizer)
"""For callers that change none of its settings."""


def open_session(graph: bytes | Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Higher levels would fuse the layer norms into a slower operator.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run_one(session: onnxruntime.InferenceSession, ids: Sequence[int], types: Sequence[int]) -> np.ndarray:
    inputs = {"ids": ids, "types": types, "positions": range(len(ids))}
    outputs: Any = session.run(None, {name: np.array([value], np.int64) for name, value in inputs.items()})
    return outputs[0][0]


class Transformer:
    def __init__(self, folder: Path, max_tokens: int, threads: int | None) -> None:
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.enable_truncation(max_tokens)
        self._session = open_session(folder / "model.onnx")
        self._pool = ThreadPoolExecutor(threads or available_cores(), thread_name_prefix="memlens-model")

    def run(self, inputs: Sequence[str] | Sequence[tuple[str, str]], deadline: float | None = None) -> np.ndarray:
        """One row per text or pair. Raises TimeoutError once `time.monotonic()` passes the deadline."""

        def compute(item: str | tuple[str, str]) -> np.ndarray:
            if deadline is not None and time.monotonic() > deadline:
                raise TimeoutError
            encoding = self._tokenizer.encode(item) if isinstance(item, str) else self._tokenizer.encode(*item)
            return run_one(self._session, encoding.ids, encoding.type_ids)

        return np.array([compute(inputs[0])] if len(inputs) == 1 else list(self._pool.map(compute, inputs)))


def load(model: PreparedModel, threads: int | None = None) -> Transformer:
    """Loaded once per process, and kept warm."""
    return _load(model.folder, model.max_tokens, threads)


_load = cache(Transformer)
