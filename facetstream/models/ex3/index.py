"""Finds a product's nearest products in Extract's space."""

from pathlib import Path

import hnswlib
import numpy as np

from facetstream.arrays import Array

# Extract's logit for a candidate is its popularity logit, less half of this times its squared distance.
SHARPNESS, POPULARITY = 12.0, 0.5
_MOST_VIEWS = 10_000


def popularity_logits(views: Array) -> Array:
    """From views per average product."""
    logits: Array = (POPULARITY * np.log(np.minimum(views, _MOST_VIEWS) + 0.3)).astype(np.float32)
    return logits


def points_of(vectors: Array, views: Array) -> Array:
    """One more dimension sets a product further away the less it is viewed, which parts products that look
    alike, and keeps the search Euclidean: by inner product it misses a fifth."""
    obscurity = popularity_logits(np.array(_MOST_VIEWS)) - popularity_logits(views)
    return np.column_stack([vectors, np.sqrt(2 * obscurity.clip(0) / SHARPNESS)])


def exact_nearest(points: Array, vector: Array, count: int) -> tuple[Array, Array]:
    """Places in `points` and their squared distances. The first of equals wins."""
    distances = np.square(points - np.append(vector, np.float32(0))).sum(1)
    near = np.flatnonzero(
        distances <= (np.partition(distances, count)[count] if len(points) > count else np.inf)
    )
    near = near[np.argsort(distances[near], kind="stable")[:count]]
    return near, distances[near]


class Index:
    """Orders by Extract's logit."""

    def __init__(self, width: int, path: Path | None = None, room: int = 0) -> None:
        self._graph = hnswlib.Index("l2", width + 1)
        if path:
            self._graph.load_index(str(path))
        else:
            self._graph.init_index(max(room, 1), M=16, ef_construction=100, random_seed=0)

    def add(self, rows: Array, points: Array, threads: int = 1) -> None:
        """With one thread, the same input builds the same graph."""
        if len(rows):
            self._graph.add_items(points, rows, num_threads=threads)

    def nearest(self, vectors: Array, count: int, threads: int = 1) -> tuple[Array, Array]:
        """Products, padded with zeros, and their squared distances."""
        found, distances = (
            np.zeros((len(vectors), count), np.int32),
            np.zeros((len(vectors), count), np.float32),
        )
        if (wanted := min(count, self._graph.element_count)) and len(vectors):
            self._graph.set_ef(count + 32)
            try:
                queries = np.pad(vectors, ((0, 0), (0, 1)))
                found[:, :wanted], distances[:, :wanted] = self._graph.knn_query(queries, wanted, threads)
            except RuntimeError:  # Some query reached too few, as among many twins, and that fails them all.
                if len(vectors) > 1:
                    halves = [self.nearest(half, count) for half in np.array_split(vectors, 2)]
                    found, distances = map(np.concatenate, zip(*halves, strict=True))
                else:
                    fewer = wanted * 3 // 4
                    found[:, :fewer], distances[:, :fewer] = self.nearest(vectors, fewer)
        return found, distances

    def save(self, path: Path) -> None:
        self._graph.save_index(str(path))
