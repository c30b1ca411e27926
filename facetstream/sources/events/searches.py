"""A search's results and filters, as JSON or a table's cell holds them."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from facetstream.schemas.event import Filters
from facetstream.sources.amounts import number
from facetstream.sources.containers.batch import Record
from facetstream.sources.paths import Paths, decoded
from facetstream.sources.report import BadRecord

_FILTERS: TypeAdapter[Filters] = TypeAdapter(Filters)


def listed(value: Any) -> list[Any] | None:
    """A list, which a table's cell holds as JSON or as `a|b`."""
    value = decoded(value)
    if value is None or isinstance(value, list):
        return value
    return value.split("|") if isinstance(value, str) else [value]


def in_shown_order(products: list[Record], position: Paths) -> list[Record]:
    """By their positions, where each has one."""
    places = [place for product in products if (place := number(position.find(product))) is not None]
    if len(places) < len(products):
        return products
    return [products[index] for index in sorted(range(len(places)), key=places.__getitem__)]


def filters_in(value: Any) -> Any:
    if (value := decoded(value)) is None:
        return None
    if not isinstance(value, dict):
        value = [one for one in map(_filter, listed(value) or []) if not _is_cleared(one)]
    try:
        return _FILTERS.dump_python(_FILTERS.validate_python(value))
    except ValidationError:
        raise BadRecord("filters should be at most 100, each a short attribute and value") from None


def _is_cleared(given: Any) -> bool:
    """A storefront may send every filter that it has, with no value for those that are not applied."""
    return isinstance(given, dict) and given.get("value", ...) in (None, "")


def _filter(given: Any) -> Any:
    """A cell writes `color=Navy`, and Segment calls the attribute `type`."""
    if isinstance(given, str):
        return dict(zip(["attribute", "value"], given.split("=", 1), strict=False))
    return {"attribute": given.get("type"), **given} if isinstance(given, dict) else given
