"""Sends a log down the way that serving takes, and pairs each request with what the shopper did next."""

from array import array
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog
from facetstream.counts.lessons import POSITION
from facetstream.counts.log import Log
from facetstream.counts.pages import Searches
from facetstream.ranking.requests import PAGE_NAMES, FindValues, RequestList, Requests
from facetstream.schemas.event import Page
from facetstream.sources.events import events_of
from facetstream.state.histories import KINDS, Histories
from facetstream.state.session import ITEM, Session

_AT_ONCE = 50_000


class Cases(NamedTuple):
    requests: Requests
    sessions: Array
    steps: Array
    """How many of its session's views, carts and purchases there have been."""
    positions: Array
    """Of its event in the log."""
    targets: Array
    """By case and target, the product that came, or 0."""

    def take(self, chosen: Array | slice) -> "Cases":
        return Cases(self.requests.take(chosen), *(column[chosen] for column in self[1:]))

    @staticmethod
    def joined(parts: list["Cases"]) -> "Cases":
        cases: Cases = _joined(parts)
        return cases

    def on(self, *pages: Page) -> "Cases":
        return self.take(np.isin(self.requests.pages, list(map(PAGE_NAMES.index, pages))))


@dataclass(frozen=True)
class Shopping:
    """Some sessions: what was done in them, and what was asked."""

    log: Log
    cases: Cases
    lessons: Array
    """In the order of the log."""
    taught_by: Array
    """By lesson, its session."""

    def only(self, sessions: Array) -> "Shopping":
        cases = self.cases.take(sessions[self.cases.sessions])
        renumbered, kept = sessions.cumsum() - 1, sessions[self.taught_by]
        cases = cases._replace(sessions=renumbered[cases.sessions])
        return Shopping(self.log.only(sessions), cases, self.lessons[kept], renumbered[self.taught_by[kept]])

    def aged(self, ages: Array) -> "Shopping":
        return replace(self, log=replace(self.log, ages=ages))

    @property
    def searches(self) -> Searches:
        cases = self.cases.on("results")
        return Searches(cases.requests.results, cases.requests.filters, self.opened(cases))

    @property
    def beginnings(self) -> Array:
        """By session, the position of its first request or lesson."""
        first = np.full(len(self.log.lengths), np.iinfo(np.int64).max)
        np.minimum.at(first, self.cases.sessions, self.cases.positions)
        np.minimum.at(first, self.taught_by, self.lessons[:, POSITION])
        return first

    def opened(self, cases: Cases) -> Array:
        """The product that was taken up straight after each, with no other page between, or 0."""
        own, asked = (one.sessions << 32 | one.positions for one in (self.cases, cases))
        following = np.minimum(own.searchsorted(asked, "right"), len(own) - 1)
        direct = (self.cases.sessions[following] == cases.sessions) & (
            self.cases.steps[following] > cases.steps
        )
        return np.where(
            direct, np.append(self.log.items, 0)[self.log.firsts[cases.sessions] + cases.steps], 0
        )

    def views(self, openings: int = 0) -> Cases:
        """Those of known products."""
        views = self.cases.on("product")
        return self.with_openings(views.take(views.requests.pivots > 0), openings)

    def with_openings(self, views: Cases, openings: int) -> Cases:
        """After those cases, for that many sessions, the first as if nothing were known yet."""
        if not (openings and len(views.steps)):
            return views
        firsts = np.unique(views.sessions, return_index=True)[1]
        chosen = firsts[np.linspace(0, len(firsts) - 1, min(openings, len(firsts))).astype(np.int64)]
        cases, added = (
            views.take(np.append(np.arange(len(views.steps)), chosen)),
            slice(len(views.steps), None),
        )
        items, kinds, anchors, pauses = cases.requests.histories
        items.bounds[added] = kinds.bounds[added] = anchors[added] = pauses[added] = cases.steps[added] = 0
        for rows in cases.requests.baskets, cases.requests.ruled_out, cases.requests.wanted:
            rows.bounds[added] = 0
        cases.positions[added] = self.beginnings[cases.sessions[added]]
        cases.targets[added] = self.log.targets(cases.sessions[added], cases.steps[added])
        return cases


