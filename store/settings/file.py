"""Read `memlens.toml`, and add corpora to it without disturbing what the user wrote."""

import re
import tomllib
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit
from pydantic import BaseModel, ValidationError

from ..decoding import UnreadableError, decode
from ..errors import UsageError, require_choice, unknown_choice
from ..home import Home, write_atomically
from .declared import CURATED, SKILLS_SUFFIX, RepositorySettings, RuleSettings, Settings, corpus_name
from .upgrading import upgraded

SomeSection = typing.TypeVar("SomeSection", bound=BaseModel)
# Text pasted from a web page has no-break spaces, which TOML refuses around a key.
_PASTED_SPACE = re.compile(r"^[\w. \t\xa0-]*=[ \t\xa0]*", re.MULTILINE)
REPOSITORY_SETTINGS = ".memlens.toml"
_GLOB = re.compile(r"[*?\[]")


def load_settings(home: Home) -> Settings:
    return _parse(home, _read(home))


def load_repository_settings(file: Path) -> RuleSettings:
    return _validated(RepositorySettings, file, _text_of(file)).audit


def resolve_path(home: Home, path: str) -> Path:
    return home.root / Path(path).expanduser()


def split_glob(path: Path) -> tuple[Path, str | None]:
    """The fixed folder of a glob and the pattern below it. A name that exists is never a pattern."""
    for depth in range(len(path.parts)):
        if _GLOB.search(path.parts[depth]) and not Path(*path.parts[: depth + 1]).exists():
            return Path(*path.parts[:depth]), "/".join(path.parts[depth:])
    return path, None


def check_source_path(given: str) -> Path:
    path = Path(given).expanduser().resolve()
    root, pattern = split_glob(path)
    if not given or not root.exists():
        raise UsageError(f"No such file or folder: {given}")
    if pattern and next(root.glob(pattern), None) is None:
        raise UsageError(f"Nothing matches {given}")
    return path


def remember_corpora(home: Home, paths: Sequence[Path], name: str | None = None, **options: object) -> None:
    """Add each path that is not yet a corpus, and set `options` on all. Naming an existing corpus moves it."""
    text = _read(home)
    updated, _ = _with_corpora(home, text, paths, name, options)
    if updated != text:
        _parse(home, updated)
        write_atomically(home.settings, updated)


def remember_settings(home: Home, sections: Mapping[str, Mapping[str, object]]) -> None:
    """Add those that the file does not set."""
    document = tomlkit.parse(_read(home))
    for name, values in sections.items():
        for key, value in values.items():
            document.setdefault(name, tomlkit.table()).setdefault(key, value)
    write_atomically(home.settings, tomlkit.dumps(document))


def plan_corpora(
    home: Home, paths: Sequence[Path], name: str | None = None, **options: object
) -> tuple[Settings, list[str]]:
    """The settings as `remember_corpora` would leave them, and the names of the paths. Writes nothing."""
    updated, names = _with_corpora(home, _read(home), paths, name, options)
    return _parse(home, updated), names


def forget_corpus(home: Home, name: str) -> None:
    document = tomlkit.parse(_read(home))
    del typing.cast(typing.Any, document["corpora"])[name]
    write_atomically(home.settings, tomlkit.dumps(document))


def _with_corpora(
    home: Home, text: str, paths: Sequence[Path], name: str | None, options: Mapping[str, object]
) -> tuple[str, list[str]]:
    known = {key: resolve_path(home, c.path).resolve() for key, c in _parse(home, text).corpora.items()}
    document = tomlkit.parse(text)
    corpora = document.setdefault("corpora", tomlkit.table(is_super_table=True))
    names: dict[str, None] = {}
    for path in paths:
        current = next((key for key, place in known.items() if place == path), None)
        if current and name not in (None, current):
            raise UsageError(f"{path} is already the corpus {current!r}. Rename it in {home.settings}.")
        key = current or (_checked_name(name) if name else _free_name(path, set(known)))
        values = ({} if current else {"path": str(path)}) | dict(options)
        if key in known:
            corpora[key].update(values)
        else:
            corpora[key] = values
        known[key], names[key] = path, None
    return tomlkit.dumps(document), list(names)


def changed(section: SomeSection, changes: Mapping[str, object]) -> SomeSection:
    """A section with some values replaced, checked as if they stood in the file."""
    for key in changes:
        require_choice("setting", key, type(section).model_fields)
    try:
        return type(section).model_validate(section.model_dump() | dict(changes))
    except ValidationError as error:
        raise UsageError(f"Bad setting {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None


def _checked_name(name: str) -> str:
    try:
        return corpus_name(name)
    except ValueError as error:
        raise UsageError(f"Cannot use the name {name!r}: {error}.") from None


def _free_name(path: Path, taken: set[str]) -> str:
    root, _ = split_glob(path)
    stem = re.sub(r"[^\w.-]+", "-", root.stem if root.is_file() else root.name).strip(".-")[:70] or "corpus"
    taken = taken | {CURATED} | {name + SKILLS_SUFFIX for name in taken}
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 2 * len(taken) + 2))
    return next(name for name in names if name not in taken and name + SKILLS_SUFFIX not in taken)


def _read(home: Home) -> str:
    return _text_of(home.settings)


def _text_of(file: Path) -> str:
    try:
        return _PASTED_SPACE.sub(lambda match: match[0].replace("\xa0", " "), decode(file.read_bytes()).text)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, UnreadableError) as error:
        raise UsageError(f"Cannot read {file}: {error}") from None


def _parse(home: Home, text: str) -> Settings:
    return _validated(Settings, home.settings, text)


def _validated(model: type[SomeSection], file: Path, text: str) -> SomeSection:
    try:
        return model.model_validate(upgraded(tomllib.loads(text)))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None
    except ValidationError as error:
        # A misspelt key also makes the real one look missing, and the spelling is the better message.
        problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        place = [str(part) for part in problem["loc"] if part != "[key]"]
        if problem["type"] == "extra_forbidden":
            raise UsageError(f"{file}: {_unknown_key(model, place)}") from None
        message = problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"{file}: bad setting {'.'.join(place)}: {message}.") from None


def _unknown_key(model: type[BaseModel], place: list[str]) -> UsageError:
    section: typing.Any = model
    for part in place[:-1]:
        is_table = isinstance(section, type) and issubclass(section, BaseModel)
        section = section.model_fields[part].annotation if is_table else typing.get_args(section)[-1]
    prefix = "".join(f"{part}." for part in place[:-1])
    return unknown_choice("setting", prefix + place[-1], (prefix + key for key in section.model_fields))
