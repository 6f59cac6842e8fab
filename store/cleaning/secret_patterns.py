"""What secrets look like.

Each pattern has cues: lower-case text that any match contains. Most text has none, and is never searched.
Where a pattern has a group named `secret`, only that group is redacted.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class SecretPattern:
    kind: str
    cues: tuple[str, ...]
    regex: re.Pattern[str]
    confirms: Callable[[re.Match[str]], bool] = lambda match: True
    screen: str | None = None
    """Where the cues are common: a regex in Polars's dialect that any match contains."""
    lead: int | None = None
    """The most characters by which a match starts before a cue. If given, it is tried only at those places."""


# The start of a word, or just after an escaped line break inside JSON.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
_URL_SAFE = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
_QUOTE = r"""\\{0,3}["'`“”‘’]"""
_PLACEHOLDER = re.compile(
    r"[$%{<\[(*•…/~]|\.\.\.|x{4}|(?:your|my|the|some|example|sample|dummy|fake|test)[-_]?(?:api|key|token|secret|pass)"
    r"|(?:password|passwd|pass|pwd|secret|token|changeme|redacted|none|null|true|false|string|required)$"
    r"|(?:process\.env|os\.environ|os\.getenv|self|this|config|settings|req|request|args|env)[.\[(]",
    re.IGNORECASE,
)
_NAME_IN_CODE = re.compile(r"[A-Z]+(?:_[A-Z]+)+|[a-z]+(?:[_.][a-z]+)+|[a-z]+(?:[A-Z][a-z]+)+|[\w.]+[(\[].*")
_DATE_OR_SPAN = re.compile(r"\d{4}-\d\d-\d\d\S*|\d{1,3}\+?-?[a-z]+(?:-[a-z]+)?|https?://\S+|\d{1,3}[-–]\d{1,3}")
_HASH_NAMES = re.compile(r"(?:sha-?\d+|bcrypt|argon2\w*|pbkdf2|md5|aes-?\d*|base64|utf-?8|1password|2fa)\b", re.I)
# Words that follow "password:" in forms, errors and advice.
_PROSE_START = re.compile(r"[^\W\d_]+(?:[-'’/][^\W\d_]+)?[:?!*]*")


def _is_random(match: re.Match[str]) -> bool:
    """Rules out slugs such as `sk-learn-pipeline-notes` that share a provider's prefix."""
    tail = match[0][4:]
    return bool(re.search(r"\d", tail) or (re.search(r"[A-Z]", tail) and re.search(r"[a-z]", tail))) and (
        len(set(tail)) > 4
    )


def _is_real(match: re.Match[str]) -> bool:
    return not _PLACEHOLDER.match(match["secret"])


def _is_credential(match: re.Match[str]) -> bool:
    value = match["secret"]
    is_mixed = re.search(r"\d", value) or (len(value) >= 16 and re.search(r"[a-z]", value) and not value.islower())
    return bool(is_mixed) and _is_real(match) and not _NAME_IN_CODE.fullmatch(value) and not _is_ordinary(value)


def _is_ordinary(value: str) -> bool:
    return bool(_DATE_OR_SPAN.fullmatch(value) or _HASH_NAMES.match(value))


