"""A shop small enough to work out by hand."""

import polars as pl

from facetstream.sources.events import read_events
from tests.shops import START

PRODUCTS = [
    {"item_id": f"{color}-{thing}", "attributes": {"color": color, "thing": thing}}
    for color in ("red", "blue", "green", "grey", "pink", "white")
    for thing in ("cup", "pot", "hat", "bag", "mat", "jug")
]
_TYPES = {"+": "cart", "-": "cart_remove", "$": "purchase"}


def _event(step):
    if isinstance(step, list):
        return {"type": "search", "item_ids": step}
    if step == "visit":
        return {"type": "visit"}
    return {"type": _TYPES.get(step[0], "view"), "item_id": step.lstrip("".join(_TYPES))}


def log(*sessions, day=1):
    """One session after another. A step is a product to view, or with +, - or $ to add, remove or buy; a
    list of results; or "visit"."""
    events = [
        {"session_id": f"{day}-{n}"} | _event(step) for n, steps in enumerate(sessions) for step in steps
    ]
    timed = [event | {"timestamp": START + day * 86_400_000 + n * 20_000} for n, event in enumerate(events)]
    return read_events(pl.DataFrame(timed, infer_schema_length=None)).frame


def rows(recommender, *item_ids):
    return [recommender.model.catalog.rows[item_id] for item_id in item_ids]
