"""Read the places where notes keep people: USER.md, a file for each person, tables, lists, and names with a role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import PurePosixPath
from typing import Any, Literal

import polars as pl

from ...models.judges.ties import COLLEAGUES, KIN, OCCUPATIONS
from ...models.words import DATED, sentences
from .given_names import has_a_given_name
from .names import FULL_NAME, NAME, NOT_HUMAN, ROLE, Vocabulary, names_in_label, people_in_label, says_it_is_no_person

Block = Mapping[str, Any]
_FOLDERS = ("people", "persons", "contacts", "friends", "family", "colleagues", "pessoas", "personas", "人物", "联系人")
_ABOUT_PEOPLE = re.compile(
    r"(?i)\b(?:people|team|members|family|friends|contacts|colleagues|clients|staff|stakeholders|collaborators|household|who's who"
    r"|equipe|equipo|pessoas|contatos|família)\b|团队|联系人|家人|家族|メンバー"
)
_FIELD = re.compile(r"^\W*?(?:\*\*)?([^\W\d][\w /'-]{0,30}?)(?:\*\*)? ?[:：](?:\*\*)? *(\S.*)$", re.MULTILINE)
_ENTRY = re.compile(
    r"^[\s*+-]*?(?:\d+\. )?(?P<label>\*\*[^*\n]{2,60}\*\*|\[\[[^\]\n]+\]\]|[^\W\d][^:(—–\n]{1,40}?)"
    r"(?: ?\((?P<aside>[^)\n]*)\))?(?:(?:: | [—–-] | ?[—–]|(?<=:\*\*) |：)\s*(?P<rest>.*)|(?<=\))$)",
    re.MULTILINE,
)
_NAME_KEY = re.compile(
    r"(?i)(?:full |real |user'?s? )?name|person|who|member|contact|nome|nombre|nom|姓名|名字|名前|氏名"
)
_NICKNAME_KEY = re.compile(
    r"(?i)what to call (?:them|him|her)|call (?:me|them)|nickname|alias(?:es)?|aka|goes by|preferred name|称呼"
)
_ID_KEY = re.compile(
    r"(?i).*\b(?:handle|username|id|phone|mobile|number|e-?mail|telegram|whatsapp|signal|slack|discord|github|imessage)\b.*"
)
_QUESTION_OF_KEY = {
    "role": re.compile(
        r"(?i)role|title|job(?: title)?|position|occupation|profession|work|company|employer|cargo|职业|角色|役割"
    ),
    "background": re.compile(r"(?i)location|city|lives(?: in)?|based(?: in)?|from|languages?|education|family"),
    "relationship": re.compile(r"(?i)relation(?:ship)?|关系"),
}
_SENDER_ID = re.compile(
    r"\+\d[\d ().-]{6,}\d|[\w.+-]+@[\w-]+\.[\w.]+\w|(?<![\w.])@[\w.]*\w|\b\d{6,}\b|\b[UW][A-Z\d]*\d[A-Z\d]*\b"
)
_EMAIL = re.compile(r"([\w.+-]+)@[\w-]+\.\w")
_OPENS_WITH_A_ROLE = re.compile(rf"(?i)[*_]*(?:(?!ai )[\w'’&/-]+ ){{0,3}}{ROLE}\b")
_HAS_A_ROLE = re.compile(rf"(?i)\b{ROLE}\b")
_ROLE_THEN_NAME = re.compile(rf"\b(?:Head of [A-Z]\w+|(?!Head of)(?i:{ROLE})(?: is)?) (?P<name>{FULL_NAME})\b")
_KIN_THEN_NAME = re.compile(
    rf"\b(?:(?i:my|his|her|their)|\w+['’]s) (?:\w+ )?(?i:{KIN}|boss|manager|colleague) (?P<name>{NAME})\b(?!['’])"
)
_NAME_IS_A_ROLE = re.compile(
    rf"\b(?P<name>{FULL_NAME}) (?:(?:is|works as) (?:an?|the|our|my|\w+['’]s) (?:[\w-]+ )?(?i:{ROLE})|(?:co-?)?founded)\b"
)
_NAME_THEN_ROLE = re.compile(rf"\b(?P<name>{FULL_NAME})(?:, (?:an?|the|our|my)| \() ?(?:[\w'’-]+ )?(?i:{ROLE})\b")
_NAME_THEN_EMAIL = re.compile(
    rf"\b(?P<name>{FULL_NAME})\W{{1,4}}(?:\([^)]*\)\W{{1,4}})?(?:email: )?[\w.+-]+@[\w-]+\.\w"
)
_IN_TOUCH = re.compile(
    rf"\b(?i:met|meeting with|call with|lunch with|spoke (?:to|with)|talked (?:to|with)"
    rf"|emailed|email from|thanked) (?:\[\[)?(?P<name>{FULL_NAME})"
    rf"|\b(?P<actor>{FULL_NAME})(?:\]\])? (?:asked|emailed|called|replied|phoned|visited|told me|wants)\b"
)
_PROSE = (_ROLE_THEN_NAME, _KIN_THEN_NAME, _NAME_IS_A_ROLE, _NAME_THEN_ROLE, _NAME_THEN_EMAIL, _IN_TOUCH)
_HAS_A_FULL_NAME = re.compile(FULL_NAME)
_ABOUT_THE_OWNER = re.compile(r"(?i)\b(?:user|owner|my human|about me|perfil|usuário|usuario)\b|用户|主人|ユーザー")
# Subagents are often given people's names and roles. What shows them is talk of spawning, or a prompt file for each.
_SETS_UP_AGENTS = re.compile(
    r"(?i)\bspawn\w* (?:\w+ ){0,3}(?:team|agent|member)"
    r"|\bpersonas? (?:file|prompt)|(?:(?<!\w)\.\w+|agents)/[\w-]+\.md`? *\|"
)
_MAX_EXCERPT = 240
# Looser than the patterns above, and in the dialect of Polars, which tries them on every block at once.
_ROLE_CUE = rf"(?i)(?-u:\b)(?:{OCCUPATIONS}|{KIN}|{COLLEAGUES}|vp|coo|pm|investor|recruiter|maintainer|advisor|co-?owner)(?-u:\b)"
_CONTACT_CUE = (
    r"(?i)founded|@|(?:met|with|to|emailed|from|thanked) (?-i:[\[\p{Lu}])"
    r"|asked|emailed|called|replied|phoned|visited|told me|wants"
)
_NAME_CUE = r"[\w*] [\[*]*\p{Lu}|[:：—–(]| - "


@dataclass(frozen=True)
class Fact:
    question: str
    excerpt: str
    """Word for word."""
    description: str
    block: Block
    has_ended: bool = False
    reader: str | None = None


@dataclass
class Entry:
    """One place that names a person. One that is `passing` counts only if the name recurs."""

    names: list[str]
    source: Literal["owner", "file", "read", "list", "prose", "passing"]
    block: Block
    sender_ids: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)


def _may_tell_of_people() -> pl.Expr:
    """True of every block that `entries_in` can make anything of, and of few others."""
    text, context, path = pl.col("text").str.replace_all("**", "", literal=True), pl.col("context"), pl.col("path")
    has_cue = text.str.contains(_ROLE_CUE) | text.str.contains(_CONTACT_CUE)
    is_profile = path.str.contains(rf"(?i)user\.md$|identity\.md$|(?:{'|'.join(_FOLDERS)})/")
    return pl.any_horizontal(
        has_cue & text.str.contains(_NAME_CUE),
        text.str.contains(r"(?i)spawn|persona|\.md"),
        pl.col("block") == "table",
        text.str.contains(r"(?m)^[\s*+-]*\p{Lu}\p{Ll}+(?:[ /]+\p{Lu}[\p{L}'-]+){0,3} ?(?:[:：—–(]|- )"),
        is_profile | path.str.contains(_ABOUT_PEOPLE.pattern),
        *(context.str.contains(cue) for cue in (_ABOUT_PEOPLE.pattern, _ABOUT_THE_OWNER.pattern, _ROLE_CUE)),
    )


def entries_in(all_blocks: pl.DataFrame) -> Iterator[Entry]:
    """Given the blocks of one agent's notes, in order."""
    blocks = all_blocks.filter(_may_tell_of_people()).to_dicts()
    own_names = (
        name
        for block in blocks
        if block["path"].endswith("IDENTITY.md")
        for key, value in _FIELD.findall(block["text"])
        if _NAME_KEY.fullmatch(key)
        for name in names_in_label(re.sub(r"[^\w()*\s-].*", "", value))
    )
    vocabulary = Vocabulary(all_blocks["text"], own_names)
    for _, group in groupby(blocks, lambda block: block["document_id"]):
        note = list(group)
        path = PurePosixPath(note[0]["path"])
        if path.name.lower() == "user.md" or path.parent.name.lower() in _FOLDERS:
            yield from _profile(note, path, vocabulary, is_owner=path.name.lower() == "user.md")
        elif not DATED.search(path.name):
            yield from _owners_section(note, path, vocabulary)
        about_agents = {block["context"] for block in note if _SETS_UP_AGENTS.search(block["text"])}
        note = [block for block in note if block["context"] not in about_agents]
        yield from _table_rows(note, vocabulary)
        for block in {block["context"]: block for block in reversed(note)}.values():
            yield from _in_heading(block, vocabulary)
        of_people = _sections_that_list_people(note, vocabulary)
        for block in (block for block in note if block["block"] != "table"):
            yield from _list_entries(block, vocabulary, block["context"] in of_people)
            yield from _in_prose(block, vocabulary)


