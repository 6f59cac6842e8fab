"""The types of entity and relation, which `ontology.toml` in the home can extend."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import Field, ValidationError

from ...store.decoding import UnreadableError, decode
from ...store.errors import UsageError, require_choice, unknown_choice
from ...store.home import Home
from ...store.settings.corpus import Section

_BUILT_IN = """
types.person.synonyms = ["human", "user", "contact"]
types.organisation.synonyms = ["organization", "org", "company", "team"]
types.project.synonyms = ["product", "initiative"]
types.concept.synonyms = ["idea", "topic"]
types.document.synonyms = ["doc", "file", "paper"]

[relations]
works_at = {from = ["person"], to = ["organisation"], synonyms = ["works_for", "employed_by"]}
member_of = {from = ["person", "organisation"], to = ["organisation", "project"]}
works_on = {from = ["person", "organisation"], to = ["project", "document"], synonyms = ["contributes_to"]}
reports_to = {from = ["person"], to = ["person"]}
knows = {from = ["person"], to = ["person"]}
owns = {from = ["person", "organisation"], to = ["organisation", "project", "document"]}
supplies = {from = ["person", "organisation"], to = ["organisation", "project"]}
wrote = {from = ["person", "organisation"], to = ["document"], synonyms = ["author_of"]}
depends_on = {from = ["project", "concept", "document"], to = ["project", "concept", "document", "organisation"]}
describes = {from = ["document"], synonyms = ["about"]}
related_to = {}
"""
_NEVER_STORED = ("password", "secret", "token", "api_key")


class EntityType(Section):
    required: list[str] = []
    forbidden: list[str] = []
    synonyms: list[str] = []


class RelationType(Section):
    sources: list[str] = Field(default=[], alias="from")
    targets: list[str] = Field(default=[], alias="to")
    """Empty allows any type."""
    synonyms: list[str] = []


class _File(Section):
    types: dict[str, EntityType] = {}
    relations: dict[str, RelationType] = {}


def code(written: object) -> str:
    return re.sub(r"[\s-]+", "_", str(written).strip().casefold())


def _canonical(what: str, given: str, known: Mapping[str, EntityType | RelationType]) -> str:
    names = {code(synonym): name for name, entry in known.items() for synonym in entry.synonyms} | {
        name: name for name in known
    }
    if code(given) not in names:
        raise unknown_choice(what, code(given), known)
    return names[code(given)]


@dataclass(frozen=True)
class Ontology:
    types: dict[str, EntityType]
    relations: dict[str, RelationType]

    def entity_type(self, given: str) -> str:
        return _canonical("type of entity", given, self.types)

    def check_properties(self, entity_type: str, names: Iterable[str]) -> None:
        rules, present = self.types[entity_type], set(names)
        if missing := [name for name in rules.required if code(name) not in present]:
            raise UsageError(f"The ontology requires the property {missing[0]!r} of every {entity_type}.")
        if banned := [name for name in (*rules.forbidden, *_NEVER_STORED) if code(name) in present]:
            raise UsageError(f"The ontology forbids the property {banned[0]!r} on a {entity_type}.")

    def relation(self, given: str, source_type: str, target_type: str) -> str:
        def fits(name: str, source: str, target: str) -> bool:
            rule = self.relations[name]
            return source in (rule.sources or [source]) and target in (rule.targets or [target])

        name = _canonical("relation", given, self.relations)
        if not fits(name, source_type, target_type):
            rule = self.relations[name]
            valid = [other for other in self.relations if fits(other, source_type, target_type)]
            advice = (
                "Swap the two ends."
                if fits(name, target_type, source_type)
                else f"Between those, use: {', '.join(valid)}."
            )
            raise UsageError(
                f"{name} leads from {' or '.join(rule.sources) or 'anything'} to {' or '.join(rule.targets) or 'anything'}, "
                f"not from {source_type} to {target_type}. {advice}"
            )
        return name


def load_ontology(home: Home) -> Ontology:
    """The user's lists are added to the built-in ones."""
    merged = tomllib.loads(_BUILT_IN)
    try:
        own = _File.model_validate(
            tomllib.loads(decode(home.ontology.read_bytes()).text) if home.ontology.exists() else {}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(
            f"{home.ontology}: bad entry {'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        ) from None
    except (OSError, UnreadableError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"Cannot read {home.ontology}: {error}") from None
    for part, entries in own.model_dump(by_alias=True).items():
        for name, lists in entries.items():
            entry = merged[part].setdefault(code(name), {})
            entry |= {key: entry.get(key, []) + list(map(code, values)) for key, values in lists.items()}
    parsed = _File.model_validate(merged)
    for name, rule in parsed.relations.items():
        for end in (*rule.sources, *rule.targets):
            require_choice(f"type in {home.ontology.name}'s relation {name}", end, parsed.types)
    return Ontology(parsed.types, parsed.relations)
