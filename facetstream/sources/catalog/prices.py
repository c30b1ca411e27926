"""A catalogue's amounts, currencies and sales, read once the whole file has shown how it writes them."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import MAX_SALES, Sale, Values
from facetstream.schemas.times import END, last_moment, milliseconds
from facetstream.sources.amounts import amount_in, number
from facetstream.sources.catalog.numbers import NumberColumns
from facetstream.sources.catalog.part import Part, WrittenSale
from facetstream.sources.report import Place, Report, printable
from facetstream.sources.spreadsheets import DAY_NUMBER, DAY_NUMBERS


class Prices:
    """`see` every part, `settle`, and then `read` any."""

    def __init__(
        self, report: Report, decimal_comma: bool | None, day_first: bool | None, currency: str | None
    ) -> None:
        """`currency` is that of the amounts that name none."""
        self._report, self._day_first, self.currency = report, day_first, currency
        self._columns = NumberColumns(decimal_comma, report)
        self._dates: dict[str, Place] = {}
        self._numbers: dict[str, dict[str, float | None]] = {}
        self._currencies: dict[str, str] = {}
        self._currency_counts: Counter[str | None] = Counter()
        self.are_given = False
        """An export without its price column says nothing of what can be bought."""

    def see(self, part: Part, line: int, texts_may_be_amounts: bool) -> None:
        self.are_given = self.are_given or "price" in part.attributes
        self._see(part, line, texts_may_be_amounts)
        for override in part.markets.values():
            self._see(Part(part.item_id, **override), line, texts_may_be_amounts)

    def _see(self, part: Part, line: int, texts_may_be_amounts: bool) -> None:
        if texts_may_be_amounts:
            self._columns.see(part.attributes, line)
            if part.was_price:
                self._columns.see({"price": [was for was in part.was_price if amount_in(str(was))]}, line)
        for sale in map(WrittenSale._make, part.sales):
            if texts_may_be_amounts and not sale.is_percentage:
                self._columns.see({"price": sale.prices}, line)
            for date in filter(None, (sale.start, sale.end)):
                self._dates.setdefault(date, self._report.at(line))

    def settle(self, usually_day_first: bool | None) -> None:
        self._numbers, self._currencies = self._columns.tables()
        self._currency_counts.update(self._currencies.values())
        readings = {date: {order: _time(date, order) for order in (True, False)} for date in self._dates}
        if self._day_first is None:
            shown = {
                order
                for times in readings.values()
                for order in times
                if times[not order] is None and times[order]
            }
            self._day_first = shown.pop() if len(shown) == 1 else usually_day_first
        for date, times in readings.items():
            if (times[True] or 0) in DAY_NUMBERS:
                raise UserError(f"{self._dates[date]}: the sale's date {printable(date)} is {DAY_NUMBER}")
            if self._day_first is None and None not in times.values() and times[True] != times[False]:
                raise UserError(
                    f"{self._dates[date]}: the sale's date {printable(date)} may start with the day or the"
                    " month. Say which, with --catalog-map dates=day-first or dates=month-first."
                )
            if _time(date, self._day_first) is None:
                self._report.notes.setdefault("A sale whose date is no date is left out", self._dates[date])

    def read(self, part: Part) -> None:
        """Turn its texts into amounts. An undated sale becomes its price."""
        attributes = part.attributes
        for name in sorted(self._numbers.keys() & attributes.keys(), key="price".__ne__):
            if self._currencies and isinstance(text := attributes[name][0], str):
                part.currency = part.currency or self._currencies.get(text)
            attributes[name] = self._amounts(name, attributes[name])
        if part.was_price:
            part.was_price = self._amounts("price", part.was_price)
        if part.sales:
            sales = [WrittenSale(*sale) for sale in part.sales]
            sales = [
                sale._replace(prices=found) for sale in sales if (found := self._sale_prices(sale, part))
            ]
            part.sales = [sale for sale in sales if sale.start or sale.end]
            for sale in sales:
                if not (sale.start or sale.end):
                    part.was_price = part.was_price or attributes.get("price", [])
                    attributes["price"] = sale.prices

    def in_one_currency(self, variants: list[Part]) -> list[Part]:
        """A feed for several countries may list one variant in each currency. The shop's usual one counts."""
        if len(currencies := {part.currency for part in variants if part.currency}) < 2:
            return variants
        usual = max(sorted(currencies), key=self._currency_counts.__getitem__)
        return [part for part in variants if part.currency in (usual, None)]

    def span(self, sale: WrittenSale) -> tuple[int, int]:
        """Empty where a date cannot be read."""
        with suppress(ValueError):
            start = milliseconds(sale.start, self._day_first) if sale.start else 0
            return start, last_moment(sale.end, self._day_first) if sale.end else END
        return 0, 0

    def _amounts(self, name: str, values: Values) -> Values:
        table = self._numbers.get(name, {})
        found = (table.get(value, value) if isinstance(value, str) else value for value in values)
        return [value for value in found if value is not None]

    def _sale_prices(self, sale: WrittenSale, part: Part) -> Values:
        """Exports fill an unused sale price with 0, or with the regular one."""
        regular = list(filter(None, map(number, part.attributes.get("price", []))))
        prices = list(filter(None, map(number, self._amounts("price", sale.prices))))
        if sale.is_percentage:
            prices = [round(whole * share / 100, 2) for whole in regular for share in prices]
        return list(prices) if prices and 0 < min(prices) < max(regular, default=float("inf")) else []


def was_price(variants: list[Part]) -> float | None:
    """The regular price of the cheapest variant that is reduced. Exports fill an unused one with anything."""
    reductions = [
        (now, was)
        for part in variants
        for was in map(number, part.was_price)
        for now in map(number, part.attributes.get("price", []))
        if now and was and now < was
    ]
    return min(reductions)[1] if reductions else None


def schedule(variants: list[Part], prices: Prices) -> list[Sale]:
    """The prices of all the variants together, for each stretch of time in which one of them is on sale."""
    if not any(part.sales for part in variants):
        return []
    spans = [[(*prices.span(sale), sale.prices) for sale in part.sales] for part in variants]
    times = sorted({time for sales in spans for sale in sales for time in sale[:2]})
    sales = []
    for start, end in pairwise(times[: MAX_SALES + 1]):
        running = [
            next((price for first, last, price in own if first <= start < last), None) for own in spans
        ]
        if any(running):
            now = [
                price or part.attributes.get("price", [])
                for price, part in zip(running, variants, strict=True)
            ]
            amounts = [amount for values in now for value in values if (amount := number(value)) is not None]
            amounts = list(dict.fromkeys(amounts))
            sales.append(Sale.model_construct(price=amounts, start=start or None, until=end % END or None))
    return sales


def _time(date: str, day_first: bool | None) -> int | None:
    with suppress(ValueError):
        return milliseconds(date, day_first)
    return None