def _plain(text: str) -> str:
    return re.sub(r"\*\*|`|\[\[|\]\]", "", text).strip(" *_-")


def _add_field(entry: Entry, key: str, value: str, excerpt: str, block: Block) -> None:
    value = _plain(value)
    if not value or value.startswith("(") or not re.search(r"\w", value):  # An unfilled template.
        return
    if _NICKNAME_KEY.fullmatch(key):
        entry.names += [
            name for part in re.split(r",| or |/", value) for name in names_in_label(part) if len(name) < 30
        ]
    elif _ID_KEY.fullmatch(key):
        entry.sender_ids += _SENDER_ID.findall(value) or re.findall(r"^[\w.]{3,}$", value)
    for question, keys in _QUESTION_OF_KEY.items():
        if keys.fullmatch(key):
            is_bare = key.lower() in ("role", "title", "job", "job title", "position", "occupation", "relationship")
            entry.facts.append(
                Fact(question, excerpt[:_MAX_EXCERPT], value if is_bare else f"{key.lower()} {value}", block)
            )


def _owners_section(note: Sequence[Block], path: PurePosixPath, vocabulary: Vocabulary) -> Iterator[Entry]:
    section = [block for block in note if _ABOUT_THE_OWNER.search(block["context"].rpartition(" > ")[2])]
    names = [value for block in section for key, value in _FIELD.findall(block["text"]) if _NAME_KEY.fullmatch(key)]
    if names and any(vocabulary.is_name(name, True) for name in names_in_label(names[0])[:1]):
        yield from _profile(section, path, vocabulary, is_owner=True)


