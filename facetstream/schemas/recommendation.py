"""What a view or a search is answered with."""

from typing import Literal

from facetstream.schemas.base import Strict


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


class Alternative(Strict):
    """A product in a group."""

    item_id: str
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


class Recommendation(Strict):
    """The filters to offer next, and groups of alternatives."""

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
    pivot: str | None
    """The viewed product. A search has none."""
    fallback: Literal["session", "popular"] | None = None
    """What the answer rests on when the pivot is unknown."""
    journey: list[Refinement]
    """Filters for the product that the shopper looks at next."""
    decision: list[Refinement]
    """Filters for the product that the shopper ends up buying."""
    groups: list[Group]
