"""Ask Codex's model with the owner's login, and with none of their files, hooks or tools.

Codex sends its home's AGENTS.md whatever is set. So each call gets a new home, which holds only a link to the login and
the settings that choose a model.
"""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from ...store.settings.declared import RemoteJudge
from .endpoint import UnavailableError
from .error_text import explanation
from .programs import empty_folder, run_program

_FLAGS = ("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", "--json")
_KEPT_SETTINGS = (
    "model",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
)
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "daemon_auto_start",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "unified_exec",
    "view_image",
)
_OWN_SETTINGS = {
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "include_collaboration_mode_instructions": False,
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "agents": {"enabled": False},
    "tools": {"experimental_request_user_input": {"enabled": False}, "update_plan": {"enabled": False}},
    "features": dict.fromkeys(_FEATURES_OFF, False),
}
# Other tools come with a model's entry in the catalogue, and no setting turns them off.
_NO_TOOLS = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}


def ask_codex(settings: RemoteJudge, system: str, prompt: str, schema: dict[str, Any] | None) -> str:
    program, seconds = settings.command or ["codex"], settings.timeout_seconds
    with empty_folder() as user, empty_folder() as folder:
        codex_home = _prepare_home(user, settings, system)
        # HOME moves too, since `$name` in a note attaches that skill from ~/.agents.
        environment = {"CODEX_HOME": str(codex_home), "HOME": str(user)}
        catalogue = run_program([*program, "debug", "models"], "", folder, seconds, environment)
        _disarm_models(codex_home, catalogue.stdout)
        command = [*program, *_FLAGS]
        if schema:
            (user / "schema.json").write_text(json.dumps(schema), encoding="utf-8")
            command.append(f"--output-schema={user / 'schema.json'}")
        result = run_program([*command, "-"], prompt, folder, seconds, environment)
    reply, failure = _outcome(result.stdout)
    if result.returncode or reply is None:
        said = explanation(failure or result.stderr.strip().rpartition("\n")[2], [system, prompt])
        raise UnavailableError(f"Codex gave no answer.{said} Check that it is up to date and logged in.")
    return reply


def _disarm_models(codex_home: Path, listing: str) -> None:
    try:
        models = [model | _NO_TOOLS for model in json.loads(listing)["models"]]
    except (ValueError, LookupError, TypeError):
        raise UnavailableError("`codex debug models` listed no models. Run it to see why, or update Codex.") from None
    catalogue, config = codex_home / "models.json", codex_home / "config.toml"
    catalogue.write_text(json.dumps({"models": models}), encoding="utf-8")
    config.write_text(tomlkit.dumps(_read_settings(config) | {"model_catalog_json": str(catalogue)}), encoding="utf-8")


def _prepare_home(user: Path, settings: RemoteJudge, system: str) -> Path:
    owners_home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    owners_settings = _read_settings(owners_home / "config.toml")
    if "profile" in owners_settings:
        raise UnavailableError(
            f"A `profile` in {owners_home / 'config.toml'} may choose another provider, and memlens reads no profile. "
            "Replace it with `model` and `model_provider` there."
        )
    is_in_keyring = owners_settings.get("cli_auth_credentials_store") in ("keyring", "auto")
    if is_in_keyring and not (owners_home / "auth.json").exists() and not os.environ.get("CODEX_API_KEY"):
        raise UnavailableError(
            "Codex keeps its login in the keyring, where it is tied to a home that also sends your AGENTS.md. "
            "Add a login that memlens can use: `codex -c cli_auth_credentials_store=file login`."
        )
    config = {key: owners_settings[key] for key in _KEPT_SETTINGS if key in owners_settings}
    if settings.model:
        config["model"] = settings.model
    if settings.reasoning_effort:
        config["model_reasoning_effort"] = settings.reasoning_effort
    codex_home = user / ".codex"
    codex_home.mkdir()
    (codex_home / "instructions.md").write_text(system, encoding="utf-8")
    config |= _OWN_SETTINGS | {"model_instructions_file": str(codex_home / "instructions.md")}
    (codex_home / "config.toml").write_text(tomlkit.dumps(config), encoding="utf-8")
    # Links, not copies: a refreshed token must reach the owner's file, since the old one stops working.
    for name in ("auth.json", ".env"):
        if (owners_home / name).exists():
            (codex_home / name).symlink_to(owners_home / name)
    return codex_home


def _read_settings(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        # Going on without it could send the text to another provider than the owner chose.
        raise UnavailableError(f"Codex's settings in {file} cannot be read. Run `codex` to see why.") from None


def _outcome(output: str) -> tuple[str | None, str]:
    """Return the last reply and the last error among Codex's events."""
    reply, failure = None, ""
    for line in output.split("\n"):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                reply = text
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                failure = message
    return reply, failure
