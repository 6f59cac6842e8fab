"""Tell a disk that is gone from notes that were deleted."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ...store.warehouse.database import Database
from ..records import Source
from .discovery import CorpusWalk

_FEWEST_IN_A_MOUNT = 2
_LOST_FOLDER_REASONS = ("unreadable_folder", "workspace_not_found")


def device_of(folder: Path) -> str | None:
    try:
        return str(folder.stat().st_dev)
    except OSError:
        return None


def why_vanished(
    walk: CorpusWalk, found: Sequence[Source], read_before: Sequence[str], root: str, device: str | None
) -> str | None:
    """`read_before`, `root` and `device` are from the last run. Deleting a last file is an ordinary deletion."""
    if not read_before:
        return None
    for source in found:
        is_lost = source.skipped and source.skipped[0] in _LOST_FOLDER_REASONS
        if is_lost and any(source.path == "." or path.startswith(source.path + "/") for path in read_before):
            return f"{source.location} cannot be read"
    if any(not source.skipped or source.skipped[0] != "hidden" for source in found):
        return _emptied_folder(Path(root), read_before)
    if not Path(root).is_dir():
        return f"{walk.target} is gone"
    if device_of(Path(root)) != device:
        return f"{walk.target} is empty and on another disk"
    return f"all {len(read_before):,} of its files are gone from {walk.target}" if len(read_before) > 1 else None


def _emptied_folder(root: Path, read_before: Sequence[str]) -> str | None:
    """A mount point stays behind, empty. A folder that was deleted does not."""
    held = Counter(folder for path in read_before for folder in PurePosixPath(path).parents[:-1])
    for folder, count in held.most_common():
        if count < _FEWEST_IN_A_MOUNT or 2 * count <= len(read_before):
            break
        if (root / folder).is_dir() and not any((root / folder).iterdir()):
            return f"{root / folder} held {count:,} of its files and is now empty"
    return None


def vanished_corpora(database: Database) -> list[str]:
    return [
        f"Corpus {name!r} has vanished: {problem}. Nothing was deleted or published. If a disk is unmounted, "
        f"mount it. If the files were deleted on purpose, run `memlens run --confirm-deleted {name}`."
        for name, problem in database.rows("select corpus, problem from corpora where problem is not null")
    ]
