"""Search for secrets in the text files that no reader took, so that a check for secrets passes over none."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..quality.notes.store import NoteStore, Row
from ..sources.finding.host_folders import imported_from
from ..sources.reading import NOT_INSTALLED
from ..sources.writing.rows import secret_row
from ..store.cleaning.redaction import redact
from ..store.decoding import UnreadableError, decode

_MOST_BYTES = 64 << 20
# These are left out on purpose: by the user, as a tool's own state, or as a project's code.
_LEFT_OUT = (
    "excluded",
    "other_corpus",
    "hidden",
    "not_memory",
    "not_an_agents",
    "bookkeeping",
    "source_code",
    "generated_code",
    "memlens_home",
    "memlens_vault",
)


def search_unread_files(store: NoteStore, named: Sequence[Path], is_thorough: bool) -> tuple[int, list[str]]:
    """Add their secrets to `redactions`. Return how many files were searched, and the paths of text files that could not be.

    Unless `is_thorough`, it searches only the files that were refused for holding credentials, or that a light install cannot read.
    """
    searched, unsearched = 0, []
    unread = list(_unread(store, named, is_thorough))
    known = (
        {(row["corpus"], row["path"], row["line"]) for agent in store.agents() for row in store.secrets(agent)}
        if unread
        else ()
    )
    for row, file in unread:
        try:
            if file.stat().st_size > _MOST_BYTES:
                with file.open("rb") as stream:
                    decode(stream.read(8192))
                unsearched.append(row["path"])
                continue
            secrets = redact(decode(file.read_bytes()).text)[1]
        except UnreadableError:  # It is not text.
            continue
        except OSError:
            unsearched.append(row["path"])
            continue
        searched += row["status"] != "read"
        place = {**row, "document_id": row["source_id"], "scope": "private"}
        new = (one for one in secrets if (row["corpus"], row["path"], one.line_offset + 1) not in known)
        store.add_secrets([secret_row(place, one) for one in new])
    return searched, unsearched


def _unread(store: NoteStore, named: Sequence[Path], is_thorough: bool) -> Iterator[tuple[Row, Path]]:
    loaded = {file for path in named if path.is_dir() for file in imported_from(path)}
    for row in store.sources:
        is_read_whole = row["status"] == "read" and not row["reason"] and row["format"] not in ("csv", "tsv")
        if is_read_whole or not (is_thorough or row["reason"] in ("credentials", NOT_INSTALLED[0])):
            continue
        file = store.roots[row["configured_corpus"]] / row["path"]
        is_wanted = row["reason"] not in _LEFT_OUT or (
            row["reason"] != "excluded" and (file in named or file in loaded)
        )
        # A link is read under its target's name, or leaves the corpus.
        if is_wanted and file.is_file() and not file.is_symlink():
            yield row, file
