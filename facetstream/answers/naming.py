"""What an answer says of a product beside its id: its details in the market, and that it is pinned."""

from collections.abc import Container
from typing import Any

import numpy as np
import orjson

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.market import Market


class Naming:
    """For some answers. All is looked up at once, since the market moves on with the next event's time."""

    def __init__(self, market: Market, pinned: Container[int], products: list[Array], because: Array) -> None:
        catalog = market.catalog
        self._item_ids, self._usual = catalog.item_ids, catalog.arrays
        self._is_usual = not (catalog.details or pinned or market.has_titles)
        self._title = catalog.title
        self._fields: dict[int, dict[str, Any]] = {}
        if not self._is_usual:
            self._rows = np.unique(np.concatenate([[0], because.ravel(), *(one.ravel() for one in products)]))
            rows = self._rows.tolist()
            details = market.details(self._rows) if catalog.details else [{} for _ in rows]
            self._fields = {
                row: one | {"pinned": True} if row in pinned else one
                for row, one in zip(rows, details, strict=True)
            }
            self._title = {row: market.title(row) for row in np.unique(because).tolist()}.get  # type: ignore[assignment]

    def fields(self, row: int) -> dict[str, Any]:
        return self._fields.get(row, {})

    def each(self, rows: Array) -> list[dict[str, Any]]:
        """Empty if no product has anything beside its id."""
        return [] if self._is_usual else list(map(self.fields, rows.tolist()))

    def title(self, row: int) -> str:
        return self._title(row) or ""

    def tables(self) -> tuple[Ragged, Ragged]:
        """For rendering: what follows `"item_id":`, and titles. `numbers` says where a product is in them."""
        if self._is_usual:
            return self._usual.ids, self._usual.titles
        ids = [orjson.dumps(self._item_ids[row]) for row in self._fields]
        described = [
            one + b"," + orjson.dumps(fields)[1:-1] if fields else one
            for one, fields in zip(ids, self._fields.values(), strict=True)
        ]
        titles = [orjson.dumps(self.title(row))[1:-1] for row in self._fields]
        return Ragged.of_bytes(described + ids), Ragged.of_bytes([b""] * len(ids) + titles)

    def numbers(self, rows: Array, *, bare: bool = False) -> Array:
        """A `bare` product is named by its id alone."""
        if self._is_usual:
            return rows
        numbers: Array = (self._rows.searchsorted(rows) + bare * len(self._rows) * (rows > 0)).astype(
            np.int32
        )
        return numbers
