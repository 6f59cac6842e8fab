"""Every setting in `memlens.toml`, with its default and meaning. The settings page is made from these."""

import re
from datetime import date
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from .corpus import Corpus, Section

SKILLS_SUFFIX = "-skills"
CURATED = "curated"
"""The corpus that cards and claims make up."""


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError('expected a time zone such as "Europe/Lisbon"') from None
    return name


def _cron(expression: str) -> str:
    if expression and not re.fullmatch(r"@(hourly|daily|weekly|monthly)|([\w*/,#-]+ +){4}[\w*/,#-]+", expression):
        raise ValueError('expected five cron fields such as "0 * * * *", or "" for no schedule')
    return expression


def _url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+(?:/\S*)?", url):
        raise ValueError("expected an http or https address with no password in it")
    return url.rstrip("/")


def _host_and_port(address: str) -> str:
    match = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", address)
    if not match or not 0 < int(match[1]) < 65536:
        raise ValueError('expected a host and a port such as "10.0.0.5:6379"')
    return address


def corpus_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise ValueError("a corpus name is up to 80 letters, digits, dots, dashes and underscores")
    if name == CURATED:
        raise ValueError("that name is kept for cards and claims")
    return name


class Chunking(Section):
    max_tokens: int = Field(default=256, ge=64, le=8192)
    """The longest chunk, context included. A model with a lower limit lowers it."""


class Endpoint(Section):
    url: Annotated[str, AfterValidator(_url)] | None = None
    """The API's root, such as `http://127.0.0.1:11434/v1`."""
    key_env: str | None = None
    """The environment variable, or the name in a dotenv `key_file`, that holds the key."""
    key_file: str | None = None
    """A file with the key, raw or dotenv, read at each use. If it is missing, no other key is tried."""
    timeout_seconds: float = Field(default=30, gt=0)
    """The longest that one attempt at a call may take."""
    retries: int = Field(default=2, ge=0, le=10)
    """Further attempts after a timeout, a 429 or a 5xx."""
    concurrency: int = Field(default=4, ge=1, le=64)
    """Calls at one time."""


class Embedding(Endpoint):
    model: str = Field(default="intfloat/e5-small-v2", min_length=1)
    """A BERT or RoBERTa sentence encoder: a Hugging Face name or a local folder. With `url`, the server's name for it."""
    query_prefix: str | None = None
    """Put before each query. By default the model's own (`query: ` for e5)."""
    passage_prefix: str | None = None
    """Put before each chunk. By default the model's own (`passage: ` for e5)."""
    threads: int | None = Field(default=None, ge=1)
    """Cores to use for every local model. By default all."""


class Search(Section):
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """A cross-encoder: a Hugging Face name or a local folder. An empty string turns reranking off."""
    rerank_seconds: float = Field(default=2, gt=0)
    """Past this, a search keeps the fused order and says so."""
    log_queries: bool = False
    """Keep each query and its best score in the journal, to learn what memory could not answer."""


class Hints(Section):
    corpora: list[str] = ["*"]
    """The corpora approved for hints. `*` is all of them, and an empty list is none."""
    min_score: float = Field(default=0.5, ge=0, le=1)
    """The lowest search score worth interrupting for."""
    cooldown_turns: int = Field(default=10, ge=0)
    """Turns before an excerpt or a skill can be hinted again in a conversation."""
    deadline_seconds: float = Field(default=3, gt=0)
    """Seconds to wait for hints. After that the turn goes on without any."""
    max_characters: int = Field(default=5000, ge=500)
    """The most that one turn's hints may hold."""


