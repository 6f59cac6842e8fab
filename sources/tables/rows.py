"""Turn the rows of any table into records, or into conversations where it has the columns for that."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import NamedTuple

from ...store.cleaning.redaction import redact
from ...store.cleaning.secret_labels import sort_of_name
from ...store.decoding import tidy, without_colours
from ...store.hashing import digest
from ...store.settings.corpus import DateOrder
from ...store.tables.common import SCOPE
from ..documents.notes import note
from ..parsing.times import parse_time, settle_date_order
from ..records import Document, Message, Source, StoredMemory
from .columns import Columns

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])\d\d?([./-]) ?\d\d?\1")
_CLOCK_ALONE = re.compile(r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?:[.,]\d+)?[ A-Za-z.\u202f]{0,8}")
_UTC = re.compile(r"\b(?:UTC|GMT)\b(?![+-])", re.IGNORECASE)
_ABSENT = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n"))
_LEVELS = {"low": 0.25, "medium": 0.5, "normal": 0.5, "high": 0.75, "critical": 1.0}
_ROLES = {"assistant": "assistant", "ai": "assistant", "system": "system", "tool": "system"}


class Row(NamedTuple):
    line: int
    end_line: int
    cells: Mapping[str, object]


Rows = Callable[[Counter[str]], Iterator[Row]]
"""Reads a table from its start, counting what it passes over. Reading twice is what lets a large one stream."""


def cell_text(value: object) -> str:
    """The same for a value whether a file stores it as a number or as text."""
    if isinstance(value, str):
        return without_colours(tidy(value)).replace("\0", "").replace("\xa0", " ").strip()
    if isinstance(value, bytes):
        return cell_text(value.decode(errors="replace"))
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, list):
        return "\n".join(filter(None, (cell_text(item) for item in value if not isinstance(item, list))))
    if isinstance(value, dict):
        inner = next((value[key] for key in ("text", "name", "id") if isinstance(value.get(key), str | int)), None)
        return cell_text(inner)
    return "" if value is None else str(value)


def _mark(value: object) -> float | None:
    try:
        number = float(unicodedata.normalize("NFKC", cell_text(value)).rstrip("% ").replace(",", "."))
    except ValueError:
        return None
    return number if 0 <= number <= 100 else None


def importance_of(value: object, highest: float = 0) -> float | None:
    """From a fraction, a mark out of ten, a percentage or a word. The `highest` in its column tells which a 1 is."""
    number = _mark(value)
    if number is None:
        return _LEVELS.get(cell_text(value).lower())
    highest = 100 if "%" in str(value) else max(highest, number)
    return number / (100 if highest > 10 else 10 if highest > 1 else 1)


def tags_of(value: object) -> tuple[str, ...]:
    written = cell_text(value)
    tags = (tag.strip(" #[]'\"") for tag in re.split(r"[,;|\n]", written)) if written else ()
    return tuple(dict.fromkeys(tag for tag in tags if tag.lower() not in _ABSENT))


def scope_within(own: str, source: Source) -> str:
    """A row's own scope, but no wider than its corpus's. One that is not known is private."""
    known = own if own in SCOPE.choices else "private"
    return min(known, source.corpus.scope or "public", key=SCOPE.choices.index)


def newest_first(moment: datetime | None) -> int:
    """As a `copy_rank`."""
    return -int(moment.timestamp() * 1000) if moment else 0


def _with_credentials(row: Row, text_column: str, text: str) -> str:
    """A cell is known for a credential by its column's name, or by the cell before it. So it is given that label, and is redacted."""
    cells = [(str(name), cell) for name, cell in row.cells.items() if isinstance(cell, str) and len(cell) < 400]
    for (name, cell), (_, before) in zip(cells, [("", ""), *cells], strict=False):
        label = next((one for one in (name, before) if len(one) <= 40 and sort_of_name(one)), None)
        if label and redact(labelled := f"{label}: {cell}")[1]:
            text = labelled if name == text_column else f"{text} ({labelled})"
    return text


