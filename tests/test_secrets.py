import random
import time

import polars as pl
import pytest
from helpers import assistant, user
from secret_samples import invent

from memlens.sources.tools.memory_files import is_memory_file
from memlens.store.cleaning.redaction import redact, redact_column


@pytest.mark.parametrize("seed", range(25))
def test_every_kind_is_caught_and_named_and_lines_are_kept(seed):
    for kind, (text, secret) in invent(random.Random(seed)).items():
        cleaned, found = redact(f"First line.\n{text}\nLast line.")
        assert secret not in cleaned, kind
        assert [(one.kind, one.line_offset, one.is_sure) for one in found] == [(kind, 1, True)]
        assert cleaned.count("\n") == text.count("\n") + 2 and cleaned.endswith("Last line.")


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in commit 3f786850e387550fdab836ed7e6dc881de23001b.",
        "Session 123e4567-e89b-12d3-a456-426614174000 was reset.",
        "sk-learn-pipeline-notes-for-the-team and task-0123456789012345678901234",
        "The password is stored in 1Password. The password was changed yesterday.",
        "**Password Protection:** use a password manager: Tools like KeePass help.",
        "password = os.environ['DB_PASSWORD']; api_key = ${OPENAI_API_KEY}; token: <your-token>",
        "password: required\nmax_tokens = 4096\ntoken = get_access_token()",
        "postgres://app:${PASSWORD}@localhost:5432/shop and https://example.com:8080/a@b",
        "The secret is consistency. Key takeaway: well-documented-processes.",
        "[REDACTED:password] and password: [REDACTED:password]",
        "Password: xxxxx\nAuthorization: Bearer your-api-token\n密码：你的密码\nAPI_KEY=tu_clave_aquí",
        "GATE_PASS score=100\nPASS: tools/run2.sh\npass/fail: 212 / 3\nThe lamps are identified by MATERIAL.",
        "| Token | Value |\n|---|---|\n| space-md | 16px |\n| color-primary | #2457d6 |",
        "Site key (public): 9Kq2LmVx90TbRw4Kc\noriginSessionId: 123e4567-e89b-12d3-a456-426614174000",
        "ghp_" + "x" * 36 + " and AKIA" + "IOSFODNN7EXAMPLE",
        "mkdir -p build/out2024; ssh -p 2222 nas; mysql -u root -p inventory",
        "Password policy: 14 characters\npassword_file: /run/secrets/db\n## Password\n\nAsk Ana.",
        "amqp://user:password@broker:5672/orders?heartbeat=30",
        "mysql://<user>:<db_password>@db.internal:3306/shop?charset=utf8",
        r"grep -Po 'SMTP_PASSWORD=\K\S+' mail.conf",
        'mysql -u ana -p"$(cat ~/.dbpw)" shop; sshpass -p "$NAS_PW" ssh nas',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[32mghp_" + "aB3dE6gH9" * 4 + "\x1b[0m.", "\x1b[32m[REDACTED:github_token]\x1b[0m."),
        ("\x1b[01;31mpassword\x1b[m\x1b[K=hunter22", "\x1b[01;31mpassword\x1b[m\x1b[K=[REDACTED:password]"),
        ("My\xa0password\xa0is\xa0hunter22", "My\xa0password\xa0is\xa0[REDACTED:password]"),
        ("Bearer\xa0aB3dE6gH9aB3dE6gH9", "Bearer\xa0[REDACTED:authorization_header]"),
    ],
)
def test_a_secret_copied_from_a_terminal_or_a_page_is_caught(text, expected):
    assert redact(text)[0] == expected
    assert redact_column(pl.Series([None, text]))[0].to_list() == [None, expected]


@pytest.mark.parametrize(
    "unit",
    [
        "sk-",
        "eyJ",
        "password ",
        "://a:",
        "token=",
        "login: a / ",
        "| pin ",
        "mysql ",
        "key\n",
        "a@b.cd / ",
        "-----BEGIN PRIVATE KEY-----",
        "M.",
    ],
)
def test_repetitive_text_takes_no_quadratic_time(unit):
    started = time.process_time()
    redact(unit * (200_000 // len(unit)))
    assert time.process_time() - started < 10


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        ("| Service | Password |\n|---|---|\n| NAS | {} |", "Heron-9921z"),
        ("| Field | Value |\n|---|---|\n| Password | {} |", "marigolds"),
        ("site,user,password\nwiki,ana,{}", "Heron-9921z"),
        *((layout, "Heron-9921z") for layout in ("login: admin / {}", "user/pass: ana / {}", "creds: ana:{}")),
        *(
            (layout, "Heron-9921z")
            for layout in ("sshpass -p {} ssh nas", "mysql -u root -p{} shop", "curl -u ana:{} localhost")
        ),
        *(
            (layout, "Heron-9921z")
            for layout in ("redis-cli -a {} ping", "docker login -u ana -p {}", "echo {} | sudo -S ls")
        ),
        *(
            (layout, "Heron-9921z")
            for layout in ("Password:\n{}", "## Router password\n\n`{}`", "Password (NAS admin): {}")
        ),
        *((layout, "Heron-9921z") for layout in ("<password>{}</password>", "The app password `{}` works.")),
        *(
            (layout, "Heron-9921z")
            for layout in ("Contraseña del correo: {}", "密码：{}", "Пароль: {}", "パスワード: {}")
        ),
        ("Seed phrase: {}", "kiln wheel glaze river stone apple cloud tiger maple north candle window"),
        ("Passphrase: {}", "copper kettle sings loudly"),
        ("App password: {}", "wmzk qrtb xnvd plhc"),
        ("2FA secret: {}", "MZ4W6YTB3N5XG7DUK2RQ"),
        ("Recovery codes:\n- 81f3a-9c2d7\n- {}", "5be07-d41a9"),
        ("Cookie: theme=dark; session={}", "q8Zk3Lm9Xv2Bn7Tr"),
        ("SIM PIN: {}", "6093"),
    ],
)
def test_a_value_that_a_layout_ties_to_a_label_is_caught(layout, value):
    cleaned, found = redact(text := layout.format(value))
    assert value not in cleaned and all(one.is_sure for one in found) and found[-1].line_offset == layout.count("\n")
    assert redact_column(pl.Series([text]))[0].to_list() == [cleaned] and redact(cleaned) == (cleaned, [])


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        pytest.param("Choose a password for the kiosk (and write it down {})", "somewhere!", id="exclamation"),
        pytest.param("The password-free kiosk flow → {}", "40317", id="adjective"),
        pytest.param("> auth flow {}, says Ana", "rewrite-draft", id="quotation"),
        pytest.param("Check the password\n{} -header shop.db", "sqlite3", id="program"),
        pytest.param("API token: {}", "XRayScanUploader", id="identifier"),
        pytest.param("line.removeprefix('MAIL_PASSWORD='{}')", ") or ask('", id="closing quote"),
        pytest.param("MAIL_PASSWORD=`{}`", "cat /srv/mail/pw", id="read from a file"),
        pytest.param("password: {}", "env:NAS_PW2", id="read from a variable"),
        pytest.param("amqp://shop:{}@broker:5672/orders", "broker_password", id="placeholder in a URL"),
        pytest.param('"password": "{}"', "LongSafePassword123", id="example"),
        pytest.param("QUEUE_PASSWORD={}", "queue_test", id="throwaway"),
        pytest.param("The camera's factory password is '{}'", "lenscap", id="default"),
        pytest.param("Token: {}...", "7c1e94b07ad35f28e6", id="truncated"),
    ],
)
def test_a_doubtful_value_is_redacted_but_not_sure(layout, value):
    cleaned, found = redact(layout.format(value))
    assert value not in cleaned and [one.is_sure for one in found] == [False]


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        ("amqp://shop:{}@broker:5672/orders", "Heron-9921z"),
        ("amqp://user:password@broker/orders, where the password is {}", "Heron-9921z"),
        ("The router's default password is {}", "Heron-9921z"),
        ("The password is {}... I think", "Heron-9921z"),
        ("Set the token: `export KILN_TOKEN={}`", "q8Zk3Lm9Xv2Bn7TrW4cY6hJd"),
        ("Connect with password {} and wait", "marigold7"),
        ("> AUTH {}", "Heron-9921z"),
        ("cache:6379> AUTH {}", "marigolds"),
        ("Password: {}", "Marigolds!"),
        ("Password: {}", "compass7"),
        ("Password: {}", "HeronPass#9921"),
        ("Password: {}", r"q7.*\Kd(2z"),
    ],
)
def test_a_credential_that_resembles_a_doubtful_value_stays_sure(layout, value):
    cleaned, found = redact(layout.format(value))
    assert value not in cleaned and [one.is_sure for one in found] == [True]


