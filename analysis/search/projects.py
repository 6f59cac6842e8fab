"""Which memory belongs to the project that a coding agent is working in."""

import os
import re
from functools import lru_cache
from pathlib import Path

from ...sources.finding.nearby_memory import host_folder
from ..view import View


@lru_cache(maxsize=256)
def project_root(folder: Path) -> Path:
    """Return the top of its Git repository, or the folder itself. A repository of dotfiles is no project."""
    above = (one for one in (folder, *folder.parents) if one != Path.home() and os.path.lexists(one / ".git"))
    return next(above, folder)


@lru_cache(maxsize=256)
def main_checkout(root: Path) -> Path:
    """Return the repository that a linked worktree belongs to. Any other folder, a submodule too, is its own."""
    try:
        own = root / (root / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        common, named = ((own / name).read_text(encoding="utf-8").strip() for name in ("commondir", "gitdir"))
        shared = (own / common).resolve()
        # A downloaded folder can name any repository, so the repository must also name it.
        if (own / named).resolve() != (root / ".git").resolve() or own.resolve().parent != shared / "worktrees":
            return root
    except (OSError, ValueError):
        return root
    return shared.parent if shared.name == ".git" else shared


def _places(folder: Path) -> list[Path]:
    """All worktrees of a repository share the memory of its main checkout."""
    root = project_root(folder)
    return list(dict.fromkeys((folder, root, main_checkout(root))))


def _encoded(project: Path) -> str:
    """Claude Code names the folder of a project's transcripts and memory after its path."""
    return re.sub(r"[^a-zA-Z0-9]", "-", str(project))


def auto_memory_folders(folder: Path) -> list[Path]:
    """Return the folders that hold Claude Code's `memory` for work there."""
    return [host_folder("claude_code") / "projects" / _encoded(one) for one in _places(folder)]


def is_of_project(path: Path, folder: Path) -> bool:
    """The user's own CLAUDE.md and rules belong to every project."""
    places = _places(folder)
    for above in path.parents:
        if above.parent.name == "projects" and above.name.startswith("-"):
            return above.name in map(_encoded, places)
    return any(path.is_relative_to(place) for place in (*places, host_folder("claude_code")))


def is_read_in(path: Path, folder: Path) -> bool:
    """Like `is_of_project`, but a worktree's own copy of a file stands in for that of the main checkout."""
    root = project_root(folder)
    main = main_checkout(root)
    is_replaced = main != root and path.is_relative_to(main) and os.path.lexists(root / path.relative_to(main))
    return is_of_project(path, folder) and not is_replaced


def _locations(view: View) -> list[tuple[str, Path | None]]:
    """A card has no place on disk, and belongs to every project."""
    query = (
        "select document_id, root, path from documents left join corpora using (corpus) where kind != 'conversation'"
    )
    return [(document_id, Path(root, path) if root else None) for document_id, root, path in view.frame(query).rows()]


def _by_project(view: View) -> dict[Path, list[str]]:
    return {}


def documents_of_project(view: View, folder: Path) -> list[str]:
    """Return the ids of its notes and skills."""
    known = view.derived(_by_project)
    if folder not in known:
        known[folder] = [
            document_id for document_id, path in view.derived(_locations) if not path or is_of_project(path, folder)
        ]
    return known[folder]