class Table:
    def __init__(self, source: Source, columns: Columns, rows: Rows, part: str = "") -> None:
        self._source, self._columns, self._rows, self._part = source, columns, rows, part
        self._zone = UTC if _UTC.search(columns.get("date", "")) else source.timezone
        self._left_out, self._repeats = Counter[str](), Counter[str]()
        self._bad_dates = self._first_bad_date = 0

    def documents(self) -> Iterator[Document]:
        corpus = self._source.corpus
        is_chat = "speaker" in self._columns and ("conversation" in self._columns or corpus.speaker_column)
        if is_chat and not self._source.is_skill:
            yield from self._conversations()
        else:
            yield note(self._source, part=self._part, entries=self._records(), left_out=self._left_out)
        if self._left_out["bad_line"]:
            self._source.notice = ("bad_lines", f"{self._left_out['bad_line']:,} damaged line(s) were passed over.")
        if self._bad_dates:
            self._source.notice = (
                "unread_dates",
                f"{self._bad_dates:,} row(s) were kept without a date, the first at {self._first_bad_date:,}. "
                "Write dates as 2026-03-02, or set the corpus's `date_column`.",
            )

    def _with_text(self, left_out: Counter[str]) -> Iterator[tuple[Row, str]]:
        for row in self._rows(left_out):
            if text := cell_text(row.cells.get(self._columns["text"])):
                yield row, _with_credentials(row, self._columns["text"], text)
            else:
                left_out["no_text"] += 1

    def _records(self) -> Iterator[StoredMemory]:
        rank = newest_first(self._source.modified_at)
        for row, text in self._with_text(self._left_out):
            record_id, moment, status = self._field(row, "id"), self._moment(row), self._field(row, "status")
            title, speaker = self._field(row, "title"), self._field(row, "speaker")
            is_deleted = status is not None and status.lower() == "deleted" and not self._source.corpus.include_deleted
            if is_deleted:
                self._left_out["deleted"] += 1
            yield StoredMemory(
                self._identity(record_id, moment, title, speaker, text),
                text,
                row.line,
                row.end_line,
                record_id,
                moment,
                agent=self._field(row, "agent"),
                scope=self._scope(row),
                title=title,
                speaker=speaker,
                tags=tags_of(self._cell(row, "tags")),
                importance=self._importance(row),
                status=status and status.lower(),
                is_active=not is_deleted,
                copy_rank=rank,
            )

    def _conversations(self) -> Iterator[Document]:
        """Rows of several conversations may be mixed, so each is held only until its last row."""
        remaining = Counter(self._field(row, "conversation") for row, _ in self._with_text(self._left_out))
        messages: dict[str | None, list[Message]] = {}
        scopes: dict[str | None, set[str]] = {}
        left_out = self._left_out
        for row, text in self._with_text(Counter()):
            name = self._field(row, "conversation")
            messages.setdefault(name, []).append(self._message(row, text, name))
            scopes.setdefault(name, set()).add(self._scope(row) or "")
            remaining[name] -= 1
            if not remaining[name]:
                yield self._conversation(name, messages.pop(name), scopes.pop(name), left_out)
                left_out = Counter()

    def _conversation(
        self, name: str | None, messages: list[Message], scopes: set[str], left_out: Counter[str]
    ) -> Document:
        moments = [message.sent_at for message in messages if message.sent_at]
        if len(moments) == len(messages):
            # Many tools export the newest first.
            messages = messages[::-1] if moments[0] > moments[-1] else messages
            messages.sort(key=lambda message: message.sent_at or moments[0])
        people = {message.speaker_id or message.speaker for message in messages if message.role == "user"}
        is_group = len(people) > 2
        fallback = (is_group and self._source.corpus.scope) or "private"
        return Document(
            "conversation",
            min((scope or fallback for scope in scopes), key=SCOPE.choices.index),
            "/".join(filter(None, (self._part, name))),
            title=name,
            event_time=min(moments, default=None),
            event_time_basis="conversation" if moments else "mtime",
            conversation_id=name or digest(messages[0].part),
            chat_type="group" if is_group else None,
            entries=messages,
            left_out=left_out,
        )

    def _message(self, row: Row, text: str, conversation: str | None) -> Message:
        speaker, moment, own_id = self._field(row, "speaker"), self._moment(row), self._field(row, "id")
        role = (self._field(row, "role") or speaker or "").lower()
        identity = self._identity(conversation, speaker, moment, text)
        return Message(
            own_id or identity,
            _ROLES.get(role, "user"),
            text,
            row.line,
            moment,
            speaker=None if (speaker or "").lower() in ("user", "human", "assistant", "system", "tool") else speaker,
            speaker_id=self._field(row, "speaker_id"),
            thread_id=self._field(row, "thread"),
            machine_reason="system" if _ROLES.get(role) == "system" else None,
            # Unrelated tables both have a message 1 in a conversation 1.
            part=int(identity[:15], 16),
        )

    def _identity(self, *content: object) -> str:
        """Two equal rows of one table are two memories."""
        same = digest(*content)
        self._repeats[same] += 1
        return same if self._repeats[same] == 1 else digest(same, self._repeats[same])

    def _cell(self, row: Row, role: str) -> object:
        return row.cells.get(self._columns[role]) if role in self._columns else None

    def _field(self, row: Row, role: str) -> str | None:
        if role not in self._columns:
            return None
        text = cell_text(self._cell(row, role))
        text = text if role == "title" else unicodedata.normalize("NFKC", text)
        # Na and Nan are names.
        return None if text.lower() in _ABSENT and text not in ("Na", "Nan", "Nat") else text

    def _importance(self, row: Row) -> float | None:
        if not (written := self._field(row, "importance")):
            return None
        importance = importance_of(written, self._highest_mark)
        if importance is None:
            self._left_out["unread_importance"] += 1
        return importance

    @cached_property
    def _highest_mark(self) -> float:
        return max(_mark(self._cell(row, "importance")) or 0 for row, _ in self._with_text(Counter()))

    def _scope(self, row: Row) -> str | None:
        if "scope" not in self._columns:
            return None
        return scope_within((self._field(row, "scope") or "").lower(), self._source)

    def _moment(self, row: Row) -> datetime | None:
        value, clock = self._cell(row, "date"), self._cell(row, "clock")
        if not self._field(row, "date"):
            return None
        order = self._date_order if isinstance(value, str) and _DAY_AND_MONTH.search(value[:200]) else None
        moment = parse_time(value, self._zone, order)
        if moment is None:
            self._bad_dates += 1
            self._first_bad_date = self._first_bad_date or row.line
        elif isinstance(clock, time) or (isinstance(clock, str) and _CLOCK_ALONE.fullmatch(clock.strip())):
            local = moment.astimezone(self._zone)
            day: date = local.date()
            return (local.time() == time() and parse_time(f"{day} {clock}", self._zone)) or moment
        return moment

    @cached_property
    def _date_order(self) -> DateOrder | None:
        dates = (self._cell(row, "date") for row, _ in self._with_text(Counter()))
        return settle_date_order(dates, self._source.corpus.date_order)