def _profile(note: Sequence[Block], path: PurePosixPath, vocabulary: Vocabulary, is_owner: bool) -> Iterator[Entry]:
    """Return the person whom the whole file is about. Its sections on other people are passed over."""
    title = note[0]["context"].partition(" > ")[0]
    own = [block for block in note if not _ABOUT_PEOPLE.search(block["context"].partition(" > ")[2])]
    fields = [(match, block) for block in own for match in _FIELD.finditer(block["text"])]
    named = [(match, block) for match, block in fields if _NAME_KEY.fullmatch(match[1])][:1]
    stated = [name for match, _ in named for name in names_in_label(re.split(r"[,;]| [—–-] ", match[2])[0])]
    guesses = (re.sub(r"(?i)^(?:user\.md\W*)?(?:about )?| [—–-] .*", "", title), re.sub("[-_]", " ", path.stem).title())
    names = stated or next(
        (found for one in guesses if (found := names_in_label(one)) and vocabulary.is_name(found[0], True)), []
    )
    if not names or len(names[0]) > 50 or path.stem.lower() in ("readme", "index", "template", "_template"):
        return
    entry = Entry(names, "owner" if is_owner else "file", named[0][1] if named else note[0])
    for match, block in fields:
        _add_field(entry, match[1], match[2], match[0].strip(" -"), block)
    opening = sentences(own[0]["text"])[0] if own else ""
    if is_owner:
        excerpt = named[0][0][0].strip(" -") if named else opening
        entry.facts.append(Fact("relationship", excerpt[:_MAX_EXCERPT], "the agent's owner", entry.block))
    elif _HAS_A_ROLE.search(opening) and not _FIELD.match(opening):
        entry.facts.append(Fact("role", opening[:_MAX_EXCERPT], _plain(opening), own[0]))
    kinds = [match[2] for match, _ in fields if match[1].lower() in ("type", "kind", "role")]
    if is_owner or not any(map(says_it_is_no_person, (*kinds, opening.removeprefix(names[0])))):
        yield entry


