"""A shop's log and pairs, split into what the networks learn, what the blend learns and what checks both."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.catalog.catalog import Catalog
from facetstream.models.manifest import Learned
from facetstream.ranking.requests import FindValues
from facetstream.schemas.errors import UserError
from facetstream.sources.events.log import NO_EVENTS
from facetstream.state.histories import PURCHASE
from facetstream.training.cases import Shopping, pairs_as_events, shopping_in, with_carts
from facetstream.training.stream import Stream

_CHECK_SHARE = 0.25  # Of the held-out sessions.
_CHECKED_SESSIONS = 5000
_UNDATED_AGE = 0.2
_NO_PAIRS = pl.DataFrame(schema=dict.fromkeys(["item_id", "other_id", "relation"], pl.String))


@dataclass
class TrainingData:
    everything: Shopping
    earlier: Shopping
    held_out: Shopping
    blend: Shopping
    """Most of `held_out`."""
    check: Shopping
    """The rest of it, which only tells training when to stop."""
    unchecked: Shopping
    """All but `check`."""
    check_events: pl.DataFrame
    """Events of `check` as they were read, for a report."""
    co_purchases: Array
    """A row for each pair."""
    learned: Learned
    stream: Stream


def split(
    events: pl.DataFrame | None,
    pairs: pl.DataFrame | None,
    catalog: Catalog,
    find: FindValues,
    share: float,
    ttl: int,
    random: np.random.Generator,
) -> TrainingData:
    events, pairs = NO_EVENTS if events is None else with_carts(events), _NO_PAIRS if pairs is None else pairs
    first, second = (rows_of(pairs[name], catalog) for name in ("item_id", "other_id"))
    usable, together = (
        (first > 0) & (second > 0) & (first != second),
        (pairs["relation"] == "co_purchase").to_numpy(),
    )
    viewed, bought = usable & ~together, usable & together
    everything = pl.concat([events, pairs_as_events(pairs.filter(viewed))], how="diagonal")
    shopping = shopping_in(everything, catalog, find, ttl, known_only=True)
    if (len(events) or len(pairs)) and not (len(shopping.log.items) or bought.any()):
        raise UserError(
            "Nothing to train on: no view, cart, purchase or pair names a product in the catalogue."
        )
    sessions = len(shopping.log.lengths) - int(viewed.sum())
    shopping = shopping.aged(np.append(np.linspace(1, 0, sessions), np.full(viewed.sum(), _UNDATED_AGE)))
    log, held = shopping.log, (shopping.log.ages[:sessions] < share) & (sessions > 1)
    if len(pairs):
        # Pairs have no order in time. Holding out whole products too shows the blend what a new one is like.
        new = random.random(len(catalog)) < share / 3
        held = np.append(held, (new[first] | new[second] | (random.random(len(first)) < share / 6))[viewed])
    # Pairs with one pivot stay together, or the check would repeat what the blend has learned.
    lots = np.where(
        np.arange(len(held)) < sessions,
        random.random(len(held)),
        random.random(len(catalog))[log.items[log.firsts]],
    )
    check = held & (lots < _CHECK_SHARE)
    learned = Learned(
        events=int(log.lengths[:sessions].sum()),
        sessions=sessions,
        pairs=int(usable.sum()),
        purchases=int((log.kinds == PURCHASE).sum()),
        co_purchases=int(bought.sum()),
        # A quantile, so that a stray date does not stretch the span.
        last_session_start=int(np.quantile(log.starts[:sessions], 0.998, method="nearest"))
        if sessions
        else None,
    )
    reported = check & (check.cumsum() <= _CHECKED_SESSIONS) & (np.arange(len(held)) < sessions)
    names = events["session_id"][shopping.cases.positions[reported[shopping.cases.sessions]]]
    earlier, held_out, blend, checking, unchecked = map(
        shopping.only, (~held, held, held & ~check, check, ~check)
    )
    check_events = events.filter(pl.col("session_id").is_in(names.implode()))
    co_purchases = np.column_stack([first[bought], second[bought]])
    return TrainingData(
        shopping,
        earlier,
        held_out,
        blend,
        checking,
        unchecked,
        check_events,
        co_purchases,
        learned,
        Stream(shopping, sessions, held, catalog),
    )


def rows_of(item_ids: pl.Series, catalog: Catalog) -> Array:
    return np.array([catalog.rows.get(name, 0) for name in item_ids.to_list()], np.int32)
