"""What may be offered now, by the stock and the shop's rules."""

from collections.abc import Callable

import numpy as np
from cachetools import LRUCache

from facetstream.arrays import Array, with_rows
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog, Change
from facetstream.catalog.values import Value
from facetstream.counts.tables import RECENT_VIEWS, Counts
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings import Settings
from facetstream.sources.names import names_money

MOST_PASSING = 256
"""How many products stand for a search that names only its filters."""


class Assortment:
    """Follows the catalogue, at a cost that follows the size of each change."""

    def __init__(self, catalog: Catalog, settings: Settings, label: Callable[[Value], str]) -> None:
        """`label` gives a value as an answer has it, which is how a rule names it."""
        self._catalog, self._rules, self._label = catalog, settings.rules, label
        vocabulary, facets = catalog.vocabulary, catalog.vocabulary.facets
        self._blocked_keys = {
            vocabulary.key(Value(attribute, text))
            for name, texts in settings.rules.block_values.items()
            for attribute in self._attributes_named(name)
            for text in texts
        }
        self._within = [
            attribute for name in settings.rules.within for attribute in self._attributes_named(name)
        ]
        self._excluded = np.array([settings.attributes.excludes(facet.name) for facet in facets] or [True])
        self._of_no_currency = np.array(
            [names_money(one.name) and not one.currency for one in facets] or [False]
        )
        self._blocked, self._showable = np.zeros(1, bool), np.zeros(1, bool)
        self._passing = LRUCache[frozenset[int], Array](1024)
        self._blocked_rows: set[int] = set()
        self._judge_new_values()
        self._judge_blocked_items()
        self.products = self._allowed(np.arange(len(catalog)))
        self._holders, self._count = catalog.holders(self.products), int(self.products.sum())
        self._judge_values()

    def follow(self, change: Change) -> None:
        catalog = self._catalog
        self._passing.clear()
        self._judge_new_values()
        self.products = with_rows(self.products, len(catalog))
        self._holders = with_rows(self._holders, len(catalog.vocabulary))
        renamed = self._judge_blocked_items()
        self._recount(change.rows, change.before)
        self._recount(renamed, catalog.values.take(renamed))
        self._judge_values()

    def passing(self, filters: Array, counts: Counts) -> Array:
        """The most viewed products that have one of the filtered values of every filtered attribute."""
        if (key := frozenset(filters.tolist())) not in self._passing:
            catalog, rows = self._catalog, np.flatnonzero(self.products)
            facets, attributes = catalog.vocabulary.facets, catalog.vocabulary.attributes
            names = {value: facets[~value if value < 0 else attributes[value]].name for value in key}
            for name in set(names.values()):
                wanted = np.zeros(len(attributes), bool)
                wanted[[value for value in key if value > 0 and names[value] == name]] = True
                rows = rows[catalog.having(wanted, rows)]
            trained, new = np.split(rows, [np.searchsorted(rows, catalog.trained)])
            rows = np.append(trained, sorted(new.tolist(), key=catalog.item_ids.__getitem__)).astype(np.int32)
            order = np.argsort(-counts.products[rows, RECENT_VIEWS], kind="stable")
            self._passing[key] = rows[order[:MOST_PASSING]]
        return self._passing[key]

    def _attributes_named(self, name: str) -> list[int]:
        if not (found := self._catalog.vocabulary.named(name)):
            used = ", ".join(dict.fromkeys(facet.name for facet in self._catalog.vocabulary.facets))
            raise UserError(f"A rule names the attribute {name}, and the model has only these: {used}.")
        return found

    def _judge_new_values(self) -> None:
        vocabulary = self._catalog.vocabulary
        if new := vocabulary.values[len(self._blocked) :]:
            keys = (vocabulary.key(Value(value.attribute, self._label(value))) for value in new)
            blocked = (
                [key in self._blocked_keys for key in keys] if self._blocked_keys else [False] * len(new)
            )
            showable = [
                value.text is None or vocabulary.kinds[value.attribute].can_show(value.text) for value in new
            ]
            self._blocked, self._showable = (
                np.append(self._blocked, blocked),
                np.append(self._showable, showable),
            )

    def _judge_blocked_items(self) -> Array:
        """Returns the products that an alias has moved the block to or from."""
        before = self._blocked_rows
        self._blocked_rows = {self._catalog.rows.get(item_id, 0) for item_id in self._rules.block_items}
        return np.fromiter(before ^ self._blocked_rows, np.int64)

    def _allowed(self, rows: Array) -> Array:
        allowed: Array = self._catalog.available[rows]
        if self._blocked_rows:
            allowed &= ~np.isin(rows, list(self._blocked_rows))
        return allowed & ~self._catalog.having(self._blocked, rows) if self._blocked_keys else allowed

    def _recount(self, rows: Array, before: Ragged) -> None:
        was, now = self.products[rows], self._allowed(rows)
        np.add.at(self._holders, before.flat(np.flatnonzero(was))[1], -1.0)
        np.add.at(self._holders, self._catalog.values.flat(rows[now])[1], 1.0)
        self.products[rows] = now
        self._count += int(now.sum()) - int(was.sum())

    def _judge_values(self) -> None:
        attributes = self._catalog.vocabulary.attributes
        # Amounts that were trained with no currency cannot be compared once they come in several.
        hidden = self._excluded | self._of_no_currency & (len(self._catalog.currencies) > 1)
        self.showable = self._showable & ~hidden[attributes]
        """By value, whether a shopper may ever see it."""
        holders = self._holders[: len(attributes)] * self.showable
        narrowing = (holders > 0) & (holders < self._count)
        self.values = narrowing if narrowing.any() else holders > 0
        """By value, whether it can be a filter. One that every product has narrows nothing."""
        self.binding = np.isin(attributes, self._within) if self._within else np.zeros(len(attributes), bool)
        """By value, whether alternatives must stay within its attribute."""
        self.binding[0] = False
