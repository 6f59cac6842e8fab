"""The words that name a credential, in the languages that people write notes in."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

Sort = Literal["password", "pin", "api_key", "passphrase", "recovery_code", "one_time_secret", "cookie", "login"]

# In lower case. A space stands for a space, a dash, an underscore or nothing, and "(s)" for an ending that may be there.
_LABELS: dict[Sort, str] = {
    "passphrase": """pass phrase, seed phrase, seed words, recovery phrase, recovery words, secret phrase,
        backup phrase, wallet seed, mnemonic( phrase), backup words, diceware, seed, wallet, 12 word(s),
        24 word(s), frase semilla, frase secreta, frase de recuperación, frase de recuperação, 助记词, 助記詞,
        シードフレーズ, パスフレーズ, сид фраза, seed фраза, парольная фраза, 복구 구문""",
    "recovery_code": """recovery code(s), backup code(s), scratch code(s), emergency code(s),
        fallback code(s), one time codes, recovery key(s), códigos de recuperación, códigos de recuperação,
        恢复码, 备用码, リカバリーコード, バックアップコード, резервные коды""",
    "one_time_secret": """2fa secret, 2fa seed, 2fa key, totp( secret), totp seed, totp key, otp secret,
        otp seed, mfa secret, mfa seed, authenticator seed, authenticator secret, authenticator key,
        setup key, mfa key, otp key, two-factor secret""",
    "password": """password(s), passwd, u/p, l/p, pass, pwd, pw, psk, wifi key, wi-fi key, wpa key,
        wpa2 key, passwort, kennwort, contraseña(s), contrasena, clave, senha(s), palavra-passe,
        mot de passe, mdp, wachtwoord, hasło, haslo, şifre(si), sifre, parola, lösenord, passord,
        adgangskode, salasana, jelszó, heslo, kata sandi, пароль, пароля, пароли, 密码, 密碼, 口令, パスワード, 비밀번호,
        비번, 암호, mật khẩu, كلمة المرور, كلمة السر, סיסמה, סיסמא, पासवर्ड, รหัสผ่าน, κωδικός( πρόσβασης)""",
    "pin": "pin(s), pin code, pin number, puk, passcode, 暗証番号, пин( код)",
    "cookie": "cookie(s), sessionid, jsessionid, phpsessid, connect.sid",
    "api_key": "key(s), apikey, token, secret, credential, 密钥, 密鑰, 令牌, apiキー, トークン, токен, ключ, chave, clé, schlüssel, 토큰",
    "login": """log in(s), logged in, logon, sign in, signed in, cred(s), credentials, credenciales,
        credenciais, account(s), acct, auth, authenticate, user(name), 账号, 帳號, 账户, логин, acceso, acesso,
        access, zugang(sdaten), identifiants""",
}
_WRITTEN: list[tuple[str, Sort]] = sorted(
    ((one.strip(), sort) for sort, listed in _LABELS.items() for one in listed.split(",")),
    key=lambda pair: -len(pair[0]),
)


def _pattern(label: str) -> str:
    return label.replace(".", r"\.").replace(" ", "[ _-]?").replace("(", "(?:").replace(")", ")?")


def _by_opening() -> dict[str, tuple[str, list[Sort]]]:
    """Return a pattern for the labels that begin alike, the longest first, with the sort of each of its groups."""
    grouped: dict[str, list[tuple[str, Sort]]] = {}
    for label, sort in _WRITTEN:
        grouped.setdefault(re.split(r"[ (]", label)[0][:4], []).append((label, sort))
    return {
        opening: (
            f"(?:{'|'.join(f'({_pattern(label)})' for label, _ in own)})(?![a-zà-ÿа-я])",
            [sort for _, sort in own],
        )
        for opening, own in grouped.items()
    }


_BY_OPENING = _by_opening()
# Compiling them all takes as long as searching a hundred kilobytes, and most are never needed.
_compiled = cache(re.compile)
SCREEN = "(?i)" + "|".join(_pattern(label) for label, _ in _WRITTEN)
"""Any text with a label matches it, in Polars's dialect too."""

