"""Gather entries as columns. A row of Python objects each would cost more than parsing them did."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

import polars as pl

from ...store.decoding import tidy, without_colours
from ..records import Entry, Message, StoredMemory, ToolCall
from .rows import label


def _seconds(moment: datetime | None) -> float | None:
    return moment and moment.timestamp()


def _tidied(text: str | None) -> str | None:
    return text and tidy(text)


def _words(text: str) -> str:
    return tidy(without_colours(text) if "\x1b" in text else text)


def _storable(number: int | None) -> int | None:
    return number if number is None or abs(number) < 1 << 63 else None


def _labels(texts: Iterable[str]) -> list[str | None]:
    return list(map(label, texts))


UNREDACTED = ("message_id", "thread_id", "record_id", "superseded_by", "title", "error", "path", "attempt")
"""Like `text`, these seldom repeat, and are searched a column at a time. `label` finds the others in its cache."""
_Fields = dict[str, tuple[Any, Callable[[Any], Any] | None]]
"""Each field's type, and what makes its value safe."""
_NUMBER, _FLAG, _CODE = (pl.Int64, None), (pl.Boolean, None), (pl.String, None)
_TEXT, _ID, _NAME, _TIME = (pl.String, tidy), (pl.String, _tidied), (pl.String, label), (pl.Float64, _seconds)
_SAID: _Fields = {"message_id": _TEXT, "part": _NUMBER, "is_active": _FLAG, "first_said_in": _NAME}
_FIELDS: dict[type, _Fields] = {
    ToolCall: _SAID
    | {"name": _NAME, "called_at": _TIME, "line": _NUMBER}
    | dict.fromkeys(("outcome", "error", "signature", "path", "attempt", "details"), _CODE),
    Message: _SAID
    | dict.fromkeys(("speaker", "speaker_id", "model", "stop_reason", "channel"), _NAME)
    | {
        "text": (pl.String, _words),
        "line": _NUMBER,
        "role": _CODE,
        "is_owner": _FLAG,
        "is_bot": _FLAG,
        "thread_id": _ID,
    }
    | dict.fromkeys(("model_calls", "input_tokens", "output_tokens"), _NUMBER)
    | {"cost": (pl.Float64, None)}
    | {"end_line": _NUMBER, "sent_at": _TIME, "machine_reason": _CODE, "wrappers": (pl.String, ",".join)},
    StoredMemory: dict.fromkeys(("line", "end_line", "copy_rank"), _NUMBER)
    | {"version": (pl.Int64, _storable)}
    | dict.fromkeys(("agent", "speaker", "status"), _NAME)
    | dict.fromkeys(("record_id", "superseded_by", "title"), _ID)
    | {"identity": _TEXT, "text": _TEXT, "scope": _CODE, "written_at": _TIME, "is_active": _FLAG}
    | {"importance": (pl.Float64, None), "tags": (pl.List(pl.String), _labels)},
}


class EntryColumns:
    def __init__(self, kind: type[Entry]) -> None:
        self._fields = _FIELDS[kind]
        self._columns: dict[str, list[Any]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._columns["position"])

    def add(self, slot: int, positions: Iterable[int], entries: Sequence[Entry]) -> None:
        """`slot` is the place of their document in the batch. A bad value raises before anything is added."""
        new: dict[str, Iterable[Any]] = {"slot": [slot] * len(entries), "position": positions}
        for name, (_, clean) in self._fields.items():
            values = map(attrgetter(name), entries)
            new[name] = list(map(clean, values) if clean else values)
        for name, values in new.items():
            self._columns[name] += values

    def take(self) -> pl.DataFrame:
        """All that was added, leaving it empty. `text` and UNREDACTED are not yet redacted."""
        types = {"slot": pl.Int64, "position": pl.Int64} | {name: kind for name, (kind, _) in self._fields.items()}
        return pl.DataFrame([pl.Series(name, self._columns.pop(name, []), kind) for name, kind in types.items()])
