"""The local models that a home's settings call for."""

from typing import NamedTuple

from ..store.home import Home
from ..store.settings.declared import Embedding, Settings
from .judges.inference import NLI_MODEL
from .onnx.preparation import prepare


class Wanted(NamedTuple):
    name: str
    is_classifier: bool = False
    is_inner: bool = False


def wanted_models(settings: Settings) -> list[Wanted]:
    """The judges use the default encoder, whichever one the index uses."""
    default = Embedding().model
    encoder = default if settings.embedding.url else settings.embedding.model
    models = (
        Wanted(encoder),
        Wanted(default),
        Wanted(default, is_inner=True),
        Wanted(settings.search.reranker, is_classifier=True),
        Wanted(NLI_MODEL, is_classifier=True),
    )
    return [model for model in dict.fromkeys(models) if model.name]


def prepare_all(home: Home, settings: Settings) -> None:
    for model in wanted_models(settings):
        prepare(model.name, model.is_classifier, home.root, model.is_inner)
