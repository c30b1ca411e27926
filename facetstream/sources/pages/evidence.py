"""Counts what each page could learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from facetstream.schemas.product import Product
from facetstream.sources.events.log import NO_EVENTS
from facetstream.sources.matching import owners_in, resolved
from facetstream.sources.pairs import NO_PAIRS

_TYPE, _ITEM = pl.col("type"), pl.col("item_id")


@dataclass(frozen=True)
class Evidence:
    """With a catalogue, only its products count, each under its own id."""

    products: int
    """Those of the catalogue, or without one those that the events and pairs name."""
    untitled: int
    browsing_sessions: int
    """Those that viewed two or more products."""
    view_pairs: int
    result_pages: int
    clicked_pages: int
    """Those whose next view was of one of their results."""
    filtered_searches: int
    baskets: int
    """Sessions that carted or bought two or more products."""
    purchase_pairs: int
    partnered: int
    """Products that are in such a basket or pair."""
    sessions: int
    """Those that viewed, carted or bought a product."""
    visits: int


def evidence_in(
    products: Iterable[Product] | None, events: pl.DataFrame | None, pairs: pl.DataFrame | None
) -> Evidence:
    events, pairs = NO_EVENTS if events is None else events, NO_PAIRS if pairs is None else pairs
    owners = owners_in(products or ())
    if products is None:
        named = pl.concat([events["item_id"], pairs["item_id"], pairs["other_id"]]).drop_nulls().unique()
        owners = dict(zip(named, named, strict=True))
    names, own_ids = (
        pl.Series(list(owners), dtype=pl.String),
        pl.Series(list(owners.values()), dtype=pl.String),
    )

    def known(column: pl.Expr) -> pl.Expr:
        return column.replace_strict(names, own_ids, default=None)

    events = events.select(
        "type", "item_ids", "filters", item_id=resolved(events, owners), session=pl.col("session_id").hash()
    ).with_columns(known(_ITEM))
    pairs = pairs.with_columns(known(pl.col("item_id", "other_id"))).filter(pl.col("other_id") != _ITEM)
    together = pairs.filter(relation="co_purchase")
    baskets = _with_several_products(events, "cart", "purchase")
    acted = events.filter(_TYPE.is_in(["view", "cart", "purchase"]), _ITEM.is_not_null())
    searches = _searches(events)
    return Evidence(
        products=own_ids.n_unique(),
        untitled=sum(product.title is None for product in products or ()),
        browsing_sessions=_with_several_products(events, "view")["session"].n_unique(),
        view_pairs=len(pairs) - len(together),
        result_pages=len(searches.filter(pl.col("item_ids").list.len() > 0)),
        clicked_pages=_clicked(searches, known(pl.col("item_ids"))),
        filtered_searches=len(searches.filter(pl.col("filters").list.len() > 0)),
        baskets=baskets["session"].n_unique(),
        purchase_pairs=len(together),
        partnered=pl.concat([baskets["item_id"], together["item_id"], together["other_id"]]).n_unique(),
        sessions=acted["session"].n_unique(),
        visits=len(events.filter(type="visit")),
    )


def _with_several_products(events: pl.DataFrame, *types: str) -> pl.DataFrame:
    """Each session's products in events of these types, where it has two or more."""
    products = events.lazy().filter(_TYPE.is_in(types)).select("session", "item_id").drop_nulls().unique()
    return products.filter(pl.len().over("session") > 1).collect()


def _searches(events: pl.DataFrame) -> pl.DataFrame:
    """Each with the product that was `viewed` before the session's next search."""
    if not (events["type"] == "search").any():
        return events.clear().with_columns(viewed=_ITEM)
    steps = events.filter(_TYPE.is_in(["search", "view"]))
    viewed = pl.when(_TYPE == "view").then(_ITEM).shift(-1).over("session")
    return steps.with_columns(viewed=viewed).filter(type="search")


def _clicked(searches: pl.DataFrame, result: pl.Expr) -> int:
    results = searches.lazy().select("item_ids", "viewed").drop_nulls().with_row_index().explode("item_ids")
    return results.filter(result == pl.col("viewed")).select("index").collect().n_unique()
