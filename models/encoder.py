"""Text to vectors. An Encoder is only a description until it is asked to embed something."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..store.errors import MemlensError, UsageError
from ..store.hashing import digest
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.items import last_change
from ..store.settings.declared import CURATED, Embedding, Endpoint, Settings
from .onnx.preparation import PreparedModel, cached, prepare
from .remote.endpoint import is_approved

if TYPE_CHECKING:
    import numpy as np
    from tokenizers import Tokenizer


@dataclass(frozen=True)
class Encoder:
    name: str
    cache_key: str
    weights: str
    dimension: int
    max_tokens: int
    query_prefix: str
    passage_prefix: str
    endpoint: str | None = None
    """For a remote model, its settings as JSON. They name the key and never hold it."""
    home: str = ""

    @classmethod
    def from_settings(cls, home: Home, settings: Settings) -> "Encoder":
        chosen = settings.embedding
        if chosen.url:
            return cls._remote(home, settings)
        model = prepare(chosen.model, relative_to=home.root)
        return cls(
            chosen.model,
            model.key,
            model.weights,
            model.dimension,
            model.max_tokens,
            model.query_prefix if chosen.query_prefix is None else chosen.query_prefix,
            model.passage_prefix if chosen.passage_prefix is None else chosen.passage_prefix,
        )

    @classmethod
    def _remote(cls, home: Home, settings: Settings) -> "Encoder":
        from .remote.embeddings import remote_dimension

        chosen = settings.embedding
        corpora = {*settings.corpora, CURATED} if last_change(Journal(home)) else set(settings.corpora)
        if not is_approved(corpora, settings.remote.embedding):
            names = ", ".join(sorted(corpora - set(settings.remote.embedding)))
            raise UsageError(f"embedding.url would be sent every chunk. Add these to remote.embedding: {names}.")
        identity = digest(chosen.url, chosen.model)
        return cls(
            chosen.model,
            "",
            identity,
            remote_dimension(chosen, chosen.model, identity, home.root),
            settings.chunking.max_tokens,
            chosen.query_prefix or "",
            chosen.passage_prefix or "",
            chosen.model_dump_json(include=set(Endpoint.model_fields)),
            str(home.root),
        )

    @classmethod
    def from_json(cls, text: str) -> "Encoder":
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def space(self) -> str:
        """Names its vector space. Vectors from two spaces never share a table."""
        return digest(self.weights, self.passage_prefix)

    def tokenizer(self) -> "Tokenizer":
        from .onnx.runtime import shared_tokenizer

        # A server does not share its tokenizer, so the default model's stands in.
        return shared_tokenizer((prepare(Embedding().model) if self.endpoint else self._prepared()).folder)

    def embed_passages(self, texts: Sequence[str], threads: int | None = None) -> "np.ndarray":
        return self._embed([self.passage_prefix + text for text in texts], threads)

    def embed_queries(self, texts: Sequence[str], threads: int | None = None) -> "np.ndarray":
        return self._embed([self.query_prefix + text for text in texts], threads)

    def _embed(self, texts: list[str], threads: int | None) -> "np.ndarray":
        import numpy as np

        from .onnx.dispatch import run
        from .remote.embeddings import embed_remotely

        if self.endpoint and texts:
            vectors = embed_remotely(Endpoint.model_validate_json(self.endpoint), self.name, texts, Path(self.home))
            if vectors.shape[1] != self.dimension:
                raise MemlensError(f"{self.name} now gives {vectors.shape[1]} dimensions, not {self.dimension}.")
        else:
            vectors = (run(self._prepared(), texts, threads) if texts else np.empty(0)).reshape(-1, self.dimension)
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def _prepared(self) -> PreparedModel:
        model = cached(self.cache_key) or prepare(self.name)
        if model.weights != self.weights:
            raise MemlensError(f"The model {self.name} has changed since the index was built. Run `memlens run`.")
        return model
