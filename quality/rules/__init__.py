"""The rules, a file each, and all that another package needs to write one."""

from ..fixes.edits import Edit, removable, removals
from ..linter.agent_notes import AgentNotes
from ..linter.rule import Finding, Rule, at_lines, counted, excerpt, extent, in_file, rule
from ..notes.model import Line, Note, Section

__all__ = [
    "AgentNotes",
    "Edit",
    "Finding",
    "Line",
    "Note",
    "Rule",
    "Section",
    "at_lines",
    "counted",
    "excerpt",
    "extent",
    "in_file",
    "removable",
    "removals",
    "rule",
]
