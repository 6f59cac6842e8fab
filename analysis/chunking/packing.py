"""Join the short neighbouring blocks of a note into one chunk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from ...models.encoder import Encoder
from ...models.sameness import wording
from ...store.hashing import digest
from .note_blocks import COMMENT
from .splitting import count_tokens

PACKER_VERSION = 1
# In real notes most bullets have at most 48 tokens, and four in five lists of such bullets have at most 128.
SHORT_TOKENS, PACK_TOKENS = 48, 128
# Few real lists are longer, and in a long list of unrelated facts the vector stands for none of them.
PACK_BLOCKS = 6
_REPEATS_FROM = 3
_MUST_AGREE = ("event_time_basis", "status", "importance", "machine_reason")
_TURN_OPENINGS = ("user: ", "assistant: ")
_SENTENCE_ENDS = tuple(".!?。！？")
Row = dict[str, Any]


class Packer:
    def __init__(self, encoder: Encoder, max_tokens: int, zone: tzinfo) -> None:
        self._tokenizer, self._zone = encoder.tokenizer(), zone
        self._passage_prefix = encoder.passage_prefix
        self._max_tokens = min(max_tokens, encoder.max_tokens)

    def groups(self, blocks: Sequence[Row], lines: Sequence[str]) -> Iterator[list[Row]]:
        """Group the blocks of one note, given in order. A block that stays alone is in no group."""
        group: list[Row] = []
        room = 0
        for block in _without_repeats(list(filter(_is_packable, blocks))):
            # One more for the line break, which some tokenizers count.
            tokens = count_tokens(self._tokenizer, _body(block)) + 1
            if tokens > SHORT_TOKENS:
                continue
            if 0 < len(group) < PACK_BLOCKS and tokens <= room and self._continues(group[-1], block, lines):
                group.append(block)
                room -= tokens
                continue
            if len(group) > 1:
                yield group
            group = [block]
            room = min(PACK_TOKENS - tokens, self._max_tokens - block["token_count"])
        if len(group) > 1:
            yield group

    def pack(self, group: Sequence[Row], lines: Sequence[str]) -> Row:
        """Return the chunk for a group. Its text is the note's own lines, bullets included."""
        first, last = group[0], group[-1]
        embedded_text = "\n".join([first["embedded_text"], *map(_body, group[1:])])
        row = first | {
            "chunk_id": digest("pack", [block["chunk_id"] for block in group]),
            "block": "pack",
            "end_line": last["end_line"],
            "text": "\n".join(lines[first["start_line"] - 1 : last["end_line"]]).strip(),
            "embedded_text": embedded_text,
            "text_hash": digest(embedded_text),
            "token_count": len(self._tokenizer.encode(self._passage_prefix + embedded_text)),
            "event_time": max(block["event_time"] for block in group),
        }
        return row | {"row_hash": digest(row)}

    def _continues(self, previous: Row, block: Row, lines: Sequence[str]) -> bool:
        # A heading, a rule, a long block and a blocked one all leave text between the two.
        if any(line.strip() for line in lines[previous["end_line"] : block["start_line"] - 1]):
            return False
        if any(previous[name] != block[name] for name in _MUST_AGREE):
            return False
        if previous["event_time"].astimezone(self._zone).date() != block["event_time"].astimezone(self._zone).date():
            return False
        if block["block"] == "item":
            return True
        # A lead-in belongs with the list below it, and a turn of a quoted chat with what follows it.
        if _ends_with(block, (":", "：")) or block["text"].startswith(_TURN_OPENINGS):
            return False
        # Whole sentences that the writer set apart stay apart. A label or a fragment needs its neighbour.
        are_sentences = _ends_with(previous, _SENTENCE_ENDS) and _ends_with(block, _SENTENCE_ENDS)
        return not are_sentences and block["context"] == previous["context"]


def _without_repeats(blocks: Sequence[Row]) -> list[Row]:
    """A line that repeats within its section stays alone, so that it is embedded once and search can collapse it."""
    keys = [(block["context"], wording(block["text"]).words) for block in blocks]
    counts = Counter(keys)
    return [block for block, key in zip(blocks, keys, strict=True) if counts[key] < _REPEATS_FROM]


def _ends_with(block: Row, marks: tuple[str, ...]) -> bool:
    return _body(block).rstrip("*_").endswith(marks)


def _is_packable(block: Row) -> bool:
    holds_code = "```" in block["text"] or "~~~" in block["text"]
    return block["block"] in ("item", "paragraph") and block["piece_count"] == 1 and not holds_code


def _body(block: Row) -> str:
    return COMMENT.sub("", block["text"]).strip()
