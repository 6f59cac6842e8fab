"""JSON files in any encoding: small ones whole, and large arrays an item at a time."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

from ...store.decoding import UnreadableError
from ..finding import limits
from ..records import Source

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[ \t\r\n]*")
# A literal, number or escape that the end of the buffer cut short fails this close to that end.
_LONGEST_TOKEN = 32


def load_json(source: Source) -> Any:
    """The whole file, under the size limit. Raises UnreadableError."""
    cursor = _Cursor(iter([source.text()]))
    value = cursor.value()
    cursor.expect("")
    return value


def json_items(source: Source, path: str = "", beside: dict[str, Any] | None = None) -> Iterator[tuple[int, Any]]:
    """Each item of the array at a dotted path, after the number of its first line. Raises UnreadableError.

    There are none if no array stands there. `beside` is filled with the array's sibling fields as they go by.
    """
    cursor = _Cursor(source.blocks())
    yield from _items(cursor, path.split(".") if path else [], beside)
    cursor.expect("")


def json_groups(
    source: Source, key: str, paths: Collection[str], top: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], Iterator[tuple[int, Any]]]]:
    """Each array under `key`, in the top object or in the objects listed at `paths`. Raises UnreadableError.

    It is streamed like `json_items`, and comes after its object's other fields, which fill as they go by.
    """
    cursor = _Cursor(source.blocks())
    yield from _groups(cursor, key, [path.split(".") for path in paths], top)
    cursor.expect("")


def _groups(
    cursor: "_Cursor", key: str, paths: list[list[str]], fields: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], Iterator[tuple[int, Any]]]]:
    if cursor.peek() == "[" and [] in paths:
        for _ in cursor.members("]"):
            yield from _groups(cursor, key, [], {})
        return
    if cursor.peek() != "{":
        cursor.value()
        return
    members = cursor.members("}")

    def next_name() -> str:
        name = str(cursor.value())
        cursor.expect(":")
        return name

    def items_then_fields() -> Iterator[tuple[int, Any]]:
        yield from _items(cursor, [], None)
        for _ in members:
            name = next_name()
            fields[name] = cursor.value()

    for _ in members:
        name = next_name()
        if name == key:
            items = items_then_fields()
            yield fields, items
            deque(items, 0)
        elif below := [path[1:] for path in paths if path[:1] == [name]]:
            yield from _groups(cursor, key, below, {})
        else:
            fields[name] = cursor.value()


def _items(cursor: "_Cursor", keys: list[str], beside: dict[str, Any] | None) -> Iterator[tuple[int, Any]]:
    if cursor.peek() != ("{" if keys else "["):
        cursor.value()
    elif not keys:
        for _ in cursor.members("]"):
            yield cursor.line(), cursor.value()
    else:
        for _ in cursor.members("}"):
            key = cursor.value()
            cursor.expect(":")
            if key == keys[0]:
                yield from _items(cursor, keys[1:], beside)
            elif beside is not None and len(keys) == 1:
                beside[str(key)] = cursor.value()
            else:
                cursor.value()


class _Cursor:
    """Hands the standard library's parser one value at a time. Streaming parsers are slower and give no lines."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._text = blocks, ""
        self._at = self._counted = 0
        self._line = 1

    def peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # pyright: ignore[reportOptionalMemberAccess]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid()
        self._at += len(mark)

    def members(self, closer: str) -> Iterator[None]:
        """Stops before each member of the array or object that opens here."""
        self._at += 1
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self.expect(",")
        self._at += 1

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                position = error.pos
            except RecursionError:
                raise limits.too_deep() from None
            except ValueError:
                raise self._invalid() from None
            else:
                may_go_on = isinstance(value, int | float) and end > len(self._text) - _LONGEST_TOKEN
                if may_go_on and self._read_more():
                    continue
                self._at = end
                return value
            if not (is_cut and self._read_more()):
                self._at = position
                raise self._invalid()

    def _read_more(self) -> bool:
        """Quadruples what is in hand, so that parsing a long value again stays linear."""
        held = len(self._text) - self._at
        pieces, size = [], held
        for block in self._blocks:
            if held >= limits.MAX_LINE_BYTES:
                raise UnreadableError(
                    "too_large", f"One JSON value is longer than {limits.MAX_LINE_BYTES >> 20} MB. Export less at once."
                )
            pieces.append(block)
            size += len(block)
            if size > min(4 * held, limits.MAX_LINE_BYTES):
                break
        if size == held:
            return False
        self.line()
        self._text, self._at, self._counted = "".join([self._text[self._at :], *pieces]), 0, 0
        return True

    def _invalid(self) -> UnreadableError:
        return UnreadableError(
            "bad_json", f"The JSON is damaged or cut short at line {self.line():,}. Export it again."
        )
