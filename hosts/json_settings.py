"""Change some values in a host's JSON settings, and take just those back later."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import json5

from ..serving.connections import EditedFile, Setting
from ..store.decoding import UnreadableError, decode
from ..store.errors import MemlensError
from ..store.hashing import digest
from ..store.home import write_atomically

Document = dict[str, Any]


def read_settings(path: Path) -> Document:
    try:
        text = decode(path.read_bytes()).text.strip() or "{}"
        # OpenClaw allows JSON5, whose parser is far too slow for a file as large as Claude Code's.
        document = json5.loads(text) if path.name == "openclaw.json" else json.loads(text)
    except FileNotFoundError:
        return {}
    except (OSError, UnreadableError, ValueError) as error:
        raise MemlensError(f"Cannot read {path}, so nothing was changed: {error}") from None
    if not isinstance(document, dict):
        raise MemlensError(f"{path} does not hold a JSON object, so nothing was changed.")
    return document


def value_at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def is_in_place(document: Document, setting: Setting) -> bool:
    found = value_at(document, *setting.keys)
    return isinstance(found, list) and setting.value in found if setting.is_list_item else found == setting.value


def _holder(document: Document, setting: Setting, path: Path) -> Document:
    """Return the object that holds its last key, made if need be."""
    for depth, key in enumerate(setting.keys):
        wanted = dict if depth < len(setting.keys) - 1 else list if setting.is_list_item else object
        if "$include" in document and key not in document and depth:
            raise MemlensError(
                f"{path} includes `{'.'.join(setting.keys[:depth])}` from another file. Move that into it first."
            )
        if key in document and not isinstance(document[key], wanted):
            raise MemlensError(
                f"`{'.'.join(setting.keys[: depth + 1])}` in {path} has an unknown form, so nothing was changed."
            )
        if wanted is dict:
            document = document.setdefault(key, {})
    return document


def with_settings(file: EditedFile) -> Document:
    """Return the file's content as it would be, and note in `file` what that replaces."""
    document = read_settings(file.path)
    file.replaced = []
    for setting in file.settings:
        holder, key = _holder(document, setting, file.path), setting.keys[-1]
        if setting.is_list_item:
            holder[key] = [*(item for item in holder.get(key, ()) if item != setting.value), setting.value]
        else:
            file.replaced += [Setting(keys=setting.keys, value=holder[key])] if key in holder else []
            holder[key] = setting.value
    return document


def apply(file: EditedFile) -> None:
    """The backup lies beside the file, with its mode, since it may hold the host's keys."""
    document = with_settings(file)
    if file.path.exists():
        file.backup = file.path.with_name(f"{file.path.name}.before-memlens-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        shutil.copy2(file.path, file.backup)
    _write(file.path, document)
    file.digest = digest(file.path.read_text(encoding="utf-8"))


def undo(file: EditedFile) -> None:
    """A file that nobody has changed since comes back byte for byte. Any other keeps its later changes."""
    if not file.path.exists():
        return
    if digest(file.path.read_text(encoding="utf-8", errors="replace")) == file.digest:
        if not file.backup:
            file.path.unlink()
            return
        if file.backup.exists():
            file.backup.replace(file.path.resolve())
            return
    document = read_settings(file.path)
    for setting in file.settings:
        _take_back(document, setting, next((one for one in file.replaced if one.keys == setting.keys), None))
    _write(file.path, document)


def _take_back(document: Document, setting: Setting, earlier: Setting | None) -> None:
    if not is_in_place(document, setting):
        return
    *above, key = setting.keys
    holder = value_at(document, *above)
    if setting.is_list_item:
        holder[key].remove(setting.value)
    elif earlier:
        holder[key] = earlier.value
    else:
        del holder[key]
    for depth in range(len(setting.keys), 0, -1):
        if value_at(document, *setting.keys[:depth]) in ({}, []):
            del value_at(document, *setting.keys[: depth - 1])[setting.keys[depth - 1]]


def _write(path: Path, document: Document) -> None:
    """Settings are often a link into a repository of dotfiles, and it stays one."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o600
    write_atomically(target, json.dumps(document, indent=2, ensure_ascii=False) + "\n", mode=mode)
