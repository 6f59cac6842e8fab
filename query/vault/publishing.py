"""Keep an Obsidian vault in step with the memory. Only marked blocks are ever rewritten."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...sources.finding.skipping import VAULT_MARKER
from ...store.access import Access
from ...store.errors import MemlensError, UsageError
from ...store.hashing import digest
from ...store.home import Home, write_atomically
from ...store.settings.declared import Settings
from ...store.settings.file import load_settings, resolve_path, split_glob
from ..reader import Reader
from .history import History
from .notes import Notes

_OPENING = re.compile(r"<!-- memlens:begin (?P<key>\S+) (?P<proof>\w+) -->")
_CLOSING = "<!-- memlens:end -->"
_GONE = "This is no longer in memory."


@dataclass
class Publication:
    path: str | None = None
    written: int = 0
    removed: int = 0
    commit: str | None = None
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Block:
    file: Path
    before: str
    content: str | None
    """None if it was edited by hand."""
    after: str


def publish_vault(home: Home) -> Publication:
    settings = load_settings(home)
    if not settings.vault.path:
        return Publication()
    root = _root(home, settings, settings.vault.path)
    with home.writer_lock(settings.run.lock_wait_seconds):
        try:
            return _publish(home, settings, root)
        except OSError as error:
            raise MemlensError(f"Cannot write the vault {root}: {error.strerror}.") from None


def _root(home: Home, settings: Settings, path: str) -> Path:
    root = resolve_path(home, path).resolve()
    sources = (split_glob(resolve_path(home, corpus.path).resolve())[0] for corpus in settings.corpora.values())
    for taken in (home.root, *sources):
        if taken.is_relative_to(root):
            raise UsageError(
                f"vault.path holds {taken}, and a vault is never read. Name a folder of its own, which may lie inside."
            )
    return root


def _publish(home: Home, settings: Settings, root: Path) -> Publication:
    notes = Notes(Reader(home, Access(settings.vault.agent, settings.vault.audience)))
    result = Publication(str(root))
    root.mkdir(parents=True, exist_ok=True)
    blocks = dict(_blocks(root))
    # People rename and move notes, so a note is known by the key in its marker.
    files = {key: block.file for key, block in blocks.items()}
    taken = {str(file).casefold() for file in root.rglob("*.md")}
    for key, name in notes.names.items():
        if key not in files:
            plain = root / f"{name}.md"
            files[key] = root / f"{name} {key.partition(':')[2]}.md" if str(plain).casefold() in taken else plain
            taken.add(str(files[key]).casefold())
    wanted = notes.render({key: files[key].relative_to(root).with_suffix("").as_posix() for key in notes.names})

    changes: dict[Path, str | None] = {}
    if not (root / VAULT_MARKER).exists():
        changes[root / VAULT_MARKER] = (
            "memlens writes the marked blocks in this folder, and never reads it as a source.\n"
        )
    for key, file in files.items():
        block, content = blocks.get(key, _Block(file, "", "", "\n")), wanted.get(key, _GONE)
        if block.content is None or (key not in blocks and file.exists()):
            result.problems.append(
                f"{file.relative_to(root)} was edited inside its marked block, and is left as it is."
            )
        elif key not in wanted and not (block.before + block.after).strip():
            changes[file] = None
        elif content != block.content:
            changes[file] = (
                f"{block.before}<!-- memlens:begin {key} {_proof(content)} -->\n{content}\n{_CLOSING}{block.after}"
            )

    history = History(home, root) if settings.vault.git else None
    if history:
        history.expect(changes)
    for file, text in changes.items():
        if text is None:
            file.unlink()
            result.removed += 1
        else:
            file.parent.mkdir(exist_ok=True)
            write_atomically(file, text)
            result.written += file.suffix == ".md"
    try:
        result.commit = history and history.commit()
    except MemlensError as error:
        result.problems.append(str(error))
    return result


def _proof(content: str) -> str:
    """An editor that changes line ends or trailing space has not edited it."""
    return digest([line.rstrip() for line in content.strip().splitlines()])[:12]


def _blocks(root: Path) -> Iterator[tuple[str, _Block]]:
    """Of copies of a note, the one with the shortest name is kept up to date, and so comes last."""
    for file in sorted(root.rglob("*.md"), key=lambda path: (len(path.name), path), reverse=True):
        if (
            any(part.startswith(".") for part in file.relative_to(root).parts)
            or file.is_symlink()
            or not file.is_file()
        ):
            continue
        raw = file.read_bytes()
        text = raw.decode(errors="replace")
        if opening := _OPENING.search(text):
            content, closing, after = text[opening.end() :].partition(_CLOSING)
            is_intact = closing and _proof(content) == opening["proof"] and text.encode() == raw
            content = content.strip().replace("\r\n", "\n")
            yield opening["key"], _Block(file, text[: opening.start()], content if is_intact else None, after)
