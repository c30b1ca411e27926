"""Which attributes are the shop's own business, and never reach a shopper, a model or a topic."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from facetstream.schemas.product import InMarket, Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.amounts import number
from facetstream.sources.names import names_internal, names_measure, names_money, names_size, names_the_price

SAMPLE = 2000
"""So many products, spread over the catalogue, show whether an amount follows the price."""
_FEWEST = 3
_MOSTLY = 0.85  # A clearance sells some products below their cost.
_SMALLEST_SHARE = 0.05  # Of the price. A rating or a count of doors is far below it.
# Heavy things cost more too, so a weight or a size has to follow the price far more closely.
_FOLLOWS, _MEASURE_FOLLOWS = 0.6, 0.97


def held_back(
    names: Iterable[str],
    sample: Iterable[Product],
    settings: AttributeSettings,
    marked: Mapping[str, str] = {},
) -> dict[str, str]:
    """The attributes to leave out, each with its reason. `marked` are those that the file calls internal."""
    reasons = dict.fromkeys(
        _following_the_price(sample), "an amount that follows the price and stays below it"
    )
    for name in names:
        if name.startswith("_") or names_internal(name):
            reasons[name] = "internal, by its name"
        if settings.excludes(name):
            reasons[name] = "excluded by the settings"
    return {name: why for name, why in sorted({**reasons, **marked}.items()) if not settings.includes(name)}


def without(product: Product, names: Set[str]) -> Product:
    product = _stripped(product, names)
    if names and product.markets:
        markets = {name: _stripped(market, names) for name, market in product.markets.items()}
        if any(markets[name] is not market for name, market in product.markets.items()):
            differing = {name: market for name, market in markets.items() if market != InMarket()}
            return product.model_copy(update={"markets": differing})
    return product


def _stripped[T: (Product, InMarket)](product: T, names: Set[str]) -> T:
    if not (hidden := product.attributes.keys() & names):
        return product
    kept = {name: values for name, values in product.attributes.items() if name not in hidden}
    no_prices: dict[str, object] = {"sale": [], "was_price": None} if "price" in hidden else {}
    return product.model_copy(update={"attributes": kept, **no_prices})


def _following_the_price(sample: Iterable[Product]) -> list[str]:
    amounts: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for position, product in enumerate(sample):
        for name, values in product.attributes.items():
            if found := [amount for value in values[:20] if (amount := number(value)) and amount > 0]:
                amounts[name][position] = max(found)
    if not (prices := [name for name in amounts if names_money(name) and not names_internal(name)]):
        return []
    price = max(prices, key=lambda name: (names_the_price(name), statistics.median(amounts[name].values())))
    return [name for name in amounts if name != price and _follows(name, amounts[name], amounts[price])]


def _follows(name: str, amounts: dict[int, float], prices: dict[int, float]) -> bool:
    pairs = [(amount, prices[position]) for position, amount in amounts.items() if position in prices]
    shares = [amount / price for amount, price in pairs]
    if len(pairs) < _FEWEST or sum(share < 1 for share in shares) < _MOSTLY * len(pairs):
        return False
    if statistics.median(shares) < _SMALLEST_SHARE:
        return False
    try:
        correlation = statistics.correlation(*([math.log(pair[side]) for pair in pairs] for side in (0, 1)))
    except statistics.StatisticsError:  # One of them never varies.
        return False
    return correlation >= (_MEASURE_FOLLOWS if names_measure(name) or names_size(name) else _FOLLOWS)
