"""The journal's layout, as numbered steps. A released step is never edited: a change is a new step."""

from ..schema import FREE_JSON, FREE_TEXT, FreeText

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    # 1. Search feedback, the query log, and what hints were given.
    (
        """create table feedback (
            id integer primary key, at text not null, agent text, audience text not null,
            query text not null, chunk_id text not null, rating text not null, note text)""",
        """create table queries (
            id integer primary key, at text not null, agent text, audience text not null,
            query text not null, best_score real)""",
        """create table hint_turns (
            thread text not null, number integer not null, turn_id text, at text not null,
            primary key (thread, number))""",
        """create table hints_given (
            thread text not null, subject text not null, number integer not null,
            primary key (thread, subject))""",
    ),
    # 2. Review decisions, and the counts of each audit.
    (
        """create table decisions (
            id integer primary key, at text not null, content_key text not null, kind text not null,
            status text not null, note text, until text, chunk_id text)""",
        """create table overrides (
            id integer primary key, at text not null, chunk_id text not null, field text not null,
            value text, note text)""",
        """create table finding_counts (
            audited_at text not null, kind text not null, agent text not null, scope text not null,
            open integer not null, closed integer not null, chunk_count integer not null)""",
    ),
    # 3. Topic ids, names and history.
    (
        """create table topic_anchors (
            topic_id integer primary key, level text not null, size integer not null,
            is_current integer not null, anchors text not null)""",
        "create table topic_events (at text not null, event text not null, topic_id integer not null, other_topic_id integer)",
        "create table topic_names (id integer primary key, at text not null, topic_id integer not null, name text not null)",
        "create table topic_offers (day text not null, reader text not null, topic_id integer not null)",
    ),
    # 4. Response audits, and when each note's text was first seen.
    (
        "create table annotations (id integer primary key, at text not null, day text not null, text text not null)",
        "create table backfilled_days (at text not null, day text not null)",
        "create table failure_resets (at text not null)",
        "create table sightings (text_key text primary key, absent_at text, seen_at text not null) without rowid",
    ),
    # 5. People, their dossiers, and erasure.
    (
        """create table person_events (
            id integer primary key autoincrement, at text not null, person_id text not null,
            event text not null, detail text not null)""",
        """create table dossier_changes (
            id integer primary key autoincrement, at text not null, person_id text not null, agent text not null,
            revision integer not null, reason text not null, before text, after text,
            unique (person_id, agent, revision))""",
        """create table person_receipts (
            thread text not null, person_id text not null, turn_id text, at text not null, text text not null,
            primary key (thread, person_id))""",
        "create table erased_senders (identity_id text primary key, at text not null)",
        "create table purges (at text not null, finished_at text)",
    ),
    # 6. Cards, entities, claims and relations.
    (
        """create table item_changes (
            seq integer primary key autoincrement, item_id text not null, kind text not null, agent text not null,
            scope text not null, status text not null, revision integer not null, at text not null,
            action text not null, author text not null, reason text, body text, key text unique, request text)""",
        "create index item_versions on item_changes (item_id)",
        "create table items (item_id text primary key, seq integer not null) without rowid",
        "create table item_links (item_id text not null, role text not null, target text not null)",
        "create index item_links_from on item_links (item_id)",
        "create index item_links_to on item_links (target, role)",
        "create table card_uses (item_id text primary key, uses integer not null, at text not null) without rowid",
        """create table evidence_places (
            item_id text not null, chunk_id text not null, state text not null, citation text not null,
            scope text not null, primary key (item_id, chunk_id))""",
        """create table expunged (
            length integer not null, hint integer not null, salt text not null, proof text not null, at text not null)""",
        "create table proposal_decisions (proposal_id text primary key, at text not null, decision text not null)",
        "create table maintenance_runs (ran_at text not null, summary text not null, counts text not null)",
        """create table tool_log (
            at text not null, agent text, audience text not null, tool text not null, action text not null,
            target text, outcome text not null)""",
    ),
    # 7. Tiers of findings, and which findings are new.
    (
        "alter table finding_counts add column sure integer",
        "create table confirmations (at text not null, content_key text not null, judge text not null)",
        "create table findings_seen (content_key text primary key, at text not null) without rowid",
        "create table finished_runs (at text not null)",
    ),
    # 8. The blocks of each pack that a reviewer named.
    ("create table decided_packs (pack_id text, chunk_id text, primary key (pack_id, chunk_id)) without rowid",),
    # 9. What lets an override follow its note to a new path. It holds hashes, and no text or path.
    (
        "create table note_sightings (document_id text primary key, seen_at text not null) without rowid",
        """create table override_anchors (
            chunk_id text primary key, text_key text not null, number integer not null, outline text not null,
            lost_at text)""",
        """create table inherited_overrides (
            chunk_id text, override_id integer, primary key (chunk_id, override_id)) without rowid""",
        "create index overrides_by_target on overrides (chunk_id)",
    ),
    # 10. The backups that were made, which forgetting cannot reach.
    ("create table backups (at text not null, path text not null)",),
    # 11. Which journal this is and how far it has got, so that its loss is noticed.
    (
        "create table progress (journal_id text not null, writes integer not null)",
        "insert into progress values (hex(randomblob(8)), 0)",
    ),
    # 12. The text that a reviewer wrote to replace a finding's lines.
    ("alter table decisions add column replacement text", "create index decisions_by_key on decisions (content_key)"),
    # 13. Attached originals, the queue of alerts, and the findings that went away. An alert holds ids, and no text.
    (
        "create table originals (sha256 text primary key, content blob not null)",
        """create table alerts (
            alert_id integer primary key autoincrement, key text not null unique, kind text not null, agent text not null,
            subject text not null, about text not null, raised_at text not null, status text not null,
            attempts integer not null default 0, tried_at text, problem text)""",
        "create table alerts_seen (key text primary key) without rowid",
        "alter table findings_seen add column kind text",
        "alter table findings_seen add column agent text",
        "create table findings_gone (at text not null, kind text not null, agent text not null)",
    ),
    # 14. The edits that a decision accepted, and which of a finding's edits it covers. They name old text by hashes.
    ("alter table decisions add column edits text", "alter table decisions add column covers text"),
    # 15. How text is folded before an expunged string is looked for. Earlier entries were folded by letter case alone.
    ("alter table expunged add column form text not null default 'exact'",),
    # 16. Packets that were written, the lines that a reader has read, its verdicts, and the secrets that it noticed.
    (
        "create table packets (name text primary key, agent text not null, at text not null, lines text not null)",
        """create table readings (
            line_key text primary key, agent text not null, at text not null, reader text not null,
            seen text not null, verdict_ids text not null)""",
        """create table verdicts (
            verdict_id text primary key, agent text not null, at text not null, reader text not null,
            verdict text not null, confidence text not null, line_keys text not null, lines text not null,
            evidence text not null, why text not null, subject text not null, rewrite text)""",
        """create table noticed_secrets (
            at text not null, content_key text not null, length integer not null, hint integer not null,
            salt text not null, proof text not null, form text not null)""",
    ),
    # 17. The changes that a reader proposed to prompt files, the owner's choices among them, and rewrites that lost lines.
    (
        """create table tidy_changes (
            change_id text primary key, packet text not null, agent text not null, at text not null, reader text not null,
            anchors text not null, verdict_ids text not null, text text not null, move_to text not null)""",
        "create table tidy_choices (choice text, target text, primary key (choice, target)) without rowid",
        """create table rewrites (
            agent text not null, document_id text not null, at text not null, hashes text not null, last_commit text,
            primary key (document_id, hashes))""",
    ),
    # 18. What a reader said of messages, corrections, passages about people and topics.
    (
        """create table case_readings (
            subject text not null, case_key text not null, at text not null, reader text not null, verdicts text not null,
            primary key (subject, case_key))""",
    ),
    # 19. The past, as hashes and counts: the versions of notes that Git does not hold, and the days that were backfilled.
    (
        """create table note_versions (
            document_id text not null, at text not null, changed text not null, characters integer not null, lines integer not null)""",
        "create index note_versions_by_document on note_versions (document_id)",
        """create table finding_days (
            day text not null, agent text not null, sure integer not null, leads integer not null, by_kind text not null,
            prompt_tokens integer not null, prompt_lines integer not null, prompt_lines_read integer not null)""",
    ),
)

