"""Word an alert as it is sent. The queue holds no text, so what was forgotten meanwhile is never sent."""

import shlex
from collections.abc import Mapping
from typing import Any

from ...store.journal.database import Journal
from ...store.journal.items import items
from ..search.hits import citation_of
from ..topics import trends
from ..view import View
from .subjects import mentions_access

_QUOTED_CHARACTERS = 200
_ABOUT = {"person": "a person", "relationship": "a relationship", "birthday": "a birthday"}


def message_of(view: View, alert: Mapping[str, Any]) -> str | None:
    """Return None if what it is about has gone, or has been decided."""
    return {"fact": _fact, "finding": _finding, "nudge": _nudge}[alert["kind"]](view, alert)


def unless_secret(text: str, otherwise: str) -> str:
    """A door code or a plain password matches no pattern of a secret, so a text about access is never quoted."""
    flat = " ".join(text.split())
    shortened = flat if len(flat) <= _QUOTED_CHARACTERS else f"{flat[:_QUOTED_CHARACTERS].rpartition(' ')[0]}…"
    return otherwise if mentions_access(text) else shortened


def _fact(view: View, alert: Mapping[str, Any]) -> str | None:
    cards = items(
        Journal(view.home), view.access, "item_id = ? and kind = 'card' and status = 'active'", alert["about"]
    )
    if cards:
        text, target = cards[0].body["text"], alert["about"]
        ways = f'`{view.home.command} cards correct {target} "NEW TEXT"` corrects it, '
        ways += f"and `{view.home.command} cards forget {target}` forgets it"
    elif blocks := view.chunks([alert["about"]]):
        text, target = blocks[0]["text"].lstrip("-* "), citation_of(blocks[0])
        ways = f"correct that line, or forget it with `{view.home.command} cards forget-chunk {shlex.quote(target)}`"
    else:
        return None
    if view.settings.alerts.deliver == "openclaw":
        ways = f"send /correct {target} -> NEW TEXT, or /forget {target}"
    quoted = unless_secret(f'"{text}"', "its text is not repeated here")
    subject = _ABOUT.get(alert["subject"], alert["subject"])
    return (
        f"Agent {alert['agent']} saved something about {subject}: {quoted} ({target}). Is that right? If not, {ways}."
    )


def _finding(view: View, alert: Mapping[str, Any]) -> str | None:
    for row in view.rows("from findings where content_key = ? and status = 'open' limit 1", [alert["about"]]):
        cause = unless_secret(row["cause"], row["kind"].replace("_", " "))
        place = f"{row['path']}:{row['start_line']}"
        return f"A fault in the memory of agent {alert['agent']}: {cause} ({place}). `{view.home.command} explore` shows the fix."
    return None


def _nudge(view: View, alert: Mapping[str, Any]) -> str | None:
    for topic in view.derived(trends.uncovered).filter(topic_id=int(alert["about"])).to_dicts():
        label = unless_secret(f'"{topic["label"]}"', "A subject")
        uncovered = f"no curated note of agent {alert['agent']} covers it"
        return f"{label} has come up on {topic['days']} days, and {uncovered}. Is it worth writing down?"
    return None