def _is_password(match: re.Match[str]) -> bool:
    value = match["secret"]
    if re.match(r"\$\{|\$[A-Za-z_]+$|\$\(", value) or (not _is_real(match) and value[0] not in "$%*"):
        return False
    if _is_ordinary(value) or len(set(value)) < 3 or not re.search(r"[^\W_]", value):
        return False
    if match["link"].isspace():
        return bool(re.search(r"\d", value) and re.search(r"[^\W\d]", value)) and len(value) >= 6
    if match["quote"]:
        return True
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[\w.]+[(\[].*|.*(?:pass(?:word|wd)?|pwd)", value, re.IGNORECASE):
        return bool(re.search(r"\d", value)) and "(" not in value
    if not _PROSE_START.fullmatch(value) or re.search(r"[a-z][A-Z]", value):
        return True
    # A plain word counts only where nothing else could be meant: `PASSWORD=word`, or alone after a colon.
    rest = match.string[match.end() : match.end() + 2]
    ends_line = rest[:1] in ("", "\n") and len(value) >= 6 and value.islower()
    return match["link"] == "=" or (match["link"].strip(" *") == ":" and ends_line)


def _token(kind: str, cues: str, body: str, is_common: bool = False) -> SecretPattern:
    return SecretPattern(
        kind, tuple(cues.split()), re.compile(_START + body), _is_random, body if is_common else None, lead=3
    )


def _hook(kind: str, cue: str, rest: str) -> SecretPattern:
    return SecretPattern(kind, (cue,), re.compile(re.escape(cue) + rest))


_PASSWORD_WORD = r"(?:pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pw)|(?<=_)pass|mot de passe|contraseña)"
_KEY_WORD = (
    r"(?:(?:api|access|secret|private|auth|account|license|signing|encryption|master|client|app)[ _-]?key"
    r"|token|secret|credentials?|(?<=_)key)"
)
_ASSIGNED = rf"(?:{_QUOTE})?(?:\*\*)?[ \t]{{0,8}}(?::=|=>|=|:)(?:\*\*)?[ \t]{{0,8}}"
_SAID = (
    r"(?: (?:for|to|of|on|at|in) [^\n:=]{1,50}?)?"
    r"(?: (?:is|was|ist|est|es)(?: (?:now|still|set to|changed to|reset to))?:?| (?:changed |set |reset )?to|:| [-–—→])"
    r" +| +"
)
# Counting to 50 would multiply the states of a screen.
_SAID_LOOSELY = _SAID.replace("{1,50}?", "+")

# Specific kinds come first: where two overlap, the first names the secret.
PATTERNS = (
    SecretPattern(
        "private_key",
        ("private key",),
        re.compile(
            r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:(?!-----BEGIN).){0,20000}?-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"|(?:(?:[\s>]|\\[nr]){1,20}[A-Za-z0-9+/=]{16,})+)",
            re.DOTALL,
        ),
    ),
    _token("anthropic_key", "sk-ant-", rf"sk-ant-{_URL_SAFE}{{20,}}"),
    _token("openrouter_key", "sk-or-", rf"sk-or-{_URL_SAFE}{{20,}}"),
    _token(
        "openai_key",
        "sk-",
        rf"sk-(?:(?:proj|svcacct|admin)-{_URL_SAFE}{{20,}}|{_URL_SAFE}{{0,12}}{_ALNUM}{{20}}{_URL_SAFE}*)",
        is_common=True,
    ),
    _token("stripe_key", "k_live_ k_test_ whsec_", rf"(?:[sr]k_(?:live|test)_|whsec_){_ALNUM}{{16,}}"),
    _token("github_token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]_|github_pat_)\w{20,}"),
    _token("gitlab_token", "glpat- gldt- glrt- glptt-", rf"gl(?:pat|dt|rt|ptt)-{_URL_SAFE}{{20,}}(?:\.\w+)*"),
    _token("slack_token", "xox xapp-", r"(?:xox[abeoprs]|xapp)[.-][A-Za-z0-9.%-]{10,}[A-Za-z0-9]"),
    SecretPattern(
        "aws_access_key",
        ("akia", "asia"),
        re.compile(rf"{_START}A[KS]IA[A-Z0-9]{{16}}(?![A-Za-z0-9])"),
        screen="A[KS]IA[A-Z0-9]",
    ),
    _token("google_api_key", "aiza", rf"AIza{_URL_SAFE}{{30,}}"),
    _token("google_oauth", "gocspx- ya29. 1//0", rf"(?:GOCSPX-|ya29\.|1//0)[\w.-]{{20,}}{_URL_SAFE}"),
    _token("huggingface_token", "hf_", rf"hf_{_ALNUM}{{30,}}"),
    _token("npm_token", "npm_", rf"npm_{_ALNUM}{{30,}}"),
    _token("pypi_token", "pypi-age", rf"pypi-AgE{_URL_SAFE}{{30,}}"),
    _token("sendgrid_key", "sg.", rf"SG\.{_URL_SAFE}{{16,}}\.{_URL_SAFE}{{16,}}"),
    SecretPattern("twilio_key", ("sk",), re.compile(rf"{_START}SK[0-9a-f]{{32}}(?!{_ALNUM})"), screen="SK[0-9a-f]{8}"),
    _token("mailgun_key", "key-", r"key-[0-9a-z]{32}\b"),
    SecretPattern("mailchimp_key", ("-us",), re.compile(rf"{_START}[0-9a-f]{{32}}-us\d\d?\b"), screen=r"[0-9a-f]-us\d"),
    _token("digitalocean_token", "_v1_", r"do[opr]_v1_[0-9a-f]{40,}"),
    _token("shopify_token", "shpat_ shpss_ shpca_ shppa_", r"shp(?:at|ss|ca|pa)_[0-9a-fA-F]{32}"),
    _token("square_token", "sq0", rf"sq0(?:atp|csp)-{_URL_SAFE}{{20,}}"),
    _token("groq_key", "gsk_", rf"gsk_{_ALNUM}{{30,}}"),
    _token("xai_key", "xai-", rf"xai-{_ALNUM}{{40,}}"),
    _token("perplexity_key", "pplx-", rf"pplx-{_ALNUM}{{30,}}"),
    _token("replicate_token", "r8_", rf"r8_{_ALNUM}{{30,}}"),
    _token("elevenlabs_key", "sk_", rf"sk_{_ALNUM}{{32,}}"),
    _token("tavily_key", "tvly-", rf"tvly-{_URL_SAFE}{{24,}}"),
    _token("pinecone_key", "pcsk_", r"pcsk_\w{30,}"),
    _token("langsmith_key", "lsv2_", r"lsv2_\w{30,}"),
    _token("nvidia_key", "nvapi-", rf"nvapi-{_URL_SAFE}{{30,}}"),
    _token("notion_token", "ntn_ secret_", rf"(?:ntn|secret)_{_ALNUM}{{40,}}"),
    _token("linear_key", "lin_api_", rf"lin_api_{_ALNUM}{{30,}}"),
    _token("atlassian_token", "atatt", r"ATATT[\w=-]{30,}"),
    _token("databricks_token", "dapi", r"dapi[0-9a-f]{32}(?:-\d)?"),
    _token("supabase_token", "sbp_ sb_secret_", rf"(?:sbp|sb_secret)_{_URL_SAFE}{{24,}}"),
    _token("tailscale_key", "tskey-", r"tskey-[A-Za-z0-9-]{20,}"),
    _token("vault_token", "hvs. hvb.", rf"hv[sb]\.{_URL_SAFE}{{24,}}"),
    _token("docker_token", "dckr_", rf"dckr_(?:pat|oat)_{_URL_SAFE}{{20,}}"),
    _token("doppler_token", "dp.", rf"dp\.(?:pt|st|sa|ct)\.(?:[\w-]+\.)?{_ALNUM}{{40,}}"),
    _token("grafana_token", "glsa_ glc_", r"gl(?:sa|c)_[\w+/=]{30,}"),
    _token("sentry_token", "sntry", r"sntry[su]_[\w+/=]{30,}"),
    _token("postman_key", "pmak-", r"PMAK-[0-9a-f-]{40,}"),
    _token("figma_token", "figd_", rf"figd_{_URL_SAFE}{{30,}}"),
    _token("age_key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    _token("jwt", "eyj", rf"eyJ{_URL_SAFE}{{8,2000}}\.{_URL_SAFE}{{8,}}\.{_URL_SAFE}{{8,}}"),
    SecretPattern("telegram_bot_token", (":a",), re.compile(rf"(?<!\d)\d{{8,12}}:A{_URL_SAFE}{{30,}}"), screen=r"\d:A"),
    SecretPattern(
        "discord_bot_token",
        (".",),
        re.compile(rf"[MNO](?:(?<![\w-].)|(?<=\\[nt].)){_URL_SAFE}{{23,27}}\.{_URL_SAFE}{{6}}\.{_URL_SAFE}{{27,}}"),
        _is_random,
        screen=rf"\.{_URL_SAFE}{{6}}\.{_URL_SAFE}{{27}}",
    ),
    _hook("slack_webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/(?P<secret>[A-Za-z0-9/]{20,})"),
    _hook("discord_webhook", ".com/api/webhooks/", rf"\d+/(?P<secret>{_URL_SAFE}{{30,}})"),
    SecretPattern(
        "connection_string",
        ("://",),
        re.compile(r"://[^\s:/@]{0,100}:(?!\d+/)(?P<secret>[^\s\"'`]{1,200})@(?=[\w.\[-]+(?:[:/?\s\"'`,;)\]\\]|$))"),
        _is_real,
        screen=r"://[^ \n:/@]*:[^ \n]+@",
    ),
    SecretPattern(
        "authorization_header",
        ("bearer ", "basic "),
        re.compile(r"(?:\b[Bb]earer|(?i:authorization)\W{1,8}[Bb]asic) +(?P<secret>[\w.~+/-]{11,}[\w=]=?)"),
        _is_credential,
        screen=r"[Bb]earer |(?i:authorization)\W+[Bb]asic ",
    ),
    SecretPattern(
        "signed_url",
        ("sig=", "signature=", "key="),
        re.compile(r"[?&](?:sig|key|(?:X-Amz-|X-Goog-)?Signature)=(?P<secret>[\w%+/=-]{20,})"),
        _is_credential,
    ),
    SecretPattern(
        "password",
        ("pass", "pw", "contrase"),
        re.compile(
            rf"{_PASSWORD_WORD}(?P<link>{_ASSIGNED}|{_SAID})(?P<quote>{_QUOTE})?"
            r"""(?P<secret>(?(quote)[^\n"'`“”‘’\\]{4,100}(?=\\{0,3}["'`”’])|[^\s"'`]{3,200}[^\s"'`.,;)\\]))""",
            re.IGNORECASE,
        ),
        _is_password,
        screen="(?i)pass(?:w|phrase|code)|pw|_pass|mot de passe|contrase",
        lead=len("mot de "),
    ),
    SecretPattern(
        "api_key",
        ("key", "token", "secret", "credential"),
        re.compile(
            rf"{_KEY_WORD}(?:{_ASSIGNED}|{_SAID})(?:{_QUOTE})?(?P<secret>[\w+/.~!@#$%^*-]{{11,}}[\w+/!#-]={{0,2}})",
            re.IGNORECASE,
        ),
        _is_credential,
        screen=rf"(?i)(?:key|token|secret|credentials?)(?:{_ASSIGNED}|{_SAID_LOOSELY})(?:{_QUOTE})?[^ \n]{{12}}",
        lead=len("encryption "),
    ),
)
