"""One thing that a shopper did."""

from typing import Annotated, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    field_serializer,
    field_validator,
    model_validator,
)

from facetstream.schemas.base import Id, OptionalId
from facetstream.schemas.markets import LocaleName, MarketName
from facetstream.schemas.robots import is_crawler
from facetstream.schemas.text import MAX_ID, MAX_TEXT, ids, tidy
from facetstream.schemas.times import EARLIEST_IN_MILLISECONDS, iso, milliseconds

__all__ = ["Event", "EventType", "Filter", "Id", "milliseconds"]

Page = Literal["product", "results", "cart", "home"]
EventType = Literal["view", "cart", "cart_remove", "purchase", "search", "visit", "refund"]
PAGES: dict[EventType, Page] = {
    "view": "product",
    "search": "results",
    "cart": "cart",
    "cart_remove": "cart",
    "visit": "home",
}
"""The page that each type of event is answered for. The others get no answer."""
MAX_RESULTS = 10_000
MAX_FILTERS = 100


class Filter(BaseModel):
    """A filter that is applied to a search."""

    attribute: str = Field(max_length=MAX_ID)
    value: str = Field(max_length=MAX_TEXT)

    @field_validator("attribute", "value", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        if isinstance(value, bool):
            return str(value).lower()
        return tidy(str(value)) if isinstance(value, str | int | float) else value


def _results(results: object) -> object:
    if isinstance(results, list) and len(results) > MAX_RESULTS:
        raise ValueError(f"has more than {MAX_RESULTS:,} results")
    return ids(results)


def _filters(filters: object) -> object:
    """`{"color": ["Navy", "Red"]}` is short for two filters."""
    if not isinstance(filters, dict):
        return filters
    if filters.keys() >= {"attribute", "value"}:
        return [filters]
    return [
        {"attribute": attribute, "value": value}
        for attribute, values in filters.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None
    ]


Results = Annotated[list[str], BeforeValidator(_results)]
Filters = Annotated[list[Filter], Field(max_length=MAX_FILTERS), BeforeValidator(_filters)]


class Event(BaseModel):
    """A view, a change to the cart, a purchase, a search, a visit to the home page, or a refund."""

    model_config = ConfigDict(use_attribute_docstrings=True, hide_input_in_errors=True)

    event_id: OptionalId = None
    session_id: Id
    timestamp: Annotated[
        int, BeforeValidator(lambda time: milliseconds(time), json_schema_input_type=int | float | str)
    ]
    """ISO 8601, or seconds, milliseconds or microseconds since 1970. Held as milliseconds."""
    type: EventType
    item_id: OptionalId = None
    parent_id: OptionalId = None
    """The product of which `item_id` is a variant. It counts where that names no product, or several."""
    item_ids: Results | None = None
    """A search's results."""
    filters: Filters | None = None
    """The filters applied to a search."""
    recommendation_id: OptionalId = None
    """The `id` of the recommendation that led to this event."""
    amount: FiniteFloat | None = None
    """What a purchase paid for this product, or what a refund gave back. Without it, the whole order."""
    order_id: OptionalId = None
    """Of a purchase, so that an order counts once, and of a refund."""
    login: OptionalId = None
    """A digest of the signed-in user's id, by which a server's order joins that user's browsing in a log."""
    market: MarketName = Field(default=None, validation_alias=AliasChoices("market", "country"))
    """Whose stock, prices and titles apply. One that no product names gets the base catalogue."""
    locale: LocaleName = None
    """The shopper's language, in BCP 47, such as `sv` or `de-CH`."""
    robot: bool | None = None
    """It is answered like any other, but teaches nothing and counts in no report."""
    user_agent: str | None = Field(default=None, exclude=True)
    """Sets `robot` where it is a known crawler's, and is not kept."""

    @model_validator(mode="after")
    def _names_its_products(self) -> Self:
        if self.user_agent:
            self.robot, self.user_agent = self.robot or is_crawler(self.user_agent) or None, None
        if self.type == "refund":
            if self.order_id is None:
                raise ValueError("a refund needs its order_id")
        elif self.type == "visit":
            self.item_id = self.parent_id = None
        elif self.type != "search":
            if self.item_id is None:
                raise ValueError("item_id is missing")
        elif self.item_ids is None and self.filters is None:
            raise ValueError("a search needs item_ids or filters")
        return self

    @field_serializer("timestamp")
    def _survives_rereading(self, instant: int) -> int | str:
        """So small a number would be read back as seconds."""
        return instant if instant >= EARLIEST_IN_MILLISECONDS else iso(instant)
