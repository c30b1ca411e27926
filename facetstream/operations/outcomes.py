"""What each session of a holdout was shown and did, from the events and the recommendations."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from pydantic import BaseModel

from facetstream.operations.export import export_events
from facetstream.schemas.errors import UserError
from facetstream.sources.events import read_events
from facetstream.sources.events.identity import identity
from facetstream.streams.cluster import Cluster
from facetstream.streams.tailing import recommendations


class _Shown(BaseModel):
    session_id: str
    id: str
    arm: str | None = None
    page: str = "product"


def shown_in(answers: Iterable[bytes]) -> pl.DataFrame:
    """Whatever is no recommendation is left out."""
    rows: list[Any] = []
    for answer in answers:
        with suppress(ValueError):
            rows.append(vars(_Shown.model_validate_json(answer)))
    return pl.DataFrame(rows, dict.fromkeys(_Shown.model_fields, pl.String))


def shown_in_file(path: Path) -> pl.DataFrame:
    with path.open("rb") as lines:
        return pl.concat([shown_in([]), *map(shown_in, iter(lambda: list(islice(lines, 10_000)), []))])


async def read_topics(cluster: Cluster) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events, and what was shown."""
    with TemporaryDirectory(prefix="facetstream-") as folder:
        if not (await export_events(cluster, Path(folder))).events:
            raise UserError(f"{cluster.events} holds no events. Check --broker and --prefix.")
        events = read_events(folder).frame
    shown = [shown_in(run) async for run in recommendations(cluster, follow=False)]
    return events, pl.concat([shown_in([]), *shown])


def session_outcomes(events: pl.DataFrame, shown: pl.DataFrame, since: int | None = None) -> pl.DataFrame:
    """By session: `arm`, and how many recommendations were `shown` and `clicked`, `bought` and `revenue`.

    The arm is null where the session was not in one arm throughout. Repeats on either topic count once.
    """
    events = events.filter(identity(events).is_first_distinct())
    paid = _paid(events.filter(type="purchase"), events.filter(type="refund"))
    did = (
        events.filter(pl.col("type") != "refund")
        .group_by("session_id")
        .agg(start=pl.col("timestamp").min())
        .join(paid, "session_id", "left")
        .with_columns(bought=pl.col("revenue").is_not_null(), revenue=pl.col("revenue").fill_null(0))
    )
    clicks = events.select("session_id", id="recommendation_id", clicked=True).drop_nulls().unique()
    # Every kind of page is answered, also those whose answers the shop never displays.
    clicked = pl.col("clicked")
    displayed = clicked.any().over("page") | ~clicked.any()
    saw = (
        shown.join(clicks, ["session_id", "id"], "left")
        .with_columns(displayed=displayed)
        .group_by("session_id")
        .agg(
            arm=pl.when(pl.col("arm").n_unique() == 1).then(pl.col("arm").first()),
            shown=pl.col("id").filter("displayed").n_unique(),
            clicked=pl.col("id").filter("clicked").n_unique(),
        )
    )
    return saw.join(did if since is None else did.filter(pl.col("start") >= since), "session_id")


def _paid(purchases: pl.DataFrame, refunds: pl.DataFrame) -> pl.DataFrame:
    """By session that bought, its `revenue` after refunds, whenever and from wherever those came."""
    order, amount = pl.col("order_id"), pl.col("amount")
    # A reloaded thank-you page sends the order again, later or in another session.
    sending = pl.struct("session_id", "timestamp")
    first = order.is_null() | (sending == sending.first()).over("order_id", "item_id")
    orders = purchases.filter(first).group_by("session_id", order).agg(revenue=amount.sum())
    returned = refunds.group_by(order).agg(returned=amount.fill_null(float("inf")).sum())
    # A refund may include the postage, which the products' amounts do not.
    left = (pl.col("revenue") - pl.col("returned")).clip(lower_bound=0).fill_null(pl.col("revenue"))
    return orders.join(returned, order, "left").group_by("session_id").agg(revenue=left.sum())
