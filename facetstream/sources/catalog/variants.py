"""A product from its own row and its variants, such that each of its values can be bought."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from facetstream.schemas.product import Product, Values
from facetstream.sources.catalog.part import Part
from facetstream.sources.catalog.prices import Prices, schedule, was_price
from facetstream.sources.names import (
    names_category,
    names_code,
    names_color,
    names_money,
    names_size,
    names_tags,
)
from facetstream.sources.unchecked import unchecked

_SAMPLE = 5000


def product_of(item_id: str, parts: list[Part], prices: Prices) -> Product:
    """`parts` are used up."""
    for part in parts:
        prices.read(part)
    if len(parts) == 1:
        [whole] = on_offer = parts
        available = _can_be_bought(whole, prices)
    else:
        whole, variants = Part(item_id), [part for part in parts if part.is_variant]
        for part in parts:
            if not part.is_variant:
                whole.absorb(part)
        buyable = _buyable(variants, whole, prices)
        available = (
            bool(buyable) and not (whole.withdrawn or whole.disabled)
            if variants
            else _can_be_bought(whole, prices)
        )
        # One that is sold out altogether is still viewed, and then all its values describe it.
        on_offer = prices.in_one_currency(buyable or variants)
        _take_values(whole, on_offer, variants)
        on_offer = [part for part in on_offer if "price" in part.attributes] or [whole]
    fields = {
        "item_id": item_id,
        "title": whole.title,
        "url": whole.url,
        "image": whole.image,
        "available": available,
        "aliases": whole.aliases,
        "currency": whole.currency or prices.currency,
        "attributes": {
            name: values if len(values) == 1 else list(dict.fromkeys(values))
            for name, values in whole.attributes.items()
            if values
        },
        "sale": schedule(on_offer, prices),
        "was_price": was_price(on_offer),
        "markets": {},
    }
    return unchecked(Product, fields)


def variant_column(products: Iterable[Product]) -> str | None:
    """An attribute that seems to name the parent of variants: those that share its value share a title."""
    families: defaultdict[str, defaultdict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
    varies = False
    for product in islice(products, _SAMPLE):
        options = [
            values for name, values in product.attributes.items() if names_size(name) or names_color(name)
        ]
        varies |= bool(options)
        chosen = {word for values in options for value in values for word in _words(str(value))}
        title = " ".join(word for word in _words(product.title or "") if word not in chosen)
        for name, values in product.attributes.items() if title else ():
            families[name][values[0]].append(title)
    for name, titles in (
        sorted(families.items(), key=lambda entry: not names_code(entry[0])) if varies else ()
    ):
        shared = [family for family in titles.values() if len(family) > 1]
        alike = [family for family in shared if len(set(family)) == 1]
        if len({family[0] for family in alike}) >= max(2, 0.9 * len(shared)) and not names_money(name):
            return name
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _can_be_bought(part: Part, prices: Prices) -> bool:
    unpriced = part.needs_price and prices.are_given and not part.attributes.get("price")
    return part.in_stock is not False and not (part.withdrawn or part.disabled or unpriced)


def _buyable(variants: list[Part], whole: Part, prices: Prices) -> list[Part]:
    """A row that says nothing of its stock goes by the others. A free one among priced ones is a stand-in."""
    stated = [part.in_stock for part in (whole, *variants) if part.in_stock is not None]
    found = [part for part in variants if _can_be_bought(part, prices)] if any(stated) or not stated else []
    return [part for part in found if part.attributes.get("price") != [0]] or found


def _take_values(whole: Part, on_offer: list[Part], variants: list[Part]) -> None:
    """A parent lists every size that it ever had, so the variants' values replace its own.

    A variant that leaves an attribute blank comes in any of the parent's.
    """
    offered, others = Part(""), Part("")
    for part in on_offer:
        offered.absorb(part)
    for part in variants:
        others.absorb(part)
    for name, values in others.attributes.items():
        own: Values = whole.attributes.get(name, [])
        if not (names_category(name) or names_tags(name)) and all(
            name in part.attributes for part in on_offer
        ):
            own = []
        chosen_by_shopper = names_size(name) or names_color(name) or names_money(name)
        given = offered.attributes.get(name, [] if own or chosen_by_shopper else values)
        whole.attributes[name] = own + given
    whole.title = whole.title or others.title
    whole.url = whole.url or offered.url or others.url
    whole.image = whole.image or offered.image or others.image
    whole.currency = offered.currency or whole.currency
    whole.aliases += others.aliases
