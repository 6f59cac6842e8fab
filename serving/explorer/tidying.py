"""The Tidy screen: what the prompt would become, and what would leave it."""

from collections import Counter
from typing import Any

from ...operations.tidying import draft
from ...quality.fixes.patching import Patch
from ...query import Memory
from ...query.memory import reader_of
from ...store.errors import require_choice
from ...store.journal.database import Journal
from ...store.journal.tidyings import choose
from .fixing import shown_patch

Page = dict[str, Any]


def tidy_page(memory: Memory) -> Page:
    """It reads the files themselves, since a patch must fit them as they are now."""
    view = reader_of(memory).view()
    view.access.require_owner("tidy the prompt")
    result = draft(view.home, agent=view.access.agent)
    return {
        "files": result.files,
        "before": sum(row["tokens_before"] for row in result.files),
        "after": sum(row["tokens_after"] for row in result.files),
        "fates": Counter(row["fate"] for row in result.account),
        "dropped": [row for row in result.account if row["why"]],
        "held": result.held,
        "patch": shown_patch(Patch(result.diff, None, result.left_alone)),
        "command": view.home.command,
    }


def decide(memory: Memory, choice: str, target: str, is_chosen: bool) -> Page:
    require_choice("choice", choice, ("kept", "accepted"))
    choose(Journal(reader_of(memory).view().home), choice, [target], is_chosen)
    return {"said": choice.capitalize() + "." if is_chosen else "Undone.", "go": "/prompt/tidy"}
