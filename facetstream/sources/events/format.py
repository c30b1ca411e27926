"""Where a vendor keeps an event's fields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from facetstream.schemas.event import EventType
from facetstream.sources.containers import Headerless
from facetstream.sources.containers.batch import Record


@dataclass(frozen=True)
class EventFormat:
    """Each entry is a path, or several with spaces between, of which the first that is filled counts."""

    name: str
    fields: Mapping[str, str]
    types: Mapping[str, EventType]
    """The vendor's names for interactions. Letter case and punctuation do not matter."""
    page_view: str = ""
    """The vendor's name for a view of any page. It is a visit where `url` is the home page's."""
    products: str = ""
    """The record's product or list of products."""
    of_product: Mapping[str, str] = field(default_factory=dict)
    """Paths within each of those. Where one is blank, the field of that name in `fields` counts."""
    order: tuple[str, ...] = ()
    """Numbers that put the events of one timestamp in order."""
    session_per_visitor: bool = False
    """Session ids are start times, which two visitors may share."""
    marks: tuple[str, ...] = ()
    """Fields by which the format is recognised."""
    unnamed_files: str | None = None
    """The ending to read a file by whose name has none, as the vendor's exports do."""
    headerless: Headerless | None = None
    unfold: Callable[[Record], Record] | None = None
    """Brings a record into the shape that the paths expect."""
    item_in: Callable[[str], str] | None = None
    """Takes a product's id out of what the field holds."""
