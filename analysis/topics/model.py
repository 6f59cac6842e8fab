"""Fit topics on a sample of vectors, and place any vector among them."""

import importlib
import io
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from ...store.settings.declared import Topics
from .geometry import lay_out, learn_projection, nearest, spread, thin_repeats, unit

_DIMENSIONS, _NEIGHBOURS = 64, 10
MIN_CHUNKS = 16
_MIN_CHUNKS_OF_A_SPEAKER = 30
_QUANTILES = np.linspace(0, 1, 21)
Speakers = Sequence[str | None]


class NoTopicsError(Exception):
    """The vectors hold no topics. The message is a sentence for the user."""


@dataclass(frozen=True)
class TopicModel:
    mean: np.ndarray
    speakers: np.ndarray
    speaker_offsets: np.ndarray
    projection: np.ndarray
    centres: np.ndarray
    closeness_quantiles: np.ndarray
    """For each topic, how near its own members lie to its centre."""
    themes: np.ndarray
    """For each topic, its broader theme. -1 when there are too few topics to group."""
    landmarks: np.ndarray
    landmark_topics: np.ndarray
    landmark_places: np.ndarray

    def reduce(self, vectors: np.ndarray, speakers: Speakers) -> np.ndarray:
        return unit(_centred(vectors, speakers, self.mean, self.speakers, self.speaker_offsets) @ self.projection)

    def place(self, vectors: np.ndarray, speakers: Speakers) -> pl.DataFrame:
        """Each vector joins its nearest topic, and lies on the map among the members most like it."""
        points = self.reduce(vectors, speakers)
        topics, places = nearest(points, self.centres, 1)[:, 0], np.zeros((len(points), 2))
        for topic in np.unique(topics):
            rows, members = topics == topic, np.flatnonzero(self.landmark_topics == topic)
            closest = members[nearest(points[rows], self.landmarks[members].astype(np.float32), min(3, len(members)))]
            # Nudged by its own coordinates, so that look-alikes do not hide each other.
            places[rows] = np.median(self.landmark_places[closest], axis=1) + points[rows, -2:]
        frame = self.scored(points, topics, places)
        return frame.with_columns(is_outlier=pl.col("outlier_score") >= 1)

    def scored(self, points: np.ndarray, topics: np.ndarray, places: np.ndarray) -> pl.DataFrame:
        closeness = np.einsum("ij,ij->i", points, self.centres[topics])
        unusualness = (closeness[:, None] < self.closeness_quantiles[topics] - 1e-4).mean(axis=1)
        columns = {
            "membership": closeness.clip(0, 1),
            "outlier_score": unusualness,
            "x": places[:, 0],
            "y": places[:, 1],
        }
        return pl.DataFrame(
            {"topic": topics.astype(np.int64), **{k: v.astype(float).round(4) for k, v in columns.items()}}
        )

    def to_bytes(self) -> bytes:
        np.savez(buffer := io.BytesIO(), **asdict(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "TopicModel":
        return cls(**np.load(io.BytesIO(stored)))


def _centred(
    vectors: np.ndarray, speakers: Speakers, mean: np.ndarray, names: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    rows = {name: number for number, name in enumerate(names.tolist(), 1)}
    return vectors - mean - np.vstack([0 * mean, offsets])[[rows.get(speaker, 0) for speaker in speakers]]


def _speaker_offsets(centred: np.ndarray, speakers: Speakers) -> tuple[np.ndarray, np.ndarray]:
    """Most of what a speaker's messages share is their name and manner, which would make a topic of each person."""
    names, rows, counts = np.unique([speaker or "" for speaker in speakers], return_inverse=True, return_counts=True)
    frequent = np.flatnonzero((counts >= _MIN_CHUNKS_OF_A_SPEAKER) & (names != ""))
    offsets = [0.85 * centred[rows == number].mean(axis=0) for number in frequent]
    return names[frequent], np.array(offsets, np.float32).reshape(-1, centred.shape[1])


def fit(
    vectors: np.ndarray,
    speakers: Speakers,
    settings: Topics,
    previous: TopicModel | None = None,
    keeps_topics: bool = True,
) -> tuple[TopicModel, pl.DataFrame]:
    """The model, and the place of each vector. Raises NoTopicsError.

    With `previous` the map keeps its shape, and with `keeps_topics` so do those of its topics that still hold together.
    """
    if len(vectors) < MIN_CHUNKS:
        raise NoTopicsError(
            f"There are too few different chunks to find topics: {len(vectors)}, where {MIN_CHUNKS} are needed."
        )
    # Loaded first, because two threads that import one package can each see it half made.
    for module in ("scipy.linalg", "scipy.sparse"):
        importlib.import_module(module)
    # Importing hdbscan takes longer than all the arithmetic before it is needed, so the two overlap.
    importing = threading.Thread(target=importlib.import_module, args=["hdbscan"])
    importing.start()
    rows = np.flatnonzero(thin_repeats(vectors))
    if len(rows) < MIN_CHUNKS or vectors.std(axis=0).max() < 1e-6:
        importing.join()
        raise NoTopicsError("The chunks are all nearly the same, so there are no topics to tell apart.")
    sample, voices = vectors[rows], [speakers[row] for row in rows.tolist()]
    mean = sample.mean(axis=0)
    names, offsets = _speaker_offsets(sample - mean, voices)
    centred = _centred(sample, voices, mean, names, offsets)
    count = min(_NEIGHBOURS, max(4, len(sample) // 6))
    projection = learn_projection(centred, _DIMENSIONS, count)
    points = unit(centred @ projection)
    neighbours = nearest(points, points, count)
    layout = lay_out(neighbours, spread(points, 5), settings.seed, repulsion=3)
    importing.join()
    labels = _densities(layout, settings)
    if previous:
        earlier = previous.place(sample, voices)
        start, rate = earlier.select("x", "y").to_numpy(), 0.02
        if keeps_topics:
            members = np.where(earlier["is_outlier"], -1, earlier["topic"])
            labels = _with_standing_topics(labels, members, neighbours, _min_size(len(points), settings))
    else:
        start, rate = None, 0.1

    smoothed, topics = unit(points[neighbours[:, :4]].mean(axis=1)), labels
    centres = np.empty(0)
    for _ in range(3):
        centres = unit(np.array([smoothed[topics == topic].sum(axis=0) for topic in range(labels.max() + 1)]))
        topics = np.where(labels < 0, nearest(smoothed, centres, 1)[:, 0], labels)
    # Starting each point at its topic keeps a topic in one piece on the map.
    start = spread(centres[topics] + 0.1 * points, 2) if start is None else start
    places = lay_out(neighbours, start, settings.seed, repulsion=1.5, rate=rate)
    closeness = np.einsum("ij,ij->i", points, centres[topics])
    quantiles = np.array([np.quantile(closeness[labels == topic], _QUANTILES) for topic in range(len(centres))])
    themes = _themes(np.array([centred[topics == topic].mean(axis=0) for topic in range(len(centres))]))
    model = TopicModel(
        mean,
        names,
        offsets,
        projection,
        centres,
        quantiles,
        themes,
        points.astype(np.float16),
        topics,
        places,
    )

    fitted = model.scored(points, topics, places).with_columns(is_outlier=labels < 0, row=rows)
    repeats = np.setdiff1d(np.arange(len(vectors)), rows)
    if len(repeats):
        fitted = pl.concat(
            [
                fitted,
                model.place(vectors[repeats], [speakers[row] for row in repeats.tolist()]).with_columns(row=repeats),
            ]
        )
    return model, fitted.sort("row").drop("row")


def _min_size(count: int, settings: Topics) -> int:
    return settings.min_size or max(4, round(0.65 * count**0.35))


def _with_standing_topics(labels: np.ndarray, earlier: np.ndarray, neighbours: np.ndarray, min_size: int) -> np.ndarray:
    """A borderline topic would come and go with every refit. It stays while its members are each other's neighbours."""
    labels = labels.copy()
    heirs = {int(np.bincount(earlier[labels == label] + 1).argmax()) - 1 for label in range(labels.max() + 1)}
    for topic in sorted(set(earlier.tolist()) - heirs - {-1}):
        members = earlier == topic
        if members.sum() >= min_size and members[neighbours[members, 1:]].mean() >= 0.55:
            labels[members] = labels.max() + 1
    return np.unique(np.append(labels, -1), return_inverse=True)[1][:-1] - 1


def _densities(layout: np.ndarray, settings: Topics) -> np.ndarray:
    from hdbscan import HDBSCAN

    min_size = _min_size(len(layout), settings)
    min_samples = min(settings.min_samples, min_size, len(layout) - 1)
    clusterer = HDBSCAN(min_size, min_samples, cluster_selection_method=settings.selection, core_dist_n_jobs=1)
    labels = clusterer.fit_predict(layout.astype(np.float64))
    if labels.max() < 0:
        raise NoTopicsError(
            f"Every chunk is an outlier: no two groups of {min_size} stand apart. Try a lower `topics.min_size`."
        )
    return labels


def _themes(centres: np.ndarray) -> np.ndarray:
    """From centres in the model's own space: the reduced one pushes all topics equally far apart."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(centres) < 6:
        return np.full(len(centres), -1)
    count = min(round((3.5 * len(centres)) ** 0.5), len(centres) // 2)
    return fcluster(linkage(unit(centres - centres.mean(axis=0)), "ward"), count, "maxclust") - 1
