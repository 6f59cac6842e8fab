"""Every warehouse table, declared once."""

from ..schema import Table
from . import audits, chunks, feedback, fleet, history, knowledge, mood, people, responses, sources, topics, usage

ALL: dict[str, Table] = {
    table.name: table
    for module in (sources, chunks, audits, feedback, topics, responses, usage, mood, people, knowledge, history, fleet)
    for table in vars(module).values()
    if isinstance(table, Table)
}
