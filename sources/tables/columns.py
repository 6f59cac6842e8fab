"""Tell from a table's header what each column holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ...store.decoding import UnreadableError
from ...store.settings.corpus import Corpus

# In tiers: a name from a later one counts only when the table has none from an earlier one.
_TEXT = (
    "text content contents memory note notes body message messages msg fact comment comments entry messagetext "
    "messagebody messagecontent notetext memorytext fulltext plaintext pagecontent utterance "
    "texte texto testo tekst inhalt contenu contenido notiz nota nachricht mensaje",
    "description summary details observation highlight quote transcript remarks memo beschreibung",
)
# The first of these that the table has.
_NAMES = {
    "date": "timestamp datetime date eventtime sentat createdat created createdon createdtime createtime creationdate "
    "datecreated createddate datesent sentdate sent ts when day datum fecha time "
    "updatedat updated modified lastmodified dateadded",
    "clock": "time uhrzeit heure hora",
    "speaker": "speaker sender sendername from author authorname username user role who",
    "speaker_id": "speakerid senderid authorid userid fromid",
    "conversation": "conversationid conversation chatid chat channelid channel channelname roomid room sessionid "
    "session threadid thread",
    "thread": "threadid thread",
    "role": "role",
    "id": "id messageid memoryid uuid",
    "title": "title subject heading topic name",
    "tags": "tags tag labels categories category",
    "importance": "importance",
    "status": "status",
    "scope": "scope",
    "agent": "agent agentid",
}
_CREDENTIALS = re.compile(
    r"(?:password|passwd|passwort|passphrase|apikey|secretkey|accesskey|privatekey|totp)$|^(?:secret|pwd)$"
)
_SETTINGS = {role: f"{role}_column" for role in ("text", "date", "speaker", "conversation")}
_TEXT_TIERS = [frozenset(tier.split()) for tier in _TEXT]
_KNOWN = frozenset(" ".join([*_TEXT, *_NAMES.values()]).split())
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_MAX_NAME_CHARACTERS = 200
Columns = dict[str, str]
"""The header of the column that plays each role."""


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    """`Created At`, `created_at` and `createdAt (UTC)` are one name."""
    return "".join(filter(str.isalnum, _REMARK.sub("", unicodedata.normalize("NFKC", name)).casefold()))


def plain(name: object) -> str:
    return _plain(name) if isinstance(name, str) and len(name) <= _MAX_NAME_CHARACTERS else ""


def known_names(cells: Iterable[object], corpus: Corpus) -> int:
    """How much a row looks like a header."""
    named = {plain(getattr(corpus, setting)) for setting in _SETTINGS.values()} - {""}
    return sum(2 * (name in named) or name in _KNOWN for name in set(map(plain, cells)))


def has_text_column(names: Iterable[object], corpus: Corpus) -> bool:
    wanted = _TEXT_TIERS[0] | _TEXT_TIERS[1] | ({plain(corpus.text_column)} - {""})
    return any(plain(name) in wanted for name in names)


def unique_names(header: Iterable[str]) -> list[str]:
    """The second `Text` becomes `Text (2)`, so that a setting can name it."""
    seen = Counter[str]()
    names = []
    for name in header:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def refuse_credentials(names: Iterable[object]) -> None:
    if any(_CREDENTIALS.search(plain(name)) for name in names):
        raise UnreadableError("credentials", "It has a column of passwords or keys. Save a copy without that column.")


def find_columns(header: Sequence[str], corpus: Corpus) -> Columns:
    """Raises UnreadableError, which names the setting to give, unless exactly one column holds the text."""
    refuse_credentials(header)
    by_name = {plain(name): name for name in reversed(header)}
    columns: Columns = {}
    for role, setting in _SETTINGS.items():
        if wanted := getattr(corpus, setting):
            exact = (name for name in header if name.strip().casefold() == wanted.strip().casefold())
            if not (found := next(exact, None) or by_name.get(plain(wanted) or wanted)):
                raise _no_such_column(setting, wanted)
            columns[role] = found
    columns["text"] = columns.get("text") or _text_column(
        [name for name in header if name not in columns.values()], corpus
    )
    for role, names in _NAMES.items():
        # Only `role` may serve twice: it is the speaker too where there is no other.
        free = (by_name[name] for name in names.split() if name in by_name)
        if found := next((name for name in free if role == "role" or name not in columns.values()), None):
            columns.setdefault(role, found)
    return columns


def _text_column(header: Sequence[str], corpus: Corpus) -> str:
    for tier in _TEXT_TIERS:
        likely = [name for name in header if plain(name) in tier]
        if len(likely) > 1:
            listed = " and ".join(f"`{plain(name)}`" for name in likely[:5])
            raise UnreadableError(
                "ambiguous_columns", f"The columns {listed} could each be the text. Set the corpus's `text_column`."
            )
        if likely:
            return likely[0]
    raise no_text_column(corpus)


def _no_such_column(setting: str, wanted: str) -> UnreadableError:
    return UnreadableError("no_such_column", f"It has no column {wanted!r}, which the corpus's `{setting}` names.")


def no_text_column(corpus: Corpus) -> UnreadableError:
    if corpus.text_column:
        return _no_such_column("text_column", corpus.text_column)
    return UnreadableError(
        "no_text_column", "No column has a name such as `text`, `content` or `note`. Set the corpus's `text_column`."
    )
