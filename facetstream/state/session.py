"""A session's value: what it remembers, when two events are the same, and how an event changes it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

HISTORY = 50
"""How many events that name a product a session remembers."""
SEARCHES = 4
"""How many of its searches keep their filters and results."""
_MOST_EVENTS, _MOST_OWNED = 100, 50
DAY = 86_400_000
DEFAULT_TTL = 14 * DAY
# An event that is dated later than this from now comes from a wrong clock.
FAR_AHEAD = 90 * DAY

# [event id or None, milliseconds, type, product id or None], and for a search a digest of what was asked,
# its filters and its results. Last, if it has either, its market and locale as an object.
# A list, since it is stored as JSON as it is.
Entry = list[Any]
EVENT_ID, TIME, TYPE, ITEM, DIGEST, FILTERS, RESULTS = range(7)
_time_of = itemgetter(TIME)


def now() -> int:
    return time.time_ns() // 1_000_000


def expired_before(now: int, ttl: int) -> int:
    """Sessions last stored before this time may be freed. The margin is for events that are on their way."""
    return now - ttl - ttl // 4


def identity(entry: Entry) -> tuple[Any, ...]:
    """Equal for an event and its repeats. Without an id, its time and its digest tell it apart."""
    if entry[EVENT_ID]:
        return entry[TYPE], entry[ITEM], entry[EVENT_ID]
    return entry[TYPE], entry[ITEM], entry[TIME], *(entry[DIGEST:FILTERS] if entry[TYPE] == "search" else ())


def audience_of(entry: Entry) -> dict[str, str | None]:
    """Its `market` and `locale`, or nothing."""
    return entry[-1] if type(entry[-1]) is dict else {}


def owned(entries: Iterable[Entry]) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """What these events leave in the cart, and what they bought, each by product with the event that did."""
    cart: dict[str, Entry] = {}
    bought: dict[str, Entry] = {}
    for entry in entries:
        if entry[TYPE] != "view" and entry[ITEM]:
            cart.pop(entry[ITEM], None)
            if entry[TYPE] != "cart_remove":
                (cart if entry[TYPE] == "cart" else bought)[entry[ITEM]] = entry
    return cart, bought


@dataclass(slots=True)
class Session:
    """The last events of one session, in the order they arrived, after earlier ones that still hold:
    what is in the cart, and what was bought."""

    sequence: int = 0
    entries: list[Entry] = field(default_factory=list)
    applied: int = field(default=-1, compare=False)
    """On Kafka, the offset of the last event that was taken in."""

    def add(self, entry: Entry, ttl: int) -> bool:
        """Take an event in. False if it is a repeat, which changes nothing."""
        if entries := self.entries:
            if self.position_of(entry) is not None:
                return False
            if not 0 <= entry[TIME] - entries[-1][TIME] <= ttl and _follows_a_gap(entry, entries, ttl):
                self.sequence, self.entries = 0, []
        self.sequence += 1
        self.entries.append(entry)
        if len(entry) > FILTERS:
            self._forget_old_searches()
        if len(self.entries) > HISTORY:
            self._forget_old_events()
        return True

    def _forget_old_searches(self) -> None:
        searches = [at for at, entry in enumerate(self.entries) if len(entry) > FILTERS]
        for at in searches[:-SEARCHES]:
            self.entries[at] = self.entries[at][:FILTERS]

    def _forget_old_events(self) -> None:
        """Other pages have room of their own, so that logging them costs the products none."""
        entries = self.entries
        products = [at for at, entry in enumerate(entries) if entry[ITEM]]
        start = max(products[-HISTORY - 1] + 1 if len(products) > HISTORY else 0, len(entries) - _MOST_EVENTS)
        if old := [entry for entry in entries[:start] if entry[ITEM] and entry[TYPE] != "view"]:
            holding = {id(entry) for part in owned(sorted(entries, key=_time_of)) for entry in part.values()}
            old = [entry for entry in old if id(entry) in holding]
        entries[:start] = old[-_MOST_OWNED:]

    def saved(self) -> tuple[Any, ...]:
        """For `restore`, which undoes whatever was added since."""
        return self.sequence, self.entries[:]

    def restore(self, saved: tuple[Any, ...]) -> None:
        self.sequence, self.entries = saved

    def position_of(self, entry: Entry) -> int | None:
        """Where the same event is among `entries`."""
        item, event_id = entry[ITEM], entry[EVENT_ID]
        for position, other in enumerate(self.entries):
            if other[ITEM] == item and other[EVENT_ID] == event_id and identity(other) == identity(entry):
                return position
        return None

    def in_time_order(self) -> list[Entry]:
        """One from a wrong clock is given the time of the one that arrived before it."""
        ordered = sorted(self.entries, key=_time_of)
        if ordered and ordered[-1][TIME] - ordered[0][TIME] > FAR_AHEAD:
            return sorted(_with_true_times(self.entries), key=_time_of)
        return ordered

    def until(self, position: int) -> "Session":
        """The session as it was when `entries[position]` had just arrived."""
        return Session(self.sequence - len(self.entries) + position + 1, self.entries[: position + 1])


def _follows_a_gap(entry: Entry, entries: list[Entry], ttl: int) -> bool:
    *earlier, latest = (one[TIME] for one in _with_true_times([*entries, entry]))
    return bool(latest - max(earlier) > ttl)


def _with_true_times(entries: list[Entry]) -> list[Entry]:
    horizon = now() + FAR_AHEAD
    if (last := next((entry[TIME] for entry in entries if entry[TIME] < horizon), None)) is None:
        return entries  # All by one clock, so their gaps are true.
    mended = []
    for entry in entries:
        last = entry[TIME] if entry[TIME] < horizon else last
        mended.append([entry[EVENT_ID], last, *entry[TYPE:]])
    return mended
