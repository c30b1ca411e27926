"""A log of any length, made of copies of a shop's, with every type of event, retries and a bot in it."""

import random
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import get_args

import orjson

from facetstream.schemas.event import EventType
from facetstream.sources.events import read_events
from facetstream.state.session import DAY

_MOST_RESULTS = 48


def traffic(shop_log: Path, length: int, seed: int) -> Iterator[dict]:
    """One event a millisecond, after the shop's log: a model does not learn its training's time again."""
    chance = random.Random(seed)
    frame = read_events([shop_log]).frame
    start = frame["timestamp"].max() + DAY
    rows = frame.select("session_id", "type", "item_id").drop_nulls().rows()
    products = sorted({item_id for *_, item_id in rows})

    def action(kind: str, item_id: str) -> dict:
        """The log's own or, since a log may lack the other types, now and then one of any type."""
        if chance.random() < 0.2:
            kind = chance.choice(get_args(EventType))
        if kind == "search":
            filters = [{"attribute": "color", "value": "Navy"}] if chance.random() < 0.3 else None
            results = chance.sample(products, min(len(products), chance.randint(1, _MOST_RESULTS)))
            return {"type": kind, "item_ids": results, "filters": filters}
        if kind == "refund":
            return {"type": kind, "order_id": f"o{chance.randrange(1000)}"}
        return {"type": kind} if kind == "visit" else {"type": kind, "item_id": item_id}

    def events():
        for number in count():
            copy, place = divmod(number, len(rows))
            session_id, kind, item_id = rows[place]
            # Far more than a session remembers, so only the stored offsets can keep its count right.
            session_id = "bot" if chance.random() < 0.05 else f"{session_id}-{copy}"
            event = {"event_id": f"e{number}", "session_id": session_id} | action(kind, item_id)
            yield from [event | {"timestamp": start + number}] * (2 if chance.random() < 0.01 else 1)

    return islice(events(), length)


def write_log(path: Path, events: Iterator[dict]) -> Path:
    with path.open("wb") as log:
        log.writelines(orjson.dumps(event) + b"\n" for event in events)
    return path
