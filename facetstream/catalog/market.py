"""The catalogue as one market's shoppers see it: its stock, its values and its own ranges of prices."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from facetstream.arrays import Array, with_rows
from facetstream.arrays.ragged import GrowingRagged, Ragged
from facetstream.catalog.catalog import Catalog, Change, shortened
from facetstream.catalog.listings import CENTS, ON_SALE, Listings, Texts
from facetstream.catalog.values import Value
from facetstream.schemas.markets import BASE
from facetstream.sources.ranges import round_edges


class Ranges(NamedTuple):
    """Of prices in a currency that training never saw."""

    currency: int
    edges: list[float]


class Market:
    """It catches up with the catalogue only when it is used, so idle markets add nothing to a change."""

    def __init__(self, catalog: Catalog, name: str = BASE) -> None:
        self.catalog, self.name, self.time = catalog, name, catalog.time
        self._own_values: GrowingRagged | None = None
        self._own_stock: Array | None = None
        self._ranges: Ranges | None = None
        self._missed: list[Change] | None = None
        """None when it must be built anew."""
        self._missed_rows = 0

    @property
    def values(self) -> Ragged:
        return self._own_values.rows if self._own_values else self.catalog.values

    @property
    def available(self) -> Array:
        return self.catalog.available if self._own_stock is None else self._own_stock

    @property
    def has_titles(self) -> bool:
        return self.name != BASE and bool(self._layers[-1].texts)

    @property
    def _layers(self) -> list[Listings]:
        return [self.catalog.listings[name] for name in dict.fromkeys([BASE, self.name])]

    def miss(self, change: Change) -> None:
        self._missed_rows += len(change.rows) + 1
        if self._missed is not None:
            self._missed.append(change)
            self._missed = self._missed if self._missed_rows < 100 + len(self.catalog) // 4 else None

    def catch_up(self) -> Change | bool:
        """To the catalogue and its time. Returns what changed, or whether everything may have."""
        layers, before, self.time = self._layers, self.time, self.catalog.time
        on_sale = [row for layer in layers for row in layer.calendar.changing_between(before, self.time)]
        if self._missed == [] and not on_sale:
            return False
        missed, self._missed, self._missed_rows, ranges = self._missed, [], 0, self._own_ranges()
        needs = any(layer.values or layer.amounts for layer in layers), any(layer.count for layer in layers)
        if missed is None or (ranges, *needs) != (
            self._ranges,
            bool(self._own_values),
            self._own_stock is not None,
        ):
            self._ranges, rows = ranges, np.arange(len(self.catalog))
            self._own_values = GrowingRagged(self._values_of(rows)) if needs[0] else None
            self._own_stock = self._stock_of(rows) if needs[1] else None
            return True
        changed = np.concatenate([*(one.rows for one in missed), np.array(on_sale, np.int64)])
        rows, firsts = np.unique(changed, return_index=True)
        if self._own_stock is not None:
            self._own_stock = with_rows(self._own_stock, len(self.catalog))
            self._own_stock[rows] = self._stock_of(rows)
        if not self._own_values:
            return Change(rows, Ragged.joined([one.before for one in missed]).take(firsts), [])
        old = Ragged(self.values.data, with_rows(self.values.bounds, len(self.catalog))).take(rows)
        old = Ragged.of(old.flat()[1], old.lengths)
        self._own_values.set(rows, self._values_of(rows))
        return Change(rows, old, [])

    def title(self, row: int) -> str:
        """As a reason names it."""
        own = self._layers[-1].texts.get(row, Texts()).title if self.name != BASE else None
        return shortened(own) if own else self.catalog.title(row)

    def details(self, rows: Array) -> list[dict[str, Any]]:
        codes, layers, found = self.catalog.currency_codes, self._layers, []
        for row, (amount, currency, priced, *_) in zip(
            rows.tolist(), self._prices(rows).tolist(), strict=True
        ):
            fields: dict[str, Any] = {}
            for layer in layers:
                fields.update(
                    pair for pair in zip(Texts._fields, layer.texts.get(row, ()), strict=False) if pair[1]
                )
            if priced:
                fields["price"] = amount / CENTS
            found.append(fields | {"currency": codes[currency]} if codes[currency] else fields)
        return found

    def _stock_of(self, rows: Array) -> Array:
        stock = np.zeros(len(rows), np.int8)
        for layer in self._layers:
            own = layer.regular(rows)["stock"]
            stock = np.where(own, own, stock)
        return self.catalog.available[rows] & (stock >= 0)

    def _prices(self, rows: Array) -> Array:
        base, *own = (layer.at(rows, self.time) for layer in self._layers)
        return np.where(own[0]["priced"], own[0], base) if own else base

    def _own_ranges(self) -> Ranges | None:
        """In the currency of most of its prices. A few strays in the base catalogue change nothing."""
        catalog, ranges = self.catalog, None
        for layer in self._layers if catalog.vocabulary.named("price") else ():
            totals = Counter({currency: amounts.total() for currency, amounts in layer.amounts.items()})
            if totals:
                main = max(totals, key=lambda n: (totals[n], catalog.currency_codes[n] or ""))
                trained = catalog.vocabulary.price_attribute(catalog.currency_codes[main]) is not None
                if layer is catalog.listings[BASE] and (
                    trained or 2 * totals[main] <= np.count_nonzero(catalog.available)
                ):
                    continue
                if not ranges or ranges.currency != main:
                    ranges = None if trained else Ranges(main, round_edges(layer.amounts[main]))
        return ranges

    def _values_of(self, rows: Array) -> Ragged:
        """The catalogue's, where each attribute that the market gives replaces the one before."""
        vocabulary, prices = self.catalog.vocabulary, self._prices(rows)
        own_price = self._layers[-1].regular(rows)["priced"] & (self.name != BASE)
        repriced = np.ones(len(rows), bool) if self._ranges else own_price
        bands, layers = self._bands(prices) * repriced, [self._listed(layer, rows) for layer in self._layers]
        if ON_SALE in vocabulary.added:
            [yes] = vocabulary.number_each({ON_SALE: ["Yes"]}, None, [])
            layers.append((np.flatnonzero(prices["reduced"]), np.full(prices["reduced"].sum(), yes)))
        vocabulary.describe_new_values()
        attributes, count = vocabulary.attributes, len(vocabulary.facets) + 1
        owners, numbers = self.catalog.values.flat(rows)
        kept = ~(repriced[owners] & np.isin(attributes[numbers], vocabulary.named("price")))
        owners, numbers = (
            np.append(owners[kept], np.flatnonzero(bands)),
            np.append(numbers[kept], bands[bands > 0]),
        )
        for places, given in layers:
            kept = ~np.isin(owners * count + attributes[numbers], places * count + attributes[given])
            owners, numbers = np.append(owners[kept], places), np.append(numbers[kept], given)
        order = np.argsort(owners * count + attributes[numbers], kind="stable")
        return Ragged.of(numbers[order].astype(np.int32), np.bincount(owners, minlength=len(rows)))

    def _listed(self, layer: Listings, rows: Array) -> tuple[Array, Array]:
        owners, numbers = Ragged.of_lists(
            [layer.values.get(row, ()) for row in rows.tolist()] if layer.values else []
        ).flat()
        return owners.astype(np.int64), numbers

    def _bands(self, prices: Array) -> Array:
        """Each one's range, or 0. None is in another currency's, so no two are ever compared."""
        vocabulary, bands = self.catalog.vocabulary, np.zeros(len(prices), np.int32)
        for currency in np.unique(prices["currency"][prices["priced"]]).tolist():
            code = self.catalog.currency_codes[currency]
            if self._ranges:
                attribute, edges = (
                    vocabulary.named("price")[0],
                    self._ranges.edges * (currency == self._ranges.currency),
                )
            elif (found := vocabulary.price_attribute(code)) is not None:
                attribute, edges, code = found, vocabulary.facets[found].edges, None
            else:
                continue
            bounds = zip([None, *edges], [*edges, None], strict=True) if edges else ()
            numbers = [vocabulary.range_number(Value(attribute, None, *one, code)) for one in bounds] or [0]
            chosen = prices["priced"] & (prices["currency"] == currency)
            bands[chosen] = np.array(numbers)[
                np.searchsorted(edges, prices["amount"][chosen] / CENTS, "right")
            ]
        return bands
