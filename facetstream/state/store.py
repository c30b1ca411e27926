"""Sessions in RocksDB for one process with no Kafka."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Self

from facetstream.schemas.errors import UserError
from facetstream.state.codec import decode, encode, now
from facetstream.state.database import Change, Database
from facetstream.state.folder import EMBEDDED, InUse, StateFolder
from facetstream.state.session import Session, expired_before


class SessionStore:
    """The only writer of a state folder. `session list|show|delete` work beside it."""

    def __init__(self, folder: Path, *, model: Path | None = None) -> None:
        """`model` is recorded, so that `session show` finds the products' attributes."""
        self.folder = StateFolder(folder)
        if "broker" in self.folder.manifest():
            raise UserError(f"{folder} holds a Kafka worker's sessions. Name another --state folder.")
        self.folder.lock()
        try:
            self.folder.record(**({"model": str(model.resolve())} if model else {}))
            self._database = Database(self.folder.databases / EMBEDDED)
            self._delete_as_requested()
        except BaseException:
            self.folder.unlock()
            raise

    def load(self, session_ids: Iterable[str]) -> dict[str, Session]:
        """One session for each id: an empty one where none is stored."""
        self._delete_as_requested()
        ids = list(dict.fromkeys(session_ids))
        values = self._database.get([id.encode() for id in ids])
        return {id: decode(value) if value else Session() for id, value in zip(ids, values, strict=True)}

    def save(self, sessions: Mapping[str, Session], notes: Iterable[Change] = ()) -> None:
        """In one write, which survives kill -9 once this returns."""
        time = now()
        self._database.write([*((id.encode(), encode(one, time)) for id, one in sessions.items()), *notes])

    def note(self, key: bytes) -> bytes | None:
        """What was saved beside the sessions, under a reserved key."""
        return self._database.get([key])[0]

    def delete(self, session_id: str) -> None:
        self._database.write([(session_id.encode(), None)])
        self._database.flush()

    def expire(self, ttl: int, limit: int = 2000) -> bool:
        """Free the idle among the next `limit` sessions, in a few milliseconds. True after the last.

        A server calls this every second or so. It also carries out `session delete`.
        """
        self._delete_as_requested()
        idle, finished = self._database.sweep(expired_before(now(), ttl), limit)
        if idle:
            self._database.write((key, None) for key in idle)
        return finished

    def _delete_as_requested(self) -> None:
        for key, request in self.folder.requested_deletions().items():
            self.delete(key.decode())
            request.unlink()

    def close(self) -> None:
        self._database.close()
        self.folder.unlock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def delete_from_folder(path: Path, session_id: str) -> None:
    """At once if nothing writes to the folder. A running worker has to be told through Kafka instead."""
    folder, key = StateFolder(path), session_id.encode()
    try:
        folder.lock()
    except InUse:
        if "broker" not in folder.manifest():
            folder.request_deletion(key)
        return
    try:
        for database_path in folder.database_paths():
            with closing(Database(database_path)) as database:
                database.write([(key, None)])
    finally:
        folder.unlock()
