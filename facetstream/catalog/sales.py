"""Which values a product has when, as its sales begin and end."""

from bisect import bisect_left, bisect_right, insort
from typing import NamedTuple


class Schedule(NamedTuple):
    regular: list[int]
    sales: list[tuple[int, int, list[int]]]
    """From when, until when, and all of the product's values meanwhile. Only those that change a range."""

    def at(self, time: int) -> list[int]:
        return next((values for start, until, values in self.sales if start <= time < until), self.regular)


class SaleCalendar:
    def __init__(self) -> None:
        self.schedules: dict[int, Schedule] = {}
        self._times: list[int] = []
        self._changing: dict[int, set[int]] = {}
        """By time, the products whose values change then."""

    def put(self, row: int, schedule: Schedule) -> None:
        for time in _times_in(self.schedules.pop(row, None)):
            self._changing[time].discard(row)
            if not self._changing[time]:
                del self._changing[time], self._times[bisect_left(self._times, time)]
        if schedule.sales:
            self.schedules[row] = schedule
        for time in _times_in(schedule):
            if time not in self._changing:
                insort(self._times, time)
            self._changing.setdefault(time, set()).add(row)

    def times_between(self, one: int, other: int) -> list[int]:
        """At which something changes."""
        if not self._times:
            return []
        first, last = sorted(bisect_right(self._times, time) for time in (one, other))
        return self._times[first:last]

    def changing_between(self, one: int, other: int) -> list[int]:
        return sorted({row for time in self.times_between(one, other) for row in self._changing[time]})


def _times_in(schedule: Schedule | None) -> set[int]:
    return {time for sale in schedule.sales for time in sale[:2]} if schedule else set()
