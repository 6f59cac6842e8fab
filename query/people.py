"""`Memory.people`: who people are, from cited evidence."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import polars as pl

from ..analysis.people import dossiers, matching, profiles
from ..analysis.people.directory import Directory, Person, visible_people
from ..analysis.people.dossiers import Dossier
from ..analysis.view import View
from ..curation.dossiers import reviewed_dossier, written
from ..curation.forgetting.erasure import Erasure, erase
from ..curation.slack_sync import sync_slack
from ..store.access import AUDIENCES
from ..store.errors import UsageError, require_choice
from ..store.journal.database import Journal, timestamp
from .forgetting import finish_forgetting
from .reader import Reader

Result = TypeVar("Result")
_MAX_NAME_CHARACTERS, _MAX_NAMES = 100, 12


def _agent(view: View, person: Person) -> str:
    return view.access.agent or person.agents[0]


def _record(view: View, person_id: str, event: str, detail: object = None) -> None:
    Journal(view.home).add(
        "person_events", {"at": timestamp(), "person_id": person_id, "event": event, "detail": json.dumps(detail)}
    )


def _names(name: str, aliases: Sequence[str] | str) -> Sequence[str]:
    given = [name, *([aliases] if isinstance(aliases, str) else aliases)]
    if len(given) > _MAX_NAMES:
        raise UsageError(f"A person may have {_MAX_NAMES} names, and these are {len(given)}.")
    return [" ".join(written("A name", one, _MAX_NAME_CHARACTERS).split()) for one in given]


class People:
    """A `person` is an id, or a name that only one person has. Only the owner writes, and each write shows at once.

    Evidence and dossiers belong to an agent: this `Memory`'s, or else the one that has most of the person's messages.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def _with(self, call: Callable[[View, Directory], Result], owner_may: str = "") -> Result:
        if owner_may:
            self._reader.access.require_owner(owner_may)
        return self._reader.read(lambda view: call(view, view.derived(visible_people)))

    def list(self, *, include_deleted: bool = False) -> pl.DataFrame:
        """Those with most messages first, with their best statement of a role and their saved blurb."""
        return self._with(lambda view, directory: profiles.overview(view, directory, include_deleted))

    def prime(self, person: str) -> dict[str, Any]:
        """Ask the three questions now: `evidence`, `doubts`, `coverage`, and a `draft` blurb with its citations. Nothing is saved."""

        def call(view: View, directory: Directory) -> dict[str, Any]:
            found = directory.find(person)
            return profiles.primed(view, directory, found, _agent(view, found))

        return self._with(call)

    def about(self, person: str) -> dict[str, Any]:
        """All that is held on them: the primer, stated `preferences`, the `dossier`, `identities`, and where their text is."""

        def call(view: View, directory: Directory) -> dict[str, Any]:
            found = directory.find(person, may_be_deleted=True)
            return profiles.everything(view, directory, found, _agent(view, found))

        return self._with(call)

    def dossier(self, person: str) -> Dossier | None:
        def call(view: View, directory: Directory) -> Dossier | None:
            found = directory.find(person)
            return profiles.shown_dossier(view, found, _agent(view, found))

        return self._with(call)

    def save_dossier(
        self,
        person: str,
        blurb: str,
        *,
        reason: str,
        citations: Sequence[str] = (),
        claims: Sequence[Mapping[str, Any]] = (),
        verification: str | None = None,
        expected_revision: int = 0,
        scope: str | None = None,
    ) -> Dossier:
        """Save a blurb of up to 70 words if claim review supports it at 0.9, or if `verification` says how you checked it.

        Each claim has a `kind` (`role` or `relationship`), `text`, `basis` (`observed` or `reported`) and `citations`.
        To change a dossier, give its `revision` as `expected_revision`; any other raises ConflictError.
        `scope` overrules that of the evidence, and decides which audiences are given the blurb.
        """

        def call(view: View, directory: Directory) -> Any:
            found, why = directory.find(person), written("The reason", reason, 2000)
            agent, cited = _agent(view, found), [citations] if isinstance(citations, str) else citations
            standing = dossiers.dossier_of(Journal(view.home), found, agent, view.access)
            content = reviewed_dossier(view, agent, blurb, cited, claims, verification, scope)
            return dossiers.record_change(
                Journal(view.home), (standing or found).person_id, agent, content, why, expected_revision
            )

        return self._with(call, "save dossiers")

    def delete_dossier(self, person: str, reason: str, *, expected_revision: int | None = None) -> None:
        """Its history is kept."""

        def call(view: View, directory: Directory) -> None:
            found, why = directory.find(person, may_be_deleted=True), written("The reason", reason, 2000)
            standing = dossiers.dossier_of(Journal(view.home), found, _agent(view, found), view.access)
            if not standing:
                raise UsageError(f"{found.name} has no dossier.")
            dossiers.record_change(Journal(view.home), standing.person_id, standing.agent, None, why, expected_revision)

        self._with(call, "delete dossiers")

    def history(self, person: str, offset: int = 0, limit: int = 20) -> Sequence[dict[str, Any]]:
        """A page of the changes to their dossier, newest first, each with its reason, `before` and `after`."""
        if offset < 0 or limit < 1:
            raise UsageError("offset cannot be negative, and limit must be at least 1.")

        def call(view: View, directory: Directory) -> Sequence[dict[str, Any]]:
            found = directory.find(person, may_be_deleted=True)
            return dossiers.history(Journal(view.home), found, _agent(view, found), offset, limit)

        return self._with(call, "read a dossier's history")

    def add(self, name: str, aliases: Sequence[str] = (), *, scope: str = "private") -> str:
        """Add somebody who is only mentioned, and return their id."""
        require_choice("scope", scope, AUDIENCES["owner"])

        def call(view: View, directory: Directory) -> str:
            first, *others = _names(name, aliases)
            known = (person for person in directory.people.values() if not person.is_only_in_notes)
            if twin := next((p for p in known if p.name.casefold() == first.casefold()), None):
                raise UsageError(
                    f"{twin.name} is already {twin.person_id}. Give a namesake a name that tells them apart."
                )
            busiest = view.frame("select agent from chunks group by 1 order by count(*) desc, 1")["agent"]
            person_id, agent = "p" + uuid.uuid4().hex[:11], view.access.agent or next(iter(busiest), "main")
            _record(view, person_id, "add", {"name": first, "aliases": others, "agent": agent, "scope": scope})
            return person_id

        return self._with(call, "add people")

    def rename(self, person: str, name: str, aliases: Sequence[str] = ()) -> None:
        """Give their full name and any nicknames, which evidence is then found by."""
        self._with(
            lambda view, known: _record(view, known.find(person).person_id, "name", _names(name, aliases)),
            "name people",
        )

    def proposals(self) -> pl.DataFrame:
        """Pairs that are likely one person. Accept one with `merge`, or `reject` it."""
        columns = dict.fromkeys(("person_id", "name", "other_id", "other_name"), pl.String) | {
            "confidence": pl.Float64,
            "reason": pl.String,
        }
        return self._with(
            lambda _, directory: pl.DataFrame(matching.merge_proposals(directory), columns), "see merge proposals"
        )

    def merge(self, person: str, other: str) -> None:
        """Make `other` a part of `person`. Both ids go on working, and `unmerge(other's id)` undoes it."""

        def call(view: View, directory: Directory) -> None:
            kept, absorbed = directory.find(person), directory.find(other)
            if kept is absorbed:
                raise UsageError(f"Both are {kept.name} already.")
            _record(view, absorbed.person_id, "merge", kept.person_id)
            if absorbed.status != kept.status:
                _record(view, kept.person_id, "pause")

        self._with(call, "merge people")

    def unmerge(self, person_id: str) -> None:
        def call(view: View, directory: Directory) -> None:
            if person_id not in directory.merged_into:
                members = ", ".join(directory.find(person_id).member_ids[1:]) or "none"
                raise UsageError(f"{person_id} was not merged into anybody. Those merged into it: {members}.")
            _record(view, person_id, "unmerge")

        self._with(call, "undo merges")

    def reject(self, person: str, other: str) -> None:
        """Say that they are two people, so that the proposal does not come back."""

        def call(view: View, directory: Directory) -> None:
            ids = directory.find(person).person_id, directory.find(other).person_id
            _record(view, ids[0], "settle", matching.proposal_key(*ids))

        self._with(call, "reject proposals")

    def todos(self) -> dict[str, Any]:
        """Incomplete identities: at most 1,000 `open` ones, and the `overflow` counted."""

        def call(view: View, directory: Directory) -> dict[str, Any]:
            return dict(zip(("open", "overflow"), matching.identity_todos(view, directory), strict=True))

        return self._with(call, "see to-dos")

    def close_todo(self, todo_id: str) -> None:
        def call(view: View, directory: Directory) -> None:
            todos = {todo["todo_id"]: todo for todo in matching.identity_todos(view, directory)[0]}
            require_choice("to-do", todo_id, todos)
            _record(view, todos[todo_id]["person_id"] or "", "settle", todo_id)

        self._with(call, "close to-dos")

    def _change_status(self, person: str, event: str) -> None:
        def call(view: View, directory: Directory) -> None:
            found = directory.find(person, may_be_deleted=event == "restore")
            if event == "restore" and found.status != "deleted":
                raise UsageError(f"{found.name} is not deleted.")
            _record(view, found.person_id, event)

        self._with(call, f"{event} people")

    def pause(self, person: str) -> None:
        """Stop giving their blurb in hints."""
        self._change_status(person, "pause")

    def resume(self, person: str) -> None:
        self._change_status(person, "resume")

    def delete(self, person: str) -> None:
        """Hide them and stop priming them. Their messages stay searchable, and `restore` undoes it."""
        self._change_status(person, "delete")

    def restore(self, person: str) -> None:
        """They come back paused."""
        self._change_status(person, "restore")

    def sync_slack(self, token_env: str = "SLACK_BOT_TOKEN", *, url: str | None = None) -> dict[str, int]:
        """Read a workspace's directory, and count who is `listed`, `changed` and newly `deactivated`.

        `token_env` names the environment variable with the token. Somebody who is deactivated is paused.
        """
        self._reader.access.require_owner("sync people")
        return sync_slack(self._reader.view(), token_env, url)

    def erase(self, person: str) -> Erasure:
        """Remove their messages and all that was derived from them, from every store and for every agent, for good.

        It waits for a run in progress. The result lists the `source_files` that still hold or name them.
        """
        self._reader.access.require_owner("erase people")
        if self._reader.access.agent:
            raise UsageError("An erasure covers every agent, so it cannot be made for one.")
        view = self._reader.view()
        erasure = erase(view, view.derived(visible_people).find(person, may_be_deleted=True))
        finish_forgetting(view.home)
        return erasure
