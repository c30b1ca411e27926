"""A catalogue in memory, compactly."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import orjson

from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources import privacy
from facetstream.sources.catalog.market_options import MarketOptions
from facetstream.sources.catalog.markets import MarketTable
from facetstream.sources.catalog.overrides import markets_of, parts_in
from facetstream.sources.catalog.part import INTERNAL, Part
from facetstream.sources.catalog.prices import Prices
from facetstream.sources.catalog.variants import product_of
from facetstream.sources.report import Report, listing

BY_NUMBER = "id:"
"""Starts the key of a product that has only the platform's number, which may be another's SKU."""


class ProductTable:
    """Products in the file's order, without what is held back. Each is built when it is iterated."""

    def __init__(self, report: Report, prices: Prices) -> None:
        self.report, self.prices = report, prices
        self.held_back: dict[str, str] = {}
        """The attributes that are left out as the shop's own business, each with its reason."""
        self.marked: dict[str, str] = {}
        """Those that the format marks as internal, each with how."""
        self.states_stock = self.last_states_stock = self.is_typed = False
        """Whether any record says what is in stock, whether the last does, and whether they are JSON."""
        self.last_id = ""
        """The product of the file's last record."""
        self.feeds: dict[str, ProductTable] = {}
        """The markets' own feeds, by market."""
        self._markets = MarketTable()
        self._in_markets = Counter[str]()
        """The markets that the file names, each with how many records do."""
        self._parts: dict[str, bytes | bytearray] = {}
        self._variants: dict[str, dict[str, None]] = {}
        self._adopted: set[str] = set()
        self._own_parents: set[str] = set()
        self._numbered: set[str] = set()
        self._names: set[str] = set()
        self._has_aliases = False
        self._shared: set[str] = set()
        self._dropped: set[str] = set()
        self._shown_internal: set[str] = set()

    def add(self, part: Part) -> None:
        packed = orjson.dumps(part.fields())
        if (earlier := self._parts.get(part.item_id)) is None:
            # orjson's own bytes keep their spare room, a kilobyte or more each.
            self._parts[part.item_id] = bytes(memoryview(packed))
        else:
            parts = self._parts[part.item_id] = (
                earlier if isinstance(earlier, bytearray) else bytearray(earlier)
            )
            parts += b"," + packed
        self._names.update(part.attributes)
        for market, override in part.markets.items():
            self._in_markets[market] += 1
            self._names.update(override.get("attributes", ()))
        self._has_aliases = self._has_aliases or bool(part.aliases)
        self.last_id, self.last_states_stock = part.item_id, part.in_stock is not None

    def adopt(self, parent: str, variant: str) -> None:
        """Make one id's records a variant of another's, wherever either stands in the file."""
        if variant == parent:
            self._own_parents.add(parent)
        else:
            self._variants.setdefault(parent, {})[variant] = None

    def by_number(self, number: str) -> str:
        self._numbered.add(key := BY_NUMBER + number)
        return key

    def titles_agree(self) -> bool:
        """Whether one parent's variants mostly share words of their titles, as a category's don't."""
        agreeing = Counter[bool]()
        for variants in islice(self._variants.values(), privacy.SAMPLE):
            if len(titles := [title for key in variants if (title := self._parts_of(key)[0].title)]) > 1:
                words = [set(re.findall(r"[a-z]+|\d+|\w", title.lower())) for title in titles]
                agreeing[len(set.intersection(*words)) * 4 >= min(map(len, words))] += 1
        return agreeing[True] >= agreeing[False]

    def forget_parents(self) -> None:
        self._variants.clear()

    def drop_attribute(self, name: str) -> None:
        self._dropped.add(name)

    def close(self, settings: AttributeSettings, options: MarketOptions) -> None:
        """Settle who is whose variant, which aliases name one product, the markets, and what is held back."""
        for parent, variants in self._variants.items():
            # One with variants of its own is a product.
            for key in [key for key in variants if key not in self._parts or key in self._variants]:
                del variants[key]
            self._adopted.update(variants)
            if self.last_id in variants:
                self.last_id = parent
        for parent in self._variants:
            if parent not in self._parts:
                self._parts[parent] = orjson.dumps(Part(parent).fields())
        self.last_id = self._id_of(self.last_id)
        self._find_shared_aliases()
        names = {name for name in self._names if not name.startswith(INTERNAL)}
        self._shown_internal = {name for name in self.marked if settings.includes(name)}
        sample = map(self._product, islice(self._keys(), 0, None, len(self) // privacy.SAMPLE + 1))
        marked = {name: how for name, how in self.marked.items() if name not in names}
        self.held_back = privacy.held_back(names - self._dropped, sample, settings, marked)
        if self._in_markets:
            self._settle_markets(settings, options)
        self._dropped.update(self.held_back)
        if unseen := sorted(set(options.written.values()) - self._in_markets.keys()):
            self.report.note(f"--catalog-map names the market {listing(unseen)}, which the file lacks")

    def _settle_markets(self, settings: AttributeSettings, options: MarketOptions) -> None:
        samples: dict[str, list[Product]] = {market: [] for market in self._in_markets}
        steps = {market: count // privacy.SAMPLE + 1 for market, count in self._in_markets.items()}
        seen = Counter[str]()
        for key in self._keys():
            if not (markets := markets_of(parts := self._all_parts(key))):
                continue
            base = self._product(key)
            for market in markets:
                for name in options.names_for(market):
                    local = self._product(key, parts_in(market, parts, options.currencies.get(name)))
                    self._markets.put(name, base, local)
                    if not seen[name] % steps[market]:
                        samples[market].append(local)
                    seen[name] += 1
        for sample in samples.values():
            self.held_back = privacy.held_back((), sample, settings) | self.held_back

    def add_feed(self, market: str, feed: "ProductTable") -> None:
        """After `close`. What any file holds back is held back in all."""
        self.feeds[market] = feed
        self._markets.take_feed(market, feed.own_products(), self.own_products(), feed.states_stock)
        self.held_back = feed.held_back | self.held_back
        self._dropped.update(self.held_back)

    @property
    def markets(self) -> list[str]:
        """Also those in which nothing differs."""
        return list(self._markets.differences)

    def __len__(self) -> int:
        return len(self._parts) - len(self._adopted) + len(self._markets.extras)

    def __contains__(self, item_id: str) -> bool:
        return self.has_own(item_id) or item_id in self._markets.extras

    def has_own(self, item_id: str) -> bool:
        """Whether this file has it, rather than only a market's feed."""
        if item_id in self._parts and item_id not in self._adopted:
            return True
        return (key := BY_NUMBER + item_id) in self._numbered and key not in self._adopted

    def __iter__(self) -> Iterator[Product]:
        if not self._markets.differences:
            return self.own_products()
        products = map(self._markets.attach, chain(self.own_products(), self._markets.extra_products()))
        return (privacy.without(product, self._dropped) for product in products)

    def own_products(self) -> Iterator[Product]:
        """As this file has them, with no markets."""
        return map(self._product, self._keys())

    def _keys(self) -> Iterator[str]:
        return (key for key in self._parts if key not in self._adopted)

    def _id_of(self, key: str) -> str:
        number = key.removeprefix(BY_NUMBER)
        return number if key in self._numbered and number not in self._parts else key

    def _find_shared_aliases(self) -> None:
        """Events that name a SKU of several products would all go to one of them."""
        owners: dict[str, str | None] = {}
        for key in self._keys() if self._has_aliases else ():
            for alias in {alias for part in self._all_parts(key) for alias in part.aliases}:
                owners[alias] = None if alias in owners else key
        self._shared = {alias for alias, owner in owners.items() if owner is None and alias not in self}
        if self._shared:
            self.report.note(
                f"An alias of several products names none of them: {listing(sorted(self._shared), 3)}"
            )

    def _parts_of(self, key: str) -> list[Part]:
        return [Part(key, *fields) for fields in orjson.loads(b"[" + self._parts[key] + b"]")]

    def _all_parts(self, key: str) -> list[Part]:
        parts = self._parts_of(key)
        variants = self._variants.get(key, ())
        # A table of variants may have a row for their parent too.
        if variants and len(parts) == 1 and key not in self._own_parents:
            parts[0].is_variant = False
        for variant in variants:
            first, *others = adopted = self._parts_of(variant)
            if not first.is_variant:
                for other in others:
                    first.absorb(other)
                # That it is not shown by itself does not keep it from being bought.
                adopted, first.is_variant, first.withdrawn = [first], True, False
                for override in first.markets.values():
                    override.pop("withdrawn", None)
            parts += adopted
        return parts

    def _product(self, key: str, parts: list[Part] | None = None) -> Product:
        product = product_of(self._id_of(key), parts or self._all_parts(key), self.prices)
        if product.aliases:
            # An alias never takes a product's own id from it.
            aliases = dict.fromkeys(product.aliases)
            product.aliases = [alias for alias in aliases if alias not in self and alias not in self._shared]
        for name in self.marked:
            if (values := product.attributes.pop(INTERNAL + name, None)) and name in self._shown_internal:
                product.attributes[name] = list(dict.fromkeys(product.attributes.get(name, []) + values))
        return privacy.without(product, self._dropped)
