"""What a catalogue's markets add to its own products, compactly."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from facetstream.schemas.product import InMarket, Product, Sale
from facetstream.sources.catalog.differences import difference
from facetstream.sources.unchecked import unchecked

_UNAVAILABLE = orjson.dumps({"available": False})


class MarketTable:
    def __init__(self) -> None:
        self.differences: dict[str, dict[str, bytes]] = {}
        """By market and product, the JSON of what differs."""
        self.extras: dict[str, bytes] = {}
        """The products that only markets' feeds have."""
        self._aliases: dict[str, list[str]] = {}
        """Of the variants that only markets' feeds have."""

    def put(self, market: str, base: Product, local: Product) -> None:
        known = self.differences.setdefault(market, {})
        if fields := difference(base, local):
            # orjson's own bytes keep their spare room.
            known[base.item_id] = bytes(memoryview(orjson.dumps(fields)))

    def take_feed(
        self, market: str, feed: Iterable[Product], own: Iterable[Product], states_stock: bool
    ) -> None:
        """The market is as its feed says. A feed that says nothing of stock goes by the base's."""
        unmatched = {product.item_id: product for product in feed}
        known = self.differences[market] = {}
        taken = {alias for aliases in self._aliases.values() for alias in aliases} | unmatched.keys()
        offered: dict[str, list[str]] = {}
        for base in (*own, *self.extra_products()):
            taken.update((base.item_id, *base.aliases))
            if local := unmatched.pop(base.item_id, None):
                local.available &= states_stock or base.available or base.item_id in self.extras
                self.put(market, base, local)
                offered[base.item_id] = local.aliases
            elif base.available:
                known[base.item_id] = _UNAVAILABLE
        for item_id, local in unmatched.items():
            base = local.model_copy(update={"available": False, "aliases": []})
            self.extras[item_id], offered[item_id] = base.model_dump_json().encode(), local.aliases
            self.put(market, base, local)
        for item_id, aliases in offered.items():
            if new := [alias for alias in aliases if alias not in taken]:
                self._aliases.setdefault(item_id, []).extend(new)

    def extra_products(self) -> Iterator[Product]:
        return map(Product.model_validate_json, self.extras.values())

    def attach(self, product: Product) -> Product:
        item_id = product.item_id
        product.aliases = product.aliases + self._aliases.get(item_id, [])
        product.markets = {
            market: _in_market(orjson.loads(known[item_id]))
            for market, known in self.differences.items()
            if item_id in known
        }
        return product


def _in_market(given: dict[str, Any]) -> InMarket:
    unset = dict.fromkeys(("title", "url", "image", "available", "currency"))
    fields: dict[str, Any] = {**unset, "attributes": {}, "sale": [], "was_price": None} | given
    fields["sale"] = list(map(Sale.model_validate, fields["sale"]))
    return unchecked(InMarket, fields)
