"""What the shop sells."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, PlainSerializer

from facetstream.schemas.base import Id
from facetstream.schemas.markets import MAX_MARKETS, MAX_NAME, market_name
from facetstream.schemas.spelling import plain_value, without_entities
from facetstream.schemas.text import MAX_ID, MAX_TEXT, ids, tidy, yes_or_no
from facetstream.schemas.times import iso, last_moment, milliseconds

Relation = Literal["co_view", "co_purchase", "purchase_after_view"]
Values = list[str | float]
LARGEST_NUMBER = 10**100
MAX_SALES = 100
_CURRENCY_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "ZŁ": "PLN", "KČ": "CZK", "US$": "USD"}


def values_of(given: object) -> Values:
    """One value or a list, as numbers and text. Blanks, NaN and nested objects say nothing."""
    values: Values = []
    for value in given if isinstance(given, list) else (given,):
        if isinstance(value, str):
            if text := tidy(plain_value(value[:MAX_TEXT])):
                values.append(text)
        elif isinstance(value, bool):
            values.append("true" if value else "false")
        elif isinstance(value, int | float | Decimal) and -LARGEST_NUMBER < value < LARGEST_NUMBER:
            values.append(float(value))
    return values


def attribute_name(name: str) -> str:
    return tidy(without_entities(name[:MAX_ID])).lower()


def title_of(given: object) -> str | None:
    """A feed may give several, and a spreadsheet takes 1984 for a number."""
    for title in values_of(given):
        return without_entities(title) if isinstance(title, str) else str(title).removesuffix(".0")
    return None


def currency_of(given: object) -> str | None:
    """Its code, where the sign has only one. `$` and `kr` stay as they are."""
    sign = tidy(given[:8]).upper().rstrip(".") if isinstance(given, str) else ""
    return _CURRENCY_SIGNS.get(sign, sign) or None


def _attributes(given: object) -> object:
    if not isinstance(given, dict):
        return {} if given is None else given
    attributes: dict[str, Values] = {}
    for key, value in given.items():
        if (name := attribute_name(key)) and (values := values_of(value)):
            attributes.setdefault(name, []).extend(values)
    return {name: list(dict.fromkeys(values)) for name, values in attributes.items()}


def _as_list(given: object) -> object:
    return given if isinstance(given, list) else [] if given is None else [given]


def alone_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def _is_unset(value: object) -> bool:
    return value is None or value == [] or value == {}


_AS_ISO = PlainSerializer(iso, when_used="json-unless-none")


class Sale(BaseModel):
    """The product's price, or its variants' prices, from one time until another."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True, hide_input_in_errors=True)

    price: Annotated[
        list[FiniteFloat], Field(min_length=1), BeforeValidator(_as_list), PlainSerializer(alone_or_all)
    ]
    start: Annotated[int | None, BeforeValidator(lambda time: time and milliseconds(time)), _AS_ISO] = Field(
        default=None, alias="from", exclude_if=_is_unset
    )
    until: Annotated[int | None, BeforeValidator(lambda time: time and last_moment(time)), _AS_ISO] = Field(
        default=None, exclude_if=_is_unset
    )
    """The first moment after it. A date without a time means the end of that day."""


Sales = Annotated[
    list[Sale], Field(max_length=MAX_SALES), BeforeValidator(_as_list), PlainSerializer(alone_or_all)
]


def number_text(number: float) -> str:
    """As a value, a rule and an answer all spell it, in every locale."""
    return f"{number:.15g}"


def address_of(given: object) -> str | None:
    """A link or an image's address, if it is one that a page can safely use: http, https or a path."""
    first = given[0] if isinstance(given, list) and given else given
    text = tidy(first) if isinstance(first, str) and len(first) <= MAX_TEXT else ""
    return text if text.lower().startswith(("http://", "https://", "/")) else None


Title = Annotated[str | None, BeforeValidator(title_of)]
Address = Annotated[str | None, BeforeValidator(address_of), Field(exclude_if=_is_unset)]
Currency = Annotated[str | None, BeforeValidator(currency_of), Field(exclude_if=_is_unset)]
Attributes = Annotated[dict[str, Values], BeforeValidator(_attributes)]


class InMarket(BaseModel):
    """How a product differs in one market. What is left out is as in the base product."""

    model_config = ConfigDict(hide_input_in_errors=True)

    title: Title = Field(default=None, exclude_if=_is_unset)
    url: Address = None
    image: Address = None
    available: Annotated[bool | None, BeforeValidator(yes_or_no)] = Field(default=None, exclude_if=_is_unset)
    currency: Currency = None
    attributes: Attributes = Field(default={}, exclude_if=_is_unset)
    """Each replaces the base product's of that name."""
    sale: Sales = Field(default=[], exclude_if=_is_unset)
    """With a `price` of its own, a market has only its own sales, and its own `was_price`."""
    was_price: FiniteFloat | None = Field(default=None, exclude_if=_is_unset)


def _markets(given: object) -> object:
    if not isinstance(given, dict):
        return {} if given is None else given
    if len(given) > MAX_MARKETS or not all(map(market_name, given)):
        raise ValueError(f"takes up to {MAX_MARKETS} names of 1 to {MAX_NAME} characters")
    return {market_name(name): market for name, market in given.items() if market is not None}


class Product(BaseModel):
    """A product and its attributes. A number is offered as a range; text stays one value."""

    model_config = ConfigDict(hide_input_in_errors=True)

    item_id: Id
    title: Title = None
    url: Address = None
    image: Address = None
    available: Annotated[bool, BeforeValidator(lambda given: yes_or_no(given) is not False)] = True
    aliases: Annotated[list[str], BeforeValidator(ids)] = []
    currency: Currency = None
    attributes: Attributes = {}
    sale: Sales = Field(default=[], exclude_if=_is_unset)
    """While one runs it replaces the attribute `price`. Where several do, the first counts."""
    was_price: FiniteFloat | None = Field(default=None, exclude_if=_is_unset)
    """The regular price, where `price` is that of a sale with no dates."""
    markets: Annotated[dict[str, InMarket], BeforeValidator(_markets)] = Field(
        default={}, exclude_if=_is_unset
    )


class Facet(BaseModel):
    """An attribute that is offered as a filter and may head a group."""

    name: str
    edges: list[float] = []
    """For numbers, the rising cuts between ranges: n edges make n + 1 ranges, each [min, max)."""
    currency: str | None = None
    """Each currency of an amount is a facet of its own, so that no two are ever compared."""
    accents_matter: list[str] = []
    """Words, without their accents, whose accented spellings are different values here."""
