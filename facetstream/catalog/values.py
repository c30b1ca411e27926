"""One value of an attribute, and what an attribute's values show it to be."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from facetstream.schemas.product import Facet
from facetstream.schemas.spelling import folded, unaccented
from facetstream.sources.names import names_category, names_size
from facetstream.sources.values import is_app_tag, is_placeholder, says_yes

# Text such as "$25 to $50", "under 10 kg" or "400+": a band that the shop cut itself.
_NUMBER = r"(?:[^\w\s] ?|[a-z]{3} )?(\d[\d,]*(?:\.\d+)?)\D{0,4}?"
_BAND = re.compile(
    rf"(?P<below>under|below|up to|<) ?{_NUMBER}|{_NUMBER} ?(?:to|[-\u2013]) ?{_NUMBER}"
    rf"|{_NUMBER} ?(?:and (?:up|over|above)|or more|\+)|(?:over|above|>) ?{_NUMBER}"
)
# Between the steps of "Home > Lamps", "Home/Lamps" and "home.lamps".
_ARROW, _SLASH, _POINT = r"\s*[>»›]\s*(?=\S)", r"(?<![\\ ])/(?=\S)", r"(?<=[a-z]{2})\.(?=[a-z]{2})"
_ANY_KIND = re.compile(
    r"\b(?:sale|new|arrivals|featured|outlet|clearance|offers|deals|gifts?|best ?sellers|collections?"
    r"|promotions?|neu|neuheiten|angebote|geschenke|soldes|nouveautes|cadeaux|rebajas|ofertas|novedades"
    r"|rea|nyheter)\b"
)
_SAMPLE = 200


class Value(NamedTuple):
    """A text value, or the range `[low, high)` of a number, where None is an open end."""

    attribute: int
    text: str | None
    low: float | None = None
    high: float | None = None
    currency: str | None = None
    """Of a market's own range, which training never saw. Any other is in its attribute's currency."""

    @property
    def spelling(self) -> str:
        return f"{self.low} {self.high}" if self.text is None else self.text

    @property
    def rank(self) -> float:
        """Where the value stands among its attribute's values, or NaN if it has no order."""
        if self.text is None:
            return -math.inf if self.low is None else self.low
        if not (band := _BAND.fullmatch(self.text.casefold())):
            return math.nan
        return -math.inf if band["below"] else float(next(filter(None, band.groups())).replace(",", ""))


class Attribute:
    """Judged by the values that training saw, so that no later product changes what it is."""

    def __init__(self, facet: Facet, texts: Sequence[str]) -> None:
        self.name, self.currency = facet.name, facet.currency
        sample = texts[:: len(texts) // _SAMPLE + 1]

        def share(pattern: str) -> float:
            return sum(bool(re.search(pattern, text)) for text in sample) / max(len(sample), 1)

        answers = sum(says_yes(text) is not None for text in sample)
        self.is_yes_no = answers * 2 > len(sample) and not facet.edges and not names_size(self.name)
        self._is_unseen = not texts
        self.is_ordered = bool(facet.edges) or not any(math.isnan(Value(0, text).rank) for text in texts)
        self.is_category = names_category(self.name) or share(r"\w > \w") > 0.5
        """It says what kind of thing a product is."""
        # One "Hats/Caps" among plain names is no path.
        slashed = share(_SLASH) >= 0.5 and not share(_ARROW)
        self._steps = re.compile("|".join([_ARROW, _POINT, *[_SLASH] * slashed]))

    def path(self, text: str) -> list[str]:
        """A category's steps, from the root to its leaf."""
        return [step.replace("\\/", "/") for step in self._steps.split(text)] if self.is_category else [text]

    def kind_of_thing(self, text: str | None) -> list[str]:
        """A category's steps, folded. None for one that gathers things of any kind, such as "Sale"."""
        steps = [unaccented(folded(step)) for step in self.path(text)] if self.is_category and text else []
        return [] if steps and _ANY_KIND.search(steps[-1]) else steps

    def can_show(self, text: str) -> bool:
        if (self.is_yes_no or self._is_unseen) and says_yes(text) is False:
            return False
        return not (is_placeholder(self.name, text) or is_app_tag(self.name, text))
