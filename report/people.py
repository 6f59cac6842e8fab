"""The report's section on people."""

from typing import Any

from ..query import Memory
from ..query.memory import reader_of

_MAX_PEOPLE = 40


def people_section(memory: Memory) -> dict[str, Any] | None:
    people = memory.people.list().filter(is_bot=False)
    if people.is_empty():
        return None
    shown = people.head(_MAX_PEOPLE).to_dicts()
    query = """from person_evidence where person_id in (select unnest(?::varchar[]))
        order by list_position(['role', 'background', 'relationship'], question), agent, rank"""
    evidence = reader_of(memory).view().rows(query, [[person["person_id"] for person in shown]])
    is_owner = reader_of(memory).access.audience == "owner"
    return {
        "count": len(people),
        "shown": [
            person | {"evidence": [row for row in evidence if row["person_id"] == person["person_id"]]}
            for person in shown
        ],
        "proposals": len(memory.people.proposals()) if is_owner else 0,
    }
