from collections.abc import Iterator

from . import AgentNotes, Edit, Finding, excerpt, in_file, rule


@rule("dead_reference", "sure", weight=7, action="repair", fix="safe")
def renamed_path(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file or curated note names a path that Git shows was renamed after the line was written.

    The fix writes the new path. A dated entry, and a line that also gives the new path, are left as they are.
    """
    for line, dead in memory.references.removed():
        moved = [one for one in dead if one.new_path and one.new_path not in line.whole_raw.replace(one.name, "")]
        if not moved:
            continue
        # A file that kept only its contents may be another one by now, and a marked block is another tool's to write.
        is_safe = all(one.is_plain_move for one in moved) and not line.marked_block
        yield Finding(
            cause=f"Paths in {in_file(line.note)} that were renamed",
            evidence=f"{'; '.join(one.fate for one in moved[:4])}.\n{excerpt(line.text, 160)}",
            suggested_fix=f"Write {', '.join(f'`{one.new_path}`' for one in moved)} instead.",
            lines=[line],
            edits=[Edit("swap", [line], swaps=[(one.name, one.new_path or "") for one in moved], is_safe=is_safe)],
            about=sorted(one.name for one in moved),
            details={"references": [one.details for one in moved]},
            proved_by=[one.commit for one in moved],
        )
