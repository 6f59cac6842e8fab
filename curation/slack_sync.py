"""Bring the people of a Slack workspace into the directory. It never resumes or restores anybody."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..analysis.people.directory import visible_people
from ..analysis.view import View
from ..sources.chats.slack_directory import profile_of
from ..store.cleaning.expunged import Cleaner
from ..store.errors import MemlensError, UsageError
from ..store.journal.database import Journal, insert, timestamp
from ..store.journal.senders import erased_identities, identity_id

_PEOPLE_ON_A_PAGE, _RETRIES = 200, 5


def _members(token_env: str, url: str | None) -> Iterator[dict[str, Any]]:
    from slack_sdk import WebClient
    from slack_sdk.errors import SlackApiError, SlackClientError
    from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

    if not (token := os.environ.get(token_env, "").strip()):
        raise UsageError(f"The environment variable {token_env} holds no Slack token. It needs the scope users:read.")
    client = WebClient(token, base_url=url.rstrip("/") + "/" if url else WebClient.BASE_URL)
    client.retry_handlers.append(RateLimitErrorRetryHandler(max_retry_count=_RETRIES))
    try:
        # The SDK follows `next_cursor` as the reply is iterated.
        for page in client.users_list(limit=_PEOPLE_ON_A_PAGE):
            yield from page.get("members", [])
    except SlackApiError as error:
        code = error.response.get("error") or "its reply was not understood"
        raise MemlensError(f"Slack refused the request ({str(code)[:80]}), so nothing was changed.") from None
    except (SlackClientError, OSError, TypeError) as error:
        raise MemlensError(f"Slack could not be reached ({type(error).__name__}), so nothing was changed.") from None


def sync_slack(view: View, token_env: str, url: str | None) -> dict[str, int]:
    """Every page is read before anything is written."""
    members, journal, directory = list(_members(token_env, url)), Journal(view.home), view.derived(visible_people)
    cleaner, erased = Cleaner.load(journal), erased_identities(journal)
    earlier = {
        row["person_id"]: json.loads(row["detail"])
        for row in journal.rows("select * from person_events where event = 'listed' order by id")
    }
    # A host knows a Slack sender under its own name for the account, and so under another id.
    senders: dict[str, set[str]] = {}
    for row in (row for person in directory.people.values() for row in person.identities if row["channel"] == "slack"):
        senders.setdefault(row["speaker_id"], set()).add(row["identity_id"])
    events, counts = [], Counter[str](dict.fromkeys(("listed", "changed", "deactivated"), 0))
    for member in members:
        profile = profile_of(member["id"], member)
        entry = {
            "channel": "slack",
            "account": member.get("team_id"),
            "speaker_id": profile.speaker_id,
            "corpus": "slack",
        }
        under_any_account = {
            identity_id(entry | {"account": account}) for account in (entry["account"], "default", None)
        }
        if erased & under_any_account:
            continue
        entry |= cleaner.value({"name": profile.name, "aliases": list(profile.handles)})
        entry |= {"is_bot": profile.is_bot, "is_deactivated": profile.is_deactivated}
        entry |= {"agent": view.access.agent or view.busiest_agent, "scope": "private"}
        counts["listed"] += 1
        for own_id in sorted(senders.get(profile.speaker_id) or [identity_id(entry) or ""]):
            if earlier.get(own_id) == entry:
                continue
            events.append((own_id, "listed", entry))
            counts["changed"] += 1
            person = directory.people.get(directory.root(own_id))
            if profile.is_deactivated and not earlier.get(own_id, {}).get("is_deactivated"):
                counts["deactivated"] += 1
                # A pause would bring back somebody who was deleted.
                events += [(own_id, "pause", None)] if not person or person.status == "active" else []
    with journal.writing() as connection:
        for person_id, event, detail in events:
            insert(
                connection,
                "person_events",
                {"at": timestamp(), "person_id": person_id, "event": event, "detail": json.dumps(detail)},
            )
    return dict(counts)
