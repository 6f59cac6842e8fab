"""Keep findings true between audits, while runs of the index alone take in changed notes."""

import json
from functools import cache

import polars as pl

from ...analysis.citations import cite
from ...store.stages import Build
from ...store.warehouse.database import Warehouse
from ...store.warehouse.packs import ACCEPTED_BLOCKS, CHUNKS_AND_BLOCKS
from ..fixes.anchors import Anchor, Outline
from ..linter.rows import note_version
from ..reading.departed import forget_departed
from ..tidying.rewrites import notice_rewrites
from ..tidying.stored import forget_spent_changes

_OF_CHANGED_NOTES = """select finding_id, anchors, citations, start_line, end_line from findings
    where finding_id in (select finding_id from (select finding_id, unnest(note_versions) as version from findings)
        where version not in (select document_id || md5(text) from documents where text is not null))"""
_REPACKED = f"""with astray as (
        select distinct finding_id from (select finding_id, unnest(chunk_ids) as chunk_id from findings)
        anti join {CHUNKS_AND_BLOCKS} using (chunk_id)),
    quoted as (
        select finding_id, unnest(quoted_ids) as chunk_id, generate_subscripts(quoted_ids, 1) as place
        from findings semi join astray using (finding_id))
    select finding_id, list(holder order by place) as chunk_ids from (
        select finding_id, coalesce(served_as, chunk_id) as holder, min(place) as place
        from quoted left join {ACCEPTED_BLOCKS} using (chunk_id) group by all)
    group by 1"""


def follow_findings(build: Build) -> None:
    """Runs before the findings that quote deleted text are dropped, so that only those are."""
    warehouse = build.warehouse
    forget_departed(build)
    forget_spent_changes(build)
    notice_rewrites(build)
    warehouse.execute(
        """delete from standing_lines s where not exists
        (from documents d where d.document_id = s.document_id and contains(d.text, s.text))"""
    )
    warehouse.execute(
        f"update findings set chunk_ids = new.chunk_ids from ({_REPACKED}) new where findings.finding_id = new.finding_id"
    )
    _follow_lines(warehouse)
    # Findings that quote a transcript go when it changes, and the next audit raises them again.
    warehouse.execute(
        """delete from findings
        where (kind = 'response' and (details ->> 'exchange_id') not in (select exchange_id from response_audits))
            or (kind in ('unsaved_instruction', 'ignored_rule', 'lost_write') and rule != 'rewritten_away' and not list_has_all(
                (select coalesce(list(citation), []) from (
                    select citation from standing_instructions union select citation from memory_events)), citations))"""
    )


def _follow_lines(warehouse: Warehouse) -> None:
    @cache
    def note(document_id: str) -> tuple[str, str, Outline, str]:
        query = "select corpus, path, text from documents where document_id = ? and text is not null"
        corpus, path, text = next(iter(warehouse.rows(query, [document_id])), ("", "", ""))
        return corpus, path, Outline(document_id, text), note_version(document_id, text)

    moved = []
    for row in warehouse.frame(_OF_CHANGED_NOTES).to_dicts():
        place, *cited = (anchor and Anchor(**anchor) for anchor in json.loads(row.pop("anchors")))
        if place and (numbers := note(place.document_id)[2].find(place)):
            row |= {"start_line": numbers[0], "end_line": numbers[-1]}
        notes = [(anchor, *note(anchor.document_id)) for anchor in cited if anchor]
        prefixes = tuple(f"{corpus}:{path}:" for _, corpus, path, _, _ in notes)
        found = ((corpus, path, outline.find(anchor)) for anchor, corpus, path, outline, _ in notes)
        citations = [cite(corpus, path, numbers[0], numbers[-1]) for corpus, path, numbers in found if numbers]
        row["citations"] = citations + [one for one in row["citations"] if not one.startswith(prefixes)]
        moved.append(row | {"note_versions": sorted({note(one.document_id)[3] for one in (place, *cited) if one})})
    if moved:
        texts = pl.List(pl.String)
        with warehouse.lend(moved=pl.DataFrame(moved, schema_overrides={"citations": texts, "note_versions": texts})):
            warehouse.execute(
                """update findings set start_line = m.start_line, end_line = m.end_line, citations = m.citations,
                    note_versions = m.note_versions from moved m where findings.finding_id = m.finding_id"""
            )
