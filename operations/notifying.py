"""Send a message through Apprise."""

import os

from ..store.settings.declared import Alerts


def notify(settings: Alerts, text: str) -> str | None:
    """Return why it failed, or None. With several addresses one is enough, since a retry would repeat it at the others."""
    import apprise

    if not (addresses := os.environ.get(settings.apprise_env)):
        return f"The environment variable {settings.apprise_env} holds no Apprise address."
    services = apprise.Apprise()
    if not services.add(addresses):
        return f"Apprise does not understand an address in {settings.apprise_env}."
    # Each alone, since Apprise would call the whole a failure if one failed.
    sent = [bool(apprise.Apprise(one).notify(text, title="memlens", body_format="text")) for one in services]
    return None if any(sent) else f"No service in {settings.apprise_env} took the message."
