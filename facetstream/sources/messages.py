"""A shop's own messages, read by the same mapping as its logs."""

from collections.abc import Mapping

from facetstream.schemas.event import Event
from facetstream.schemas.times import milliseconds
from facetstream.sources.containers.batch import Record
from facetstream.sources.containers.json_lines import json_record
from facetstream.sources.containers.streams import MAX_RECORD, TOO_LONG
from facetstream.sources.events.log import COLUMNS, event_of
from facetstream.sources.events.mapping import EventMapping, NoInteraction
from facetstream.sources.events.visits import IDLE, Visits, session_of
from facetstream.sources.report import BadRecord, checked

__all__ = ["IDLE", "BadRecord", "MessageReader", "Visits"]


class MessageReader:
    """Turns one JSON message into its events. A bad one raises `BadRecord`, which never quotes it."""

    def __init__(self, format: str = "plain", mapping: Mapping[str, str] = {}) -> None:
        self._mapping = EventMapping(format, mapping)
        # The plain format has no other kinds of record, so there an unknown type is a mistake.
        self._all_interactions = format == "plain" and not mapping

    def read(self, payload: bytes, visits: Visits | None = None) -> list[Event]:
        """No events for a record of something else.

        A message with only a visitor id needs `visits`, the state that `session_of` keeps.
        """
        if len(payload) > MAX_RECORD:
            raise BadRecord(TOO_LONG)
        try:
            rows = self._mapping.rows(self._mapping.keyed(self._record(payload)))
        except NoInteraction:
            if self._all_interactions:
                raise
            return []
        first = rows[0]
        time = checked("timestamp", lambda text: milliseconds(text, self._mapping.day_first), first.timestamp)
        session = first.session_id
        if first.visitor_id:
            if visits is None:
                raise BadRecord("session_id is missing")
            session = session_of(first.visitor_id, time, visits)
        timed = (row._asdict() | {"session_id": session, "timestamp": time} for row in rows)
        return [event_of({name: row[name] for name in COLUMNS}) for row in timed]

    def _record(self, payload: bytes) -> Record:
        if (layout := self._mapping.vendor.headerless) and not payload.startswith(b"{"):
            return layout.record(payload.decode(errors="replace"))
        return json_record(payload)
