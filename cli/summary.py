"""What `memlens run` says when it ends."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..analysis.indexing import EMBED
from ..analysis.reading_progress import PROGRESS_COLUMNS, is_all_read, progress_sentence, reading_progress
from ..analysis.responses.judging import missing_judgments
from ..analysis.topics.identity import given_names
from ..operations.stages import STAGES
from ..quality.audits.stage import unavailable_judgments
from ..quality.gate.stage import blocked_counts
from ..quality.review.decisions import finding_groups, only_best_leads
from ..sources.finding.agent_files import HOST_NAMES
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.settings.declared import CURATED
from ..store.warehouse import snapshots
from .output import counted, print_table, say
from .way_in import reader_options, reading_step, say_next

_ROUTINE = "('bookkeeping', 'not_memory', 'hidden', 'copy', 'runtime_trace', 'machine_text', 'no_indexable_text', 'memlens_vault')"
_OPEN_LEADS = "status = 'open' and tier = 'lead'"
_SHOWN, _FIRST_FIXES = 8, 5


def summarise(home: Home, job: str, metrics: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    database = snapshots.connect(home, snapshots.current(home))

    def listed(query: str) -> list[dict[str, Any]]:
        cursor = database.connection.execute(query)
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor.fetchall()]

    def by_corpus(table: str, where: str = "true") -> str:
        return f"(select count(*) from {table} t where (t.corpus, t.agent) = (s.corpus, s.agent) and {where})"

    early = metrics.get("early_snapshot", {})
    embedded = metrics.get("embeddings", {}).get("embedded", 0) + early.get("embedded", 0)
    seconds = {
        stage.name: metrics[stage.tables[0].name].get("seconds", 0)
        + (early.get("embedding_seconds", 0) if stage is EMBED else 0)
        for stage in STAGES
        if stage.tables[0].name in metrics
    }
    try:
        names = given_names(Journal(home))
        largest = listed(
            f"select topic_id, label, size from topics where parent_id is null order by size desc, topic_id limit {_SHOWN}"
        )
        return {
            "home": str(home.root),
            "is_unchanged": metrics["snapshot"]["up_to_date"],
            "embedded": embedded,
            "stage_seconds": seconds,
            "corpora": listed(
                f"""select corpus, agent, count(*) as files, {by_corpus("messages")} as messages,
                    {by_corpus("chunks")} as chunks, {by_corpus("quarantine")} as blocked
                from (select corpus, agent from sources where status = 'read'
                    union all select corpus, agent from documents where corpus = '{CURATED}') s
                group by corpus, agent order by corpus, chunks desc"""
            ),
            "not_read": listed(
                f"""select status, reason, count(*) as files, min(path) as example, arg_min(detail, path) as detail,
                    reason in {_ROUTINE} as is_routine
                from sources where reason is not null group by 1, 2 order by status, files desc, reason"""
            ),
            "machine_messages": dict(
                database.rows(
                    "select machine_reason, count(*) from messages where is_machine group by 1 order by 2 desc, 1"
                )
            ),
            "blocked": blocked_counts(database),
            "secrets_redacted": dict(
                database.rows("select secret_kind, count(*) from redactions group by 1 order by 2 desc, 1")
            ),
            "warnings": dict(database.rows("select code, count(*) from gate_warnings group by 1 order by 2 desc, 1")),
            "open_findings": dict(
                database.rows(
                    "select kind, count(*) from findings where status = 'open' and tier = 'sure' group by 1 order by max(harm) desc, 1"
                )
            ),
            "leads": database.value(f"select count(*) from findings where {only_best_leads(database, _OPEN_LEADS)}"),
            "fix_first": finding_groups(database, "status = 'open' and tier = 'sure'").head(_FIRST_FIXES).to_dicts(),
            "prompt_tokens": listed(
                """select agent, host, count(*) as files, sum(tokens)::bigint as tokens, sum(lines_lost)::bigint as lines_lost
                from prompt_files group by all order by all"""
            ),
            "reading": reading_progress(database.frame(PROGRESS_COLUMNS)),
            "unjudged": unavailable_judgments(database.rows) + missing_judgments(database.rows),
            "language_advice": _language_advice(metrics),
            "table_warnings": [warning] if (warning := metrics["snapshot"].get("warnings")) else [],
            "vault_problems": metrics.get("vault", {}).get("problems", []),
            "responses": dict(database.rows("select outcome, count(*) from response_audits group by 1 order by 1")),
            "topics": [row | {"label": names.get(row["topic_id"], row["label"])} for row in largest]
            if job == "all"
            else None,
            "topics_note": database.value("select coalesce(note, problem) from topic_fit"),
        }
    finally:
        database.close()


def _language_advice(metrics: Mapping[str, Any]) -> list[str]:
    chosen = (
        "Much of this memory is not in English, so search uses multilingual models. They are now set in memlens.toml."
    )
    return [chosen] if any(step.get("chose_multilingual_models") for step in metrics.values()) else []


def print_summary(summary: Mapping[str, Any], command: str, seconds: float) -> None:
    change = (
        "Nothing had changed." if summary["is_unchanged"] else f"Embedded {counted(summary['embedded'], 'new text')}."
    )
    chunks = sum(row["chunks"] for row in summary["corpora"])
    say(f"{counted(chunks, 'chunk')} ready in {seconds:.1f} s. {change}", "bold")
    say()
    print_table(summary["corpora"], empty="No file could be read as memory.")
    routine = {row["reason"]: row["files"] for row in summary["not_read"] if row["is_routine"]}
    for title, counts in (
        ("Blocked by the gate, where a chunk can have several reasons", summary["blocked"]),
        ("Warnings from your expectations", summary["warnings"]),
        ("Outcomes of the agent's answers", summary["responses"]),
        ("Secrets redacted", summary["secrets_redacted"]),
        ("Machine messages, not indexed", summary["machine_messages"]),
        ("Files passed over", routine),
    ):
        if counts:
            say(f"\n{title}", "bold")
            say(
                ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts.items()),
                indent=2,
            )
    if notable := [row for row in summary["not_read"] if not row["is_routine"]]:
        say("\nFiles to look at", "bold")
        for row in notable:
            more = f" and {row['files'] - 1:,} more" if row["files"] > 1 else ""
            say(f"{row['example']}{more} ({row['status']}, {row['reason']}): {row['detail']}", indent=2)
    for problem in (
        summary["table_warnings"] + summary["unjudged"] + summary["vault_problems"] + summary["language_advice"]
    ):
        say(f"\n{problem}", "bold")
    if summary["topics"] is not None:
        say("\nLargest topics", "bold")
        for topic in summary["topics"]:
            say(f"{topic['size']:>6,}  {topic['label']}")
        if summary["topics_note"]:
            say(summary["topics_note"], indent=2)
        say(f"\nThe report is at {Home(Path(summary['home'])).report}")
    _print_findings(summary, command)
    home = Home(Path(summary["home"]))
    if summary["topics"] is None:
        say_next(home, ["search", "your question"], "search it")
    elif summary["open_findings"] or is_all_read(summary["reading"]):
        say_next(home, ["explore"], "go through the findings in a browser")
    else:
        say_next(home, reading_step("verify", reader_options()), "have your model find what is no longer true")


def _print_findings(summary: Mapping[str, Any], command: str) -> None:
    if summary["prompt_tokens"]:
        say("\nIn every prompt", "bold")
    for row in summary["prompt_tokens"]:
        lost = f", and {counted(row['lines_lost'], 'line')} cut" if row["lines_lost"] else ""
        loader = f"{HOST_NAMES[row['host']]}, agent {row['agent']}"
        say(f"{loader}: about {row['tokens']:,} tokens from {counted(row['files'], 'file')}{lost}", indent=2)
    if how_much := progress_sentence(summary["reading"]):
        say(how_much, indent=2)
    if summary["open_findings"] or summary["leads"]:
        say("\nOpen findings", "bold")
        sure = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in summary["open_findings"].items())
        leads = f" `{command} findings --leads` adds {counted(summary['leads'], 'lead')}." if summary["leads"] else ""
        say(f"Sure: {sure or 'none'}.{leads}", indent=2)
    for number, row in enumerate(summary["fix_first"], 1):
        say(f"{number}. {row['cause']} ({row['example']})", indent=2)
