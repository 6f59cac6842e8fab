"""Apply a patch to the sources, all of it or none, and take it back. Nothing else in memlens writes to them."""

import json
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...store.decoding import decode, tidy
from ...store.errors import MemlensError, UsageError
from ...store.home import Home, write_atomically
from .diffs import ARCHIVE, FilePatch, content_hash, read_patch, split_lines


@dataclass(frozen=True)
class Applied:
    root: Path
    changed: list[str]
    archives: list[str]


@dataclass(frozen=True)
class LastApplied:
    record: str
    """Tells it from every other patch that has been applied."""
    changed: list[str]


def check_patch(diff: bytes) -> Applied:
    """Return what it would do. Raises MemlensError if a file that it rests on has changed."""
    root, files = read_patch(diff)
    _patched(root, files)
    return _summary(root, files)


def apply_patch(home: Home, diff: bytes) -> Applied:
    root, files = read_patch(diff)
    with _records(home) as records:
        before, after = _patched(root, files)
        record = home.applied / f"{int(records[-1].stem) + 1 if records else 1:06}.json"
        # First, so that a patch which is cut off by a crash can be taken back too.
        write_atomically(record, json.dumps(_way_back(root, files, before, after)), 0o600)
        try:
            _write_all(before, after, {root / file.path: root / file.source for file in files if file.source})
        except MemlensError:
            record.unlink()
            raise
    return _summary(root, files)


def last_applied(home: Home) -> LastApplied | None:
    """Return the patch that `undo_last` would take back."""
    if not (records := sorted(home.applied.glob("*.json"))):
        return None
    content = records[-1].read_bytes()
    record = json.loads(content)
    paths = [file["path"] for file in (*record["changed"], *record["archives"])]
    return LastApplied(content_hash(content), _applied(Path(record["root"]), paths).changed)


def restorable_texts(home: Home) -> dict[Path, list[str]]:
    """Return, by the real path of each file, the earlier texts that undoing one patch after another would give it."""
    texts: dict[Path, list[str]] = {}
    contents: dict[Path, bytes] = {}
    for path in sorted(home.applied.glob("*.json"), reverse=True):
        record = json.loads(path.read_bytes())
        root = Path(record["root"])
        try:
            archived = [line for one in record["archives"] for line in split_lines(_read(root / one["path"]) or b"")]
            for file in record["changed"]:
                location = (root / file["path"]).resolve()
                now = contents.get(location) or _read(location) or b""
                contents[location] = _restored(file, now, archived, root)
                texts.setdefault(location, []).append(tidy(decode(contents[location]).text))
        except MemlensError:  # Neither this patch nor any before it can be taken back.
            break
    return texts


def undo_last(home: Home) -> Applied:
    """Restore every byte that the last patch changed. What has been appended to a file since then stays."""
    with _records(home) as records:
        if not records:
            raise UsageError(f"No patch has been applied with the home {home.root}, so there is nothing to take back.")
        record = json.loads(records[-1].read_bytes())
        root = Path(record["root"])
        now = {root / file["path"]: _read(root / file["path"]) for file in (*record["changed"], *record["archives"])}
        archived: list[bytes] = []
        for archive in record["archives"]:
            content = now[root / archive["path"]]
            if content is not None and content_hash(content) != archive["after"]:
                raise MemlensError(f"{root / archive['path']} has changed since the patch. Nothing was taken back.")
            archived += split_lines(content or b"")
        wanted: dict[Path, bytes | None] = {
            root / file["path"]: _restored(file, now[root / file["path"]] or b"", archived, root)
            for file in record["changed"]
        }
        _write_all(now, wanted | {root / archive["path"]: None for archive in record["archives"]}, {})
        for folder in record["folders"]:
            with suppress(OSError):
                (root / folder).rmdir()
        records[-1].unlink()
    return _applied(root, [file["path"] for file in (*record["changed"], *record["archives"])])


@contextmanager
def _records(home: Home) -> Iterator[list[Path]]:
    home.create()
    home.applied.mkdir(exist_ok=True)
    with FileLock(home.applied / "lock"):
        yield sorted(home.applied.glob("*.json"))


def _summary(root: Path, files: Sequence[FilePatch]) -> Applied:
    return _applied(root, [file.path for file in files if file.hunks])


def _applied(root: Path, paths: Sequence[str]) -> Applied:
    archives = [path for path in paths if ARCHIVE in Path(path).parts]
    return Applied(root, [path for path in paths if path not in archives], archives)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise MemlensError(f"Cannot read {path}: {error.strerror}. Nothing was changed.") from None


def _patched(root: Path, files: Sequence[FilePatch]) -> tuple[dict[Path, bytes | None], dict[Path, bytes | None]]:
    """Return each file as it is, and each one that changes as it will be."""
    before: dict[Path, bytes | None] = {}
    after: dict[Path, bytes | None] = {}
    for file in files:
        path = root / file.path
        if not (root.is_absolute() and path.resolve().is_relative_to(root.resolve())) or path.is_symlink():
            raise UsageError(f"The patch names {file.path}, which is a link or lies outside {root}.")
        before[path] = whole = _read(path)
        content, appended = file.split(whole or b"")
        if (content_hash(content) if whole is not None else None) != file.before:
            is_applied = all(content_hash(_read(root / one.path) or b"") == one.after for one in files)
            cause = (
                "This patch has been applied already"
                if is_applied
                else f"{path} has changed since the patch was written"
            )
            raise MemlensError(f"{cause}. Nothing was changed. Write a new patch after the next run.")
        if file.hunks:
            patched = file.applied_to(content)
            after[path] = patched + appended
            if content_hash(patched) != file.after:
                raise UsageError(f"The patch was edited or damaged, in its part for {file.path}. Nothing was changed.")
    return before, after


