"""What a page is answered with."""

from typing import Literal

from facetstream.schemas.base import Strict
from facetstream.schemas.event import Page


class Refinement(Strict):
    """A filter to offer."""

    attribute: str
    value: str
    """As the catalogue has it, or a range's label. A search applies the filter by this."""
    text: str = ""
    """What to show a shopper: a category's last step, a yes in words, a range with its currency."""
    score: float
    label: str | None = None
    """The attribute's name for shoppers, where the settings give one."""
    min: float | None = None
    """A range's lower bound, included."""
    max: float | None = None
    """A range's upper bound, excluded."""


class Offered(Strict):
    """A product in an answer. Its details are there with `output.details`, where they are known."""

    item_id: str
    title: str | None = None
    url: str | None = None
    image: str | None = None
    price: float | None = None
    """The lowest, at the event's time and in its market."""
    currency: str | None = None
    pinned: bool = False
    """A rule of the shop's put it there."""


class Alternative(Offered):
    """A product in a group."""

    value: str
    """The product's value of the group's attribute."""
    text: str = ""
    score: float
    min: float | None = None
    max: float | None = None


class Group(Strict):
    """Alternatives to the pivot, under a heading that is true of each."""

    attribute: str
    relation: Literal["same", "different"]
    explanation: str
    score: float
    items: list[Alternative]


class Result(Offered):
    """One of a search's results, by the id that the event gave."""

    score: float


class Pick(Offered):
    """A product for the home page."""

    explanation: str
    score: float


class Complement(Pick):
    """A product that goes with the pivot, or with the cart."""

    because: str | None
    """The pivot or a product in the cart, if at least three sessions had the two together."""


class Recommendation(Strict):
    """What one page shows: filters, and groups of alternatives, a ranking, complements or picks."""

    schema_version: Literal[1] = 1
    id: str
    """Depends only on the session and the event, so a repeat has the same one."""
    session_id: str
    event_id: str | None
    sequence: int
    """How many events the session has had, this one included."""
    model_version: str
    arm: Literal["model", "holdout"] | None = None
    """Which side of a holdout answered, while one runs."""
    page: Page = "product"
    market: str | None = None
    """Unless it is the base catalogue."""
    pivot: str | None
    """The viewed product. Only the product page has one."""
    fallback: Literal["session", "popular"] | None = None
    """What the answer rests on when the pivot is unknown."""
    journey: list[Refinement]
    """Filters for the product that the shopper looks at next."""
    decision: list[Refinement]
    """Filters for the product that the shopper ends up buying."""
    groups: list[Group]
    ranking: list[Result] | None = None
    """On a results page whose event had `item_ids`: each of them, best first."""
    complements: list[Complement] | None = None
    """On the product page and in the cart."""
    picks: list[Pick] | None = None
    """On the home page."""
