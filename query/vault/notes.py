"""What the vault's notes say."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...analysis.knowledge.pages import entity_pages
from ...analysis.knowledge.shapes import Evidence, shaped
from ...analysis.people.directory import visible_people
from ...analysis.people.profiles import overview
from ...store.journal.database import Journal
from ...store.journal.items import items
from ..findings import Findings
from ..reader import Reader
from ..topics import Topics

_MARKUP = re.compile(r"([\\`*_\[\]<>#|$~=%&^]|(?<=:)/(?=/))")
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\\/:*?"<>|#^\[\]`%$]+')
_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_MAX_CONFLICTS = 500


def _text(text: str) -> str:
    """On one line, and never a link, tag, embed, query or marker."""
    return _MARKUP.sub(r"\\\1", " ".join(_ESCAPES.sub("", text).split()))


def _quoted(text: str) -> str:
    return "\n".join(f"> {_text(line)}".rstrip() for line in text.splitlines())


def _file_name(name: str) -> str:
    return (
        " ".join(_NOT_IN_A_NAME.sub(" ", name).split()).encode()[:120].decode(errors="ignore").strip(". ") or "Unnamed"
    )


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"## {title}", "\n".join(lines)] if lines else []


def _evidence(cited: Sequence[Evidence], indent: str = "") -> list[str]:
    return [
        f'{indent}- "{_text(one.quote)}" ({_text(one.citation)}{"" if one.state == "standing" else ", " + one.state})'
        for one in cited
    ]


class Notes:
    """Each note has a key that never changes. Names hold no card text, since a name outlives a correction."""

    def __init__(self, reader: Reader) -> None:
        journal, access, view = Journal(reader.home), reader.access, reader.view()
        self._cards = shaped(journal, access, items(journal, access, "kind = 'card' and status = 'active'"))
        self._pages, self._topics = entity_pages(view), Topics(reader).list().to_dicts()
        self._conflicts = Findings(reader).list("contradiction").head(_MAX_CONFLICTS).to_dicts()
        self._blurbs = dict(overview(view, view.derived(visible_people), False).select("person_id", "blurb").rows())
        typical = view.chunks([chunk_id for topic in self._topics for chunk_id in topic["representative_ids"][:3]])
        self._texts = {chunk["chunk_id"]: chunk["text"] for chunk in typical}
        related = view.frame(
            """select chunk_id, 'entity:' || entity_id as key from entity_mentions
            union all select chunk_id, 'topic:' || topic_id from chunk_topics where not is_outlier"""
        )
        own = view.frame(
            "select chunk_id, 'card:' || path[7:] as card from chunks where corpus = 'curated' and path like 'cards/%'"
        )
        in_conflicts = related.filter(
            related["chunk_id"].is_in([c for row in self._conflicts for c in row["chunk_ids"]])
        )
        self._related: dict[str, list[str]] = dict(own.join(related, "chunk_id").group_by("card").agg("key").rows())
        self._related |= in_conflicts.group_by("chunk_id").agg("key").rows()
        self._titles = {"index:home": "Memory"} | {f"card:{card.card_id}": card.text[:60] for card in self._cards}
        self.names = {"index:home": "Memory"} | {
            f"card:{card.card_id}": f"Cards/{card.card_id}" for card in self._cards
        }
        for entity in (page["entity"] for page in self._pages):
            self._add(
                f"entity:{entity.entity_id}",
                entity.name,
                f"{'People' if entity.type == 'person' else 'Entities'}/{_file_name(entity.name)}",
            )
        for topic in self._topics:
            self._add(f"topic:{topic['topic_id']}", topic["label"], f"Topics/Topic {topic['topic_id']}")
        for row in self._conflicts:
            self._add(
                f"conflict:{row['finding_id']}",
                f"{row['path']} line {row['start_line']}",
                f"Conflicts/{row['finding_id']}",
            )
        self._paths: Mapping[str, str] = {}

    def _add(self, key: str, title: str, name: str) -> None:
        self._titles[key], self.names[key] = title, name

    def render(self, paths: Mapping[str, str]) -> dict[str, str]:
        """`paths` is where each note stands, for the links."""
        self._paths = paths
        notes = {f"card:{card.card_id}": self._card(card) for card in self._cards}
        notes |= {f"entity:{page['entity'].entity_id}": self._entity(page) for page in self._pages}
        notes |= {f"topic:{topic['topic_id']}": self._topic(topic) for topic in self._topics}
        notes |= {f"conflict:{row['finding_id']}": self._conflict(row) for row in self._conflicts}
        return {key: "\n\n".join(parts) for key, parts in (notes | {"index:home": self._index()}).items()}

    def _link(self, key: str) -> str:
        return f"[[{self._paths[key]}|{_file_name(self._titles[key])}]]"

    def _links(self, keys: Sequence[str]) -> list[str]:
        return [f"- {self._link(key)}" for key in sorted(set(keys)) if key in self._paths]

    def _index(self) -> Iterator[str]:
        yield "# Memory"
        yield "memlens rewrites only the block between its two markers. Write your own notes outside it."
        for folder in ("Entities", "People", "Cards", "Conflicts", "Topics"):
            yield from _section(
                folder, [f"- {self._link(key)}" for key, name in self.names.items() if name.startswith(folder + "/")]
            )

    def _card(self, card: Any) -> Iterator[str]:
        yield _quoted(card.text)
        yield f"A {card.scope} {card.category}, revision {card.revision}, by {_text(card.author)} on {card.changed_at:%Y-%m-%d}."
        yield from _section("Evidence", _evidence(card.evidence))
        yield from _section(
            "Related", self._links([f"entity:{card.owner}", *self._related.get(f"card:{card.card_id}", ())])
        )

    def _entity(self, page: Mapping[str, Any]) -> Iterator[str]:
        entity = page["entity"]
        yield f"# {_text(entity.name)}"
        facts = {
            "type": entity.type,
            "also called": ", ".join(entity.aliases),
            **entity.properties,
            "dossier": self._blurbs.get(entity.entity_id),
        }
        yield "\n".join(
            f"- {_text(name)}: {_text(str(value))}" for name, value in facts.items() if value not in (None, "")
        )
        yield from _section(
            "Claims",
            [
                line
                for claim in page["claims"]
                for line in (f"- {_text(claim.text)}", *_evidence(claim.evidence, "    "))
            ],
        )
        links = [("part of", page["parent"])] if page["parent"] else []
        links += [("has part", part) for part in page["parts"]]
        links += [
            (row["relation"].replace("_", " ") + (" (incoming)" if row["direction"] == "from" else ""), row)
            for row in page["relations"]
        ]
        keys = [(how, f"entity:{other['entity_id']}") for how, other in links]
        yield from _section(
            "Relations", [f"- {_text(how)} {self._link(key)}" for how, key in keys if key in self._paths]
        )
        yield from _section(
            "Timeline", [f"- {event['day']} {event['event']}: {_text(event['text'])}" for event in page["timeline"]]
        )

    def _topic(self, topic: Mapping[str, Any]) -> Iterator[str]:
        yield f"# {_text(topic['label'])}"
        yield f"{topic['size']:,} chunks." + (
            f" Part of {self._link('topic:' + str(topic['parent_id']))}." if topic["parent_id"] else ""
        )
        yield from _section(
            "Topics",
            self._links([f"topic:{one['topic_id']}" for one in self._topics if one["parent_id"] == topic["topic_id"]]),
        )
        yield from _section(
            "Typical",
            [f'- "{_text(self._texts[key][:300])}"' for key in topic["representative_ids"][:3] if key in self._texts],
        )

    def _conflict(self, row: Mapping[str, Any]) -> Iterator[str]:
        yield f"# {_text(row['cause'])}"
        yield "\n\n".join(map(_quoted, row["evidence"].splitlines()))
        yield f"{_text(row['suggested_fix'])} The finding is {row['finding_id']}, with confidence {row['confidence']:.2f}."
        yield from _section(
            "Related", self._links([key for chunk_id in row["chunk_ids"] for key in self._related.get(chunk_id, ())])
        )