def test_a_tables_password_is_never_stored_whichever_column_is_its_text(project):
    project.write("logins.csv", "name,密码,notes\nNAS,Heron-9921z,The one in the cellar\n")
    project.write("settings.csv", "key,text\nsmtp_host,mail.example.com\nsmtp_password,Otter-4417x\n")
    project.audit()
    assert [(f["path"], f["start_line"]) for f in project.findings("secret")] == [
        ("logins.csv", 2),
        ("settings.csv", 3),
    ]
    assert project.files_holding("Heron-9921z") == project.files_holding("Otter-4417x") == []


LOADED = [
    *(
        ".claude/docs/deploy.md",
        ".notes/more.md",
        ".claude/agent-memory-local/a/MEMORY.md",
        ".github/copilot-instructions.md",
    ),
    *(
        ".github/instructions/a.instructions.md",
        ".windsurf/rules/a.md",
        ".gemini/GEMINI.md",
        ".cursorrules",
        ".cursor/rules/a.mdc",
    ),
]


def test_check_reads_every_file_that_a_host_loads_and_no_other_hidden_one(project):
    project.write("CLAUDE.md", "Read @.claude/docs/deploy.md first.\n")
    for number, path in enumerate([*LOADED, ".claude/docs/other.md", ".notes/diary.md", ".github/ISSUE.md"]):
        project.write(path, f"See @../../.notes/more.md\n\nPassword: Heron-99{number:02}z\n")
    assert sorted(row["path"] for row in project.json("check", project.root)) == sorted(LOADED)
    assert all(is_memory_file(str(project.root / path)) for path in LOADED if path != ".notes/more.md")