def _way_back(
    root: Path, files: Sequence[FilePatch], before: Mapping[Path, bytes | None], after: Mapping[Path, bytes | None]
) -> dict[str, Any]:
    """Old lines are named by their place in the archives, so that the home keeps no text that left the notes."""
    archives = [file for file in files if not file.before]
    archived = [line for file in archives for line in split_lines(after[root / file.path] or b"")]
    place_of = {_bare(line): at for at, line in enumerate(archived)}
    changed = []
    for file in (file for file in files if file.before and file.hunks):
        steps: list[Any] = []
        done = 0
        for skipped, signed in file.hunks:
            steps.append(["keep", skipped - done])
            steps += [_step_back(line, place_of) for line in signed]
            done = skipped + sum(not line.startswith(b"+") for line in signed)
        size = len(after[root / file.path] or b"") - len(file.split(before[root / file.path] or b"")[1])
        changed.append({"path": file.path, "before": file.before, "after": file.after, "size": size, "steps": steps})
    folders = {above for file in archives for above in Path(file.path).parents if not (root / above).exists()}
    return {
        "root": str(root),
        "changed": changed,
        "archives": [{"path": file.path, "after": file.after} for file in archives],
        "folders": sorted(map(str, folders), reverse=True),
    }


def _bare(line: bytes) -> bytes:
    return line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")


def _step_back(signed: bytes, place_of: Mapping[bytes, int]) -> list[Any]:
    sign, line = signed[:1], signed[1:]
    if sign != b"-":
        return ["drop" if sign == b"+" else "keep", 1]
    if _bare(line) and _bare(line) in place_of:
        start, _, end = line.partition(_bare(line))
        return ["archived", place_of[_bare(line)], start.hex(), end.hex()]
    return ["bytes", line.hex()]


def _restored(file: Mapping[str, Any], content: bytes, archived: Sequence[bytes], root: Path) -> bytes:
    if content_hash(content) == file["before"]:
        return content
    patched, appended = content[: file["size"]], content[file["size"] :]
    lines, parts, done = split_lines(patched), [], 0
    for action, value, *ends in file["steps"]:
        if action in ("keep", "drop"):
            parts += lines[done : done + value] if action == "keep" else []
            done += value
        elif action == "bytes":
            parts.append(bytes.fromhex(value))
        elif value < len(archived):
            parts.append(bytes.fromhex(ends[0]) + _bare(archived[value]) + bytes.fromhex(ends[1]))
    restored = b"".join(parts + lines[done:])
    if content_hash(patched) != file["after"] or content_hash(restored) != file["before"]:
        raise MemlensError(
            f"{root / file['path']} or its archive has changed since the patch. Nothing was taken back. "
            "The old lines are in .memlens-archive."
        )
    needs_line_end = appended and patched.endswith(b"\n") and not restored.endswith(b"\n")
    return restored + (b"\n" if needs_line_end else b"") + appended


def _write_all(
    now: Mapping[Path, bytes | None], wanted: Mapping[Path, bytes | None], sources: Mapping[Path, Path]
) -> None:
    """Write drafts of all the files, and only then move them into place. None stands for no file."""
    drafts: dict[Path, Path] = {}
    made = sorted({above for path in wanted for above in path.parents if not above.exists()}, reverse=True)
    done: list[Path] = []
    try:
        for path, content in wanted.items():
            if content is not None:
                drafts[path] = _draft(path, content, sources.get(path, path))
        # The agent may have written while the drafts were made.
        if changed := [path for path, content in now.items() if _read(path) != content]:
            raise MemlensError(f"{changed[0]} changed just now. Nothing was changed.")
        for path in wanted:
            if path in drafts:
                drafts[path].replace(path)
            else:
                path.unlink(missing_ok=True)
            done.append(path)
    except OSError as error:
        for path in reversed(done):
            if (content := now[path]) is None:
                path.unlink()
            else:
                _draft(path, content, path).replace(path)
        raise MemlensError(
            f"Cannot write {error.filename or 'the files'}: {error.strerror}. Nothing was changed."
        ) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()  # It goes only if it stayed empty.


def _draft(path: Path, content: bytes, model: Path) -> Path:
    """Return a file beside `path` with this content, and with the mode and owner of `model`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".memlens-{uuid.uuid4().hex}.tmp")
    try:
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if model.exists():
            status = model.stat()
            with suppress(
                PermissionError, AttributeError
            ):  # Only root may give a file away, and Windows has no owners.
                os.chown(draft, status.st_uid, status.st_gid)
            draft.chmod(status.st_mode & 0o7777)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
    return draft
