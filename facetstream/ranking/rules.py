"""What may be offered now in one market, by its stock and the shop's blocks."""

from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache

from facetstream.arrays import Array, with_rows
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Change, having
from facetstream.catalog.market import Market
from facetstream.counts.tables import RECENT_VIEWS, Counts
from facetstream.ranking.matching import Label, Matcher
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.rules import Block
from facetstream.sources.names import names_money

MOST_PASSING = 256
"""How many products stand for a search that names only its filters."""


class Assortment:
    """Follows its market, at a cost that follows the size of each change."""

    def __init__(
        self, market: Market, settings: Settings, label: Label, blocks: Sequence[Block] = ()
    ) -> None:
        self.market, self._catalog = market, market.catalog
        vocabulary, facets = market.catalog.vocabulary, market.catalog.vocabulary.facets
        self._blocks = [Matcher(rule, market, label) for rule in blocks]
        self._within = [attribute for name in settings.rules.within for attribute in vocabulary.named(name)]
        self._excluded = np.array([settings.attributes.excludes(facet.name) for facet in facets] or [True])
        self._of_no_currency = np.array(
            [names_money(one.name) and not one.currency for one in facets] or [False]
        )
        self._showable = np.zeros(1, bool)
        self._passing = LRUCache[frozenset[int], Array](1024)
        self._judge_new_values()
        self.products = self._allowed(np.arange(len(self._catalog)))
        self._holders, self._count = (
            self._catalog.holders(self.products, market.values),
            int(self.products.sum()),
        )
        self._judge_values()

    def follow(self, change: Change) -> None:
        catalog = self._catalog
        self._passing.clear()
        self._judge_new_values()
        self.products = with_rows(self.products, len(catalog))
        self._holders = with_rows(self._holders, len(catalog.vocabulary))
        renamed = np.array(sorted({row for block in self._blocks for row in block.follow()}), np.int64)
        self._recount(change.rows, change.before)
        self._recount(renamed, self.market.values.take(renamed))
        self._judge_values()

    def passing(self, filters: Array, counts: Counts) -> Array:
        """The most viewed products that have one of the filtered values of every filtered attribute."""
        if (key := frozenset(filters.tolist())) not in self._passing:
            vocabulary, rows = self._catalog.vocabulary, np.flatnonzero(self.products)
            facets, attributes = vocabulary.facets, vocabulary.attributes
            names = {value: facets[~value if value < 0 else attributes[value]].name for value in key}
            for name in set(names.values()):
                wanted = np.zeros(len(attributes), bool)
                wanted[[value for value in key if value > 0 and names[value] == name]] = True
                rows = rows[having(self.market.values, wanted, rows)]
            self._passing[key] = self.most_viewed(rows, counts, MOST_PASSING)
        return self._passing[key]

    def most_viewed(self, rows: Array, counts: Counts, most: int) -> Array:
        """Of rising rows. Products that came after training go by their ids, not by when they came."""
        trained, new = np.split(rows, [np.searchsorted(rows, self._catalog.trained)])
        rows = np.append(trained, sorted(new.tolist(), key=self._catalog.item_ids.__getitem__)).astype(
            np.int32
        )
        return rows[np.argsort(-counts.products[rows, RECENT_VIEWS], kind="stable")[:most]]

    def _judge_new_values(self) -> None:
        vocabulary = self._catalog.vocabulary
        if new := vocabulary.values[len(self._showable) :]:
            showable = [one.text is None or vocabulary.kinds[one.attribute].can_show(one.text) for one in new]
            self._showable = np.append(self._showable, showable)

    def _allowed(self, rows: Array) -> Array:
        allowed: Array = self.market.available[rows]
        for block in self._blocks:
            allowed &= ~block.matches(rows)
        return allowed

    def _recount(self, rows: Array, before: Ragged) -> None:
        was, now = self.products[rows], self._allowed(rows)
        np.add.at(self._holders, before.flat(np.flatnonzero(was))[1], -1.0)
        np.add.at(self._holders, self.market.values.flat(rows[now])[1], 1.0)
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
