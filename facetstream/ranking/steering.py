"""Each market's assortments and campaigns, by the rules that apply to a page at a time."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache

from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog, Change
from facetstream.catalog.market import Market
from facetstream.ranking.campaigns import Campaign
from facetstream.ranking.matching import Label
from facetstream.ranking.rules import Assortment
from facetstream.schemas.event import Page
from facetstream.schemas.markets import BASE
from facetstream.schemas.settings import Settings

_Numbers = tuple[int, ...]
_MOST_KEPT = 12  # Campaigns of one market. Those that have ended must not pile up.
_NONE = Ragged.of_lists([])
_NO_CHANGE = Change(_NONE.bounds[:, 0], _NONE, [])


@dataclass
class _InMarket:
    market: Market
    values: int = 0
    """How many the vocabulary had when the rest was last brought up to date."""
    assortments: dict[_Numbers, Assortment] = field(default_factory=dict)
    campaigns: dict[tuple[_Numbers, ...], Campaign] = field(default_factory=dict)


class Steering:
    def __init__(
        self, catalog: Catalog, settings: Settings, label: Label, on_new_values: Callable[[], None]
    ) -> None:
        """`on_new_values` is called when a market has added to the vocabulary."""
        self._catalog, self._label, self._on_new_values = catalog, label, on_new_values
        self._markets: dict[str, _InMarket] = {}
        self.use(settings)

    def use(self, settings: Settings) -> None:
        self._settings, rules = settings, settings.rules
        self._rules = rules.all_blocks, rules.pins, rules.boosts
        self._times = sorted(
            {time for some in self._rules for one in some for time in (one.start, one.until)}
        )
        self._applying = LRUCache[object, tuple[_Numbers, ...]](1024)
        self._markets = {name: _InMarket(own.market) for name, own in self._markets.items()}

    def follow(self, change: Change) -> None:
        for name in list(self._markets):
            if name in self._catalog.listings:
                self._markets[name].market.miss(change)
            else:
                del self._markets[name]

    def changes_between(self, first: int, last: int) -> list[int]:
        """The times after the first, up to the last, at which a sale or a rule begins or ends."""
        catalog, times = (
            self._catalog,
            self._times[bisect_right(self._times, first) : bisect_right(self._times, last)],
        )
        calendars = catalog.calendar, *(listings.calendar for listings in catalog.listings.values())
        return sorted({*times, *(time for one in calendars for time in one.times_between(first, last))})

    def campaign(self, page: Page = "product", market: str = BASE, time: int = 0) -> Campaign:
        """With the catalogue as it is now, and the rules of that time."""
        own = self._current(market)
        if (key := (page, market, bisect_right(self._times, time))) not in self._applying:
            self._applying[key] = tuple(
                tuple(n for n, rule in enumerate(some) if rule.applies(page, market, time))
                for some in self._rules
            )
        if (numbers := self._applying[key]) not in own.campaigns:
            if len(own.campaigns) >= _MOST_KEPT:
                own.campaigns, own.assortments = {}, {}
            (blocks, pins, boosts), blocked = self._rules, numbers[0]
            if blocked not in own.assortments:
                own.assortments[blocked] = Assortment(
                    own.market, self._settings, self._label, [blocks[n] for n in blocked]
                )
            own.campaigns[numbers] = Campaign(
                own.assortments[blocked],
                [pins[n] for n in numbers[1]],
                [boosts[n] for n in numbers[2]],
                self._label,
            )
        return own.campaigns[numbers]

    def _current(self, name: str) -> _InMarket:
        own = self._markets.get(name) or self._markets.setdefault(
            name, _InMarket(Market(self._catalog, name))
        )
        known, change = len(self._catalog.vocabulary), own.market.catch_up()
        if (values := len(self._catalog.vocabulary)) > known:
            self._on_new_values()
        if change is True:
            own.campaigns, own.assortments = {}, {}
        elif change or values > own.values:
            for assortment in own.assortments.values():
                assortment.follow(change or _NO_CHANGE)
            for campaign in own.campaigns.values():
                campaign.follow()
        own.values = values
        return own
