"""Ask a chat model one thing, by whichever route the settings name."""

from pathlib import Path
from typing import Any

from ...store.server_file import find_server
from ...store.settings.declared import RemoteJudge
from ...store.settings.upgrading import agent_run_by
from .chat import chat
from .claude import ask_claude
from .codex import ask_codex
from .endpoint import UnavailableError, read_key
from .programs import empty_folder, run_program

Schema = dict[str, Any]


def ask_model(settings: RemoteJudge, home: Path, system: str, prompt: str, schema: Schema | None) -> str:
    """Return the reply's text, or raise `UnavailableError`.

    `openai`, `claude` and `codex` hold the reply to `schema`, which must be strict: every property required, and no
    others. `command` and `host` cannot, so `system` must also describe the form, and the caller must check the reply.
    """
    match settings.kind:
        case "openai":
            return _ask_endpoint(settings, home, system, prompt, schema)
        case "claude":
            return ask_claude(settings, system, prompt, schema)
        case "codex":
            return ask_codex(settings, system, prompt, schema)
        case "command":
            return _ask_command(settings, f"{system}\n\n{prompt}\n")
        case "host":
            return _ask_host(settings, home, f"{system}\n\n{prompt}")
        case _:
            raise UnavailableError('This needs a chat model. Set `judge.kind` to "claude", "codex" or "openai".')


def _ask_endpoint(settings: RemoteJudge, home: Path, system: str, prompt: str, schema: Schema | None) -> str:
    body: dict[str, Any] = {
        "model": settings.model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
    }
    if schema:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answers", "strict": True, "schema": schema},
        }
    match chat(settings, body, read_key(settings, home)):
        case {"choices": [{"message": {"content": str(text)}}, *_]}:
            return text
        case _:
            raise UnavailableError(f"{settings.url} did not answer as a chat endpoint does. Check `judge.url`.")


def _ask_command(settings: RemoteJudge, prompt: str) -> str:
    if agent := agent_run_by(settings.command):
        raise UnavailableError(
            f"Run as a command, `{agent}` sends your own files along with the prompt. "
            f'Set `judge.kind = "{agent}"` and remove `judge.command`.'
        )
    with empty_folder() as folder:
        result = run_program(settings.command, prompt, folder, settings.timeout_seconds)
    if result.returncode:
        raise UnavailableError(f"`{settings.command[0]}` exited with {result.returncode}. Run it by hand to see why.")
    return result.stdout


def _ask_host(settings: RemoteJudge, home: Path, prompt: str) -> str:
    """OpenClaw's plugin takes the prompts from `memlens serve`."""
    import httpx

    if not (server := find_server(home)):
        raise UnavailableError("The host's model is reached through `memlens serve`, which is not running.")
    try:
        reply = httpx.post(
            f"{server.url}/v1/host-model/ask",
            json={"prompt": prompt, "seconds": settings.timeout_seconds},
            headers={"Authorization": f"Bearer {server.token}"},
            timeout=settings.timeout_seconds + 5,
            trust_env=False,
        ).json()
    except (httpx.HTTPError, ValueError) as error:
        raise UnavailableError(f"`memlens serve` did not answer ({type(error).__name__}).") from None
    if "error" in reply:
        raise UnavailableError(reply["error"])
    return reply["text"]