class RemoteJudge(Endpoint):
    kind: Literal["none", "claude", "codex", "openai", "typesafe", "command", "host"] = "none"
    """`claude` and `codex` use that program's login, and `host` OpenClaw's model. `openai` is any chat endpoint, with `url` and `model`."""
    command: list[str] = []
    """For `command`: a program, with its arguments, that reads a prompt and prints the reply. For `claude` and `codex`: their path."""
    reasoning_effort: str | None = None
    """Passed to the model as it is. With Ollama, `none` stops a model from thinking first."""
    model: str | None = None
    """The server's or the program's name for the model."""
    timeout_seconds: float = Field(default=120, gt=0)
    """The longest that one attempt at a call may take."""
    max_calls: int = Field(default=200, ge=0)
    """The most cases that one asset sends in one run. The rest wait for the next."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.kind == "openai" and not (self.url and self.model):
            raise ValueError('kind = "openai" needs `url` and `model`')
        if self.command and not self.command[0]:
            raise ValueError("`command` must start with a program")
        if self.kind == "command" and not self.command:
            raise ValueError('kind = "command" needs `command`')
        return self


JudgedFeature = Literal["audit", "claims", "responses", "people"]
"""The features that ask the local judge first, and the remote one where it is approved."""


class Remote(Section):
    audit: list[str] = []
    """The corpora whose passages the audit may send to the remote judge. Empty keeps a feature local, and `*` is all."""
    claims: list[str] = []
    """The corpora that claim review, `challenge` and maintenance may send to it."""
    responses: list[str] = []
    """The corpora whose exchanges may go to it, for the approved `senders`."""
    people: list[str] = []
    """The corpora whose passages about people may go to it."""
    topics: list[str] = []
    """The corpora whose text the remote chat model may read to word labels."""
    embedding: list[str] = []
    """The corpora that may be sent to `embedding.url`, which must be all of them."""
    reading: list[str] = []
    """The corpora that `memlens verify` may send to its reader, beside an agent's own notes and transcripts. `*` is all."""
    senders: list[str] = []
    """The senders whose exchanges may go to the remote judge: their ids, or names in formats with no ids. `*` is all."""
    every_case: list[JudgedFeature] = []
    """Which of `audit`, `claims`, `responses` and `people` send every case, and not only those on which the local judge abstains."""


class Reading(Section):
    reader: Literal["none", "claude", "codex", "openclaw", "judge"] = "none"
    """Who reads each night while `memlens ui` runs. `judge` is the chat model of `[judge]`."""
    model: str | None = None
    """The reader's name for the model. By default its own choice."""
    packet_tokens: int = Field(default=60_000, ge=8000)
    """The context that one packet and its answer must fit in."""
    max_tokens: int = Field(default=300_000, ge=8000)
    """The most that one command or one night sends to a reader. The rest waits for the next."""
    timeout_seconds: float = Field(default=900, gt=0)
    """The longest that a reader may take over one packet."""
    cron: Annotated[str, AfterValidator(_cron)] = "0 3 * * *"
    """When it reads. An empty string turns this off."""


class _RuleChoice(Section):
    select: list[str] = []
    """Only these rules or kinds are raised. Empty is all."""
    ignore: list[str] = []
    """Rules or kinds that are never raised."""
    protected_paths: list[Annotated[str, Field(min_length=1)]] = []
    """Files or folders, such as `journal/` or `SOUL.md`, that hold no junk or spare copy and that no patch edits."""


class RuleSettings(_RuleChoice):
    """The `[audit]` of a repository's `.memlens.toml`."""

    exclude: list[Annotated[str, Field(min_length=1)]] = []
    """Files or folders in which nothing is raised."""


class RepositorySettings(Section):
    audit: RuleSettings = RuleSettings()


class Audit(_RuleChoice):
    denylist: list[Annotated[str, Field(min_length=2)]] = []
    """Retired strings that should no longer be in memory, matched in any letter case."""


class Responses(Section):
    senders: list[str] = []
    """Audit only these senders, by id or name. Empty is all."""
    chat_types: list[Literal["direct", "group", "channel", "unknown"]] = []
    """Audit only these kinds of chat. Empty is all."""
    lookback_days: int | None = Field(default=None, ge=0, le=36_500)
    """Audit only this far back, apart from days that were backfilled. By default all."""
    sentiment: bool = True
    """Whether to judge annoyance, frustration and intensity."""
    settle_minutes: float = Field(default=30, ge=0, le=100_000)
    """A conversation's last exchange is still open for this long."""
    cron: Annotated[str, AfterValidator(_cron)] = "30 0 * * *"
    """When `memlens ui` audits the day before as a partition. An empty string turns this off."""
    first_day: date = date(2025, 1, 1)
    """The first daily partition."""