def _are_mostly_people(labels: Sequence[str], vocabulary: Vocabulary) -> bool:
    """Whether most of a column's cells, or of a list's labels, are somebody's name. One alone must be a full name."""
    names = [found[0][0] if (found := people_in_label(label)) else "" for label in labels]
    people = {name for name in names if vocabulary.is_name(name, False) and has_a_given_name(name)}
    return 2 * len(people) >= len(set(names)) and (len(people) > 1 or any(" " in name for name in people))


def _sections_that_list_people(note: Sequence[Block], vocabulary: Vocabulary) -> set[str]:
    labels: dict[str, list[str]] = {}
    for block in (block for block in note if block["block"] != "table" and not DATED.search(block["path"])):
        labels.setdefault(block["context"], []).extend(
            match["label"].replace(":", "") for match in _ENTRY.finditer(block["text"])
        )
    return {context for context, own in labels.items() if own and _are_mostly_people(own, vocabulary)}


def _tables(note: Sequence[Block]) -> Iterator[tuple[list[str], list[tuple[Block, str, list[str]]]]]:
    """Yield each header, with its rows: the block, the line and the cells. A long table takes several blocks."""
    header, rows = list[str](), []
    for block in (block for block in note if block["block"] == "table"):
        lines = block["text"].split("\n")
        if len(lines) > 1 and re.fullmatch(r"[\s|:-]+", lines[1]):
            yield from [(header, rows)] if rows else ()
            header, lines, rows = [_plain(cell) for cell in lines[0].strip().strip("|").split("|")], lines[2:], []
        rows += [
            (block, line.strip(), cells)
            for line in lines
            if len(cells := line.strip().strip("|").split("|")) >= len(header)
        ]
    yield from [(header, rows)] if rows else ()


def _table_rows(note: Sequence[Block], vocabulary: Vocabulary) -> Iterator[Entry]:
    for header, rows in _tables(note):
        heading = rows[0][0]["context"].rpartition(" > ")[2]
        by_names = (
            at for at in range(min(2, len(header))) if _are_mostly_people([row[2][at] for row in rows], vocabulary)
        )
        by_header = (at for at, key in enumerate(header) if _NAME_KEY.fullmatch(key) and _ABOUT_PEOPLE.search(heading))
        if NOT_HUMAN.search(" ".join([heading, *header])) or (column := next(chain(by_names, by_header), None)) is None:
            continue
        for block, line, cells in rows:
            is_machine = any(says_it_is_no_person(cell) for cell in cells if len(cell) < 60) or "🤖" in line
            for names in people_in_label(cells[column]) if not is_machine else ():
                if vocabulary.is_name(names[0], True):
                    yield _row_entry(Entry(names, "list", block), dict(zip(header, cells, strict=False)), line, column)


def _row_entry(entry: Entry, cells: Mapping[str, str], line: str, column: int) -> Entry:
    """Whatever its header, the first cell of words after the name says who they are."""
    for key, cell in cells.items():
        _add_field(entry, key, cell, line, entry.block)
    rest = [(key, _plain(cell)) for key, cell in list(cells.items())[column + 1 :] if not _ID_KEY.fullmatch(key)]
    worded = [
        cell
        for key, cell in rest
        if re.match(r"[^\W\d]", cell) and not _SENDER_ID.search(cell) and not _NICKNAME_KEY.fullmatch(key)
    ]
    if worded and not entry.facts:
        entry.facts.append(Fact("role", line[:_MAX_EXCERPT], worded[0], entry.block))
    return entry


def _lists_people(heading: str) -> bool:
    """ "Key people" does, and "Team photos" does not."""
    words = re.findall(r"[\w']+", re.sub(r"\(.*", "", heading))
    return 0 < len(words) <= 4 and bool(_ABOUT_PEOPLE.search(words[-1]))