def shopping_in(
    events: pl.DataFrame, catalog: Catalog, find: FindValues, ttl: int, *, known_only: bool
) -> Shopping:
    """Of a time-sorted log. Unless `known_only`, a product that the catalogue lacks is in the `Log` as 0."""
    # Each record is the position of its session's first event, its own, and for the log what was done.
    done, asked, parts, lessons = array("q"), array("q"), [], []
    order = np.argsort(events["session_id"].hash().to_numpy(), kind="stable")
    name, session, opening, carted = None, Session(), 0, dict[int, list[int]]()
    for start in range(0, max(len(order), 1), _AT_ONCE):
        positions, requests = order[start : start + _AT_ONCE], RequestList(catalog, find, ttl)
        for position, event in zip(positions.tolist(), events_of(events[positions]), strict=True):
            if event.session_id != name:
                name, session, carted = event.session_id, Session(), {}
            count = len(requests.subjects)
            if requests.take_in(event, session, position):
                opening = position if session.sequence == 1 else opening
                if len(requests.subjects) > count:
                    asked.extend((opening, position))
                row = catalog.rows.get(session.entries[-1][ITEM], 0)
                if event.type in KINDS and (row or not known_only):
                    done.extend(
                        (opening, position, row, KINDS[event.type], event.timestamp, event.type != "view")
                    )
                    if event.type == "cart":
                        carted.setdefault(row, []).append(len(done) - 1)
                for at in carted.pop(row, ()) if event.type == "cart_remove" else ():
                    done[at] = False
        parts.append(requests.arrays())
        lessons.append(requests.lessons().table)
    return _in_order(
        np.frombuffer(done, np.int64).reshape(-1, 6),
        np.frombuffer(asked, np.int64).reshape(-1, 2),
        _joined(parts),
        np.concatenate(lessons),
    )


def _in_order(done: Array, asked: Array, requests: Requests, lessons: Array) -> Shopping:
    done = done[np.argsort(done[:, 0], kind="stable")]
    openings, lengths = np.unique(done[:, 0], return_counts=True)
    log = Log(
        done[:, 2].astype(np.int32),
        done[:, 3].astype(np.int8),
        done[:, 4].copy(),
        done[:, 5] > 0,
        lengths,
        np.linspace(1, 0, len(lengths)),
    )
    kept = np.flatnonzero(np.isin(asked[:, 0], openings))
    kept = kept[np.argsort(asked[kept, 0], kind="stable")]
    sessions, positions = np.searchsorted(openings, asked[kept, 0]), asked[kept, 1]
    steps = (
        np.searchsorted(done[:, 0] << 32 | done[:, 1], asked[kept, 0] << 32 | positions, "right")
        - log.firsts[sessions]
    )
    cases = Cases(requests.take(kept), sessions, steps, positions, log.targets(sessions, steps))
    lessons, by_position = lessons[np.argsort(lessons[:, POSITION])], np.argsort(done[:, 1])
    events = by_position[np.searchsorted(done[:, 1], lessons[:, POSITION], sorter=by_position)]
    return Shopping(log, cases, lessons, log.sessions[events])


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], Ragged):
        return Ragged.joined(parts)
    if isinstance(parts[0], Cases | Requests | Histories):
        return type(parts[0])(*map(_joined, map(list, zip(*parts, strict=True))))
    return np.concatenate(parts)


def with_carts(events: pl.DataFrame) -> pl.DataFrame:
    """In a log of orders alone, an order's products go into the cart one by one before they are bought."""
    if events["type"].is_in(["view", "cart"]).any():
        return events
    carts = events.filter(pl.col("type") == "purchase").with_columns(
        type=pl.lit("cart", events["type"].dtype)
    )
    opened = pl.col("timestamp").min().over("session_id", "order_id")
    return pl.concat([carts.with_columns(opened), events]).sort("timestamp", maintain_order=True)


def pairs_as_events(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each as a session: a view of one product, and then a view or a purchase of the other."""
    bought = pl.col("relation") == "purchase_after_view"
    return pairs.select(
        session_id=pl.format("\0{}", pl.int_range(pl.len())),
        timestamp=pl.lit(0, pl.Int64),
        type=pl.concat_list(
            pl.lit("view"), pl.when(bought).then(pl.lit("purchase")).otherwise(pl.lit("view"))
        ),
        item_id=pl.concat_list("item_id", "other_id"),
    ).explode("type", "item_id")
