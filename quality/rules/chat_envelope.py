import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...sources.openclaw.note_noise import metadata_blocks
from ...sources.parsing.json_lines import parse_record
from . import AgentNotes, Edit, Finding, Line, Note, extent, rule

_HEADER = re.compile(r"(?P<label>user: )?(?:Conversation info|Sender):? (?:\(untrusted metadata\):|⟦[\w:]+⟧)\s*")
_WHO, _WHERE = ("name", "sender", "label", "username"), ("group_subject", "group_channel", "conversation_label")
_OTHER_FIELDS = re.compile(r"timestamp|tag|e164|(?:\w+_)?id|(?:is|was|has)_\w+|\w+_count|group_space")


@rule("junk", "sure", weight=4, action="remove", fix="safe")
def chat_envelope(memory: AgentNotes) -> Iterator[Finding]:
    """OpenClaw's metadata about a message, as JSON, was saved into a daily note along with the chat.

    The fix puts one line in its place, with the speaker's label, the sender, the group and the time. Only ids go.
    """
    found: dict[str, list[Edit]] = defaultdict(list)
    for note in memory.notes:
        if note.role == "history" and "```json" in note.text:
            found[note.scope] += _edits(note)
    for edits in filter(None, found.values()):
        lines = [line for edit in edits for line in edit.lines]
        yield Finding(
            cause="The host's own wrappers, saved in notes",
            evidence=f"{extent(lines)} are the JSON that OpenClaw puts before a message.",
            suggested_fix="Keep only who spoke, and when. OpenClaw's `session-memory` hook writes them when it saves "
            "a chat at /new: update OpenClaw, or turn that hook off.",
            lines=lines,
            edits=edits,
            about=("wrapper", "transport"),
            is_pattern=True,
            details={"lines": len(lines)},
            exposure=min(len(lines), 400) ** 0.25,
        )


def _edits(note: Note) -> Iterator[Edit]:
    """The envelopes that stand before one message are one edit."""
    raw, at_index = note.text.split("\n"), {line.number - 1: line for line in note.lines}
    groups: list[tuple[str, list[Line], dict[str, object]]] = []
    for block in metadata_blocks(raw):
        header, fields = (
            _HEADER.fullmatch(raw[block.start]),
            parse_record("\n".join(raw[block.start + 2 : block.stop - 1])),
        )
        # A field that is not known may hold somebody's words.
        if not header or not fields or not all(key in _WHO + _WHERE or _OTHER_FIELDS.fullmatch(key) for key in fields):
            continue
        follows = groups and not "".join(raw[groups[-1][1][-1].number : block.start]).strip()
        if header["label"] or not follows:
            groups.append((header["label"] or "", [], {}))
        groups[-1][1].extend(at_index[index] for index in block if index in at_index)
        groups[-1][2].update(fields)
    for label, lines, fields in groups:
        said = ", ".join(filter(None, (_first(fields, keys) for keys in (_WHO, _WHERE, ("timestamp",)))))
        yield Edit("replace", lines, f"{label}({said})" if said else label.strip())


def _first(fields: dict[str, object], keys: Sequence[str]) -> str | None:
    return next((" ".join(str(fields[key]).split()) for key in keys if fields.get(key)), None)
