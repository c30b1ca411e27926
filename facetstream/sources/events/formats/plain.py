"""The plain format: each field under its own name."""

from facetstream.sources.events.format import EventFormat

_FIELDS = [
    *["event_id", "session_id", "visitor_id", "timestamp", "type", "item_id", "parent_id", "item_ids"],
    *["filters", "recommendation_id", "amount", "quantity", "order_id", "login", "robot", "user_agent"],
]
FORMAT = EventFormat(
    "plain",
    fields={name: name for name in _FIELDS} | {"market": "market country", "locale": "locale"},
    types={},
    page_view="page_view",
    of_product={name: name for name in ["item_id", "amount"]},
    marks=("session_id", "timestamp", "type", "item_id"),
)
