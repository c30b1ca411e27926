"""Metarank's events."""

from facetstream.sources.events.format import EventFormat

FORMAT = EventFormat(
    "metarank",
    fields={
        "event_id": "id",
        "session_id": "session",
        "visitor_id": "user",
        "timestamp": "timestamp",
        "type": "type event",
        "item_id": "item",
        "item_ids": "items",
        "market": "fields.market fields.country",
        "locale": "fields.locale",
        "price": "fields.price",
        "quantity": "fields.count",
    },
    types={"click": "view", "add_to_cart": "cart", "remove_from_cart": "cart_remove", "ranking": "search"},
    marks=("event", "id", "timestamp"),
)
