"""Choose the search models by the language of the memory. The English ones are better and faster on English."""

from ..models.words import is_english
from ..store.queries import Queries
from ..store.settings.declared import Embedding, Settings
from ..store.settings.file import load_settings, remember_settings
from ..store.stages import Build, Metrics

MULTILINGUAL = {
    "embedding": {"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
    "search": {"reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"},
}
_FOREIGN_SHARE = 0.25
_SAMPLE = r"""with texts as (
        select unnest(string_split(regexp_replace(text, '(?s)```.*?```', '', 'g'), chr(10) || chr(10))) as text from documents
        union all select text from messages where not is_machine union all select text from records)
    select unnest(min_by(left(text, 400), hash(text), 600)) as text from texts where strlen(text) > 60"""


def needs_multilingual_models(queries: Queries, settings: Settings) -> bool:
    if settings.embedding.url or settings.embedding.model != Embedding().model:
        return False
    texts = queries.frame(_SAMPLE)["text"]
    return sum(not is_english(text) for text in texts) > _FOREIGN_SHARE * len(texts)


def choose_models(build: Build) -> Metrics:
    """Only in a run, before anything is embedded, and never in place of a model that the owner has set."""
    settings = build.settings
    is_open = (
        build.job and "model" not in settings.embedding.model_fields_set and not any(build.home.index.glob("*.lance"))
    )
    if not (is_open and needs_multilingual_models(build.warehouse, settings)):
        return {}
    remember_settings(build.home, MULTILINGUAL)
    build.settings = load_settings(build.home)
    return {"chose_multilingual_models": True}
