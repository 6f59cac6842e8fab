"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ...store.home import write_atomically
from ...store.settings.declared import Endpoint
from ..onnx.preparation import cache_folder
from .endpoint import RefusedError, UnavailableError, post, read_key

_TEXTS_PER_CALL = 64


def embed_remotely(endpoint: Endpoint, model: str, texts: Sequence[str], home: Path) -> np.ndarray:
    def embed(batch: Sequence[str]) -> np.ndarray:
        body = {"model": model, "input": list(batch), "encoding_format": "float"}
        try:
            reply = post(endpoint, "/embeddings", body, read_key(endpoint, home))
        except RefusedError:  # Servers cap a batch's size or its tokens, and do not say at what.
            if len(batch) == 1:
                raise
            return np.concatenate([embed(batch[: len(batch) // 2]), embed(batch[len(batch) // 2 :])])
        try:
            rows = {row.get("index", number): row["embedding"] for number, row in enumerate(reply["data"])}
            vectors = np.array([rows[number] for number in range(len(batch))], np.float32)
            if vectors.ndim == 2 and np.isfinite(vectors).all() and vectors.any(axis=1).all():
                return vectors
        except (AttributeError, KeyError, TypeError, ValueError):
            pass
        raise UnavailableError(f"{endpoint.url} did not return one vector for each text.")

    batches = [texts[start : start + _TEXTS_PER_CALL] for start in range(0, len(texts), _TEXTS_PER_CALL)]
    with ThreadPoolExecutor(endpoint.concurrency) as pool:
        return np.concatenate(list(pool.map(embed, batches)))


def remote_dimension(endpoint: Endpoint, model: str, identity: str, home: Path) -> int:
    """Asked once and remembered, so that an idle run makes no call."""
    note = cache_folder() / f"{identity}.dimension"
    if not note.exists():
        dimension = embed_remotely(endpoint, model, ["dimension"], home).shape[1]
        note.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(note, str(dimension))
    return int(note.read_text())
