"""What one market says of each product, beyond what the catalogue's own tables hold."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array, with_rows
from facetstream.catalog.sales import SaleCalendar, Schedule
from facetstream.catalog.vocabulary import Spelling, Vocabulary
from facetstream.schemas.product import InMarket, Product, Values
from facetstream.schemas.times import END
from facetstream.sources.amounts import money_in

ON_SALE = "on_sale"
"""An attribute that every shop has, once a rule or `attributes.include` names it."""
CENTS = 10_000
"""Amounts are whole numbers of these, so that a sale's calendar can hold them as it holds values."""
_HIGHEST = 10**14
TABLE = np.dtype(
    [
        ("amount", "i8"),
        ("currency", "i2"),
        ("priced", "?"),
        ("reduced", "?"),
        ("stock", "i1"),
        ("listed", "?"),
    ]
)
"""By product. `stock` is 1 or -1, or 0 where the market says nothing of it."""


class Texts(NamedTuple):
    title: str | None = None
    url: str | None = None
    image: str | None = None


class Listings:
    def __init__(self, currencies: list[str | None]) -> None:
        """`currencies` numbers them, for all markets alike."""
        self._currencies = currencies
        self.table: Array = np.zeros(1, TABLE)
        self.calendar = SaleCalendar()
        self.values: dict[int, list[int]] = {}
        self.texts: dict[int, Texts] = {}
        self.amounts: dict[int, Counter[float]] = {}
        """By currency, how many products have each price, to two digits."""
        self.count = 0
        """Of the products that it says anything of."""
        self._spellings: dict[int, list[Spelling]] = {}

    def put(
        self,
        row: int,
        given: InMarket | None,
        usual: str | None,
        vocabulary: Vocabulary,
        spelled: tuple[Counter[Spelling], Counter[Spelling]],
    ) -> None:
        """`usual` is the base product's currency. `spelled` gathers new values' spellings, before and now."""
        if not given and (row >= len(self.table) or not self.table["listed"][row]):
            return
        self.table = with_rows(self.table, row + 1)
        amount, currency, priced, *_, listed = self.table[row].item()
        if priced:
            self._tally(amount, currency, -1)
        spelled[0].update(self._spellings.pop(row, ()))
        self.values.pop(row, None)
        self.texts.pop(row, None)
        given, spellings = given or _NOTHING, list[Spelling]()
        if given.title or given.url or given.image:
            self.texts[row] = Texts(given.title, given.url, given.image)
        others = {name: values for name, values in given.attributes.items() if name != "price"}
        if others and (numbers := vocabulary.number_each(others, given.currency or usual, spellings)):
            self.values[row] = numbers
        if spellings:
            spelled[1].update(spellings)
            self._spellings[row] = spellings
        stock = 0 if given.available is None else 1 if given.available else -1
        self.table[row] = *self._price(row, given, usual), stock, given is not _NOTHING
        self.count += (given is not _NOTHING) - listed

    def _price(self, row: int, given: InMarket, usual: str | None) -> tuple[int, int, bool, bool]:
        amount, written = lowest(given.attributes.get("price", []))
        sales = [(one.start or 0, one.until or END, [lowest(list(one.price))[0] or 0]) for one in given.sale]
        if sales or row in self.calendar.schedules:
            self.calendar.put(row, Schedule([amount or 0], sales if amount is not None else []))
        if amount is None:
            return 0, 0, False, False
        if (code := written or given.currency or usual) not in self._currencies:
            self._currencies.append(code)
        self._tally(amount, currency := self._currencies.index(code), 1)
        return amount, currency, True, (given.was_price or 0) * CENTS > amount + 0.5

    def _tally(self, amount: int, currency: int, change: int) -> None:
        counted, rounded = self.amounts.setdefault(currency, Counter()), float(f"{amount / CENTS:.2g}")
        counted[rounded] += change
        if not counted[rounded]:
            del counted[rounded]
            if not counted:
                del self.amounts[currency]

    def regular(self, rows: Array) -> Array:
        """Their rows of the table, with no dated sale."""
        found: Array = self.table.take(rows, mode="clip")
        found[rows >= len(self.table)] = 0
        return found

    def at(self, rows: Array, time: int) -> Array:
        """The same, with the sales that run then."""
        found = self.regular(rows)
        for place in np.flatnonzero(found["priced"]).tolist() if self.calendar.schedules else ():
            if schedule := self.calendar.schedules.get(rows[place]):
                [found["amount"][place]] = current = schedule.at(time)
                found["reduced"][place] |= current < schedule.regular
        return found


_NOTHING = InMarket()


def lowest(prices: Values) -> tuple[int | None, str | None]:
    """In `CENTS`, and the currency if it was written with one."""
    read = [found for one in prices if (found := money_in(one) if isinstance(one, str) else (one, None))]
    amount, currency = min(read, key=lambda found: found[0], default=(math.nan, None))
    return (round(amount * CENTS), currency) if 0 <= amount < _HIGHEST else (None, None)


def in_base(product: Product, vocabulary: Vocabulary, *, details: bool) -> InMarket | None:
    """What the catalogue's own tables lack of a product as it is outside any market."""
    foreign = bool(vocabulary.named("price")) and vocabulary.price_attribute(product.currency) is None
    if not (details or foreign or vocabulary.added or (product.markets and not product.available)):
        return None
    kept = vocabulary.added | ({"price"} if details or foreign or ON_SALE in vocabulary.added else set())
    shown = {"title": product.title, "url": product.url, "image": product.image} if details else {}
    return InMarket.model_construct(
        available=None if product.available else False,
        currency=product.currency,
        attributes={name: values for name, values in product.attributes.items() if name in kept},
        sale=product.sale,
        was_price=product.was_price,
        **shown,  # type: ignore[arg-type]
    )
