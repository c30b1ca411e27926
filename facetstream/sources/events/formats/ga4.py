"""Google Analytics 4, as it is exported to BigQuery."""

from facetstream.sources.events.format import EventFormat

_OF_PRODUCT = {
    "item_id": "item_id",
    "amount": "item_revenue item_refund",
    "price": "price",
    "quantity": "quantity",
}
FORMAT = EventFormat(
    "ga4",
    fields={
        **_OF_PRODUCT,
        "session_id": "event_params.ga_session_id.int_value event_params.ga_session_id.string_value"
        " ga_session_id",
        "visitor_id": "user_pseudo_id",
        "user_id": "user_id",
        "timestamp": "event_timestamp",
        "type": "event_name",
        "order_id": "ecommerce.transaction_id event_params.transaction_id.string_value"
        " event_params.transaction_id.int_value transaction_id",
        "refunded": "ecommerce.refund_value",
        "recommendation_id": "event_params.recommendation_id.string_value",
        "market": "event_params.market.string_value geo.country",
        "locale": "event_params.locale.string_value device.language",
        "url": "event_params.page_location.string_value page_location",
        "query": "event_params.search_term.string_value",
        "list": "event_params.item_list_name.string_value items.item_list_name",
    },
    types={
        "view_item": "view",
        "add_to_cart": "cart",
        "remove_from_cart": "cart_remove",
        **dict.fromkeys(["view_item_list", "view_search_results"], "search"),
    },
    page_view="page_view",
    products="items",
    of_product={**_OF_PRODUCT, "position": "item_list_index index"},
    order=("event_timestamp", "batch_page_id", "batch_ordering_id", "batch_event_index"),
    session_per_visitor=True,
    marks=("user_pseudo_id", "event_timestamp"),
    unnamed_files=".jsonl",
)
