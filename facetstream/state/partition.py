"""One Kafka partition's sessions: a local copy of its changelog, and the changes on their way there."""

import logging
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import orjson

from facetstream.schemas.errors import UserError
from facetstream.state.codec import (
    FORMAT,
    RESERVED,
    VISIT,
    DamagedState,
    check_format,
    decode,
    decode_visit,
    encode,
    encode_visit,
)
from facetstream.state.database import Change, Database
from facetstream.state.deletion import Deletion
from facetstream.state.session import Session, now
from facetstream.state.visit import Visit

log = logging.getLogger(__name__)

POSITION, CLAIM, _COPY = RESERVED + b"position", RESERVED + b"claim", RESERVED + b"copy"


@dataclass
class Position:
    """How far the sessions have got in the events topic. It is stored with them, so the two agree."""

    topic_id: str
    next: int
    base: int = 0
    """Added to offsets, so that they keep rising when the topic starts again from zero."""
    marks: dict[str, int] = field(default_factory=dict)
    """How far the partitions of other topics have been taken in."""
    format: int = FORMAT

    @classmethod
    def decode(cls, value: bytes) -> Self:
        fields = orjson.loads(value)
        check_format(fields["format"], "The changelog")
        return cls(**fields)


@dataclass
class Copy:
    """Which changelog the local database copies, up to where, and when it last held all of it."""

    topic_id: str
    next: int
    complete_at: int


class Partition:
    def __init__(self, path: Path, topic_id: str, max_age: int) -> None:
        """Starts empty if the folder is damaged, copies another changelog, or is older than `max_age`."""
        # By key, a `Session`, a `Visit`, or None for what is deleted.
        self._changed: dict[bytes, Any] = {}
        self._saving: dict[bytes, Any] = {}
        self._erase_changed = self._erase_saving = False
        self.position = Position("", 0)
        try:
            self.database = Database(path)
            if (value := self.stored(_COPY)) and (copy := Copy(**orjson.loads(value))).topic_id == topic_id:
                self.copy = copy
                if now() - copy.complete_at < max_age:
                    return
        except UserError:  # If it is the disk that fails, the new database will say so.
            log.warning("%s is damaged, and is rebuilt from the changelog.", path)
        if hasattr(self, "database"):
            self.database.close()
        remove(path)
        self.database, self.copy = Database(path), Copy(topic_id, 0, now())

    def stored(self, key: bytes) -> bytes | None:
        return self.database.get([key])[0]

    def forget_copy(self) -> None:
        """The next opening starts empty."""
        self.database.write([(_COPY, None)])

    def load(self, keys: Iterable[bytes]) -> dict[bytes, Session]:
        """Sessions to change in place. The next snapshot stores them."""
        sessions = self.peek(keys)
        self._changed.update(sessions)
        return sessions

    def visit(self, visitor: str) -> Visit:
        """To change in place, like a session."""
        key = VISIT + visitor.encode()
        visit = self._changed[key] = self._read([key], Visit, decode_visit)[key]
        return visit

    def peek(self, keys: Iterable[bytes]) -> dict[bytes, Session]:
        """An empty session stands for one that does not exist."""
        return self._read(keys, Session, decode)

    def _read[Value](
        self, keys: Iterable[bytes], new: Callable[[], Value], read: Callable[[bytes], Value]
    ) -> dict[bytes, Value]:
        changed, saving = self._changed, self._saving
        found, missing = {}, []
        for key in keys:
            if key in changed:
                found[key] = changed[key] or new()
            elif key in saving:
                found[key] = saving[key] or new()
            else:
                missing.append(key)
        for key, value in zip(missing, self.database.get(missing), strict=True):
            try:
                found[key] = read(value) if value else new()
            except DamagedState:
                # RocksDB's checksums held, so the changelog has the same bytes and a restore cannot help.
                log.warning("A session in %s cannot be read, and starts afresh.", self.database.path)
                found[key] = new()
        return found

    def delete(self, deletion: Deletion, offset: int) -> None:
        """What has had a later event than the request at `offset` began after it, and stays."""
        unsaved = filter(deletion.covers, [*self._changed, *self._saving])
        for key in sorted({*self.database.keys_of(deletion), *unsaved}):
            value = self.peek([key])[key] if key < VISIT else self.visit(deletion.id)
            if value.applied < offset:
                self._changed[key] = None
        self._erase_changed = True

    def expire(self, before: int, limit: int) -> bool:
        """Delete the idle among the next `limit` sessions. True after the last."""
        idle, finished = self.database.sweep(before, limit)
        for key in idle:
            if key not in self._saving:
                self._changed.setdefault(key, None)
        return finished

    @property
    def unsaved(self) -> int:
        return len(self._changed)

    def snapshot(self) -> list[Change]:
        """What has changed, in an order in which any first part is safe to restore.

        A session skips the events that it has had. Visits decide which session an event belongs to, so
        they come later; a deletion forgets what was had, so it comes last, with the position.
        """
        self._saving, self._changed = self._changed, {}
        self._erase_saving, self._erase_changed = self._erase_changed, False
        time = now()
        sessions: list[Change] = []
        visits: list[Change] = []
        deleted: list[Change] = []
        for key, value in self._saving.items():
            if isinstance(value, Session) and value.sequence:
                sessions.append((key, encode(value, time)))
            elif isinstance(value, Visit) and value.times:
                visits.append((key, encode_visit(value, time)))
            else:
                deleted.append((key, None))
        return [*sessions, *visits, *deleted, (POSITION, orjson.dumps(self.position))]

    def apply(self, changes: Sequence[Change], next_offset: int, *, complete: bool) -> None:
        """Copy what the changelog holds before `next_offset`."""
        self.copy = Copy(self.copy.topic_id, next_offset, now() if complete else self.copy.complete_at)
        self.database.write([*changes, (_COPY, orjson.dumps(self.copy))], erase=self._erase_saving)
        self._saving, self._erase_saving = {}, False


def remove(path: Path) -> None:
    """In one step first, since half a database could pass for a whole one."""
    if path.is_file():
        path.unlink()
    elif path.exists():
        removed = path.parent.with_name("removed")
        shutil.rmtree(removed, ignore_errors=True)
        shutil.rmtree(path.rename(removed))
