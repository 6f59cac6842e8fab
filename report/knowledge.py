"""The report's section on curated knowledge, and a drawing of the graph."""

from typing import Any

from markupsafe import Markup

from ..analysis.knowledge.pages import entity_pages
from ..query import Memory
from ..query.memory import reader_of
from .charts import PALETTE

_MAX_PAGES, _MAX_CARDS, _MAX_DRAWN = 60, 30, 60
_WIDTH, _HEIGHT = 960, 520


def knowledge_section(memory: Memory) -> dict[str, Any] | None:
    cards, entities = memory.cards.list(), memory.knowledge.entities()
    entities = entities.filter((entities["revision"] > 0) | (entities["claims"] > 0))
    proposals = memory.cards.proposals() if reader_of(memory).access.audience == "owner" else cards.clear()
    if cards.is_empty() and entities.is_empty() and proposals.is_empty():
        return None
    return {
        "graph": knowledge_graph(memory) if len(entities) else None,
        "pages": entity_pages(reader_of(memory).view(), set(entities["entity_id"].head(_MAX_PAGES))),
        "entity_count": len(entities),
        "cards": cards.head(_MAX_CARDS).to_dicts(),
        "card_count": len(cards),
        "proposals": proposals.head(5).to_dicts(),
        "proposal_count": len(proposals),
    }


def knowledge_graph(memory: Memory) -> Markup:
    """As SVG. An arrow is a relation or a parent, and a faint line joins entities that are often named together."""
    import networkx as nx

    entities = {row["entity_id"]: row for row in memory.knowledge.entities().to_dicts()}
    stated = memory.knowledge.relations().select("source_id", "target_id", "relation").rows()
    stated += [(key, row["parent_id"], "part_of") for key, row in entities.items() if row["parent_id"] in entities]
    together = (
        reader_of(memory)
        .view()
        .frame(
            """select a.entity_id, b.entity_id as other from entity_mentions a join entity_mentions b using (chunk_id)
        where a.entity_id < b.entity_id group by all having count(*) >= 3 order by count(*) desc, 1, 2 limit 60"""
        )
    )
    graph = nx.Graph()
    graph.add_nodes_from(key for key, row in entities.items() if row["revision"] or row["claims"])
    graph.add_edges_from(pair for pair in together.rows() if set(pair) <= entities.keys())
    graph.add_edges_from((source, target) for source, target, _ in stated)
    if not graph:
        return Markup("<p>There is nothing to draw yet. <code>memlens knowledge add-entity</code> adds an entity.</p>")
    graph = graph.subgraph(sorted(graph, key=lambda key: (-graph.degree[key], key))[:_MAX_DRAWN])
    # What has no path to the rest is held a few steps away, or it would push everything else into a corner.
    steps = dict(nx.all_pairs_shortest_path_length(graph))
    layout = nx.kamada_kawai_layout(graph, dist={a: {b: steps[a].get(b, 3) for b in graph} for a in graph})
    at = {
        key: (_WIDTH / 2 + x * (_WIDTH / 2 - 90), _HEIGHT / 2 + y * (_HEIGHT / 2 - 50))
        for key, (x, y) in layout.items()
    }
    types = sorted({entities[key]["type"] for key in graph})
    colours = {name: PALETTE[number % len(PALETTE)] for number, name in enumerate(types)}
    line = Markup(
        '<line x1="{:.0f}" y1="{:.0f}" x2="{:.0f}" y2="{:.0f}" stroke="currentColor" opacity="{}" marker-end="{}"/>'
    )
    label = Markup(
        '<text x="{:.0f}" y="{:.0f}" font-size="{}" opacity="{}" text-anchor="{}" fill="currentColor">{}</text>'
    )
    dot = Markup('<circle cx="{:.0f}" cy="{:.0f}" r="7" fill="{}"/>')
    parts = [line.format(*at[a], *at[b], 0.12, "none") for a, b in graph.edges]
    for source, target, relation in (edge for edge in stated if edge[0] in at and edge[1] in at):
        (x1, y1), (x2, y2) = at[source], at[target]
        parts += [
            line.format(x1, y1, x2, y2, 0.55, "url(#arrow)"),
            label.format((x1 + x2) / 2, (y1 + y2) / 2 - 4, 11, 0.7, "middle", relation.replace("_", " ")),
        ]
    for key, (x, y) in at.items():
        parts += [
            dot.format(x, y, colours[entities[key]["type"]]),
            label.format(x, y + 22, 13, 1, "middle", entities[key]["name"][:28]),
        ]
    for number, name in enumerate(types):
        parts += [
            dot.format(14 + 130 * number, 12, colours[name]),
            label.format(27 + 130 * number, 16, 12, 0.8, "start", name),
        ]
    return Markup(
        '<div style="overflow-x:auto"><svg viewBox="0 0 {} {}" style="min-width:640px" font-family="system-ui, sans-serif" role="img" '
        'aria-label="Entities and their relations"><marker id="arrow" viewBox="0 0 10 10" refX="19" refY="5" markerWidth="9" '
        'markerHeight="9" orient="auto"><path d="M0 0L10 5L0 10z" fill="currentColor"/></marker>{}</svg></div>'
    ).format(_WIDTH, _HEIGHT, Markup().join(parts))
