"""Strings that must never be stored again. Only hashes of them are kept, so they are found with a rolling hash."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

from ..journal.migrations import FREE_TEXT_COLUMNS
from ..schema import Table
from .folding import Folded, search_form
from .redaction import redact_column, redacted

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

MARKER = "[EXPUNGED]"
_BASE, _MODULUS = 0x9E3779B97F4A7C15, 1 << 64
_WINDOW = 1 << 20
_ENTRY = "at, length, hint, salt, proof, form"
_STRUCTURE = (
    "kind",
    "basis",
    "scope",
    "method",
    "category",
    "type",
    "relation",
    "agent",
    "subject",
    "source",
    "target",
    "parent",
    "action",
)


def _window_hashes(text: str, length: int) -> "np.ndarray":
    import numpy as np

    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    rising, falling = (np.cumprod(np.full(len(codes), base, np.uint64)) for base in (_BASE, pow(_BASE, -1, _MODULUS)))
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(codes * rising)])
    # Sixteen bits only pick candidates, and say next to nothing about the string.
    return ((sums[length:] - sums[:-length]) * falling[: len(codes) - length + 1] * np.uint64(_BASE)) >> np.uint64(48)


def _proof(salt: str, folded: str) -> str:
    return hashlib.sha256((salt + folded).encode("utf-8", "replace")).hexdigest()


def _matches(folded: str, entries: Sequence[Any]) -> Iterator[tuple[int, int]]:
    for length in {entry["length"] for entry in entries}:
        for offset in range(0, len(folded) - length + 1, _WINDOW):
            hashes = _window_hashes(folded[offset : offset + _WINDOW + length - 1], length)
            for entry in (entry for entry in entries if entry["length"] == length):
                for at in (offset + at for at in (hashes == entry["hint"]).nonzero()[0].tolist()):
                    if _proof(entry["salt"], folded[at : at + length]) == entry["proof"]:
                        yield at, at + length


class _Journal(Protocol):
    """The journal itself cleans what it stores with this module."""

    def rows(self, query: str, *parameters: object) -> list[dict[str, Any]]: ...


def noticed_secrets(journal: _Journal) -> list[dict[str, Any]]:
    """Those that a reader noticed, unless the owner has dismissed them. They are hidden, and never erased from cards."""
    return journal.rows(
        f"""select {_ENTRY} from noticed_secrets n where 'dismissed' is not
            (select status from decisions where content_key = n.content_key order by id desc limit 1)"""
    )


def hidden_entries(journal: _Journal) -> list[dict[str, Any]]:
    return journal.rows(f"select {_ENTRY} from expunged") + noticed_secrets(journal)


class Expunged:
    def __init__(self, entries: Sequence[Any]) -> None:
        self._entries = entries

    @classmethod
    def load(cls, journal: _Journal) -> Self:
        return cls(hidden_entries(journal))

    def __bool__(self) -> bool:
        return bool(self._entries)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        spans = []
        for form in {entry["form"] for entry in self._entries}:
            folded = Folded(text, form)
            found = _matches(folded.text, [entry for entry in self._entries if entry["form"] == form])
            spans += filter(None, (folded.written_span(start, end) for start, end in found))
        return sorted(spans)

    def text(self, text: str) -> str:
        """Return the text with a marker for each string. Line numbers stay as they were."""
        pieces, done = [], 0
        for start, end in self._spans(text) if self else ():
            if start >= done:
                pieces += [text[done:start], MARKER]
            pieces.append("\n" * text.count("\n", max(start, done), end))
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def column(self, texts: "pl.Series") -> "pl.Series":
        """All of them are searched as one text, and only those with a find are rewritten."""
        import polars as pl

        if not self or not (spans := self._spans("\0".join(texts.fill_null("")))):
            return texts
        ends = (texts.fill_null("").str.len_chars().cast(pl.Int64) + 1).cum_sum()
        rows = sorted(set(ends.search_sorted(pl.Series([start for start, _ in spans]), side="right")))
        return texts.clone().scatter(rows, [self.text(texts[row]) for row in rows])

    def frame(self, rows: "pl.DataFrame", table: Table) -> "pl.DataFrame":
        """Return the rows with the strings taken out of the columns that the table declares as free text."""
        import polars as pl

        for name in table.free_text.keys() & set(rows.columns) if self else ():
            if table.free_text[name].is_json:
                written = [text and self.json(text) for text in rows[name]]
                rows = rows.with_columns(pl.Series(name, written, pl.String))
            elif rows[name].dtype == pl.String:
                rows = rows.with_columns(self.column(rows[name]))
            elif rows[name].dtype == pl.List(pl.String):
                values = rows[name].explode().drop_nulls()
                if not self.column(values).equals(values):
                    rows = rows.with_columns(pl.Series(name, self.value(rows[name].to_list()), rows[name].dtype))
        return rows

    def json(self, text: str) -> str:
        before = json.loads(text)
        return text if (after := self.value(before)) == before else json.dumps(after, ensure_ascii=False)

    def rows(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> "pl.DataFrame":
        import polars as pl

        return self.frame(pl.DataFrame(rows, table.polars_schema), table)

    def row_of(self, table: Table, row: dict[str, Any]) -> dict[str, Any]:
        """As `frame`, for one row."""
        if not self:
            return row
        free = {name: kind for name, kind in table.free_text.items() if row.get(name)}
        return row | {name: (self.json if kind.is_json else self.value)(row[name]) for name, kind in free.items()}

    def value(self, value: Any) -> Any:
        """Of anything that JSON can hold."""
        if isinstance(value, dict):
            return {
                key: inner if key in _STRUCTURE or key.endswith(("_id", "_at")) else self.value(inner)
                for key, inner in value.items()
            }
        return (
            self.text(value)
            if isinstance(value, str)
            else list(map(self.value, value))
            if isinstance(value, list)
            else value
        )


class Cleaner(Expunged):
    """Takes secrets out as well. Every write to the journal passes through one."""

    def text(self, text: str) -> str:
        return super().text(redacted(text))

    def __bool__(self) -> bool:
        return True

    def column(self, texts: "pl.Series") -> "pl.Series":
        return super().column(redact_column(texts)[0])

    def row(self, table: str, row: Mapping[str, Any]) -> dict[str, Any]:
        cleaned = dict(row)
        for name, kind in FREE_TEXT_COLUMNS[table].items():
            if isinstance(row.get(name), str):
                cleaned[name] = self.json(row[name]) if kind.is_json else self.text(row[name])
        return cleaned


def entry_for(text: str) -> dict[str, Any]:
    """Return the row of the journal's table `expunged` by which the text is recognised, but for its time."""
    (folded, form), salt = search_form(text), uuid.uuid4().hex
    hint = int(_window_hashes(folded, len(folded))[0])
    return {"length": len(folded), "hint": hint, "salt": salt, "proof": _proof(salt, folded), "form": form}