def _list_entries(block: Block, vocabulary: Vocabulary, is_among_people: bool = False) -> Iterator[Entry]:
    heading = block["context"].rpartition(" > ")[2] or PurePosixPath(block["path"]).stem
    if NOT_HUMAN.search(heading) and not re.search(r"(?i)people|humans", heading):
        return
    is_log = bool(DATED.search(block["path"]))
    for match in _ENTRY.finditer(block["text"]):
        aside, rest = match["aside"] or "", _plain(match["rest"] or "")
        if says_it_is_no_person(rest) or says_it_is_no_person(aside):
            continue
        roles = [part for part in (aside, *sentences(rest)[:1]) if _OPENS_WITH_A_ROLE.match(part)]
        for names in people_in_label(match["label"].replace(":", "")):
            name, has_address = names[0], _has_own_address(names[0], match[0])
            is_listed = is_among_people or _lists_people(heading)
            if not vocabulary.is_name(name, is_listed or has_address):
                continue
            # A single capitalised word before a colon is far more often a field than a name.
            is_plain = " " in name or (not is_log and (is_listed or match["label"][0] in "*["))
            is_named = (
                has_a_given_name(name) or name > "\u3040" or (is_among_people and vocabulary.is_name(name, False))
            )
            signs = (is_named, bool(roles), is_listed, is_named and " " in name and not is_log)
            if has_address or (is_plain and sum(signs) >= 2):
                entry = Entry(names, "list", block, _SENDER_ID.findall(f"{aside} {rest.partition('. ')[0]}"))
                others = [
                    part
                    for part in (*sentences(rest)[:1], aside)
                    if part and is_listed and not is_log and not _SENDER_ID.search(part)
                ]
                entry.facts += [_described(match[0], one, block) for one in (roles or others)[:1]]
                yield entry


def _described(line: str, description: str, block: Block) -> Fact:
    end = line.find(description[-20:]) + len(description[-20:])
    return Fact("role", (line[:end] if end > 19 else line).strip(" -")[:_MAX_EXCERPT], description, block)


def _in_heading(block: Block, vocabulary: Vocabulary) -> Iterator[Entry]:
    """`block` is the first under a heading such as "Ida Brandt (treasurer)"."""
    parents, _, heading = block["context"].rpartition(" > ")
    for entry in _list_entries({**block, "context": parents, "text": heading}, vocabulary):
        if entry.facts and " " in entry.names[0] and _HAS_A_ROLE.search(heading):
            yield entry


def _has_own_address(name: str, text: str) -> bool:
    words = [word.lower() for word in name.split() if len(word) > 2]
    return any(word in local.lower() for local in _EMAIL.findall(text) for word in words)


def _in_prose(block: Block, vocabulary: Vocabulary) -> Iterator[Entry]:
    for sentence in sentences(block["text"]):
        plain = sentence.replace("**", "")
        for pattern in _PROSE if _HAS_A_FULL_NAME.search(plain) else (_KIN_THEN_NAME,):
            for match in pattern.finditer(plain):
                name = next(filter(None, match.groups()))
                is_addressed = pattern is _NAME_THEN_EMAIL and _has_own_address(name, match[0])
                is_named = (
                    is_addressed
                    or pattern is _KIN_THEN_NAME
                    or (pattern is not _NAME_THEN_EMAIL and has_a_given_name(name))
                )
                if not (is_named and vocabulary.is_name(name, is_addressed)):
                    continue
                # Somebody who is read about has a role too, and is no acquaintance.
                is_cited = re.search(
                    r"(?i)\bet al\b|arxiv|\(\d{4}\)|\b(?:paper|book|essay|author|professor|study)\b", plain
                )
                entry = Entry([name], "passing" if pattern in (_IN_TOUCH, _NAME_THEN_ROLE) else "prose", block)
                if pattern not in (_IN_TOUCH, _NAME_THEN_EMAIL):
                    said = plain[match.start() :] if pattern is _NAME_IS_A_ROLE else match[0].replace(name, "")
                    said = re.sub(r"^[ ,(]*(?:my |his |her |their )?| is $", "", said)
                    entry.facts.append(Fact("role", sentence[:_MAX_EXCERPT], _plain(said), block))
                if not is_cited:
                    yield entry
