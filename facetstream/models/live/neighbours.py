"""Finds other neighbours for the products whose trained ones no longer fit the catalogue."""

from collections.abc import Callable

import numpy as np
from cachetools import LRUCache

from facetstream.arrays import Array, with_rows
from facetstream.models.ex3.neighbours import BACKWARD, FORWARD
from facetstream.models.linking import weigh_neighbours
from facetstream.models.live.newcomers import Newcomers
from facetstream.models.live.placing import Placer
from facetstream.models.model import Model

LOST_SHARE = 0.25
_DEPTHS = 96, 384, 1536  # How far the index is searched, until enough of what it finds are available.
_CACHED_BYTES = 32 << 20
Found = tuple[Array, Array]


class LiveNeighbours:
    """A product keeps its trained row unless it has changed, lost much of it, or has a new neighbour."""

    def __init__(self, model: Model, placer: Placer, newcomers: Newcomers) -> None:
        self._model, self._placer, self._newcomers = model, placer, newcomers
        self._version = 0
        """Counts the changes. By product, the next two hold one of its values."""
        self._changed_at = self._checked_at = np.zeros(0, np.int64)
        self._replaced: dict[int, tuple[int, list[Array]]] = {}
        """By product, when its row was last replaced, and the trained one."""
        self._searches = LRUCache[object, Found](_CACHED_BYTES, lambda found: 1000 + 2 * found[0].nbytes)

    def follow(self, rows: Array) -> None:
        self._version += 1
        self._changed_at = with_rows(self._changed_at, len(self._model.catalog))
        self._checked_at = with_rows(self._checked_at, len(self._model.catalog))
        self._changed_at[rows] = self._version

    def refresh(self, products: Array) -> Array:
        """Returns those that had not been looked at since the last change."""
        if not self._version or not len(
            rows := products[(self._checked_at[products] != self._version) & (products > 0)]
        ):
            return products[:0]
        rows = np.unique(rows)
        self._checked_at[rows], neighbours = self._version, self._model.neighbours
        trained = np.stack([self._trained_row(row)[0] for row in rows.tolist()])
        lost = (self._newcomers.indexed[trained] & ~self._model.catalog.available[trained]).mean(
            1
        ) > LOST_SHARE
        stale = []
        for row, depleted in zip(rows.tolist(), lost.tolist(), strict=True):
            if depleted or row in self._placer.placed or self._newcomers.near.get(row):
                stale += [row] * self._replace(row)
            elif row in self._replaced:
                for table, content in zip(neighbours, self._replaced.pop(row)[1], strict=True):
                    table[row] = content
        if stale and self._model.manifest.settings.signals != "counts":
            weigh_neighbours(self._model, np.array(stale))
        neighbours.linked[stale] = True
        return rows

    def _trained_row(self, row: int) -> list[Array]:
        return (
            self._replaced[row][1]
            if row in self._replaced
            else [table[row] for table in self._model.neighbours]
        )

    def _replace(self, row: int) -> bool:
        """With its available counted neighbours, and then its nearest. False if that changes nothing."""
        neighbours, trained = self._model.neighbours, self._trained_row(row)
        items, signals = trained[:2]
        counted = signals[:, [FORWARD, BACKWARD]].any(1) & self._model.catalog.available[items]
        wanted = list(
            dict.fromkeys([row, *items[counted].tolist(), *self._nearest(row, len(items) + 1).tolist()])
        )
        wanted = (wanted + [0] * len(items))[: len(items) + 1]
        since = self._replaced[row][0] if row in self._replaced else -1
        if since >= self._changed_at[wanted].max() and wanted[1:] == neighbours.items[row].tolist():
            return False
        trained = [np.copy(content) for content in trained]
        self._replaced[row], neighbours.items[row], neighbours.signals[row] = (
            (self._version, trained),
            wanted[1:],
            0,
        )
        neighbours.signals[row, : counted.sum()] = trained[1][counted]
        return True

    def _nearest(self, row: int, count: int) -> Array:
        model, vector = self._model, self._model.ex3.vectors[row]
        for depth in _DEPTHS:
            indexed, distances = self._search(vector, depth, lambda: model.index.nearest(vector[None], depth))  # noqa: B023
            if (available := model.catalog.available[indexed]).sum() >= count or not indexed[0, -1]:
                break
        others, their_distances = self._search(
            vector, -self._newcomers.version, lambda: self._newcomers.nearest(vector, count)
        )
        order = np.argsort(np.append(distances[available], their_distances), kind="stable")[:count]
        found: Array = np.append(indexed[available], others)[order]
        return found

    def _search(self, vector: Array, which: int, search: Callable[[], Found]) -> Found:
        if (key := (vector.tobytes(), which)) not in self._searches:
            self._searches[key] = search()
        return self._searches[key]
