"""The text of one file that is in no corpus, through the same readers."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..store.settings.corpus import Corpus
from .reading import is_indexable, read_source
from .records import Document, Source, Unchanged


@dataclass(frozen=True)
class Extracted:
    text: str
    syntax: str
    title: str | None
    notice: str | None


def extract(name: str, content: bytes, scratch: Path, encoding: str | None = None) -> Extracted:
    """Readers need a file, which is made under `scratch` since it is not yet redacted."""
    documents: list[Document] = []
    parts: list[str] = []

    def take(_: Source, document: Document | Unchanged) -> bool:
        if isinstance(document, Document):
            documents.append(document)
            parts.extend(filter(None, [document.text]))
            for entry in filter(is_indexable, document.entries):
                speaker, text = getattr(entry, "speaker", None), getattr(entry, "text", "")
                parts.append(f"{speaker}: {text}" if speaker else text)
        return bool(parts)

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        # Only the ending is taken from the name, which may come from anybody.
        location = Path(folder, "file" + Path(name).suffix[:12].replace("\0", ""))
        location.write_bytes(content)
        corpus = Corpus(path=folder, code=True, encoding=encoding)
        outcome = read_source(Source(location, location.name, corpus, "main", root=Path(folder)), take)
    if outcome.status != "read":
        return Extracted("", "text", None, outcome.why and outcome.why[1])
    is_markdown = documents[0].text is not None and documents[0].syntax == "markdown"
    return Extracted(
        "\n\n".join(parts), "markdown" if is_markdown else "text", documents[0].title, outcome.why and outcome.why[1]
    )
