"""Whether a whole feed may go live, and what it then changes. `serve` and `catalog push` both ask here."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

import orjson

from facetstream.schemas.markets import BASE
from facetstream.schemas.product import Product, number_text
from facetstream.sources.catalog import ProductTable
from facetstream.sources.catalog.differences import as_sold_in
from facetstream.sources.report import listing

LATELY = 7 * 86_400_000
TINY = 20
"""A shop of fewer products may well lose a fifth of them at once."""
_MOST_LACKING, _FEWEST_VALUES = 0.2, 0.5
_RESTOCKED = 10  # A JSON feed may name only the sold-out products, so a few can all return at once.


class Summary(NamedTuple):
    digest: str
    available: bool
    values: int
    markets: dict[str, bool] = {}
    """Whether it is available, in each market in which it differs."""

    def available_in(self, market: str) -> bool:
        return self.markets.get(market, self.available)


@dataclass
class FeedHistory:
    """What is remembered of the accepted feeds."""

    largest: int = 0
    largest_at: int = 0
    states_stock: bool | None = None
    markets: dict[str, "FeedHistory"] = field(default_factory=dict)
    """The same of each market's own feed."""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "FeedHistory":
        """From its JSON's fields."""
        markets = {market: cls(**its) for market, its in dict(fields.get("markets", {})).items()}
        return cls(**{**fields, "markets": markets})

    def lately(self, live: int, now: int) -> tuple[int, int]:
        """The most products that the shop had lately, and when."""
        is_outdated = now - self.largest_at > LATELY or live > self.largest
        return (live, now) if is_outdated else (self.largest, self.largest_at)

    def after(self, live: int, size: int, states_stock: bool, now: int, is_whole: bool) -> "FeedHistory":
        """Once a feed of that size is accepted."""
        largest, at = self.lately(live, now)
        return FeedHistory(*((size, now) if is_whole or size >= largest else (largest, at)), states_stock)


@dataclass
class Verdict:
    products: dict[str, Product]
    """Those of the feed that go live. Of a refused one, only those that it says are newly sold out."""
    changed: dict[str, bytes]
    """The JSON of those that differ from the live ones."""
    removed: list[str]
    history: FeedHistory
    refusals: dict[str, str]
    """Why files are refused, by the names that `files_of` gives."""

    @property
    def refusal(self) -> str | None:
        return "; ".join(self.refusals.values()) or None


def json_of(product: Product) -> bytes:
    return product.model_dump_json(exclude_defaults=True).encode()


def summary_of(json: bytes) -> Summary:
    fields = orjson.loads(json)
    values = len(fields.get("attributes", ()))
    available = fields.get("available", True)
    markets = {name: its.get("available", available) for name, its in fields.get("markets", {}).items()}
    return Summary(blake2b(json, digest_size=8).hexdigest(), available, values, markets)


def files_of(feed: ProductTable) -> dict[str, ProductTable]:
    """The main file under `BASE`, and each market's own."""
    return {BASE: feed, **feed.feeds}


def judge(
    feed: ProductTable,
    live: Mapping[str, Summary],
    last_as_live: Mapping[str, Product | None],
    history: FeedHistory,
    now: int,
    *,
    vouched: Container[str],
) -> Verdict:
    """Each file is judged by itself, since the others would hide what it lost. One that fails refuses all.

    `last_as_live` has the live version of each file's last product. `vouched` are the files that the shop
    says are whole, by the names that `files_of` gives.
    """
    products = {product.item_id: product for product in feed}
    refusals: dict[str, str] = {}
    histories: dict[str, FeedHistory] = {}
    sold_out: set[str] = set()
    unsure: set[str] = set()
    for market, file in files_of(feed).items():
        own = {id: as_sold_in(one, market) for id, one in products.items() if file.has_own(id)}
        was = _live_in(market, live, own) if feed.feeds else live
        last = last_as_live.get(file.last_id)
        past = history.markets.get(market, FeedHistory()) if market else history
        histories[market] = past.after(len(was), len(own), file.states_stock, now, market in vouched)
        cut = _cut(file, own, last and as_sold_in(last, market))
        why = cut or _loss(file, own, was, past.lately(len(was), now)[0], past.states_stock)
        if why and market not in vouched:
            refusals[market] = f"in the feed of {market}, {why}" if market else why
        if cut:  # The rows that were lost may have held the last product's variants that are in stock.
            unsure.add(file.last_id)
        sold_out.update(
            id for id, one in own.items() if not one.available and id in was and was[id].available
        )
    if (lost := sorted(history.markets.keys() - feed.markets)) and BASE not in vouched:
        refusals.setdefault(BASE, f"it comes without the market {listing(lost)}, which had a feed of its own")
    if refusals:
        products = {
            item_id: product
            for item_id, product in products.items()
            if item_id in sold_out and item_id not in unsure and _only_withdraws(feed, product, live[item_id])
        }
    else:
        history = histories.pop(BASE)
        history.markets = histories
    texts = ((item_id, json_of(product)) for item_id, product in products.items())
    changed = {
        item_id: json for item_id, json in texts if item_id not in live or live[item_id] != summary_of(json)
    }
    removed = [] if refusals else [item_id for item_id in live if item_id not in products]
    return Verdict(products, changed, removed, history, refusals)


