"""The packets that ask a reader to tidy: the prompt files, their limits, and the findings on their lines."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from importlib.resources import files
from itertools import groupby

from ..notes.budget import estimate_tokens, fullness, usage
from ..notes.model import Line, Note
from ..reading.packets import Packet, pieces
from ..reading.places import Passage, text_hash
from ..reading.rendering import numbered
from ..reading.statements import is_withheld, says_something
from .changes import span
from .corrections import Correction, is_more_private
from .must_stay import must_stay
from .prompt import Prompt

# The rest is for the findings, and for an answer that may be as long as the lines.
_LINES_SHARE = 0.4
_EVIDENCE_SHOWN = 2
_AUDIENCES = {
    "AGENTS.md": "Groups, scheduled jobs and subagents are given it too.",
    "MEMORY.md": "Only the owner's own chats are given it.",
}


def tidy_packets(
    prompt: Prompt, due: Collection[Note], corrections: Sequence[Correction], shown: Collection[Passage], budget: int
) -> Iterator[Packet]:
    """Files go together and whole where they fit. Of the findings' evidence, only what is in `shown` is quoted."""
    task = _task(prompt.memory.now)
    capacity = int((budget - estimate_tokens(task)) * _LINES_SHARE)
    groups: list[list[Line]] = []
    used = 0
    for note in due:
        lines = [line for line in note.lines if line.shape != "wrapped" and not is_withheld(line)]
        # `pieces` makes each a third of what it is given.
        for piece, size in pieces(lines, 3 * capacity) if lines else ():
            if not groups or used + size > capacity:
                groups.append([])
                used = 0
            groups[-1] += piece
            used += size
    for lines in groups:
        by_note = {note: list(own) for note, own in groupby(lines, lambda line: line.note)}
        texts = ["\n".join(_file(prompt, note, own, corrections, shown)) for note, own in by_note.items()]
        text = "\n\n".join([task, "# The files", *texts, "# End of the files\n\nAnswer with the JSON object.\n"])
        manifest = {note.document_id: _manifest(note, own) for note, own in by_note.items()}
        cited = (passage for one in corrections if one.note in by_note for passage in one.evidence if passage in shown)
        quoted = dict.fromkeys(f"{one.corpus}:{one.path}" for one in (*by_note, *cited))
        yield Packet(prompt.memory.agent, "tidy", text, manifest, list(quoted), sum(map(says_something, lines)))


def _task(now: datetime) -> str:
    return (files("memlens.quality.tidying") / "task.md").read_text("utf-8").replace("{today}", f"{now:%Y-%m-%d}")


def line_hashes(note: Note) -> list[str]:
    return [text_hash(raw) for raw in note.text.split("\n")]


def _manifest(note: Note, lines: Sequence[Line]) -> dict[str, object]:
    """With the hashes, the answer's line numbers can be followed after the agent has written to the file."""
    return {"path": note.path, "first": lines[0].number, "last": lines[-1].last_number, "hashes": line_hashes(note)}


def _file(
    prompt: Prompt, note: Note, lines: Sequence[Line], corrections: Sequence[Correction], shown: Collection[Passage]
) -> Iterator[str]:
    yield f"## {' '.join(note.path.splitlines())}"
    yield " ".join(_about(prompt, note))
    previous = lines[0].number - 1
    for line in lines:
        if line.number > previous + 1:
            yield "" if prompt.fixed[note].isdisjoint(range(previous + 1, line.number)) else f"{previous + 1}=|"
        mark = "=" if line.number in prompt.fixed[note] else "!" if says_something(line) and must_stay(line) else ""
        yield "\n".join(row.replace("|", f"{mark}|", 1) for row in numbered(Passage.of(line), False).split("\n"))
        previous = line.last_number
        for one in corrections:
            if one.note is note and line.number <= one.numbers[-1] <= previous:
                yield _remark(one, shown)


def _about(prompt: Prompt, note: Note) -> Iterator[str]:
    yield f"About {estimate_tokens(note.text):,} tokens."
    for file in (file for file in prompt.memory.prompts if file.note is note):
        if used := usage(file):
            yield fullness(file, used).partition(" That limit")[0]
        if file.host == "openclaw":
            yield _AUDIENCES.get(note.name, "Groups are given it too.")
    if (folder := prompt.notes_folder(note)) is None:
        yield "Nothing may move out of it."
    else:
        yield f"Its `move_to` is like `{posixpath.join(folder, 'subject.md')}`."


def _remark(correction: Correction, shown: Collection[Passage]) -> str:
    """It is one line, so that no stored text can pass for the packet's own."""
    if correction.held_because:
        # Its reason may quote notes that this file's readers are not given.
        verdict = correction.why.partition(":")[0]
        return f"(( {span(correction.numbers)}: {verdict}, but only the owner may drop or correct them. Move them if you can. ))"
    if not correction.is_sure:
        action = "This is only a lead."
    elif correction.text is None:
        action = "Correct them, or leave them out."
    else:
        action = f"They become: {correction.text.replace(chr(10), ' ⏎ ')}" if correction.text else "They are dropped."
    usable = [one for one in correction.evidence if one in shown and not is_more_private(one, correction.note)]
    cited = usable[:_EVIDENCE_SHOWN] if correction.text is None or not correction.is_sure else []
    evidence = "".join(f" Evidence of {one.written}: {one.text[:400]}" for one in cited)
    return " ".join(f"(( {span(correction.numbers)}: {correction.why} {action}{evidence} ))".split())