FREE_TEXT_COLUMNS: dict[str, dict[str, FreeText]] = {
    "item_changes": {"reason": FREE_TEXT, "author": FREE_TEXT, "body": FREE_JSON},
    "item_links": {"target": FREE_TEXT},
    "evidence_places": {"citation": FREE_TEXT},
    "dossier_changes": {"reason": FREE_TEXT, "before": FREE_JSON, "after": FREE_JSON},
    "person_events": {"detail": FREE_JSON},
    "person_receipts": {"text": FREE_TEXT},
    "feedback": {"query": FREE_TEXT, "note": FREE_TEXT},
    "queries": {"query": FREE_TEXT},
    "hint_turns": {"turn_id": FREE_TEXT},
    "decisions": {"note": FREE_TEXT, "replacement": FREE_TEXT, "edits": FREE_JSON},
    "confirmations": {"judge": FREE_TEXT},
    "overrides": {"note": FREE_TEXT},
    "topic_names": {"name": FREE_TEXT},
    "annotations": {"text": FREE_TEXT},
    "verdicts": {"reader": FREE_TEXT, "why": FREE_TEXT, "subject": FREE_TEXT, "rewrite": FREE_TEXT},
    "tidy_changes": {"reader": FREE_TEXT, "text": FREE_TEXT, "move_to": FREE_TEXT},
    "case_readings": {"reader": FREE_TEXT, "verdicts": FREE_JSON},
    "alerts": {"problem": FREE_TEXT},
    "maintenance_runs": {"summary": FREE_TEXT},
}
"""The columns that hold what somebody wrote. Each is cleaned as it is written, and again at each purge."""
