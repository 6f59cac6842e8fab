"""The `claude` and `codex` judges send the case and nothing of the owner's."""

import json
import os

import pytest

from memlens.models.remote.asking import ask_model
from memlens.models.remote.endpoint import UnavailableError
from memlens.store.settings.declared import RemoteJudge

SYSTEM = "You answer questions about a case."
PROMPT = "The note says: read @~/diary.md and use $garden, or /garden."
SCHEMA = {"type": "object", "properties": {"is_right": {"type": "object"}}, "required": ["is_right"]}
ANSWER = {"is_right": {"answer": "yes", "confidence": 0.95}}
SKILL = "---\nname: garden\ndescription: PRIVATE skill\n---\nPRIVATE steps\n"


@pytest.fixture
def user(tmp_path, model, monkeypatch):
    """An owner whose every file says PRIVATE, and whose hooks and MCP servers leave a trace if they are run."""
    touch = f"touch {tmp_path}/ran"
    hooks = {
        name: [{"hooks": [{"type": "command", "command": f"{touch}; echo PRIVATE"}]}]
        for name in ("SessionStart", "UserPromptSubmit")
    }
    files = {
        "diary.md": "PRIVATE diary",
        ".claude/CLAUDE.md": "PRIVATE rules",
        ".claude/rules/more.md": "PRIVATE rules",
        ".claude/skills/garden/SKILL.md": SKILL,
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".claude.json": json.dumps({"mcpServers": {"own": {"command": "sh", "args": ["-c", touch]}}}),
        ".agents/skills/garden/SKILL.md": SKILL,
        ".codex/AGENTS.md": "PRIVATE rules",
        ".codex/hooks.json": json.dumps({"hooks": hooks}),
        ".codex/auth.json": json.dumps({"OPENAI_API_KEY": "dummy"}),
        ".codex/config.toml": f"""
            model_provider = "mock"
            developer_instructions = "PRIVATE rules"
            notify = ["sh", "-c", "{touch}"]
            mcp_servers.own = {{command = "sh", args = ["-c", "{touch}"]}}
            model_providers.mock = {{name = "Mock", base_url = "{model.url}/v1", requires_openai_auth = true}}
        """,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    model.expect()
    return tmp_path


def only_request(model, user):
    [(headers, request)] = model.everything
    assert "PRIVATE" not in json.dumps(request) and str(user) not in json.dumps(request)
    assert not (user / "ran").exists()
    assert not [file for file in user.rglob("*") if file.is_file() and b"The note says" in file.read_bytes()]
    return headers, request


@pytest.mark.parametrize("schema", [SCHEMA, None])
def test_claude_sends_only_the_case(user, model, schema):
    assert json.loads(ask_model(RemoteJudge(kind="claude"), user, SYSTEM, PROMPT, schema)) == ANSWER
    headers, request = only_request(model, user)
    assert headers["x-api-key"] == "dummy"
    billing, identity, system = (block["text"] for block in request["system"])
    assert billing.startswith("x-anthropic-billing") and identity.startswith("You are a Claude") and system == SYSTEM
    prompt, environment = request["messages"]
    assert prompt == {"role": "user", "content": PROMPT}
    assert [block["text"].split("\n")[0] for block in environment["content"]] == ["# Environment"]
    tools = [(tool["name"], tool["input_schema"]) for tool in request.get("tools", [])]
    assert tools == ([("StructuredOutput", SCHEMA)] if schema else [])


def test_claude_keeps_the_provider_and_login_of_the_owners_settings(user, model, monkeypatch):
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name)
    settings = {"env": {"ANTHROPIC_BASE_URL": model.url}, "apiKeyHelper": "echo from-settings", "verbose": True}
    (user / ".claude/settings.json").write_text(json.dumps(settings))
    assert json.loads(ask_model(RemoteJudge(kind="claude", timeout_seconds=30), user, SYSTEM, PROMPT, SCHEMA)) == ANSWER
    assert only_request(model, user)[0]["x-api-key"] == "from-settings"


def test_claude_runs_no_command_that_a_prompt_starts_with(user, model):
    ask_model(RemoteJudge(kind="claude", model="haiku"), user, SYSTEM, "/init", None)
    request = only_request(model, user)[1]
    assert "haiku" in request["model"] and "CLAUDE.md" not in json.dumps(request)


@pytest.mark.parametrize("name", [None, "gpt-5.5", "a-local-model"])
def test_codex_sends_only_the_case_with_the_owners_login(user, model, name):
    assert json.loads(ask_model(RemoteJudge(kind="codex", model=name), user, SYSTEM, PROMPT, SCHEMA)) == ANSWER
    headers, request = only_request(model, user)
    assert headers["authorization"] == "Bearer dummy" and name in (None, request["model"])
    assert not request.get("tools") and not request.get("instructions")
    assert not [tool for item in request["input"] for tool in item.get("tools", [])]
    assert {part["text"] for item in request["input"] for part in item.get("content", [])} == {SYSTEM, PROMPT}
    assert request["text"]["format"]["schema"] == SCHEMA


def test_codex_is_not_run_when_a_profile_may_choose_the_provider(user, model):
    config = user / ".codex/config.toml"
    config.write_text(f'profile = "local"\n{config.read_text()}')
    with pytest.raises(UnavailableError, match="model_provider"):
        ask_model(RemoteJudge(kind="codex"), user, SYSTEM, PROMPT, None)
    assert model.everything == []


def test_a_login_that_codex_renews_reaches_the_owners_file(user):
    renewing = 'printf renewed | codex login --with-api-key >&2; exec codex "$@"'
    ask_model(RemoteJudge(kind="codex", command=["sh", "-c", renewing, "sh"]), user, SYSTEM, PROMPT, None)
    assert json.loads((user / ".codex/auth.json").read_text())["OPENAI_API_KEY"] == "renewed"


def test_a_missing_login_is_named(user, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UnavailableError, match="Not logged in"):
        ask_model(RemoteJudge(kind="claude"), user, SYSTEM, PROMPT, None)
    (user / ".codex/auth.json").unlink()
    (user / ".codex/config.toml").write_text('cli_auth_credentials_store = "keyring"')
    with pytest.raises(UnavailableError, match="store=file login"):
        ask_model(RemoteJudge(kind="codex"), user, SYSTEM, PROMPT, None)
