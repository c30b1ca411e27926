"""What was read, written in the plain layout."""

from collections.abc import Iterable, Iterator, Mapping

import orjson
import polars as pl

from facetstream.schemas.product import Product, Values, alone_or_all
from facetstream.schemas.times import iso
from facetstream.sources.events.identity import identity_and_time
from facetstream.sources.matching import resolved


def product_lines(products: Iterable[Product]) -> Iterator[bytes]:
    for product in products:
        fields = product.model_dump(mode="json", exclude_none=True)
        fields["attributes"] = _shortened(product.attributes)
        for name, market in product.markets.items():
            if market.attributes:
                fields["markets"][name]["attributes"] = _shortened(market.attributes)
        yield orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


def _shortened(attributes: Mapping[str, Values]) -> dict[str, object]:
    return {name: alone_or_all(values) for name, values in attributes.items()}


def event_lines(frames: Iterable[pl.DataFrame], owners: Mapping[str, str] | None) -> Iterator[bytes]:
    """With `owners`, each product is named by its own id."""
    for frame in _whole_moments(frames):
        for row in (
            (frame if owners is None else _by_own_ids(frame, owners)).drop("login").iter_rows(named=True)
        ):
            fields = {name: value for name, value in row.items() if value is not None}
            yield orjson.dumps(
                fields | {"timestamp": iso(row["timestamp"])}, option=orjson.OPT_APPEND_NEWLINE
            )


def _whole_moments(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Cut again, so that no order's lines are in two frames."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        frame = pl.concat([*held, frame])
        last = frame["timestamp"].search_sorted(frame["timestamp"][-1], "left")
        yield frame[:last]
        held = [frame[last:]]
    yield from held


def _by_own_ids(events: pl.DataFrame, owners: Mapping[str, str]) -> pl.DataFrame:
    """Two variants in one order become one line with both amounts, since a second would count as a repeat."""
    results = [
        names and list(dict.fromkeys(owners.get(name, name) for name in names))
        for names in events["item_ids"].to_list()
    ]
    amount = pl.col("amount")
    events = events.with_columns(
        item_id=resolved(events, owners),
        parent_id=pl.lit(None, pl.String),
        item_ids=pl.Series(results, dtype=pl.List(pl.String)),
    )
    line = identity_and_time(events)
    events = events.with_columns(amount=pl.when(amount.is_not_null().any()).then(amount.sum()).over(line))
    return events.filter(line.is_first_distinct())
