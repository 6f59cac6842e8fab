"""Let a stage do its work again only for the agents whose rows have changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ..hashing import digest
from ..schema import Table
from .database import Database, Warehouse


def agent_states(database: Database, hashed: Mapping[str, str], shared: object) -> dict[str, str]:
    """Return a hash for each agent. `hashed` has the columns that count of each table, and `shared` counts for all agents."""
    sums = (
        f"select agent, '{name}', count(*), sum(hash({columns})) from {name} group by 1"
        for name, columns in hashed.items()
    )
    parts = defaultdict(list)
    for agent, *part in database.rows(f"{' union all '.join(sums)} order by 1, 2"):
        parts[agent].append(part)
    common = digest(shared)
    return {agent: digest(own, common) for agent, own in parts.items()}


def unchanged_agents(database: Database, table: Table, states: Mapping[str, str]) -> set[str]:
    """Return those whose state is the one that `table` has."""
    return {agent for agent, state in database.rows(f"from {table.name}") if states.get(agent) == state}


def remember_states(warehouse: Warehouse, table: Table, states: Mapping[str, str]) -> None:
    warehouse.replace(table, [{"agent": agent, "state": state} for agent, state in states.items()])


def keep_only(warehouse: Warehouse, tables: Iterable[Table], agents: Collection[str]) -> None:
    for table in tables:
        warehouse.execute(f"delete from {table.name} where not list_contains(?::varchar[], agent)", [list(agents)])