class People(Section):
    corpora: list[str] = ["*"]
    """The corpora approved as evidence about people, and for a dossier's citations. `*` is all."""


class Topics(Section):
    min_size: int | None = Field(default=None, ge=2)
    """The fewest distinct chunks in a topic. By default it grows with the corpus."""
    min_samples: int = Field(default=5, ge=1)
    """HDBSCAN's `min_samples`. Higher makes more outliers."""
    selection: Literal["eom", "leaf"] = "eom"
    """HDBSCAN's cluster selection. `leaf` gives finer topics."""
    sample: int = Field(default=20_000, ge=100)
    """The most texts that topics are fitted on. The rest join their nearest topic."""
    seed: int = Field(default=0, ge=0)
    """Seeds every random step."""
    refit_share: float = Field(default=0.05, ge=0)
    """Topics are fitted again when this share of the texts has been added or removed."""


class Vault(Section):
    path: str | None = Field(default=None, min_length=1)
    """A folder to keep linked Markdown notes in. A relative path starts at the home. By default there is no vault."""
    audience: Literal["owner", "shared", "public"] = "owner"
    """It holds only what this audience may see."""
    agent: str | None = None
    """Only this agent's memory. By default all."""
    git: bool = True
    """Whether each publication is a commit, where Git is installed."""


class Schedule(Section):
    cron: Annotated[str, AfterValidator(_cron)] = "0 * * * *"
    """When `memlens ui` runs the whole pipeline. An empty string turns the schedule off."""
    maintenance_cron: Annotated[str, AfterValidator(_cron)] = "30 3 * * *"
    """When it maintains the curated layer. An empty string turns this off."""
    watch: bool = True
    """Whether `memlens ui` indexes sources when they change."""


class Serve(Section):
    idle_minutes: float = Field(default=120, ge=0)
    """`memlens serve` stops after this long without a request. With 0 it never does."""
    watch: bool = True
    """Whether it runs the pipeline when a source changes."""


Guard = Literal["secret", "duplicate", "contradiction", "over_budget", "lost_write", "unsaved_instruction"]


class Hosts(Section):
    guards: Literal["advise", "block", "off"] = "advise"
    """What the checks of an agent's writes do when they find something. A sure secret is refused unless they are off."""
    blocking_guards: list[Guard] = []
    """Guards that block while the others advise, such as `["lost_write"]`."""
    allow_secrets: bool = False
    """Whether an agent may write a secret to memory. It is then advised against, and never refused."""
    capture: Literal["proposals", "cards"] = "proposals"
    """What becomes of a lasting fact that the owner states. What others state is always a proposal."""
    other_projects: bool = False
    """Whether a coding agent's hints and guards also use the memory of other projects."""
    owners: list[str] = []
    """The owner's ids in OpenClaw beside its `commands.ownerAllowFrom`, such as `telegram:1001`, or `CHANNEL:*` for all of one."""
    group_audience: Literal["shared", "public"] = "shared"
    """What a group chat may see."""
    sender_audience: Literal["shared", "public"] = "public"
    """What somebody other than the owner may see in a direct chat."""
    command_allow_list: list[str] = []
    """The senders and chats that may use chat commands. Empty is every direct chat."""

    def blocks(self, guard: str) -> bool:
        if guard == "secret" and self.allow_secrets:
            return False
        return self.guards == "block" or guard in self.blocking_guards


