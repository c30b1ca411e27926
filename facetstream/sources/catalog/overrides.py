"""A product's parts as one market sells them."""

from dataclasses import replace
from typing import Any

from facetstream.sources.amounts import money_in
from facetstream.sources.catalog.part import Override, Part


def markets_of(parts: list[Part]) -> list[str]:
    return list(dict.fromkeys(market for part in parts for market in part.markets))


def parts_in(market: str, parts: list[Part], currency: str | None) -> list[Part]:
    """Copies. `currency` is that of the market's own prices, where they name none."""
    # What one of the product's own rows overrides may stand in another.
    own = Part(parts[0].item_id)
    for part in parts:
        if not part.is_variant:
            own.absorb(part)
    variants = [part for part in parts if part.is_variant]
    before = variants if len(variants) == len(parts) else [own, *variants]
    after = [_overridden(part, part.markets.get(market, {}), currency) for part in before]
    if any(new.currency != old.currency for new, old in zip(after, before, strict=True)):
        for new, old in zip(after, before, strict=True):
            # Its price is in another currency than its siblings', so it is not known here.
            if new.currency == old.currency and not _has_price(old.markets.get(market, {})):
                new.attributes.pop("price", None)
                new.sales, new.was_price, new.currency, new.needs_price = [], [], None, False
    return after


def _has_price(override: Override) -> bool:
    return bool(override.get("attributes", {}).get("price"))


def _overridden(part: Part, override: Override, currency: str | None) -> Part:
    changes: dict[str, Any] = {**override, "attributes": part.attributes | override.get("attributes", {})}
    if _has_price(override):
        money = money_in(str(override["attributes"]["price"][0]))
        currency = (money and money[1]) or currency or part.currency
        changes = {"sales": [], "was_price": [], "currency": currency} | changes
    return replace(part, **changes)
