"""What each session of a holdout was shown and did, from the events and the recommendations."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson
import polars as pl
from pydantic import BaseModel, Field

from facetstream.operations.export import export_events
from facetstream.schemas.errors import UserError
from facetstream.sources.events import read_events
from facetstream.sources.events.identity import identity
from facetstream.state.recording import Recording, is_recording
from facetstream.streams.cluster import Cluster
from facetstream.streams.tailing import recommendations

_CONTENT = {"journey", "decision", "groups", "ranking", "complements", "picks"}
_SHOWN: dict[str, Any] = {
    **dict.fromkeys(["session_id", "id", "arm", "page", "market"], pl.String),
    "sequence": pl.Int64,
    "empty": pl.Boolean,
}


class _Answer(BaseModel, extra="allow"):
    session_id: str
    id: str
    arm: str | None = None
    page: str = "product"
    market: str | None = None
    sequence: int = Field(default=0, ge=0, lt=2**63)


def shown_in(answers: Iterable[bytes]) -> pl.DataFrame:
    """Whatever is no recommendation is left out. One whose lists were not logged is not `empty`."""
    rows: list[Any] = []
    for line in answers:
        with suppress(ValueError):
            answer = _Answer.model_validate(orjson.loads(line))
            lists = [value for name, value in (answer.model_extra or {}).items() if name in _CONTENT]
            rows.append(vars(answer) | {"empty": bool(lists) and not any(lists)})
    return pl.DataFrame(rows, _SHOWN)


def shown_in_files(paths: Iterable[Path]) -> pl.DataFrame:
    """Each is a file of JSON Lines, or a folder that `serve` records in."""
    shown = [shown_in([])]
    for path in paths:
        with (recording := Recording(path)).reading() if is_recording(path) else nullcontext():
            for file in recording.files_in(recording.answers) if is_recording(path) else [path]:
                with file.open("rb") as lines:
                    shown += map(shown_in, batched(lines, 1000))
    return pl.concat(shown)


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

    `market` is that of its first answer, and `pages` has `shown` and `clicked` for each page that it got.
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
    saw = _seen(
        shown.join(clicks, ["session_id", "id"], "left").with_columns(pl.col("clicked").is_not_null())
    )
    return saw.join(did if since is None else did.filter(pl.col("start") >= since), "session_id")


def _seen(answers: pl.DataFrame) -> pl.DataFrame:
    clicked, id = pl.col("clicked"), pl.col("id")
    # Every kind of page is answered, also those whose answers the shop never displays.
    displayed = clicked.any().over("page") | ~clicked.any()
    # Where an arm offers nothing, the shop shows something of its own, whose clicks may not be reported.
    offered = (clicked | ~pl.col("empty")).any().over("page", "arm")
    answers = answers.with_columns(shown=displayed & offered)
    # The arms' totals must be of the same pages, if they have any in common.
    in_both = pl.col("arm").filter("shown").drop_nulls().n_unique().over("page") > 1
    answers = answers.with_columns(totalled=pl.col("shown") & (in_both | ~in_both.any()))
    pages = (
        answers.group_by("session_id", "page")
        .agg(shown=id.filter("shown").n_unique(), clicked=id.filter(clicked).n_unique())
        .group_by("session_id")
        .agg(pages=pl.struct("page", "shown", "clicked"))
    )
    sessions = answers.group_by("session_id").agg(
        arm=pl.when(pl.col("arm").n_unique() == 1).then(pl.col("arm").first()),
        market=pl.col("market").sort_by("sequence", maintain_order=True).first(),
        shown=id.filter("totalled").n_unique(),
        clicked=id.filter(clicked & pl.col("totalled")).n_unique(),
    )
    return sessions.join(pages, "session_id")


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
