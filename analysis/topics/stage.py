"""The stage that keeps the topic tables: new chunks join topics at once, and enough change brings a refit."""

import json
from datetime import UTC, datetime
from typing import Any

import polars as pl

from ...models.encoder import Encoder
from ...store.errors import MemlensError
from ...store.hashing import digest
from ...store.interrupts import raise_if_interrupt
from ...store.journal.cases import case_readings, cases_mark, forget_cases
from ...store.journal.database import Journal
from ...store.stages import Build, Metrics, Stage
from ...store.tables.topics import CHUNK_TOPICS, TOPIC_EVENTS, TOPIC_FIT, TOPIC_MODEL, TOPIC_TRENDS, TOPICS
from .fitting import CLUSTERED, ROUTINE, fit_chunks, place_chunks
from .identity import assign_ids
from .model import NoTopicsError, TopicModel
from .remote_labels import remote_labels
from .summaries import MEMBERS, label_sample, summarise, texts_of

TOPICS_VERSION = 3
Row = dict[str, Any]


def _update(build: Build) -> Metrics:
    from ...store.warehouse.index import open_version

    warehouse, settings = build.warehouse, build.settings.topics
    index = open_version(build.home, *warehouse.rows("select table_name, version from search_index")[0])
    chunks = warehouse.frame(CLUSTERED)
    texts = chunks["text_hash"].unique()
    stored = next(iter(warehouse.frame("from topic_model").to_dicts()), None)
    recipe = digest(settings.model_dump(exclude={"refit_share"}))
    note = problem = None
    is_refit = stored is None or stored["recipe"] != recipe or build.refit_topics
    if stored and not is_refit:
        is_refit = sum(_changes(stored, texts)) >= settings.refit_share * len(stored["text_hashes"])
        is_refit |= chunks["is_routine"].any() and ROUTINE not in _topic_ids(stored)
    if is_refit:
        try:
            previous = TopicModel.from_bytes(stored["model"]) if stored else None
            model, places = fit_chunks(index, chunks, settings, previous, bool(stored and stored["recipe"] == recipe))
        except NoTopicsError as error:
            note, is_refit = str(error), False
        except MemlensError:
            raise
        except Exception as error:  # A numerical failure must not cost the user the topics that they have.
            raise_if_interrupt(error)
            problem, is_refit = f"Fitting failed with {type(error).__name__}.", False
        else:
            stored = _adopt(build, model, places, texts, recipe)
    if stored and not is_refit:
        problem, note = (problem or note) and f"{problem or note} The earlier topics are kept.", None
        _join_existing(build, index, chunks, stored)
    added, removed = _changes(stored, texts) if stored else (len(texts), 0)
    fitted = len(stored["text_hashes"]) if stored else 0
    state = {
        "fitted_at": stored and stored["fitted_at"],
        "fitted_texts": fitted,
        "added_texts": added,
        "removed_texts": removed,
    }
    warehouse.replace(
        TOPIC_FIT,
        [state | {"staleness": (added + removed) / fitted if fitted else None, "note": note, "problem": problem}],
    )
    _describe(build, keeps_words=not is_refit)
    labels, is_unfinished = remote_labels(build, warehouse.frame("from topics order by size desc, topic_id"))
    for topic_id, label in (labels | _read_names(build)).items():
        warehouse.execute("update topics set label = ? where topic_id = ?", [label, topic_id])
    events = Journal(build.home).rows("select * from topic_events")
    warehouse.replace(TOPIC_EVENTS, [event | {"fitted_at": datetime.fromisoformat(event["at"])} for event in events])
    return {
        "refitted": is_refit,
        "added_since_fit": added,
        "removed_since_fit": removed,
        "is_unfinished": is_unfinished,
    }


def topic_case(topic: Row) -> str:
    """A reader's name holds while the topic's leading keywords do."""
    return digest(topic["topic_id"], sorted(topic["keywords"][:3]))


def _read_names(build: Build) -> dict[int, str]:
    journal = Journal(build.home)
    readings, topics = (
        case_readings(journal, "topics"),
        {topic_case(row): row for row in build.warehouse.frame("from topics").to_dicts()},
    )
    forget_cases(journal, "topics", readings.keys() - topics.keys())
    named = ((topics[key], one.verdicts) for key, one in readings.items() if key in topics and one.verdicts)
    return {topic["topic_id"]: verdicts[0]["name"] for topic, verdicts in named if topic["label"] != "Routine logs"}


def _describe_what_is_left(build: Build) -> None:
    _describe(build)
    for topic_id, label in _read_names(build).items():
        build.warehouse.execute("update topics set label = ? where topic_id = ?", [label, topic_id])


