"""Find the one skill whose name and description fit a message."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...models.encoder import Encoder
from ...models.words import content_words
from ...store.access import literals
from ..view import View
from .candidates import closeness
from .ranking import coverage

_FITS_FROM = 0.28


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    citation: str


@lru_cache(maxsize=4096)
def _vector(encoder: Encoder, text: str, threads: int | None) -> np.ndarray:
    return encoder.embed_passages([text], threads)[0]


def skill_fits(view: View, message: str, among: Sequence[str] | None = None) -> list[tuple[float, Skill]]:
    """`among` holds the ids of the documents that may be named."""
    rows = view.rows(
        f"""select coalesce(title, string_split(path, '/')[-2], path) as name, description, corpus || ':' || path as citation
        from documents where kind = 'skill' and description is not null and lower(path) like '%skill.md'
            and {"true" if among is None else f"document_id in {literals(among)}"} order by path"""
    )
    words, threads = content_words(message[-1500:]), view.settings.embedding.threads
    if not rows or not words:
        return []
    query = view.encoder.embed_queries([message[-1500:]], threads)[0]
    fits = []
    for skill in (Skill(**row) for row in rows):
        text = f"{skill.name.replace('-', ' ').replace('_', ' ')}: {skill.description}"
        meaning = closeness(view.encoder, query, float(_vector(view.encoder, text, threads) @ query))
        fits.append((meaning + 0.25 * coverage(words, text), skill))
    return fits


def fitting_skill(view: View, message: str, among: Sequence[str] | None = None) -> Skill | None:
    fit, skill = max(skill_fits(view, message, among), key=lambda pair: pair[0], default=(0, None))
    return skill if fit >= _FITS_FROM else None