# With one of these beside it, a label is about the credential, and does not give it.
_ABOUT = re.compile(
    r"(?<![a-z])(?:polic\w+|length|len|min|max|files?|path|dir|url|uri|link|endpoint|hint|hash\w*|ttl|age|count|limit|budget|usage|used"
    r"|cost|size|names?|types?|ids?|env|vars?|field|header|format|prefix|manager|rules?|last|date|timeout|expiry|strength|status|rate"
    r"|score|fail|ref|address|contract|algorithm|version|regex|pattern|location|stored|commit|fingerprint|error|ratio|rotation|history|min\w+|complexity)(?![a-z])"
)
_NO_SECRET_BEFORE = re.compile(
    r"(?:postal|public|publishable|pub|site|anon|cache|primary|foreign|sort|partition|idempotency|dedupe?|session|design|verification|gpg|pgp"
    r"|host|row|object|s3|redis|issue|project|cursor|page|next|sync|sha|hash|csrf|max|input|output|contract|pública|公开?|公)[ _-]?$"
)
_PUBLIC = re.compile(r"(?<![a-z])(?:public|publishable|not (?:a )?secret)(?![a-z])")
ONLY_BEFORE_TWELVE_WORDS = ("seed", "wallet")
"""These have many other meanings."""
_COMPOUNDS = ("password", "passwd", "passwort", "kennwort", "wachtwoord", "lösenord")
_GLUED_BEFORE = ("access", "api", "auth", "bot", "client", "refresh", "secret")


class Label(NamedTuple):
    sort: Sort
    start: int
    end: int


def lowered(text: str) -> str:
    """Lower-case the text without changing its length, so offsets still match."""
    return text.replace("İ", "i").lower()


def labels_in(text: str, lower: str) -> list[Label]:
    """Return them in order. Finding their openings is many times faster than searching for one pattern of them all."""
    found, is_ascii = [], lower.isascii()
    for opening, (pattern, sorts) in _BY_OPENING.items():
        at = lower.find(opening) if opening.isascii() or not is_ascii else -1
        while at >= 0:
            if (match := _compiled(pattern).match(lower, at)) and _begins_a_word(text, lower, match):
                found.append(Label(sorts[(match.lastindex or 1) - 1], at, match.end()))
            at = lower.find(opening, at + 1)
    found.sort(key=lambda label: (label.start, -label.end))
    # "Key" is no label of its own in "recovery key".
    kept = [
        label for earlier, label in zip([None, *found], found, strict=False) if not earlier or label.end > earlier.end
    ]
    return [
        label
        for label in kept
        if label.sort not in ("api_key", "pin")
        or not _NO_SECRET_BEFORE.search(lower[max(0, label.start - 14) : label.start])
    ]


def _begins_a_word(text: str, lower: str, match: re.Match[str]) -> bool:
    at, before = match.start(), lower[max(0, match.start() - 8) : match.start()]
    if not before[-1:].isalpha() or before[-1] > "\u052f" or match[0][0] > "\u052f" or before.endswith("\\n"):
        return True
    is_camel_case = text[at].isupper() and text[at - 1].islower() and match[0] != "sessionid"
    return is_camel_case or match[0].startswith(_COMPOUNDS) or before.endswith(_GLUED_BEFORE)


def is_about_it(words: str) -> bool:
    """Whether the words after a label say that what follows is its length, its file or the like, or is public."""
    return bool(_ABOUT.search(re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", words)) or _PUBLIC.search(words))


@lru_cache(maxsize=4096)
def sort_of_name(name: str) -> Sort | None:
    """Return what a short name, such as a column's, says that its values are."""
    name = name.strip(" \t*`\"'")
    lower = lowered(name)
    labels = (
        [
            label
            for label in labels_in(name, lower)
            if label.sort != "login" and lower[label.start : label.end] not in ONLY_BEFORE_TWELVE_WORDS
        ]
        if len(name) <= 40
        else []
    )
    if not labels or len(lower.split()) > 5 or is_about_it(lower[labels[-1].end :]) or _PUBLIC.search(lower):
        return None
    return labels[0].sort
