"""The Prompt and Tidy screens: what the prompt holds, what it would become, and what would leave it."""

from collections import Counter
from typing import Any

from ...analysis.reading_progress import PROGRESS_COLUMNS, reading_progress
from ...operations.tidying import draft
from ...quality.fixes.applying import last_applied
from ...quality.fixes.patching import Patch
from ...quality.tidying.result import Tidied
from ...query import Memory
from ...query.memory import reader_of
from ...report.sections import prompts_by_host
from ...store.errors import require_choice
from ...store.journal.database import Journal
from ...store.journal.tidyings import choose
from .patches import shown_patch

Page = dict[str, Any]


def prompt_page(memory: Memory) -> Page:
    view, prompts = reader_of(memory).view(), prompts_by_host(memory)
    counts = view.rows(
        "select corpus, path, count(*) as statements, count(read_at) as read from standing_lines group by all"
    )
    verdicts = view.rows(
        """select document_id, group_id, finding_id, path, start_line, tier, cause, details ->> 'verdict' as verdict
        from findings semi join prompt_files using (document_id)
        where status = 'open' and verdict is not null order by tier desc, harm desc, path, start_line"""
    )
    by_file = {(row["corpus"], row["path"]): row for row in counts}
    for file in (file for prompt in prompts for file in prompt["files"]):
        file["reading"] = by_file.get((file["corpus"], file["path"]))
    return {"prompts": prompts, "verdicts": verdicts, "reading": reading_progress(view.frame(PROGRESS_COLUMNS))}


def drafted(memory: Memory) -> Tidied:
    """It reads the files themselves, since a patch must fit them as they are now."""
    view = reader_of(memory).view()
    view.access.require_owner("tidy the prompt")
    return draft(view.home, agent=view.access.agent)


def tidy_page(memory: Memory) -> Page:
    result, home = drafted(memory), reader_of(memory).view().home
    return {
        "files": result.files,
        "before": sum(row["tokens_before"] for row in result.files),
        "after": sum(row["tokens_after"] for row in result.files),
        "fates": Counter(row["fate"] for row in result.account),
        "dropped": [row for row in result.account if row["why"]],
        "held": result.held,
        "patch": shown_patch(Patch(result.diff, None, result.left_alone)),
        "in_a_terminal": f"{home.command} tidy --output tidy.patch &&\n{home.command} apply tidy.patch --yes",
        "applied": last_applied(home),
    }


def decide(memory: Memory, choice: str, target: str, is_chosen: bool) -> Page:
    require_choice("choice", choice, ("kept", "accepted"))
    choose(Journal(reader_of(memory).view().home), choice, [target], is_chosen)
    return {"said": choice.capitalize() + "." if is_chosen else "Undone."}
