"""What the shop sells."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from facetstream.schemas.base import Id
from facetstream.schemas.text import ids, tidy, yes_or_no

Relation = Literal["co_view", "co_purchase", "purchase_after_view"]
Values = list[str | float]
LARGEST_NUMBER = 10**100


def values_of(given: object) -> Values:
    """One value or a list, as numbers and text. Blanks, NaN and nested objects say nothing."""
    values: Values = []
    for value in given if isinstance(given, list) else (given,):
        if isinstance(value, str):
            if text := tidy(value):
                values.append(text)
        elif isinstance(value, bool):
            values.append("true" if value else "false")
        elif isinstance(value, int | float | Decimal) and -LARGEST_NUMBER < value < LARGEST_NUMBER:
            values.append(float(value))
    return values


def attribute_name(name: str) -> str:
    return tidy(name).lower()


def title_of(given: object) -> str | None:
    """A feed may give several, and a spreadsheet takes 1984 for a number."""
    for title in values_of(given):
        return title if isinstance(title, str) else str(title).removesuffix(".0")
    return None


def _attributes(given: object) -> object:
    if not isinstance(given, dict):
        return {} if given is None else given
    attributes: dict[str, Values] = {}
    for key, value in given.items():
        if (name := attribute_name(key)) and (values := values_of(value)):
            attributes.setdefault(name, []).extend(values)
    return {name: list(dict.fromkeys(values)) for name, values in attributes.items()}


class Product(BaseModel):
    """A product and its attributes. A number is offered as a range; text stays one value."""

    model_config = ConfigDict(hide_input_in_errors=True)

    item_id: Id
    title: Annotated[str | None, BeforeValidator(title_of)] = None
    available: Annotated[bool, BeforeValidator(lambda given: yes_or_no(given) is not False)] = True
    aliases: Annotated[list[str], BeforeValidator(ids)] = []
    attributes: Annotated[dict[str, Values], BeforeValidator(_attributes)] = {}


class Facet(BaseModel):
    """An attribute that is offered as a filter and may head a group."""

    name: str
    edges: list[float] = []
    """For numbers, the rising cuts between ranges: n edges make n + 1 ranges, each [min, max)."""
