"""The audits of one agent's notes and transcripts, in the order in which they run."""

from collections.abc import Iterable, Iterator

from .age import find_stale, find_undated
from .duplicates import find_duplicates, find_rewordings
from .finding import AgentNotes, Finding
from .junk import find_decided_junk, find_machine_text, find_recurring_lines, find_routine_checks
from .outdated.detector import find_outdated
from .prompt_files import find_over_budget
from .references import find_dead_references
from .repeats import find_repeated_blocks
from .templates import find_templates
from .usage.failures import find_repeated_failures
from .usage.recall import find_failing_recall
from .usage.record import Record
from .usage.rules import find_ignored_rules, find_unsaved_instructions
from .usage.writes import find_lost_writes, find_untrusted_writes

# Each passes over the lines that an earlier one found to be spare.
_DETECTORS = (
    ("junk", find_decided_junk),
    ("junk", find_machine_text),
    ("junk", find_templates),
    ("junk", find_routine_checks),
    ("junk", find_repeated_blocks),
    ("duplicate", find_duplicates),
    ("junk", find_recurring_lines),
    # Blocks can be alike once the lines that were found above are gone.
    ("junk", find_repeated_blocks),
    ("duplicate", find_rewordings),
    ("over_budget", find_over_budget),
    ("dead_reference", find_dead_references),
    ("contradiction", find_outdated),
    ("stale", find_stale),
    ("undated", find_undated),
)


def audit_usage(record: Record, about_notes: Iterable[Finding]) -> Iterator[Finding]:
    conflicts = (finding for finding in about_notes if finding.kind == "contradiction")
    yield from find_failing_recall(record)
    yield from find_unsaved_instructions(record)
    yield from find_ignored_rules(record, {line for finding in conflicts for line in (*finding.lines, *finding.others)})
    yield from find_repeated_failures(record)
    yield from find_lost_writes(record)
    yield from find_untrusted_writes(record)


def audit_notes(memory: AgentNotes) -> Iterator[Finding]:
    for kind, detect in _DETECTORS:
        if kind not in memory.settings.audit.off_kinds:
            yield from detect(memory)
