"""Segment's and RudderStack's e-commerce events, in both versions of the specification."""

from facetstream.sources.events.format import EventFormat

FORMAT = EventFormat(
    "segment",
    fields={
        "event_id": "messageId id",
        "session_id": "context.sessionId",
        "visitor_id": "anonymousId",
        "user_id": "userId",
        "timestamp": "timestamp originalTimestamp receivedAt",
        "type": "event type",
        "item_id": "product_id sku properties.product_id properties.sku",
        "price": "price",
        "quantity": "quantity",
        "order_id": "properties.order_id properties.orderId order_id",
        "refunded": "properties.total properties.revenue total",
        "filters": "properties.filters filters",
        "recommendation_id": "properties.recommendation_id",
        "market": "properties.market context.location.country",
        "locale": "properties.locale context.locale",
        "url": "properties.url properties.path context.page.url context.page.path",
        "query": "properties.query",
        "list": "properties.list_id list_id",
        "user_agent": "context.userAgent",
        "robot": "context.isBot",
    },
    types={
        **dict.fromkeys(["Product Viewed", "Viewed Product"], "view"),
        **dict.fromkeys(["Product Added", "Added Product"], "cart"),
        **dict.fromkeys(["Product Removed", "Removed Product"], "cart_remove"),
        **dict.fromkeys(["Order Completed", "Completed Order"], "purchase"),
        **dict.fromkeys(["Order Refunded", "Refunded Order", "Order Cancelled", "Cancelled Order"], "refund"),
        **dict.fromkeys(["Product List Viewed", "Viewed Product Category"], "search"),
        **dict.fromkeys(["Product List Filtered", "Products Searched"], "search"),
    },
    page_view="page",
    products="properties.products products properties",
    of_product={
        "item_id": "product_id id sku",
        "price": "price",
        "quantity": "quantity",
        "position": "position",
    },
    session_per_visitor=True,
    marks=("anonymousId",),
    unnamed_files=".jsonl",
)
