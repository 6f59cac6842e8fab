"""A saved set of findings, against which later ones count as new. It holds hashes, and none of the memory's text."""

import json
from collections.abc import Iterable
from pathlib import Path

from ...store.errors import UsageError
from ...store.home import write_atomically

_FORMAT = "memlens-baseline-1"


def write_baseline(path: Path, keys: Iterable[str]) -> int:
    if path.exists() and path.stat().st_size:
        read_baseline(path)  # So that a mistyped name does not write over another file.
    saved = sorted(set(keys))
    try:
        write_atomically(path, json.dumps({"format": _FORMAT, "findings": saved}, indent=1) + "\n")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return len(saved)


def read_baseline(path: Path) -> list[str]:
    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read the baseline {path}: {error.strerror}.") from None
    except ValueError:
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != _FORMAT or not isinstance(saved.get("findings"), list):
        raise UsageError(f"{path} is not a baseline. `memlens findings --save-baseline FILE` writes one.")
    return list(map(str, saved["findings"]))
