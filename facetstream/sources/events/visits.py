"""Sessions for trackers that give only a visitor."""

from collections.abc import MutableMapping, Sequence

from facetstream.schemas.visitors import session_name

IDLE = 30 * 60_000
_REMEMBERED = 4
Visits = MutableMapping[str, Sequence[int]]
"""The first and last times of each of a visitor's latest sessions, the one that was last used first."""


def session_of(visitor: str, time: int, visits: Visits) -> str:
    """The session's id, `visitor:first`. Thirty idle minutes start a new one.

    Some earlier sessions are remembered, so that an event that is late or wrongly dated ends none.
    This gets and sets `visits[visitor]` and nothing else.
    """
    times = visits.get(visitor) or ()
    known = list(zip(times[::2], times[1::2], strict=True))
    first, last = next((one for one in known if one[0] - IDLE < time < one[1] + IDLE), (time, time))
    others = [moment for one in known if one[0] != first for moment in one]
    visits[visitor] = [first, max(last, time), *others][: 2 * _REMEMBERED]
    return session_name(visitor, first)
