"""A rule, with its fix."""

from collections.abc import Iterator

from memlens.quality.rules import AgentNotes, Edit, Finding, rule


@rule("style", "sure", fix="safe")
def old_shop_name(memory: AgentNotes) -> Iterator[Finding]:
    """The shop is named as it was before 2026."""
    for line in memory.standing_lines():
        if "Potshed" in line.text:
            edit = Edit("swap", [line], swaps=[("Potshed", "Claybarn")])
            yield Finding(
                cause="The old name", evidence=line.text, suggested_fix="Write Claybarn.", lines=[line], edits=[edit]
            )
