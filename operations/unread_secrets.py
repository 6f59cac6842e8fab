"""Search for secrets in the text files that no reader took, so that a check for secrets passes over none."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..sources.finding.host_folders import imported_from
from ..store.cleaning.redaction import redact
from ..store.decoding import UnreadableError, decode
from ..store.stages import Build
from ..store.tables.sources import REDACTIONS

_MOST_BYTES = 64 << 20
_UNREAD = """select source_id, s.corpus, agent, s.path, root, status, reason from sources s join corpora c on c.corpus = configured_corpus
    where status != 'read' or reason is not null or format in ('csv', 'tsv') order by s.path"""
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


def search_unread_files(build: Build, named: Sequence[Path], is_thorough: bool) -> tuple[int, list[str]]:
    """Add their secrets to `redactions`. Return how many files were searched, and the paths of text files that could not be.

    Unless `is_thorough`, it searches only the files that were refused for holding credentials.
    """
    searched, unsearched = 0, []
    known = set(build.warehouse.rows("select corpus, path, line from redactions"))
    for row, file in _unread(build, named):
        if not (is_thorough or row["reason"] == "credentials"):
            continue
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
        place = {"document_id": row["source_id"], "scope": "private"} | {
            name: row[name] for name in ("corpus", "agent", "path")
        }
        new = (one for one in secrets if (row["corpus"], row["path"], one.line_offset + 1) not in known)
        build.warehouse.insert(
            REDACTIONS,
            [
                place | {"line": one.line_offset + 1, "secret_kind": one.kind, "is_sure": one.is_sure, "tag": one.tag}
                for one in new
            ],
        )
    return searched, unsearched


def _unread(build: Build, named: Sequence[Path]) -> Iterator[tuple[dict[str, str], Path]]:
    loaded = {file for path in named if path.is_dir() for file in imported_from(path)}
    for row in build.warehouse.frame(_UNREAD).to_dicts():
        file = Path(row["root"], row["path"])
        is_wanted = row["reason"] not in _LEFT_OUT or (
            row["reason"] != "excluded" and (file in named or file in loaded)
        )
        # A link is read under its target's name, or leaves the corpus.
        if is_wanted and file.is_file() and not file.is_symlink():
            yield row, file
