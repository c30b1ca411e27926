"""Sessions for trackers that give only a visitor."""

from collections.abc import MutableMapping, Sequence

from facetstream.schemas.times import PLAUSIBLE
from facetstream.schemas.visitors import session_name

IDLE = 30 * 60_000
Visits = MutableMapping[str, Sequence[int]]
"""Each visitor's current session, as [first, last] in milliseconds."""


def session_of(visitor: str, time: int, visits: Visits) -> str:
    """The session's id, `visitor:first`. Thirty idle minutes start a new one.

    This gets and sets `visits[visitor]` and nothing else. An event that is given again at once gets
    the same id. An entry may be removed once events have moved `IDLE` past its last time.
    """
    first, last = visits.get(visitor) or (time, time)
    if not first - IDLE < time < last + IDLE:
        # A clock that was never set must not end the session that is under way.
        if time not in PLAUSIBLE and last in PLAUSIBLE:
            return session_name(visitor, time)
        first = last = time
    visits[visitor] = [first, max(last, time)]
    return session_name(visitor, first)
