"""Whether a whole feed may go live, and what it then changes. `serve` and `catalog push` both ask here."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import orjson

from facetstream.schemas.product import Product
from facetstream.sources.catalog import ProductTable

LATELY = 7 * 86_400_000
TINY = 20
"""A shop of fewer products may well lose a fifth of them at once."""
_MOST_LACKING, _FEWEST_VALUES = 0.2, 0.5
_RESTOCKED = 10  # A JSON feed may name only the sold-out products, so a few can all return at once.


class Summary(NamedTuple):
    digest: str
    available: bool
    values: int


@dataclass
class FeedHistory:
    """What is remembered of the accepted feeds."""

    largest: int = 0
    largest_at: int = 0
    states_stock: bool | None = None


@dataclass
class Verdict:
    products: dict[str, Product]
    """Those of the feed that go live. Of a refused one, only those that it says are newly sold out."""
    changed: dict[str, bytes]
    """The JSON of those that differ from the live ones."""
    removed: list[str]
    history: FeedHistory
    refusal: str | None


def json_of(product: Product) -> bytes:
    return product.model_dump_json(exclude_defaults=True).encode()


def summary_of(json: bytes) -> Summary:
    fields = orjson.loads(json)
    values = len(fields.get("attributes", ()))
    return Summary(blake2b(json, digest_size=8).hexdigest(), fields.get("available", True), values)


def judge(
    feed: ProductTable,
    live: Mapping[str, Summary],
    last_as_live: Product | None,
    history: FeedHistory,
    now: int,
    *,
    is_whole: bool,
) -> Verdict:
    """`last_as_live` is the live version of the feed's last product. `is_whole` is the shop's word for it."""
    products = {product.item_id: product for product in feed}
    largest, largest_at = history.largest, history.largest_at
    if now - largest_at > LATELY or len(live) > largest:
        largest, largest_at = len(live), now
    cut = _cut(feed, products, last_as_live)
    if refusal := None if is_whole else cut or _loss(feed, products, live, largest, history.states_stock):
        # The rows that were lost may have held the last product's variants that are in stock.
        unsure = feed.last_id if cut else None
        products = {
            item_id: product
            for item_id, product in products.items()
            if not product.available and item_id != unsure and item_id in live and live[item_id].available
        }
    else:
        if is_whole or len(products) >= largest:
            largest, largest_at = len(products), now
        history = FeedHistory(largest, largest_at, feed.states_stock)
    texts = ((item_id, json_of(product)) for item_id, product in products.items())
    changed = {
        item_id: json for item_id, json in texts if item_id not in live or live[item_id] != summary_of(json)
    }
    removed = [] if refusal else [item_id for item_id in live if item_id not in products]
    return Verdict(products, changed, removed, history, refusal)


def _cut(feed: ProductTable, products: Mapping[str, Product], before: Product | None) -> str | None:
    if feed.report.cut_short:
        return "it is cut short"
    # JSON that is cut is no JSON any more.
    if feed.is_typed or not (feed.report.ends_mid_line and before and (last := products.get(feed.last_id))):
        return None
    shortened = _is_start_of(last.title, before.title) or any(
        _is_start_of(last.attributes.get(name, [""])[-1], values[-1])
        for name, values in before.attributes.items()
        if name not in feed.held_back
    )
    restocked = last.available and not before.available and not feed.last_states_stock
    return (
        "it ends without a line break, and its last cell seems to be cut" if shortened or restocked else None
    )


def _is_start_of(new: object, old: object) -> bool:
    new, old = (f"{value:.15g}" if isinstance(value, float) else str(value or "") for value in (new, old))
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
