"""Logs of events, in any format and container."""

from facetstream.sources.events.log import (
    EventLog,
    EventReport,
    EventStream,
    events_of,
    read_events,
    stream_events,
    whole_log,
)

__all__ = ["EventLog", "EventReport", "EventStream", "events_of", "read_events", "stream_events", "whole_log"]
