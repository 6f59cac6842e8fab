"""The key in the explorer's address. It opens the pages for one agent and audience, and nothing else of the server."""

import hmac
from urllib.parse import quote, unquote

from ..store.access import AUDIENCES, Access


def page_key(token: str, access: Access) -> str:
    named = f"{access.audience}.{quote(access.agent or '', safe='')}"
    return f"{named}.{hmac.digest(token.encode(), named.encode(), 'sha256').hex()[:40]}"


def access_of(token: str, key: str) -> Access | None:
    """Return None unless this server's token made it."""
    audience, _, agent = key.rpartition(".")[0].partition(".")
    if audience not in AUDIENCES:
        return None
    access = Access(unquote(agent) or None, audience)
    return access if hmac.compare_digest(key.encode(), page_key(token, access).encode()) else None