def _changes(stored: Row, texts: pl.Series) -> tuple[int, int]:
    shared = int(texts.is_in(stored["text_hashes"]).sum())
    return len(texts) - shared, len(stored["text_hashes"]) - shared


def _adopt(build: Build, model: TopicModel, places: pl.DataFrame, texts: pl.Series, recipe: str) -> Row:
    journal, themes = Journal(build.home), dict(enumerate(model.themes.tolist()))
    if places["is_routine"].any():
        themes[ROUTINE] = -1
    distinct = places.unique(["topic", "text_hash"]).with_columns(theme=pl.col("topic").replace_strict(themes))
    ids = {
        level: assign_ids(journal, level, dict(members.group_by(level).agg("text_hash").rows()))
        for level, members in (("topic", distinct), ("theme", distinct.filter(pl.col("theme") >= 0)))
    }
    numbers = [[topic, ids["topic"][topic], ids["theme"].get(theme)] for topic, theme in themes.items()]
    stored = {
        "model": model.to_bytes(),
        "ids": json.dumps(numbers),
        "text_hashes": texts.to_list(),
        "recipe": recipe,
        "fitted_at": datetime.now(UTC),
    }
    build.warehouse.replace(TOPIC_MODEL, [stored])
    build.warehouse.replace(CHUNK_TOPICS, _with_ids(places, stored))
    return stored


def _topic_ids(stored: Row) -> dict[int, int]:
    return {topic: topic_id for topic, topic_id, _ in json.loads(stored["ids"])}


def _with_ids(places: pl.DataFrame, stored: Row) -> pl.DataFrame:
    return places.with_columns(topic_id=pl.col("topic").replace_strict(_topic_ids(stored)))


def _join_existing(build: Build, index: Any, chunks: pl.DataFrame, stored: Row) -> None:
    if ROUTINE not in _topic_ids(stored):  # The refit that would have made their topic failed.
        chunks = chunks.with_columns(is_routine=False)
    placed = build.warehouse.frame("select chunk_id, is_routine from chunk_topics")
    gone = placed.join(chunks, on=("chunk_id", "is_routine"), how="anti")
    build.warehouse.delete(CHUNK_TOPICS, "chunk_id", gone["chunk_id"].to_list())
    new = chunks.join(placed, on=("chunk_id", "is_routine"), how="anti")
    with_their_sections = chunks.join(new, on="unit", how="semi")
    for places in place_chunks(index, TopicModel.from_bytes(stored["model"]), with_their_sections):
        build.warehouse.insert(CHUNK_TOPICS, _with_ids(places.join(new, on="chunk_id", how="semi"), stored))


def _describe(build: Build, keeps_words: bool = True) -> None:
    warehouse = build.warehouse
    members, ids = warehouse.frame(MEMBERS), json.loads(warehouse.value("select ids from topic_model") or "[]")
    parents = {topic_id: parent_id for _, topic_id, parent_id in ids}
    with warehouse.lend(sample=label_sample(members)):
        texts = texts_of(warehouse.frame("from chunks semi join sample using (chunk_id)").to_dicts())
    words, labels = (dict(warehouse.rows(f"select topic_id, {name} from topics")) for name in ("keywords", "label"))
    earlier = (words, labels) if keeps_words else ()
    warehouse.replace(TOPICS, summarise(members, texts, parents, *earlier))
    warehouse.execute("delete from topic_trends")
    warehouse.execute(
        """insert into topic_trends by name
        select topic_id, date_trunc('week', event_time)::date as week, agent, scope, count(*) as chunks
        from chunk_topics join chunks using (chunk_id) where event_time_basis != 'mtime' group by all"""
    )


CLUSTER = Stage(
    "cluster",
    (TOPICS, CHUNK_TOPICS, TOPIC_TRENDS, TOPIC_FIT, TOPIC_EVENTS, TOPIC_MODEL),
    _update,
    group="6_cluster",
    kinds=("duckdb", "scikitlearn"),
    version=TOPICS_VERSION,
    reads=("sources", "documents", "chunks", "search_index", "chunk_judgments", "findings"),
    recipe=lambda build: (TOPICS_VERSION, Encoder.from_settings(build.home, build.settings).space),
    watch=lambda build: (
        build.settings.topics,
        cases_mark(Journal(build.home), "topics"),
        build.settings.remote.topics,
        build.settings.remote.topics and build.settings.judge,
    ),
    after_pruning=_describe_what_is_left,
    is_forced=lambda build: build.refit_topics,
)
