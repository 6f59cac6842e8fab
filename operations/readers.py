"""Send packets to the owner's model, and give it one more try at what was rejected."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..models.remote.asking import ask_model
from ..models.remote.endpoint import UnavailableError
from ..quality.notes.budget import estimate_tokens
from ..store.errors import UsageError, require_choice
from ..store.home import Home
from ..store.settings.declared import RemoteJudge, Settings
from ..store.settings.file import changed
from .tasks import Taken, Task
from .verifying import Due, hand_out

_PROGRAMS = {"claude": "claude", "codex": "codex", "openclaw": "host"}
_SYSTEM = "You check an agent's memory. Do the task at the top of the packet, and reply with its JSON object alone."


def reader_named(name: str, model: str | None, settings: Settings) -> RemoteJudge:
    """A key of `[judge]` goes only to the address that it was set for."""
    judge = settings.judge
    if name.startswith(("http://", "https://")):
        is_judges = judge.kind == "openai" and judge.url == name.rstrip("/")
        if not (model or is_judges):
            raise UsageError("A server needs --model, with its name for the model.")
        reader = judge if is_judges else changed(RemoteJudge(concurrency=1), {"url": name})
        kind = "openai"
    elif name in _PROGRAMS:
        kind = _PROGRAMS[name]
        reader = judge if judge.kind == kind else RemoteJudge()
    else:
        require_choice("reader", name, (*_PROGRAMS, "judge", "http://…"))
        if judge.kind in ("none", "typesafe"):
            raise UsageError(
                "`[judge]` in memlens.toml names no chat model. Set one, or use claude, codex or openclaw."
            )
        reader, kind = judge, judge.kind
    seconds = settings.reading.timeout_seconds
    return changed(reader, {"kind": kind, "model": model or reader.model, "timeout_seconds": seconds})


def title(reader: RemoteJudge) -> str:
    """Whom the packets go to."""
    route = {"host": "OpenClaw's model", "openai": reader.url, "command": " ".join(reader.command[:1])}
    return " at ".join(filter(None, [reader.model, route.get(reader.kind, reader.kind)]))


def read_with(home: Home, reader: RemoteJudge, due: Due, max_tokens: int, task: Task[Taken]) -> tuple[list[Taken], int]:
    """Return what each packet came to, and the tokens that were sent."""
    hand_out(home, due.packets)
    answers, failures = _ask(home, reader, {name: packet.text for name, packet in due.packets.items()}, task)
    name_of_reader = reader.model or title(reader)
    outcomes = {name: task.failure(name, reason) for name, reason in failures.items()}
    outcomes |= {one.packet: one for one in (task.take(home, answers, name_of_reader) if answers else ())}
    again, spent = {}, sum(packet.tokens for packet in due.packets.values())
    for name in (name for name in answers if outcomes[name].faults):
        prompt = _second_try(due.packets[name].text, answers[name], outcomes[name].faults)
        if spent + estimate_tokens(prompt) <= max_tokens:
            again[name] = prompt
            spent += estimate_tokens(prompt)
    if corrected := _ask(home, reader, again, task)[0]:
        outcomes |= {one.packet: one for one in task.take(home, corrected, name_of_reader) if not one.problem}
    return [outcomes[name] for name in due.packets], spent


def _ask(
    home: Home, reader: RemoteJudge, prompts: Mapping[str, str], task: Task[Taken]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the replies, and why there is none to the others. After two failures in a row nothing more is sent."""
    answers: dict[str, str] = {}
    failures: dict[str, str] = {}
    in_a_row: list[str] = []

    def ask(name: str) -> None:
        try:
            if len(in_a_row) >= 2:
                raise UnavailableError(in_a_row[-1])
            answers[name] = ask_model(reader, home.root, _SYSTEM, prompts[name], task.schema(name))
            in_a_row.clear()
        except UnavailableError as error:
            in_a_row.append(str(error))
            failures[name] = str(error)

    with ThreadPoolExecutor(reader.concurrency) as pool:
        list(pool.map(ask, prompts))
    return answers, failures


def _second_try(packet: str, answer: str, faults: Sequence[str]) -> str:
    listed = "\n".join(f"- {fault}" for fault in faults)
    ask = "Give the whole answer again, with these mended, or without the parts that you cannot mend."
    return f"{packet}\n# Your last answer\n\n{answer}\n\n# What was rejected\n\n{listed}\n\n{ask}\n"