class Alerts(Section):
    enabled: bool = False
    """Whether new personal facts, harmful findings and nudges become alerts."""
    deliver: Literal["manually", "apprise", "openclaw"] = "manually"
    """How they leave. `manually` keeps them for `memlens alerts take`."""
    apprise_env: str = "MEMLENS_APPRISE_URLS"
    """The environment variable that holds Apprise's addresses, which have their passwords in them."""
    to: str | None = Field(default=None, pattern=r"^\w+:\S+$")
    """For `openclaw`: the owner's chat, such as `telegram:1001`."""
    daily_cap: int = Field(default=5, ge=0)
    """The most alerts that are sent in a day for one agent, nudges apart."""
    min_harm: float = Field(default=25, ge=0)
    """The `harm` from which a new sure finding is an alert."""
    daily_nudges: int = Field(default=1, ge=0)
    """The most nudges that are sent in a day for one agent."""
    nudge_cooldown_days: int = Field(default=14, ge=1)
    """Days before the same topic is nudged about again."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.deliver == "openclaw" and not self.to:
            raise ValueError('deliver = "openclaw" needs `to`')
        return self


# The share of the way to a reaction's feeling that the mood moves, and the hours in which it falls by half.
_TEMPERAMENTS = {"balanced": (0.3, 12), "warm": (0.4, 24), "cool": (0.2, 6), "fiery": (0.6, 4), "stoic": (0.08, 8)}


class Mood(Section):
    enabled: bool = False
    """Whether each agent's mood is derived from its conversations, and stamped on new cards."""
    temperament: Literal["balanced", "warm", "cool", "fiery", "stoic"] = "balanced"
    """Sets the next two: `balanced` 0.3 and 12, `warm` 0.4 and 24, `cool` 0.2 and 6, `fiery` 0.6 and 4, `stoic` 0.08 and 8."""
    swing: float | None = Field(default=None, gt=0, le=1)
    """Your own figure for how far: the share of the way to a reaction's feeling that the mood moves."""
    half_life_hours: float | None = Field(default=None, gt=0)
    """Your own figure for how long."""
    in_hints: bool = False
    """Whether hints say what the mood is, when it is not calm."""
    boosts_search: bool = False
    """Whether search slightly prefers what was written in a like mood."""
    slows_decay: bool = False
    """Whether a card that is written in an intense mood decays up to half as fast."""

    @property
    def dynamics(self) -> tuple[float, float]:
        swing, hours = _TEMPERAMENTS[self.temperament]
        return self.swing or swing, self.half_life_hours or hours


class Fetch(Section):
    allow_agents: bool = False
    """Whether an agent that may write may also fetch public pages."""
    max_megabytes: float = Field(default=10, gt=0, le=25)
    """The largest page or PDF."""
    seconds: float = Field(default=30, gt=0)
    """The longest that one fetch may take."""
    max_redirects: int = Field(default=5, ge=0)
    """The most redirects that it follows."""


class Run(Section):
    lock_wait_seconds: float = Field(default=600, ge=0)
    """How long a run waits for another one to finish."""
    keep_snapshots: int = Field(default=2, ge=2)
    """Published snapshots to keep, the current one included."""
    keep_runs: int = Field(default=500, ge=1)
    """Finished runs to keep in Dagster's history."""


class Ray(Section):
    address: Annotated[str, AfterValidator(_host_and_port)] | None = None
    """The head of a Ray cluster, such as `10.0.0.5:6379`. Runs then send it text to embed and judge. Needs the `ray` extra."""
    wait_seconds: float = Field(default=300, gt=0)
    """A run fails when the cluster finishes nothing for this long."""


class Settings(Section):
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    """The zone of dates and times that name none, and of the schedule."""
    corpora: dict[Annotated[str, AfterValidator(corpus_name)], Corpus] = {}
    chunking: Chunking = Chunking()
    embedding: Embedding = Embedding()
    search: Search = Search()
    hints: Hints = Hints()
    judge: RemoteJudge = RemoteJudge()
    remote: Remote = Remote()
    reading: Reading = Reading()
    audit: Audit = Audit()
    topics: Topics = Topics()
    responses: Responses = Responses()
    people: People = People()
    vault: Vault = Vault()
    schedule: Schedule = Schedule()
    serve: Serve = Serve()
    hosts: Hosts = Hosts()
    alerts: Alerts = Alerts()
    mood: Mood = Mood()
    fetch: Fetch = Fetch()
    run: Run = Run()
    ray: Ray = Ray()
