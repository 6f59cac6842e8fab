"""The MCP tools for cards, entities and claims."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from ..query.memory import Memory
from ..query.writing import Terms
from ..store.errors import UsageError
from ..store.serialising import jsonable

Tools = tuple[Callable[..., Any], ...]
Revision = Annotated[int | None, Field(description="The revision that you read. Any other is a conflict.")]
Key = Annotated[str | None, Field(description="Repeat it on a retry, and the write is made only once.")]
Scope = Literal["private", "shared", "public"]
_PAGE, _PREVIEW_CHARACTERS = 20, 600


def given(action: str, **values: Any) -> list[Any]:
    if missing := [name for name, value in values.items() if value is None]:
        raise UsageError(f"{action} needs {' and '.join(missing)}.")
    return list(values.values())


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _short(value: Any) -> Any:
    """A reply goes into a prompt. `get` has the whole of a long card or quotation."""
    if isinstance(value, dict):
        return {name: _short(inner) for name, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return list(map(_short, value[:_PAGE]))
    is_long = isinstance(value, str) and len(value) > _PREVIEW_CHARACTERS
    return value[:_PREVIEW_CHARACTERS] + "…" if is_long else value


def _reply(value: Any) -> dict[str, Any]:
    return _short(jsonable(value))


def reading_tools(memory: Memory) -> Tools:
    def cards(
        card_id: Annotated[str | None, Field(description="One card, with its evidence and revision.")] = None,
        show: Literal["active", "trashed", "proposals"] = "active",
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> dict[str, Any]:
        """What people and agents chose to remember, the strongest first, or proposed cards. `search` finds cards too."""
        if card_id:
            return _reply(memory.cards.get(card_id))
        frame = memory.cards.proposals() if show == "proposals" else memory.cards.list(show)
        return _reply({"rows": frame.slice(offset, _PAGE), "total": len(frame)})

    def knowledge(
        action: Literal["entities", "page", "challenge", "connect", "emerge"],
        subject: Annotated[
            str | None, Field(description="An entity's exact name or id, a statement, or a subject.")
        ] = None,
        other: Annotated[str | None, Field(description="The second subject of `connect`.")] = None,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> dict[str, Any]:
        """List entities, or read one's claims. `challenge` finds evidence against a statement, `connect` what bridges two
        subjects, and `emerge` topics that no entity covers."""
        found = memory.knowledge
        if action == "page":
            page = found.page(*given(action, subject=subject))
            paged = {name: page[name][::-1][offset : offset + 10] for name in ("claims", "timeline")}
            return _reply(page | paged | {"claim_count": len(page["claims"]), "mentions": page["mentions"][:3]})
        if action == "challenge":
            hits = found.challenge(*given(action, subject=subject))
            return _reply(
                {
                    "hits": [{"citation": h.citation, "text": h.text, "score": h.score} for h in hits],
                    "notices": hits.notices,
                }
            )
        if action == "connect":
            bridges = found.connect(*given(action, subject=subject, other=other))
            return _reply(
                bridges | {"passages": [{"citation": h.citation, "text": h.text} for h in bridges["passages"]]}
            )
        frame = (
            found.emerge()
            if action == "emerge"
            else found.entities().select("entity_id", "type", "name", "aliases", "claims")
        )
        return _reply({"rows": frame.slice(offset, _PAGE), "total": len(frame)})

    return cards, knowledge


def writing_tools(memory: Memory) -> Tools:
    def write_card(
        action: Literal["remember", "correct", "share", "restore", "accept", "reject"],
        target: Annotated[str | None, Field(description="The card's id, or the proposal's.")] = None,
        text: str | None = None,
        category: Literal["fact", "preference", "decision", "procedure", "event", "task"] | None = None,
        importance: Annotated[float | None, Field(ge=0, le=1)] = None,
        scope: Scope | None = None,
        owner: Annotated[str | None, Field(description="The person whose card it is.")] = None,
        citations: list[str] | None = None,
        reason: str | None = None,
        expected_revision: Revision = None,
        idempotency_key: Key = None,
    ) -> dict[str, Any]:
        """Remember one fact, correct, share or restore a card, or decide on a proposed one. It is searchable at once."""
        cards, terms = (
            memory.cards,
            Terms(reason=reason, expected_revision=expected_revision, idempotency_key=idempotency_key),
        )
        described = _present(category=category, importance=importance, citations=citations)
        actions = {
            "remember": lambda: cards.remember(
                *given(action, text=text), scope=scope, owner=owner, **described, **terms
            ),
            "correct": lambda: cards.correct(*given(action, target=target, text=text), **described, **terms),
            "share": lambda: cards.share(*given(action, target=target, scope=scope), **terms),
            "restore": lambda: cards.restore(*given(action, target=target), **terms),
            "accept": lambda: cards.accept(*given(action, target=target), text=text, **terms),
            "reject": lambda: cards.reject(*given(action, target=target)) or {"done": True},
        }
        return _reply(actions[action]())

    def write_knowledge(
        action: Literal[
            "add_entity", "update_entity", "relate", "add_claim", "correct", "withdraw", "share", "restore"
        ],
        target: Annotated[
            str | None, Field(description="The entity to update, relate or claim about, or else an id.")
        ] = None,
        name: str | None = None,
        type: Annotated[str | None, Field(description="person, organisation, project, concept or document.")] = None,
        aliases: list[str] | None = None,
        parent: str | None = None,
        properties: dict[str, str | float | None] | None = None,
        relation: Annotated[str | None, Field(description="Such as works_at, works_on, owns or depends_on.")] = None,
        other: Annotated[str | None, Field(description="The entity that the relation leads to.")] = None,
        text: str | None = None,
        citations: list[str] | None = None,
        valid_from: str | None = None,
        valid_until: str | None = None,
        depends_on: list[str] | None = None,
        scope: Scope | None = None,
        reason: str | None = None,
        expected_revision: Revision = None,
        idempotency_key: Key = None,
    ) -> dict[str, Any]:
        """Add or change an entity, a relation or a claim. A claim needs citations from `search`."""
        known, terms = (
            memory.knowledge,
            Terms(reason=reason, expected_revision=expected_revision, idempotency_key=idempotency_key),
        )
        described = _present(aliases=aliases, parent=parent, properties=properties)
        grounded = _present(citations=citations, valid_from=valid_from, valid_until=valid_until)
        actions = {
            "add_entity": lambda: known.add_entity(
                *given(action, name=name, type=type), scope=scope, **described, **terms
            ),
            "update_entity": lambda: known.update_entity(
                *given(action, target=target), name=name, **described, **terms
            ),
            "relate": lambda: known.relate(
                *given(action, target=target, relation=relation, other=other), scope=scope, **terms
            ),
            "add_claim": lambda: known.add_claim(
                *given(action, target=target, text=text), depends_on=depends_on or (), scope=scope, **grounded, **terms
            ),
            "correct": lambda: known.correct(*given(action, target=target), text=text, **grounded, **terms),
            "withdraw": lambda: known.withdraw(*given(action, target=target), **terms),
            "share": lambda: known.share(*given(action, target=target, scope=scope), **terms),
            "restore": lambda: known.restore(*given(action, target=target), **terms),
        }
        return _reply(actions[action]())

    return write_card, write_knowledge


def destructive_tools(memory: Memory) -> Tools:
    def forget(
        action: Literal["trash", "purge", "chunk", "expunge"],
        target: Annotated[
            str | None, Field(description="The id of a card, entity, claim, relation or file, or a chunk's citation.")
        ] = None,
        text: Annotated[str | None, Field(description="The string to expunge.")] = None,
        reason: str | None = None,
        expected_revision: Revision = None,
        idempotency_key: Key = None,
    ) -> dict[str, Any]:
        """`trash` hides something, and can be undone. `chunk` stops serving ingested text. `purge` and `expunge` are for good."""
        if action == "expunge":
            return {
                "changed": memory.cards.expunge(*given(action, text=text)),
                "out_of_reach": memory.cards.out_of_reach(),
            }
        (named,) = given(action, target=target)
        if action == "chunk":
            return {"changed": memory.cards.forget_chunk(named, reason)}
        terms = Terms(reason=reason, expected_revision=expected_revision, idempotency_key=idempotency_key)
        if action == "purge":
            return _reply(
                {"receipt": memory.knowledge.purge(named, **terms), "out_of_reach": memory.cards.out_of_reach()}
            )
        return _reply({"receipt": memory.knowledge.forget(named, **terms).receipt})

    return (forget,)
