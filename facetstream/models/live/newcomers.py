"""The available products that Extract's index lacks, and the products beside which the new ones are shown."""

from bisect import bisect_left, insort
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

import numpy as np

from facetstream.arrays import Array, with_rows
from facetstream.counts.tables import RECENT_VIEWS
from facetstream.models.ex3.index import exact_nearest, points_of
from facetstream.models.model import NEWCOMERS, Model

INTRODUCED_TO = 6
"""How many of its nearest products show a new one, besides its twins."""


class _Arrival(NamedTuple):
    nearest: list[int]
    values: tuple[int, ...]


class Newcomers:
    """The index stays as it was trained, since its answers would depend on the order of additions."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.indexed = model.catalog.available.copy()
        """By product, whether it was available in training."""
        self.version = 0
        self.near: defaultdict[int, dict[int, float]] = defaultdict(dict)
        """By indexed product, those others that have it among their nearest, with their distances."""
        self._arrivals: dict[int, _Arrival] = {}
        self._twins: defaultdict[tuple[int, ...], list[tuple[str, int]]] = defaultdict(list)

    def follow(self, rows: Array, moved: set[int]) -> None:
        catalog = self._model.catalog
        self.indexed = with_rows(self.indexed, len(catalog))
        self._model.newcomers = with_rows(self._model.newcomers, len(catalog))
        outside = rows[~self.indexed[rows]].tolist()
        leaving = [
            row for row in outside if row in self._arrivals and (row in moved or not catalog.available[row])
        ]
        for row in leaving:
            self._remove(row)
        if coming := [row for row in outside if catalog.available[row] and row not in self._arrivals]:
            found = self._model.index.nearest(
                self._model.ex3.vectors[coming], self._model.neighbours.items.shape[1]
            )
            for row, nearest, distances in zip(coming, *(column.tolist() for column in found), strict=True):
                self._add(row, nearest, distances)
        if leaving or coming:
            self.version += 1
            vars(self).pop("_points", None)

    def nearest(self, vector: Array, count: int) -> tuple[Array, Array]:
        """As `Index.nearest`, for one vector."""
        rows, points = self._points
        places, distances = exact_nearest(points, vector, count)
        return rows[places], distances

    def introduce_to(self, hosts: Array) -> None:
        """First those with the host's very values, and then the nearest."""
        catalog = self._model.catalog
        if not self.version:
            return
        self._model.newcomers[hosts] = 0
        for host in hosts.tolist() if self._arrivals else ():
            values = tuple(catalog.regular_values(host))
            near = sorted(
                (self._arrivals[row].values != values, distance, catalog.item_ids[row], row)
                for row, distance in self.near.get(host, {}).items()
                if row >= catalog.trained and host in self._arrivals[row].nearest[:INTRODUCED_TO]
            )
            # Each host starts elsewhere among its twins, so that all of them are shown somewhere.
            twins, start = self._twins.get(values, []), crc32(catalog.item_ids[host].encode())
            in_turn = [twins[(start + n) % len(twins)][1] for n in range(NEWCOMERS + 1) if twins]
            ordered = [
                *(row for differs, *_, row in near if not differs),
                *in_turn,
                *(row for *_, row in near),
            ]
            chosen = [row for row in dict.fromkeys(ordered) if row != host][:NEWCOMERS]
            self._model.newcomers[host, : len(chosen)] = chosen

    @cached_property
    def _points(self) -> tuple[Array, Array]:
        model = self._model
        rows = np.array(sorted(self._arrivals, key=model.catalog.item_ids.__getitem__), np.int32)
        return rows, points_of(model.ex3.vectors[rows], model.counts.products[rows, RECENT_VIEWS])

    def _add(self, row: int, nearest: list[int], distances: list[float]) -> None:
        catalog = self._model.catalog
        arrival = self._arrivals[row] = _Arrival(
            list(filter(None, nearest)), tuple(catalog.regular_values(row))
        )
        for host, distance in zip(arrival.nearest, distances, strict=False):
            self.near[host][row] = distance
        if row >= catalog.trained:
            insort(self._twins[arrival.values], (catalog.item_ids[row], row))

    def _remove(self, row: int) -> None:
        catalog, arrival = self._model.catalog, self._arrivals.pop(row)
        for host in arrival.nearest:
            del self.near[host][row]
        if row >= catalog.trained:
            twins = self._twins[arrival.values]
            del twins[bisect_left(twins, (catalog.item_ids[row], row))]
