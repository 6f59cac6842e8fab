"""The MCP tools for people."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ..query.memory import Memory
from ..store.errors import UsageError

_LISTED = ("person_id", "name", "channels", "status", "role", "blurb")
_EXCERPT = (
    "question",
    "excerpt",
    "speaker",
    "score",
    "citation",
    "event_time",
    "event_time_basis",
    "superseded_by",
    "doubt",
)


class DossierClaim(BaseModel):
    kind: Literal["role", "relationship"]
    text: str
    basis: Literal["observed", "reported"]
    citations: list[str]


def people_tools(memory: Memory, allow_destructive: bool) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The one that reads, and the one that writes."""

    def people(
        person: Annotated[str | None, Field(description="An id or a name. Without it, people are listed.")] = None,
        show: Literal["about", "history", "preferences"] = "about",
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> dict[str, Any]:
        """Who somebody is: cited evidence, stated preferences, a draft blurb and their dossier. Or its history, or every preference."""
        if person is None:
            frame = memory.people.list()
            return {"rows": frame.select(_LISTED).slice(offset, 20), "total": len(frame)}
        if show == "preferences":
            return {"rows": memory.preferences.list(person).slice(offset, 40)}
        if show == "history":
            changes = memory.people.history(person, offset, 5)
            return {
                "rows": [
                    row | {side: row[side] and row[side]["blurb"] for side in ("before", "after")} for row in changes
                ]
            }
        held = memory.people.about(person)
        for part in ("evidence", "doubts", "preferences"):
            held[part] = [
                {name: row[name] for name in _EXCERPT if row[name]} | {"excerpt": row["excerpt"][:300]}
                for row in held[part]
            ]
        dossier = held["dossier"] and {
            name: getattr(held["dossier"], name) for name in ("blurb", "revision", "scope", "citations")
        }
        return held | {"documents": held["documents"][:10], "identities": held["identities"][:10], "dossier": dossier}

    def dossier(
        person: str,
        action: Literal["save", "delete", "pause"],
        reason: str,
        blurb: Annotated[str | None, Field(description="Up to 70 words, close to the cited text.")] = None,
        citations: list[str] | None = None,
        claims: list[DossierClaim] | None = None,
        verification: Annotated[str | None, Field(description="How it was checked, in place of claim review.")] = None,
        expected_revision: Annotated[int, Field(description="The dossier's revision, or 0 for a new one.")] = 0,
    ) -> dict[str, Any]:
        """Save or delete a person's dossier, or pause their hints."""
        if action == "pause":
            memory.people.pause(person)
        elif action == "delete":
            if not allow_destructive:
                raise UsageError("Deleting needs a server that was started with --allow-destructive.")
            memory.people.delete_dossier(person, reason, expected_revision=expected_revision)
        elif blurb is None:
            raise UsageError("save needs a blurb.")
        else:
            saved = memory.people.save_dossier(
                person,
                blurb,
                reason=reason,
                citations=citations or (),
                claims=[claim.model_dump() for claim in claims or ()],
                verification=verification,
                expected_revision=expected_revision,
            )
            return {"revision": saved.revision, "scope": saved.scope, "verification": saved.verification}
        return {"done": True}

    return people, dossier
