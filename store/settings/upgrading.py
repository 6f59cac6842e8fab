"""Read the settings that an earlier release stored in a home. The file itself is left as its owner wrote it."""

from typing import Any

# They tuned rules that no longer exist.
_RETIRED_AUDIT_KEYS = ("min_contradiction", "max_compared", "episodic_days", "lasting_days")
_RETIRED_KIND = "undated"


def upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    if isinstance(audit := settings.get("audit"), dict):
        for key in _RETIRED_AUDIT_KEYS:
            audit.pop(key, None)
        if isinstance(audit.get("off_kinds"), list) and isinstance(audit.setdefault("ignore", []), list):
            audit["ignore"] += [kind for kind in audit.pop("off_kinds") if kind != _RETIRED_KIND]
    return settings
