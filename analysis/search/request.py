"""What a caller can ask of a search. The command, `Memory`, the API and MCP all take their arguments from here."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from typing import Annotated, Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar, get_args

Moment = datetime | date | str
Mode = Literal["hybrid", "vector", "keyword"]
_Given = ParamSpec("_Given")
_Owner = TypeVar("_Owner")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Search:
    query: Annotated[str, "A question or some words. Quote a phrase to find it exactly."]
    k: Annotated[int, "How many hits."] = 5
    corpora: Annotated[Sequence[str] | str | None, "Only these corpora."] = None
    _: KW_ONLY
    mode: Annotated[Mode, "How to match."] = "hybrid"
    rerank: Annotated[bool | None, "By default only hybrid searches are reranked."] = None
    since: Annotated[Moment | None, "From this ISO date on."] = None
    until: Annotated[Moment | None, "Up to and including this date."] = None
    as_of: Annotated[Moment | None, "Search as if it were this date."] = None
    speaker: Annotated[str | None, "Only this sender's messages."] = None
    channel: Annotated[str | None, "Only this service, such as telegram."] = None
    chat_type: Annotated[Literal["direct", "group", "channel"] | None, "Only chats of this type."] = None
    conversation_id: Annotated[str | None, "Only this conversation."] = None
    min_score: Annotated[float, "Leave out hits below this, from 0 to 1."] = 0
    related: Annotated[int, "Append this many chunks from the first hit's topic."] = 0
    max_characters: Annotated[int | None, "Leave out hits that do not fit."] = None
    explain: Annotated[bool, "Show each part of each score."] = False
    entities: Annotated[bool, "Show the entities that each hit names."] = False


class Argument(NamedTuple):
    """One field of `Search`, in a type that JSON and a command line can carry."""

    name: str
    type: Any
    meaning: str
    default: Any

    def parameter(self, *marks: object) -> inspect.Parameter:
        annotation = Annotated[(self.type, *marks)]
        return inspect.Parameter(self.name, inspect.Parameter.KEYWORD_ONLY, default=self.default, annotation=annotation)


def _argument(field: inspect.Parameter) -> Argument:
    declared, meaning = get_args(field.annotation)
    carried = {Moment | None: str | None, Sequence[str] | str | None: list[str] | None}
    return Argument(field.name, carried.get(declared, declared), meaning, field.default)


ARGUMENTS = tuple(map(_argument, inspect.signature(Search).parameters.values()))


def with_parameters(parameters: Sequence[inspect.Parameter]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Show these in place of a function's `**options`, to a library that reads signatures."""

    def decorate(function: Any) -> Callable[..., Any]:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        function.__signature__ = signature.replace(parameters=sorted([*parameters, *own], key=lambda one: one.kind))
        function.__annotations__ |= {one.name: one.annotation for one in parameters}
        return function

    return decorate


def takes_fields_of(
    declared: Callable[_Given, Search],
) -> Callable[[Callable[[_Owner, Search], _Result]], Callable[Concatenate[_Owner, _Given], _Result]]:
    """Turn a method that takes a `Search` into one that takes its fields."""

    def decorate(method: Callable[[_Owner, Search], _Result]) -> Callable[Concatenate[_Owner, _Given], _Result]:
        def call(self: _Owner, *arguments: _Given.args, **options: _Given.kwargs) -> _Result:
            return method(self, declared(*arguments, **options))

        signature = inspect.signature(method)
        fields = [signature.parameters["self"], *inspect.signature(declared).parameters.values()]
        call.__dict__["__signature__"] = signature.replace(parameters=fields)
        call.__name__, call.__qualname__, call.__doc__ = method.__name__, method.__qualname__, method.__doc__
        return call

    return decorate
