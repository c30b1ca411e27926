"""From one partition's records to the events that are new, each with its session."""

from dataclasses import dataclass, field

from aiokafka import ConsumerRecord

from facetstream.counts.lessons import Lessons
from facetstream.schemas.event import Event
from facetstream.schemas.text import MAX_ID, optional_id
from facetstream.sources.events.visits import session_of
from facetstream.state.deletion import Deletion
from facetstream.state.partition import Partition
from facetstream.state.session import Session
from facetstream.streams.dead_letters import Rejected, payload_of
from facetstream.streams.deleting import subject_of
from facetstream.streams.headers import DELETE, ORIGIN, VISITOR

_parse = Event.__pydantic_validator__.validate_json
_MAX_KEY = 4 * MAX_ID
# Keeps a position, which holds them all, within the size of one message.
_MAX_MARKS = 5000


@dataclass
class Admitted:
    """The first four lists run in step."""

    records: list[ConsumerRecord] = field(default_factory=list)
    keys: list[bytes] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    sessions: list[Session] = field(default_factory=list)
    rejected: list[tuple[ConsumerRecord, Exception]] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    lessons: list[Lessons] = field(default_factory=list)
    """What the events teach, by their places in those lists, once they are answered."""


def admit(records: list[ConsumerRecord], partition: Partition, batch: Admitted) -> None:
    base = partition.position.base
    read: list[tuple[ConsumerRecord, bytes, Event]] = []
    for record in records:
        headers = dict(record.headers) if record.headers else {}
        try:
            if ORIGIN in headers and _forwarded_before(headers[ORIGIN], partition.position.marks):
                continue
            if not (deletion := subject_of(record) if DELETE in headers else None):
                event = _parse(payload_of(record))
                if (key := event.session_id.encode()) != record.key:
                    _check_key(record.key, event.session_id)
        except Exception as error:
            batch.rejected.append((record, error))
            continue
        if deletion:
            _add_sessions(read, partition, batch)
            read = []
            partition.delete(deletion, base + record.offset)
            batch.deletions.append(deletion)
        elif VISITOR not in headers:
            read.append((record, key, event))
        elif _cut_session(event, partition, base + record.offset):
            read.append((record, event.session_id.encode(), event))
    _add_sessions(read, partition, batch)


def _add_sessions(
    read: list[tuple[ConsumerRecord, bytes, Event]], partition: Partition, batch: Admitted
) -> None:
    base, sessions = partition.position.base, partition.load({key for _, key, _ in read})
    for record, key, event in read:
        session = sessions[key]
        if base + record.offset <= session.applied:
            continue
        session.applied = base + record.offset
        batch.records.append(record)
        batch.keys.append(key)
        batch.events.append(event)
        batch.sessions.append(session)


def _check_key(key: bytes | None, session_id: str) -> None:
    """Ids are tidied as they are read, so a key may differ from its session's id in that way alone."""
    if not key or len(key) > _MAX_KEY or optional_id(key.decode(errors="replace")[:MAX_ID]) != session_id:
        raise Rejected(
            "wrong_key", "its key is not its session id. Name a topic with other keys with --source"
        )


def _forwarded_before(origin: bytes, marks: dict[str, int]) -> bool:
    source, number = origin.decode().split(" ")
    too_many = source not in marks and len(marks) >= _MAX_MARKS
    if too_many or len(source) > 50 or not 0 <= (mark := int(number)) < 2**63:
        raise Rejected("invalid", f"its {ORIGIN} header is not an intake's")
    if mark <= marks.get(source, -1):
        return True
    marks[source] = mark
    return False


def _cut_session(event: Event, partition: Partition, offset: int) -> bool:
    """Replace the visitor's id by that of their session. False if the event was counted before."""
    visitor = event.session_id
    visit = partition.visit(visitor)
    if offset <= visit.applied:
        return False
    visits = {visitor: visit.times} if visit.times else {}
    event.session_id = session_of(visitor, event.timestamp, visits)
    visit.times, visit.applied = visits[visitor], offset
    return True
