"""What `check` says about markets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from facetstream.schemas.product import Product
from facetstream.sources.catalog import ProductTable
from facetstream.sources.catalog.differences import as_sold_in
from facetstream.sources.matching import counts
from facetstream.sources.report import listing, printable

_MOST_NAMED = 50


def market_facts(products: ProductTable) -> dict[str, dict[str, Any]]:
    """By market, how many products it offers, differ there and have their own price, and its currencies."""
    tallies = {market: Counter[str]() for market in products.markets}
    currencies = defaultdict[str, Counter[str | None]](Counter)
    for product in products if tallies else ():
        for market, tally in tallies.items():
            local = as_sold_in(product, market)
            tally["available"] += local.available
            tally["differing"] += market in product.markets
            tally["own_prices"] += _has_own_price(product, market)
            if local.available and "price" in local.attributes:
                currencies[market][local.currency] += 1
    return {
        market: {name: tally[name] for name in ("available", "differing", "own_prices")}
        | {"currencies": [currency for currency, _ in currencies[market].most_common()]}
        for market, tally in tallies.items()
    }


def currency_warnings(markets: Mapping[str, dict[str, Any]]) -> list[str]:
    """A market's prices that name no currency would be compared with the base's."""
    warnings = []
    for market, facts in markets.items():
        if facts["own_prices"] and None in facts["currencies"]:
            name = printable(market)
            warnings.append(
                f"Some prices in the market {name} name no currency. If it has its own, give both:"
                f" --catalog-map 'currency.{name}=SEK' --catalog-map currency=EUR."
            )
    return warnings


def logged_markets(events: pl.DataFrame, known: Iterable[str] | None) -> tuple[dict[str, Any], list[str]]:
    """The facts and notes on a log's markets. `known` are the catalogue's, if there is one."""
    named, in_catalog = counts(events["market"]), set(known or ())
    unknown = [] if known is None else [market for market in named if market not in in_catalog]
    facts = {"by_market": {market: named[market] for market in list(named)[:_MOST_NAMED]}}
    lacking = sum(named[market] for market in unknown)
    note = (
        f"{lacking:,} events get the base catalogue, since it lacks their market:"
        f" {listing(unknown)}. To rename one of its markets: --catalog-map market.NEW=OLD"
    )
    return facts | {"unknown_markets": unknown[:_MOST_NAMED]}, [note] if unknown else []


def _has_own_price(product: Product, market: str) -> bool:
    return market in product.markets and "price" in product.markets[market].attributes
