"""What only the whole log can say about its times: the order of day and month, and which are strays."""

from collections import Counter

import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.schemas.times import PLAUSIBLE, unit_of
from facetstream.sources.events.columns import time_columns
from facetstream.sources.report import EXAMPLES, Place, Report, printable
from facetstream.sources.spreadsheets import DAY_NUMBER, DAY_NUMBERS

_DAY, _MONTH = pl.col("day_first"), pl.col("month_first")
_SIGNS = {
    "day": _DAY.is_not_null() & _MONTH.is_null(),
    "month": _DAY.is_null() & _MONTH.is_not_null(),
    "either": _DAY != _MONTH,
}
_FIX = "Say which comes first, with --map dates=day-first or --map dates=month-first."
_EITHER = "timestamp could start with the day or with the month; say which with --map dates=day-first"
_RARE = 100
_SAMPLE_EVERY = 500


def drop_where(rows: pl.DataFrame, condition: pl.Expr, reason: str, report: Report) -> pl.DataFrame:
    bad = rows.select(condition).to_series()
    if not bad.any():
        return rows
    first = rows.select("file", "line").filter(bad).head(EXAMPLES).iter_rows()
    report.drop_many(reason, int(bad.sum()), [Place(report.files[file], line) for file, line in first])
    return rows.filter(~bad)


class Clock:
    """Reads every batch both ways, and settles on one when all have been seen."""

    def __init__(self, day_first: bool | None, report: Report) -> None:
        self._day_first, self._report = day_first, report
        self._signs: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._samples: list[pl.DataFrame] = []
        self._rows = self._plausible = self._day_numbers = 0
        self._first = ""
        self.units: set[str] = set()

    def read(self, rows: pl.DataFrame) -> pl.DataFrame:
        day_first, month_first = time_columns(rows["timestamp"])
        rows = rows.with_columns(day_first=day_first, month_first=month_first)
        for sign, condition in _SIGNS.items():
            if len(showing := rows.select("line", "timestamp", "day_first", "month_first").filter(condition)):
                self._counts[sign] += len(showing)
                line, text, *_ = showing.row(0)
                self._signs.setdefault(sign, f"{self._report.at(line)} has {printable(text)}")
        times = rows.select("timestamp", "day_first", "month_first", time=pl.coalesce(_DAY, _MONTH))
        times = times.drop_nulls("time")
        if not self._first and len(rows):
            self._first = f"{self._report.at(rows['line'][0])} has {printable(rows['timestamp'][0])}"
        plausible = times.filter(_is_plausible(pl.col("time")))["timestamp"]
        self.units.update(map(unit_of, plausible.gather_every(len(plausible) // 50 + 1)))
        sample = times.drop("timestamp").sort("time").gather_every(_SAMPLE_EVERY, -self._rows % _SAMPLE_EVERY)
        self._samples.append(sample)
        self._rows += len(times)
        self._day_numbers += int(times["time"].is_between(DAY_NUMBERS.start, DAY_NUMBERS.stop).sum())
        self._plausible += len(plausible)
        return rows.drop("timestamp")

    def settle(self) -> None:
        if self._rows and self._day_numbers == self._rows:
            raise UserError(f"{self._first}, and each time is {DAY_NUMBER}")
        if self._day_first is None:
            self._day_first = self._order()
        if self._rows and not self._has_strays:
            self._report.note("Most times are not between 1990 and 2100. Check that they count from 1970")

    def _order(self) -> bool | None:
        """Whether the day comes first. None if no row shows it, and so few need it that they can go."""
        signs, days, months = self._signs, self._counts["day"], self._counts["month"]
        if min(days, months) * _RARE > max(days, months):
            raise UserError(f"Dates are written both ways: {signs['day']}, and {signs['month']}. {_FIX}")
        if days or months:
            return days > months
        if self._counts["either"] * 2 > self._rows:
            raise UserError(f"{signs['either']}, and no row shows whether that is day or month first. {_FIX}")
        return None

    @property
    def _has_strays(self) -> bool:
        """A log that counts from its own start is all in 1970, and then no row of it is a stray."""
        return self._plausible * 2 >= self._rows

    @property
    def _time(self) -> pl.Expr:
        return _MONTH if self._day_first is False else _DAY

    def cuts(self, rows: int) -> pl.Series:
        """Times that part the log into spans of about `rows`."""
        if not self._samples:
            return pl.Series(dtype=pl.Int64)
        step = max(1, rows // _SAMPLE_EVERY)
        sample = pl.concat(self._samples).select(self._time).to_series().drop_nulls()
        return sample.sort().gather_every(step, step).unique(maintain_order=True)

    def timed(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._day_first is None and self._counts["either"]:
            rows = drop_where(rows, _SIGNS["either"].fill_null(False), _EITHER, self._report)
        rows = rows.with_columns(timestamp=self._time).drop("day_first", "month_first")
        time = pl.col("timestamp")
        rows = drop_where(rows, time.is_null(), "timestamp is not a time since 1970", self._report)
        if self._has_strays:
            rows = drop_where(rows, ~_is_plausible(time), "dated before 1990 or after 2099", self._report)
        return rows


def _is_plausible(time: pl.Expr) -> pl.Expr:
    return time.is_between(PLAUSIBLE.start, PLAUSIBLE.stop, closed="left")
