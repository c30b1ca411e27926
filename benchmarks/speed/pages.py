"""What a results page of 48, a cart and a visit cost beside a view, with sessions stored as in `replay`.

Each of a log's views is answered from its session as it then was, and so is each other page in its place.
"""

import argparse
import os
import random
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl

from facetstream.arrays.memory import keep_freed_memory
from facetstream.ranking.requests import entry_of
from facetstream.schemas.settings import Settings
from facetstream.serving.replay import replay
from facetstream.serving.service import Service
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import Session
from facetstream.state.store import SessionStore

RESULTS = 48


def moments(log: pl.DataFrame, service: Service, most: int) -> tuple[pl.DataFrame, dict[str, Session]]:
    """Views, each in a session of its own, and by their ids those sessions just before."""
    running, before, views = defaultdict(Session), {}, []
    for event in events_of(log):
        session = running[event.session_id]
        if event.type == "view" and len(views) < most:
            before[name := f"s{len(views)}"] = Session(*session.saved())
            views.append((name, event.timestamp, event.item_id))
        if event.type != "refund":
            session.add(entry_of(event, service.recommender.model.catalog), service.session_ttl)
    return pl.DataFrame(views, ["session_id", "timestamp", "item_id"], orient="row"), before


def results(log: pl.DataFrame, count: int) -> list[list[str]]:
    """The log's own pages in turn, cut to length or filled up with products that it names."""
    chance, products = random.Random(0), log["item_id"].drop_nulls().unique().sort().to_list()
    logged = cycle(log["item_ids"].drop_nulls().to_list() or [[]])
    filled = ([*next(logged), *chance.sample(products, min(RESULTS, len(products)))] for _ in range(count))
    return [list(dict.fromkeys(page))[:RESULTS] for page in filled]


def cost(events: pl.DataFrame, sessions: dict[str, Session], service: Service) -> float:
    """Microseconds of CPU for each event."""
    with tempfile.TemporaryDirectory() as state, SessionStore(Path(state)) as store:
        store.save({name: session for name, session in sessions.items() if session.sequence})
        started = time.thread_time()
        answered, _ = replay([events], service, store, Path(os.devnull))
        return (time.thread_time() - started) / answered * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("log", type=Path, help="sessions that the model was not trained on")
    parser.add_argument("--views", type=int, default=10_000, help="the most to take from the log")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    keep_freed_memory()
    service, log = Service(options.model, Settings(), device="cpu"), read_events(options.log).frame
    views, sessions = moments(log, service, options.views)
    unnamed, listed = views.drop("item_id"), pl.Series("item_ids", results(log, len(views)))
    pages = {
        "view": views.with_columns(type=pl.lit("view")),
        f"results of {RESULTS}": unnamed.with_columns(listed, type=pl.lit("search")),
        "cart": views.with_columns(type=pl.lit("cart")),
        "visit": unnamed.with_columns(type=pl.lit("visit")),
    }
    logs = [read_events(events).frame for events in pages.values()]
    # The pages take turns, so that a machine's changing pace moves them all alike.
    costs = np.array([[cost(one, sessions, service) for one in logs] for _ in range(options.rounds)])
    print(f"{len(views):,} of each page; the median of {options.rounds} rounds")
    for name, own, ratio in zip(pages, np.median(costs, 0), np.median(costs / costs[:, :1], 0), strict=True):
        print(f"{name:>14} {own:7.1f} µs {ratio:5.2f} times a view")


if __name__ == "__main__":
    main()