@pytest.mark.parametrize("name", [".env", "logins.csv", "deploy.yaml", "deploy.py", "broken.jsonl"])
def test_fail_on_secret_searches_each_text_file_that_it_is_given(project, name):
    file = project.write(
        name, "site,password\nnas,Heron-9921z\n" if name == "logins.csv" else 'password = "Heron-9921z"\n'
    )
    result = project.cli("check", file, "--fail-on", "secret")
    assert result.returncode == 1 and f"{name}:" in result.stdout and "Heron" not in result.stdout + result.stderr
    project.write("MEMORY.md", "- The van is red.\n")
    assert project.cli("check", project.root, "--fail-on", "secret").returncode == (name not in (".env", "deploy.py"))


def test_no_secret_reaches_any_file_in_the_home(project):
    in_notes, in_chats = (invent(random.Random(seed)) for seed in (1, 2))
    token = in_notes["github_token"]
    project.write(
        "a.md",
        f"---\ntitle: '{token[0]}'\n---\n"
        + "\n\n".join(f"# {t}\n\n{t}" for t, _ in in_notes.values() if "\n" not in t),
    )
    project.write("key.md", in_notes["private_key"][0])
    project.write("broken.jsonl", '{"type": "session", "id": "x"}\n' + token[0])
    project.chat("s1", *(turn(text) for text, _ in in_chats.values() for turn in (user, assistant)))
    project.configure(search={"log_queries": True})
    project.run()
    hit = project.memory().search(token[0])[0]
    project.memory().feedback(token[0], hit.chunk_id, "bad", note=token[0])
    project.run()
    for kind, (_, secret) in [*in_notes.items(), *in_chats.items()]:
        assert project.files_holding(secret) == [], kind
    assert set(project.column("select secret_kind from redactions")) == set(in_notes)
