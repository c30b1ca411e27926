"""Between a whole product as one market sells it, and what differs from the base product."""

from typing import Any

from facetstream.schemas.product import Product


def difference(base: Product, local: Product) -> dict[str, Any]:
    """The fields of `InMarket` that are set. What `local` does not know stays as in `base`."""
    fields: dict[str, Any] = {
        name: value
        for name in ("title", "url", "image", "available")
        if (value := getattr(local, name)) is not None and value != getattr(base, name)
    }
    attributes = {
        name: values for name, values in local.attributes.items() if values != base.attributes.get(name)
    }
    if price := local.attributes.get("price"):
        if local.currency not in (None, base.currency):
            fields["currency"] = local.currency
        # Only a price of its own frees a market from the base's sales.
        if "price" in attributes or "currency" in fields or _offers(local) != _offers(base):
            attributes["price"] = price
            fields |= {"sale": [sale.model_dump(mode="json") for sale in local.sale]}
            fields |= {"was_price": local.was_price}
    fields["attributes"] = attributes
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def as_sold_in(product: Product, market: str) -> Product:
    if (local := product.markets.get(market)) is None:
        return product
    own = {name: value for name, value in local if value not in (None, [])}
    if "price" in local.attributes:
        own |= {"sale": local.sale, "was_price": local.was_price}
    return product.model_copy(update=own | {"attributes": product.attributes | local.attributes})


def _offers(product: Product) -> tuple[object, ...]:
    return product.was_price, [(sale.price, sale.start, sale.until) for sale in product.sale]
