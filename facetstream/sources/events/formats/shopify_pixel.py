"""The standard events of Shopify's web pixel."""

import re
from urllib.parse import unquote

from facetstream.sources.events.format import EventFormat

_HANDLE = re.compile(r"/products/([^/?#]+)")


def _of_variant(*paths: str) -> str:
    return " ".join(place + path for path in paths for place in ["", "merchandise.", "variant."])


def _handle_in(text: str) -> str:
    return unquote(handle[1]) if (handle := _HANDLE.search(text)) else text


FORMAT = EventFormat(
    "shopify-pixel",
    fields={
        "event_id": "id",
        "visitor_id": "clientId",
        "timestamp": "timestamp",
        "type": "name",
        "order_id": "data.checkout.order.id data.checkout.token",
        "market": "data.checkout.localization.market.handle",
        "locale": "data.checkout.localization.language.isoCode context.navigator.language",
        "url": "context.document.location.href context.document.location.pathname"
        " context.window.location.href context.window.location.pathname",
        "query": "data.searchResult.query",
        "list": "data.collection.title",
        "user_agent": "context.navigator.userAgent",
    },
    types={
        "product_viewed": "view",
        "product_added_to_cart": "cart",
        "product_removed_from_cart": "cart_remove",
        "checkout_completed": "purchase",
        "search_submitted": "search",
        "collection_viewed": "search",
    },
    page_view="page_viewed",
    products="data.productVariant data.cartLine data.checkout.lineItems"
    " data.searchResult.productVariants data.collection.productVariants",
    of_product={
        # The product CSV has no numeric ids, so it is joined by SKU, or by the handle in the address.
        "item_id": _of_variant("sku", "product.url", "product.id"),
        "parent_id": _of_variant("product.url"),
        "amount": "finalLinePrice.amount",
        "price": "variant.price.amount",
        "quantity": "quantity",
    },
    order=("seq",),
    marks=("clientId", "name", "data"),
    item_in=_handle_in,
)
