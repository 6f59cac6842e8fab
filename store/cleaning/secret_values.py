"""Whether the value that a label points at could be a credential."""

import re
from enum import IntEnum
from itertools import pairwise

from .secret_labels import Sort


class Tie(IntEnum):
    """How plainly the layout gives the value to the label."""

    LOOSE = 0
    """The value only stands near it."""
    SAID = 1
    """As in "the password is X"."""
    ASSIGNED = 2
    """As in "password: X", an option of a command, or a cell of a table."""


class Verdict(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    SURE = 2


_PLACEHOLDER = re.compile(
    r"""^(?:[<{\[(…•~]|\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]+\b|%\w+%$|%[s(]|\.\.?[/\\]|/\w+/|op://|vault:|[*#?._-]+$)
    |x{4}|\*{3}|\.\.\.|…|•|_{3}|0{8}|redacted|expunged|placeholder|example|dummy|change[-_]?(?:me|this|it)|replace[-_]?(?:me|this|with)
    |(?<![a-z])(?:your|insert|paste|enter|fake|sample|mock|here|aqu[ií]|ici|hier|votre|dein|ihr|sua|seu|tuo|ваш)(?![a-zа-я])
    |^(?:your|my|the|some|test|tu|su)[-_]?(?:\w+[-_])?(?:api|key|token|secret|pass|pwd|clave|contra)""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(
    r"[\w.]+[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]+){1,3}|[A-Z][A-Z\d]*(?:_[A-Z][A-Z\d]*)+|\w+=[^=].*|--?[a-z][a-z-]*"
)
_ORDINARY = re.compile(
    r"""\d{4}-\d\d-\d\d.*|\d{1,3}\+?-?[a-z]+(?:-[a-z]+)?|\w+://.*|\d{1,3}[-–/]\d{1,3}|v?\d+(?:\.\d+)+\S*|\#[\da-f]{3,8}|\d\d?:\d\d.*
    |[\w.+-]+@[\w-]+\.[a-z.]{2,}|[\w./-]+\.(?:md|json|ya?ml|txt|env|toml|pem|key|py|[jt]sx?|sh|kdbx|conf|ini|html)(?::\d.*)?
    |(?:sha-?\d+|bcrypt|argon2\w*|pbkdf2|md5|aes-?\d*|base64|utf-?8|1password|2fa|oauth2?|wpa[23]|ed25519|rsa-?\d+|fido2)(?:\W.*)?
    |(?-i:[A-Z]{2,8})-\d{1,4}|[~$€£≈]?[\d,.]+[kKmM%]|0x[\da-f]{40}|(?:pk_live_|pk_test_|pk\.|phc_|sb_publishable_|ssh-).*""",
    re.IGNORECASE | re.VERBOSE,
)
# What forms, types and status reports put after "password:".
_STATE = re.compile(
    r"(?:pass(?:word|wd|wort)?|pwd|token|none|null|true|false|string|varchar|text|optional|mandatory|unknown|hidden|forgotten|same|empty"
    r"|blank|default|correct|incorrect|invalid|wrong|valid|strong|weak|random|secure|private|above|below|unset|reset|manual|vault|keychain"
    r"|bitwarden|keepass\w*|lastpass|prompt|protection|authentication|yes|tbd|todo|n/a|[a-z-]+(?:ed|ing|ly))",
    re.IGNORECASE,
)
_WELL_KNOWN = re.compile(
    r"(?:postgres|admin|root|test|secret|guest|demo|dev|local|user|mysql|redis|minio\w*|password|pass|passw0rd|p@ssw0rd|qwerty|abc)"
    r"[-_]?(?:pass(?:word)?)?(?:123\d*)?!?|1234\d*",
    re.IGNORECASE,
)
_NAMES_ITSELF = re.compile(
    r"(?i:passw(?:or)?d)|(?:(?<![A-Za-z])(?i:pass|pwd|secret|test)|Pass|Pwd|Secret|Test)(?![a-z])"
)
_WORDS_AND_A_COUNT = re.compile(r"[A-Za-z_-]+(?:\d|123(?:4|45|456)?)?!?")
_REGEX = re.compile(r"(?:\\[KSsdw][*+]?|\.[*+]|[()?$])+")
_CHARACTERS_JUDGED = 120
_OF_A_PASSWORD = re.compile(r"[A-Za-z\d][A-Za-z\d!@#$%^&*+?_-]+")
# Commits, slugs, tickets, sizes and models' names mix letters and digits too.
_A_NAME = re.compile(
    r"[\da-f-]+|[a-z\d]+(?:[-_][a-z\d.]+)+|[A-Z\d]+(?:[-_][A-Z\d]+)+|\d+-?[A-Za-z-]+|[A-Za-z]+-\d{1,3}|\w+@\w+"
)
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d{1,4}(?!\d))")


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value)) or len(set(value.replace(" ", "").replace("-", ""))) < 3


def is_well_known(value: str) -> bool:
    """A program's default, or words that call themselves a password. Tutorials and test set-ups are full of both."""
    return bool(_WELL_KNOWN.fullmatch(value) or (_WORDS_AND_A_COUNT.fullmatch(value) and _NAMES_ITSELF.search(value)))


def is_random(value: str) -> bool:
    """Whether some part of it changes between letters, capitals and digits too often to be made of words."""
    for part in re.findall(r"[A-Za-z\d]{8,}", value):
        classes = [0 if letter.isdigit() else 1 if letter.isupper() else 2 for letter in part]
        changes = sum(one != two for one, two in pairwise(classes))
        words = _WORDS.findall(part)
        is_words = "".join(words) == part and len(part) >= 4 * len(words)
        if changes >= max(3, len(part) // 8) and not is_words:
            return True
    return False


def _is_a_word(part: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", part))


def looks_chosen(word: str) -> bool:
    """Whether a word looks like a password by itself: a person's words with digits or signs, or a random string."""
    if not 8 <= len(word) <= 40 or not _OF_A_PASSWORD.fullmatch(word) or _A_NAME.fullmatch(word):
        return False
    has_sign = bool(re.search(r"[!@#$%^&*]", word.strip("*#@$")) or word.endswith("^"))
    is_mixed = bool(re.search(r"\d", word)) and bool(
        re.search(r"[A-Za-z]{4}", word) or has_sign or is_random(word.replace("-", ""))
    )
    return (is_mixed or has_sign) and judge(word, "password", Tie.SAID, True) is Verdict.SURE


def judge(value: str, sort: Sort, tie: Tie, is_alone: bool, is_quoted: bool = False) -> Verdict:
    """`is_alone` says that no word follows it."""
    value = value[:_CHARACTERS_JUDGED]
    if len(value) < 4 or is_placeholder(value) or any(letter > "\u052f" for letter in value):
        return Verdict.NONE
    if sort == "pin":
        is_year = tie < Tie.ASSIGNED and bool(re.fullmatch(r"20[23]\d", value))
        return Verdict.SURE if re.fullmatch(r"\d{4,8}|\d{3,4}[ -]\d{3,4}", value) and not is_year else Verdict.NONE
    is_code = _REGEX.fullmatch(value) or (_CODE.fullmatch(value) and not is_random(value.rpartition("_")[2]))
    if is_code or _ORDINARY.fullmatch(value):
        return Verdict.NONE
    if sort in ("api_key", "cookie", "one_time_secret"):
        return _as_key(value, tie)
    verdict = _as_password(value, tie, is_alone, is_quoted)
    return min(verdict, Verdict.DOUBTFUL) if _WELL_KNOWN.fullmatch(value) else verdict


def _as_key(value: str, tie: Tie) -> Verdict:
    if " " in value or len(value) < 12 or not re.fullmatch(r"[\w+/.~!@#$%^*=:|-]+", value):
        return Verdict.NONE
    if _UUID.fullmatch(value) or re.fullmatch(r"[\da-f]{40}", value):  # These are also ids and commits.
        return Verdict.SURE if tie is Tie.ASSIGNED else Verdict.DOUBTFUL if tie is Tie.SAID else Verdict.NONE
    # A name or a path can have an id in it.
    if 2 * sum(len(part) for part in re.findall(r"[A-Za-z\d]+", value) if not _is_a_word(part)) < len(
        value
    ) or not is_random(value.replace("-", "")):
        return Verdict.NONE
    return Verdict.SURE if tie > Tie.LOOSE or len(value) >= 20 else Verdict.DOUBTFUL


def _as_password(value: str, tie: Tie, is_alone: bool, is_quoted: bool) -> Verdict:
    has_letter, has_digit = bool(re.search(r"[^\W\d_]", value)), bool(re.search(r"\d", value))
    has_sign = bool(re.search(r"[!@#$%^&*+=?]", value.rstrip("?")))
    if " " in value:
        return Verdict.SURE if is_quoted and tie is Tie.ASSIGNED and not value[0].isupper() else Verdict.NONE
    if has_letter and (has_digit or (has_sign and tie > Tie.LOOSE) or is_random(value)):
        is_slug = bool(
            re.fullmatch(r"[a-z]+(?:[-_/][a-z\d]+){2,}|[a-z]\d(?:_[a-z]+)+|[\w.-]+/[\w./-]+", value)
        ) and not is_random(value)
        is_enough = len(value) >= 6 or (tie is Tie.ASSIGNED and is_alone)
        return Verdict.SURE if is_enough and not (is_slug and tie < Tie.ASSIGNED) else Verdict.NONE
    if value.isdigit():
        return Verdict.SURE if tie > Tie.LOOSE and (is_alone or len(value) >= 6) else Verdict.NONE
    # A plain word counts only where nothing else could be meant.
    if (
        not re.fullmatch(r"[A-Za-z][A-Za-z_.-]{4,}", value)
        or _STATE.fullmatch(value)
        or re.search(r"(?i)pass(?:word|wd)|secret", value)
    ):
        return Verdict.NONE
    if tie is Tie.ASSIGNED and (is_alone or is_quoted):
        return Verdict.SURE if len(value) >= 6 else Verdict.DOUBTFUL
    return Verdict.SURE if tie is Tie.SAID and is_quoted else Verdict.NONE
