"""The ways that trackers and spreadsheets write a time, as milliseconds since 1970."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

# A number's size gives its unit: 10**11 is the year 5138 in seconds, and 1973 in milliseconds.
UNITS = {
    "seconds": (10**11, 1),
    "milliseconds": (10**14, 10**3),
    "microseconds": (10**17, 10**6),
    "nanoseconds": (10**20, 10**9),
}
EARLIEST_IN_MILLISECONDS, END = UNITS["seconds"][0], UNITS["milliseconds"][0]
PLAUSIBLE = range(631_152_000_000, 4_102_444_800_000)
"""From 1990 to 2100. Anything else is a clock that was never set."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_DAY = 86_400_000
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NUMBER = re.compile(r"[0-9]+([.,][0-9]*)?([eE]\+?[0-9]{1,2})?")
_SPELLED = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})[-/., ]+(?P<b>\d{1,2}|[a-z]{3,9})[-/., ]+(?P<c>\d{4}|\d{1,2})"
    r"(?:[t, ]+(?P<hour>\d{1,2})(?P<clock>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)


def milliseconds(time: object, day_first: bool | None = None) -> int:
    """A time without an offset is UTC. `day_first` says how to read 03/04/2026."""
    if type(time) is int and EARLIEST_IN_MILLISECONDS <= time < END:
        return time
    if isinstance(time, str) and len(time) < 100:
        instant = _from_text(time, day_first)
    elif isinstance(time, datetime):
        instant = _from_moment(time)
    elif type(time) in (int, float):
        instant = _from_text(str(time), day_first)
    else:
        raise ValueError("is not a time")
    if not 0 <= instant < END:
        raise ValueError("is before 1970 or far in the future")
    return instant


def last_moment(time: object, day_first: bool | None = None) -> int:
    """When something that lasts until then is over: a date without a time includes its day."""
    instant = milliseconds(time, day_first)
    whole_day = isinstance(time, str) and ":" not in time and unit_of(time) == "dates"
    return min(instant + _DAY * whole_day, END - 1)


def iso(instant: int) -> str:
    return (_EPOCH + instant * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def unit_of(text: str) -> str:
    """What a readable time is written in."""
    number = _number(text.strip())
    return "dates" if number is None else next(unit for unit, (end, _) in UNITS.items() if number < end)


def _number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _from_moment(moment: datetime) -> int:
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def _from_text(text: str, day_first: bool | None) -> int:
    if text[4:5] == "-":
        try:
            return _from_moment(datetime.fromisoformat(text))
        except ValueError:
            pass
    text = " ".join(text.lower().split())
    if (number := _number(text)) is not None:
        return next((int(number * 1000 / rate) for end, rate in UNITS.values() if number < end), END)
    readings = set()
    if match := _SPELLED.fullmatch(text):
        for year, month, day in _dates(match["a"], match["b"], match["c"], day_first):
            with suppress(ValueError):
                readings.add(_from_parts(year, month, day, match))
    if len(readings) > 1:
        raise ValueError("could start with the day or with the month")
    if not readings:
        raise ValueError("is not a time")
    return readings.pop()


def _dates(a: str, b: str, c: str, day_first: bool | None) -> list[tuple[str, str, str]]:
    """Each year, month and day that three parts may stand for."""
    if a.isdigit() and len(a) == 4:
        return [(a, b, c)]
    if a.isalpha() or b.isalpha():
        day_first = b.isalpha()
    year = c if len(c) == 4 else f"20{c}"
    return [
        date for date, order in [((year, b, a), True), ((year, a, b), False)] if day_first in (order, None)
    ]


def _from_parts(year: str, month: str, day: str, match: re.Match[str]) -> int:
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    clock = f"{hour:02}{match['clock'] or ':00'}{match['offset'] or ''}"
    return _from_moment(datetime.fromisoformat(f"{year}-{number:02}-{int(day):02}T{clock}"))
