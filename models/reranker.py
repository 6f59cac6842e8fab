"""A cross-encoder that reads a query and a passage together."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..store.errors import UsageError
from ..store.home import Home
from ..store.settings.declared import Settings
from .onnx.preparation import prepare

if TYPE_CHECKING:
    import numpy as np


class Reranker:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._model = prepare(settings.search.reranker, is_classifier=True, relative_to=home.root)
        if len(self._model.labels) > 1:
            raise UsageError(f"{self._model.name} gives several scores for a pair, so it is not a reranker.")
        self._threads = settings.embedding.threads

    def logits(self, query: str, passages: Sequence[str], seconds: float | None = None) -> "np.ndarray":
        """Raises TimeoutError. Loading the model does not count towards the time."""
        from .onnx.runtime import load

        model = load(self._model, self._threads)
        deadline = None if seconds is None else time.monotonic() + seconds
        return model.run([(query, passage) for passage in passages], deadline).reshape(-1)
