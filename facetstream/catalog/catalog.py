"""The shop's products, numbered, with their values."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import orjson

from facetstream.arrays import Array, with_rows
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import GrowingRagged, Ragged, row_of
from facetstream.catalog.fees import is_fee
from facetstream.catalog.listings import Listings, in_base
from facetstream.catalog.names import ProductNames
from facetstream.catalog.sales import SaleCalendar, Schedule
from facetstream.catalog.vocabulary import Spelling, Vocabulary
from facetstream.schemas.markets import BASE
from facetstream.schemas.product import Facet, Product
from facetstream.schemas.spelling import without_entities
from facetstream.schemas.times import END

if TYPE_CHECKING:
    from scipy import sparse

Changes = Mapping[str, Product | None]
"""By id, each product as it is now, or None where it is deleted."""
NO_SALES = -1
"""A time at which every product has its regular price."""
_LONGEST_TITLE = 100  # Of one that is named in a reason.


class CatalogArrays(NamedTuple):
    """By product."""

    values: Ragged
    ids: Ragged
    """As JSON."""
    available: Array
    """Whether it can be bought in any market, and is no fee."""
    titles: Ragged
    """As JSON, without the quotes."""
    prices: Array
    """Regular ones, in the main currency. 0 where that is not known."""


class Change(NamedTuple):
    """What those who follow the catalogue need to know."""

    rows: Array
    before: Ragged
    """The values that those products had."""
    respelled: list[int]


class Catalog:
    """What it answers depends on what it holds, never on the order in which that came.

    So a deleted product goes back to how training knew it, and is unavailable.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        names: ProductNames,
        arrays: CatalogArrays,
        schedules: Mapping[int, Schedule],
    ) -> None:
        self.vocabulary, self.names, self.available = vocabulary, names, arrays.available
        self.item_ids, self.rows = names.item_ids, names.rows
        self._values, self._ids = GrowingRagged(arrays.values), GrowingRagged(arrays.ids)
        self._titles, self.prices = GrowingRagged(arrays.titles), arrays.prices
        self.trained, self.time = len(self), NO_SALES
        self.calendar = SaleCalendar()
        for row, schedule in schedules.items():
            self.calendar.put(row, schedule)
        self.currencies = Counter[str]()
        """Of the products that were put since training."""
        self.details = False
        """Whether links, images and exact prices are kept of the products that are put."""
        self.currency_codes: list[str | None] = [None]
        self.listings = {BASE: Listings(self.currency_codes)}
        """By market."""
        self._as_trained: dict[int, Schedule] = {}
        self._as_put: dict[int, tuple[str | None, list[Spelling]]] = {}

    def __len__(self) -> int:
        return len(self.item_ids)

    @property
    def values(self) -> Ragged:
        """At `time`."""
        return self._values.rows

    @property
    def arrays(self) -> CatalogArrays:
        return CatalogArrays(self.values, self._ids.rows, self.available, self._titles.rows, self.prices)

    @classmethod
    def of(cls, products: Iterable[Product], facets: list[Facet]) -> "Catalog":
        """To train on. Each product is given once."""
        vocabulary, spellings, schedules = Vocabulary(facets), Counter[Spelling](), {}
        item_ids, aliases, lengths, available, values = [""], {}, array("q", [0]), array("b", [0]), array("i")
        titles, prices = [b""], array("f", [0])
        for row, product in enumerate(products, 1):
            spelled: list[Spelling] = []
            schedule = _schedule(product, vocabulary, spelled)
            spellings.update(spelled)
            item_ids.append(product.item_id)
            aliases.update(dict.fromkeys(product.aliases, row))
            lengths.append(len(schedule.regular))
            available.append(_offerable(product))
            titles.append(_title(product))
            prices.append(vocabulary.price(product))
            values.extend(schedule.regular)
            if schedule.sales:
                schedules[row] = schedule
        vocabulary.respell(Counter(), spellings)
        vocabulary.settle()
        ids = Ragged.of_bytes([b"", *map(orjson.dumps, item_ids[1:])])
        arrays = CatalogArrays(
            Ragged.of(np.array(values), np.array(lengths)),
            ids,
            np.array(available, bool),
            Ragged.of_bytes(titles),
            np.array(prices),
        )
        return cls(vocabulary, ProductNames(item_ids, aliases), arrays, schedules)

    def apply(self, changes: Changes) -> Change:
        known, before, now = len(self), Counter[Spelling](), Counter[Spelling]()
        schedules, products = {}, []
        for item_id, product in changes.items():
            if row := self.names.put(item_id, product.aliases) if product else self.names.delete(item_id):
                schedules[row] = self._put(row, product, before, now)
                products.append(product)
                self._list(row, product, (before, now))
        self._ids.set(
            np.arange(known, len(self)), Ragged.of_bytes(list(map(orjson.dumps, self.item_ids[known:])))
        )
        self._values.set(np.arange(known, len(self)), Ragged.of_lists([[]] * (len(self) - known)))
        self.vocabulary.describe_new_values()
        self.available, self.prices = with_rows(self.available, len(self)), with_rows(self.prices, len(self))
        rows = np.fromiter(schedules, np.int64)
        self.available[rows] = [bool(one and _offerable(one)) for one in products]
        self.prices[rows] = [self.vocabulary.price(one) if one else 0 for one in products]
        self._titles.set(rows, Ragged.of_bytes([_title(one) if one else b"" for one in products]))
        return self._show(schedules, self.vocabulary.respell(before, now))

    def move_to(self, time: int) -> Change | None:
        """Give each product the price that it has then."""
        rows, self.time = self.calendar.changing_between(self.time, time), time
        return self._show({row: self.calendar.schedules[row] for row in rows}, []) if rows else None

    def changes_to(self, products: Iterable[Product]) -> Changes:
        """What turns this catalogue into one of just these products."""
        return dict.fromkeys(self.item_ids[1:]) | {product.item_id: product for product in products}

    def title(self, row: int) -> str:
        """As a reason names it."""
        return str(orjson.loads(b'"%s"' % self._titles.rows.row(row).tobytes()))

    def regular_values(self, row: int) -> list[int]:
        schedule = self.calendar.schedules.get(row)
        return schedule.regular if schedule else self.values.row(row).tolist()

    def trained_values(self, row: int) -> list[int]:
        if row >= self.trained:
            return []
        return self._as_trained[row].regular if row in self._as_trained else self.regular_values(row)

    def holders(self, weights: Array, values: Ragged | None = None) -> Array:
        """By value, the summed weights of the products that have it, here or by a market's `values`."""
        return _holders(values or self.values, weights.astype(np.float64), len(self.vocabulary))

    def holdings(self) -> "sparse.csr_array":
        """1 where a product has a value."""
        from scipy import sparse

        owners, numbers = self.values.flat(np.arange(len(self)))
        shape = len(self), len(self.vocabulary)
        return sparse.csr_array((np.ones(len(owners), np.float32), (owners, numbers)), shape)

    def _put(
        self, row: int, product: Product | None, before: Counter[Spelling], now: Counter[Spelling]
    ) -> Schedule:
        trained = (
            self._as_trained.pop(row, None) or self.calendar.schedules.get(row)
            if row < self.trained
            else None
        )
        trained = trained or Schedule(self.trained_values(row), [])
        currency, spelled = self._as_put.pop(row, (None, []))
        before.update(spelled)
        if currency:
            self.currencies -= {currency: 1}
        schedule, spelled = trained, []
        if product:
            schedule = _schedule(product, self.vocabulary, spelled)
            now.update(spelled)
            if product.currency:
                self.currencies[product.currency] += 1
            if product.currency or spelled:
                self._as_put[row] = product.currency, spelled
        if schedule != trained and row < self.trained:
            self._as_trained[row] = trained
        self.calendar.put(row, schedule)
        return schedule

    def _list(
        self, row: int, product: Product | None, spelled: tuple[Counter[Spelling], Counter[Spelling]]
    ) -> None:
        markets, currency = (product.markets, product.currency) if product else ({}, None)
        for name in markets.keys() - self.listings.keys():
            self.listings[name] = Listings(self.currency_codes)
        base = in_base(product, self.vocabulary, details=self.details) if product else None
        for name, listings in list(self.listings.items()):
            listings.put(row, markets.get(name) if name else base, currency, self.vocabulary, spelled)
            if name and not listings.count:
                del self.listings[name]

    def _show(self, schedules: Mapping[int, Schedule], respelled: list[int]) -> Change:
        rows = np.fromiter(schedules, np.int64)
        before = Ragged.of(self.values.flat(rows)[1], self.values.take(rows).lengths)
        self._values.set(rows, Ragged.of_lists([schedule.at(self.time) for schedule in schedules.values()]))
        return Change(rows, before, respelled)


def _offerable(product: Product) -> bool:
    anywhere = product.available or any(market.available for market in product.markets.values())
    return anywhere and not is_fee(product)


def _title(product: Product) -> bytes:
    return orjson.dumps(shortened(without_entities(product.title or "")))[1:-1]


def shortened(title: str) -> str:
    return title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE].rstrip() + "…"


def _schedule(product: Product, vocabulary: Vocabulary, spellings: list[Spelling]) -> Schedule:
    regular = vocabulary.number(product, spellings)
    sales = [
        (sale.start or 0, sale.until or END, vocabulary.number(product, spellings, list(sale.price)))
        for sale in product.sale
    ]
    return Schedule(regular, sales if any(values != regular for *_, values in sales) else [])


@kernel
def _holders(values: Ragged, weights: Array, count: int) -> Array:
    sums = np.zeros(count)
    for row in range(len(weights)):
        for value in row_of(values, row):
            sums[value] += weights[row]
    return sums


@kernel
def having(values: Ragged, wanted: Array, rows: Array) -> Array:
    """Whether each of the products has a value that is `wanted`."""
    found = np.zeros(len(rows), np.bool_)
    for i, row in enumerate(rows):
        for value in row_of(values, row):
            found[i] |= wanted[value]
    return found
