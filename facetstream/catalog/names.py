"""Which product an id or an alias names."""

from functools import cached_property

import numpy as np

from facetstream.arrays import Array


class ProductNames:
    """A product's own id comes first, then an alias that only it has, then the names of a deleted product.

    A deleted product that training knew can still be viewed, so it keeps its names. Any other is forgotten.
    """

    def __init__(self, item_ids: list[str], aliases: dict[str, int]) -> None:
        self.item_ids, self.trained_aliases, self._trained = item_ids, aliases, len(item_ids)
        self.rows = dict(aliases)
        self.rows.update(zip(item_ids[1:], range(1, len(item_ids)), strict=True))
        self._deleted: dict[str, int] = {}
        self._changed: dict[int, list[str]] = {}
        """The aliases of each product that has others than in training."""
        self._claims: dict[str, set[int]] = {}

    def own_row(self, item_id: str) -> int:
        """The row of the product whose id this is or was, or 0."""
        row = self._deleted.get(item_id) or self.rows.get(item_id, 0)
        return row if self.item_ids[row] == item_id else 0

    def put(self, item_id: str, aliases: list[str]) -> int:
        if not (row := self.own_row(item_id)):
            row = len(self.item_ids)
            self.item_ids.append(item_id)
        self._deleted.pop(item_id, None)
        self.rows[item_id] = row
        self._set_aliases(row, aliases)
        return row

    def delete(self, item_id: str) -> int:
        if row := self.own_row(item_id):
            self._deleted[item_id] = row
            self._set_aliases(row, [])
            self._resolve(item_id)
        return row

    def _set_aliases(self, row: int, aliases: list[str]) -> None:
        trained = self._trained_aliases_of(row)
        if row not in self._changed and aliases == trained:
            return
        before = self._changed.get(row, [])
        for alias in before:
            self._claims[alias].discard(row)
        for alias in aliases:
            self._claims.setdefault(alias, set()).add(row)
        self._changed[row] = aliases
        for name in {*trained, *before, *aliases}:
            self._resolve(name)

    def _resolve(self, name: str) -> None:
        own, first_owner = self.own_row(name), self.trained_aliases.get(name, 0)
        if own and name not in self._deleted:
            return
        claimants = self._claims.get(name, set()) | (
            {first_owner} if first_owner and first_owner not in self._changed else set()
        )
        if claimants:
            row = next(iter(claimants)) if len(claimants) == 1 else 0
        else:
            self._claims.pop(name, None)
            row = (
                own
                if 0 < own < self._trained
                else first_owner * (self.item_ids[first_owner] in self._deleted)
            )
        if row:
            self.rows[name] = row
        else:
            self.rows.pop(name, None)

    def _trained_aliases_of(self, row: int) -> list[str]:
        if not self.trained_aliases or row >= self._trained:
            return []
        names, firsts = self._aliases_by_row
        return names[firsts[row] : firsts[row + 1]]

    @cached_property
    def _aliases_by_row(self) -> tuple[list[str], Array]:
        names = sorted(self.trained_aliases, key=self.trained_aliases.__getitem__)
        owners = np.sort(np.fromiter(self.trained_aliases.values(), np.int32))
        return names, np.searchsorted(owners, np.arange(self._trained + 1))
