"""What one record says about a product."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, cast

from facetstream.schemas.product import Values

INTERNAL = "\0"
"""Starts the name of an attribute that the file marks as not for shoppers. No real name holds it."""


class WrittenSale(NamedTuple):
    """A sale as the file has it. Only the whole file shows how its amounts and dates are to be read."""

    prices: Values
    start: str | None = None
    end: str | None = None
    is_percentage: bool = False


class Override(TypedDict, total=False):
    """The fields of a part that one market replaces. Attributes are replaced one by one."""

    title: str
    url: str
    image: str
    in_stock: bool
    withdrawn: bool
    disabled: bool
    currency: str
    attributes: dict[str, Values]
    sales: list[WrittenSale]
    was_price: Values


def override_of(part: "Part", **flags: bool | None) -> Override:
    """What a part that was read from a market's cells has filled, and those of the flags that are known."""
    names = ("title", "url", "image", "currency", "attributes", "was_price")
    filled = {name: getattr(part, name) for name in names} | {"sales": list(map(tuple, part.sales))}
    known = {name: flag for name, flag in flags.items() if flag is not None}
    return cast(Override, {name: value for name, value in filled.items() if value} | known)


@dataclass(slots=True)
class Part:
    """A product is the sum of its parts: its own row, its variants, or its rows in a long table."""

    item_id: str
    title: str | None = None
    in_stock: bool | None = None
    withdrawn: bool = False
    """A draft, or hidden. Of the product's own row, this makes the whole product unavailable."""
    aliases: list[str] = field(default_factory=list)
    attributes: dict[str, Values] = field(default_factory=dict)
    is_variant: bool = False
    """Its values count only while it can be bought."""
    needs_price: bool = False
    """The platform does not sell it without one."""
    currency: str | None = None
    sales: list[WrittenSale] = field(default_factory=list)
    was_price: Values = field(default_factory=list)
    url: str | None = None
    image: str | None = None
    disabled: bool = False
    """Switched off. Unlike `withdrawn`, it also holds for a product that is another's variant."""
    markets: dict[str, Override] = field(default_factory=dict)

    def add(self, name: str, values: Iterable[str | float]) -> None:
        if values and name:
            self.attributes.setdefault(name, []).extend(values)

    def absorb(self, other: "Part") -> None:
        """Repeated values stay until the product is built, so that many parts take linear time."""
        self.title, self.currency = self.title or other.title, self.currency or other.currency
        if other.in_stock is not None:
            self.in_stock = self.in_stock or other.in_stock
        self.withdrawn |= other.withdrawn
        self.needs_price |= other.needs_price
        self.aliases += other.aliases
        self.sales += other.sales
        self.was_price += other.was_price
        self.url, self.image = self.url or other.url, self.image or other.image
        self.disabled |= other.disabled
        for market, override in other.markets.items():
            self.markets[market] = override | self.markets.get(market, {})
        for name, values in other.attributes.items():
            self.add(name, values)

    def fields(self) -> tuple[Any, ...]:
        """All but the id, for JSON."""
        return (
            *(self.title, self.in_stock, self.withdrawn, self.aliases, self.attributes),
            *(self.is_variant, self.needs_price, self.currency, list(map(tuple, self.sales))),
            *(self.was_price, self.url, self.image, self.disabled, self.markets),
        )