def _live_in(market: str, live: Mapping[str, Summary], own: Container[str]) -> dict[str, Summary]:
    """What one file had. A product that is unavailable in its market may only ever have been in another."""
    if market and not any(market in summary.markets for summary in live.values()):
        return {}  # A new market may start with any range.
    return {
        # A market's feed needs no attributes, since it has the base's.
        item_id: Summary("", summary.available_in(market), 0 if market else summary.values)
        for item_id, summary in live.items()
        if item_id in own or summary.available_in(market)
    }


def _only_withdraws(feed: ProductTable, product: Product, was: Summary) -> bool:
    """A refused feed puts nothing back on offer, and takes nothing from the base by lacking it."""
    new = summary_of(json_of(product))
    markets = {BASE, *new.markets, *was.markets}
    returns = any(new.available_in(market) and not was.available_in(market) for market in markets)
    return not returns and (feed.has_own(product.item_id) or not was.available)


def _cut(feed: ProductTable, products: Mapping[str, Product], before: Product | None) -> str | None:
    if feed.report.cut_short:
        return "it is cut short"
    # JSON that is cut is no JSON any more.
    if feed.is_typed or not (feed.report.ends_mid_line and before and (last := products.get(feed.last_id))):
        return None
    in_file = [BASE, *(market for market in feed.markets if market not in feed.feeds)]
    shortened = any(
        _is_shortened(as_sold_in(last, market), as_sold_in(before, market), feed.held_back)
        for market in in_file
    )
    restocked = last.available and not before.available and not feed.last_states_stock
    return (
        "it ends without a line break, and its last cell seems to be cut" if shortened or restocked else None
    )


def _is_shortened(last: Product, before: Product, held_back: Container[str]) -> bool:
    return _is_start_of(last.title, before.title) or any(
        _is_start_of(last.attributes.get(name, [""])[-1], values[-1])
        for name, values in before.attributes.items()
        if name not in held_back
    )


def _is_start_of(new: object, old: object) -> bool:
    new, old = (number_text(value) if isinstance(value, float) else str(value or "") for value in (new, old))
    return new != old and str(old).startswith(str(new))


def _loss(
    feed: ProductTable,
    products: Mapping[str, Product],
    live: Mapping[str, Summary],
    largest: int,
    stated_stock: bool | None,
) -> str | None:
    aliases = {alias for product in products.values() for alias in product.aliases}
    kept = sum(item_id in products or item_id in aliases for item_id in live)
    for had, has in (len(live), kept), (largest, max(len(products), kept)):
        if had >= TINY and had - has > _MOST_LACKING * had:
            return f"it lacks {had - has:,} of the {had:,} products that the shop had lately"
    known = [(live[item_id], product) for item_id, product in products.items() if item_id in live]
    returning = sum(product.available and not was.available for was, product in known)
    if stated_stock is not False and not feed.states_stock and returning > _RESTOCKED * feed.is_typed:
        return (
            f"it no longer says what is in stock, and would put {returning:,} sold-out products back on offer"
        )
    values = sum(len(product.attributes) for _, product in known)
    before = sum(was.values for was, _ in known) - len(known) * len(feed.held_back)
    if values < _FEWEST_VALUES * before or (
        not values and not feed.held_back and any(was.values for was, _ in known)
    ):
        return "most of its attributes are blank"
    return None
