"""Secrets that are known by their own shape, such as a provider's token.

Each pattern has cues: lower-case text that any match contains. Most text has none, and is never searched.
Where a pattern has a group named `secret`, only that group is redacted.
"""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from .secret_values import Tie, is_placeholder, is_random, judge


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
_EXAMPLE = re.compile(r"(?i)x{5}|example|your|placeholder|redacted|abcdefg|1234567|0{8}")


def _is_random(match: re.Match[str]) -> bool:
    """Rules out slugs such as `sk-learn-pipeline-notes` that share a provider's prefix, and the examples of manuals."""
    tail = match[0][4:]
    is_mixed = re.search(r"\d", tail) or (re.search(r"[A-Z]", tail) and re.search(r"[a-z]", tail))
    is_words = re.fullmatch(r"(?:[a-z]+\d{0,4}[-_])+[a-z]+\d{0,4}", tail)
    return bool(is_mixed) and len(set(tail)) > 4 and not is_words and not _is_example(tail)


def _is_example(value: str) -> bool:
    """A real token holds such a run by chance at most once, and has much else."""
    return bool(_EXAMPLE.search(value)) and not is_random(
        re.sub(r"(?i)abcdef\w*|12345\d*", "", _EXAMPLE.sub("", value))[4:] or ""
    )


def _is_private_jwt(match: re.Match[str]) -> bool:
    """Supabase's key for the role `anon` is made to be published."""
    payload = match[0].split(".")[1]
    with suppress(ValueError):
        return not re.search(rb'"role": ?"anon"', base64.urlsafe_b64decode(payload + "==="))
    return True


def _is_real(match: re.Match[str]) -> bool:
    return not is_placeholder(match["secret"]) and match["secret"].lower() not in (
        "password",
        "pass",
        "passwd",
        "pwd",
        "token",
    )


def _is_credential(match: re.Match[str]) -> bool:
    return bool(judge(match["secret"], "api_key", Tie.ASSIGNED, True))


def _token(kind: str, cues: str, body: str, is_common: bool = False) -> SecretPattern:
    return SecretPattern(
        kind, tuple(cues.split()), re.compile(_START + body), _is_random, body if is_common else None, lead=3
    )


def _hook(kind: str, cue: str, rest: str) -> SecretPattern:
    return SecretPattern(kind, (cue,), re.compile(re.escape(cue) + rest))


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
        lambda match: "EXAMPLE" not in match[0] and "XXXX" not in match[0],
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
    replace(
        _token("jwt", "eyj", rf"eyJ{_URL_SAFE}{{8,2000}}\.{_URL_SAFE}{{8,}}\.{_URL_SAFE}{{8,}}"),
        confirms=_is_private_jwt,
    ),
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
)
