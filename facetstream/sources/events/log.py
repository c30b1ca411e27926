"""Logs of events, whole or a span of time at once."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from facetstream.schemas.event import Event, Filter
from facetstream.sources.containers import Source, batches
from facetstream.sources.events.advice import advice
from facetstream.sources.events.clock import Clock, drop_where
from facetstream.sources.events.identity import identity_and_time
from facetstream.sources.events.mapping import EventMapping
from facetstream.sources.events.robots import robot_sessions
from facetstream.sources.events.rows import SCHEMA, RowReader
from facetstream.sources.events.sessions import SessionCutter
from facetstream.sources.events.spill import Spill, gathered, in_time_order
from facetstream.sources.report import Report
from facetstream.sources.unchecked import unchecked

COLUMNS = [name for name, field in Event.model_fields.items() if not field.exclude]
NO_EVENTS = pl.DataFrame(schema=SCHEMA).with_columns(pl.col("timestamp").cast(pl.Int64)).select(COLUMNS)
_IS_EVENT = pl.col("type").is_not_null()
_ROBOT = "a robot, by the tracker's label or its user agent"


@dataclass
class EventReport(Report):
    """`read` counts records, and `kept` events."""

    time_units: list[str] = field(default_factory=list)
    other_types: Counter[str] = field(default_factory=Counter)
    """The names of the records that were no interaction."""


@dataclass
class EventLog:
    frame: pl.DataFrame
    """`Event`'s fields as columns, stably sorted by time."""
    report: EventReport


class EventStream:
    """Frames as in `EventLog`, in time order, of at most `rows` each. The log waits in a temporary folder.

    Every file is read before the first frame comes. `report` is complete after the last.
    """

    def __init__(self, source: Source, mapping: EventMapping, rows: int) -> None:
        self._source, self._mapping, self._rows = source, mapping, rows
        self.report = EventReport()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        report = self.report = EventReport()
        clock = Clock(self._mapping.day_first, report)
        sessions = SessionCutter()
        with TemporaryDirectory(prefix="facetstream-") as folder:
            unsorted = self._take_in(clock, Spill(Path(folder, "unsorted")))
            timed = map(clock.timed, gathered(unsorted, self._rows))
            for span in in_time_order(timed, clock.cuts(self._rows), Path(folder)):
                span = drop_where(span, pl.col("robot").is_not_null() & _IS_EVENT, _ROBOT, report)
                span = sessions.cut(span)
                span = drop_where(span, ~identity_and_time(span).is_first_distinct(), "a repeat", report)
                report.kept += len(span)
                yield from span.select(COLUMNS).iter_slices(self._rows)
        if not report.kept:
            raise report.nothing_usable("events", advice(self._mapping, report.columns, report.other_types))

    def _take_in(self, clock: Clock, spill: Spill) -> Spill:
        report, vendor = self.report, self._mapping.vendor
        reader = RowReader(self._mapping, report)
        for batch in batches(
            self._source, self._mapping.keys, report, vendor.unnamed_files, vendor.headerless
        ):
            if len(rows := reader.rows(batch)):
                spill.append(clock.read(rows).with_columns(file=pl.lit(len(report.files) - 1, pl.UInt32)))
        clock.settle()
        report.time_units, report.other_types = sorted(clock.units), reader.other_types
        return spill


def stream_events(
    source: Source, format: str = "plain", mapping: Mapping[str, str] = {}, *, rows: int = 100_000
) -> EventStream:
    """A log of any size, in memory that does not grow with it."""
    return EventStream(source, EventMapping(format, mapping), rows)


def whole_log(stream: EventStream) -> EventLog:
    return EventLog(pl.concat(list(stream), rechunk=False), stream.report)


def read_events(source: Source, format: str = "plain", mapping: Mapping[str, str] = {}) -> EventLog:
    """A whole log to learn from or report on, so also without the sessions that no person could produce.

    Takes files, folders or a frame. Raises `UserError` if nothing in them can be used.
    """
    log = whole_log(stream_events(source, format, mapping))
    frame, report = log.frame, log.report
    for reason, sessions in robot_sessions(frame).items():
        theirs = frame["session_id"].hash().is_in(sessions.implode())
        report.drop_many(f"a robot's session: {reason}", int(theirs.sum()), [])
        frame = frame.filter(~theirs)
    report.kept = len(frame)
    return EventLog(frame, report)


def events_of(frame: pl.DataFrame) -> list[Event]:
    """The rows of a frame that a reader gave, which need no second check."""
    return list(map(event_of, frame.select(COLUMNS).iter_rows(named=True)))


def event_of(row: dict[str, Any]) -> Event:
    if row["filters"]:
        row["filters"] = [unchecked(Filter, one) for one in row["filters"]]
    row["user_agent"] = None
    return unchecked(Event, row)
