"""Sessions in RocksDB for one process with no Kafka."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from facetstream.schemas.errors import UserError
from facetstream.state.codec import decode, encode
from facetstream.state.database import Change, Database
from facetstream.state.deletion import Deletion
from facetstream.state.folder import EMBEDDED, InUse, StateFolder
from facetstream.state.inspection import StateReader
from facetstream.state.journal import Journal
from facetstream.state.session import Session, expired_before, now


class SessionStore:
    """The only writer of a state folder. `session list|show|delete` work beside it."""

    def __init__(self, folder: Path, *, model: Path | None = None) -> None:
        """`model` is recorded, so that `session show` finds the products' attributes."""
        self.folder = StateFolder(folder)
        self.on_deleted: list[Callable[[Deletion], None]] = []
        if "broker" in self.folder.manifest():
            raise UserError(f"{folder} holds a Kafka worker's sessions. Name another --state folder.")
        self.folder.lock()
        try:
            self.folder.record(**({"model": str(model.resolve())} if model else {}))
            self._database = Database(self.folder.databases / EMBEDDED)
            self.journal = Journal(self._database)
            self._delete_as_requested()
            self.forget_as_requested()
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

    def delete(self, deletion: Deletion) -> bool:
        """Whether there was anything to delete."""
        self._delete_as_requested()
        return self._delete(deletion)

    def _delete(self, deletion: Deletion) -> bool:
        keys = self._database.keys_of(deletion)
        self._database.write(((key, None) for key in keys), erase=True)
        for callback in self.on_deleted:
            callback(deletion)
        return bool(keys)

    @property
    def failure(self) -> UserError | None:
        return self._database.failure

    def recover(self) -> None:
        """After a failure. Raises while it lasts."""
        self.folder.record()  # While even this cannot be written, the open database at least serves reads.
        self._database.reopen()

    def expire(self, ttl: int, limit: int = 2000) -> bool:
        """Free the idle among the next `limit` sessions, in a few milliseconds. True after the last.

        A server calls this every second or so. It also carries out `session delete`, and erases.
        """
        self._delete_as_requested()
        idle, finished = self._database.sweep(expired_before(now(), ttl), limit)
        if idle:
            self._database.write((key, None) for key in idle)
        self._database.erase_when_due()
        return finished

    def _delete_as_requested(self) -> None:
        for deletion, request in self.folder.requested_deletions().items():
            self._delete(deletion)
            request.unlink()

    def forget_as_requested(self) -> None:
        """Move the requests of `forget` into the journal."""
        for request in self.folder.requested_forgettings():
            self._database.write(self.journal.adding(request.name.encode(), forgetting=True))
            request.unlink()

    def close(self) -> None:
        self._database.close()
        self.folder.unlock()
        with suppress(UserError, OSError):
            _finish_requests(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def delete_from_folder(path: Path, deletion: Deletion) -> bool:
    """Whether the folder held any of it. If nothing writes to the folder, its bytes are gone on return.

    A running worker has to be told through Kafka instead.
    """
    reader = StateReader(path)
    found = reader.holds(deletion)
    if not _erase_if_stopped(reader.folder, [deletion]) and "broker" not in reader.manifest:
        reader.folder.request_deletion(deletion)
    _finish_requests(reader.folder)
    return found


def _finish_requests(folder: StateFolder) -> None:
    """Both the one who asks and the writer that ends look, so none is left between them."""
    while folder.requested_deletions() and _erase_if_stopped(folder, []):
        pass


def _erase_if_stopped(folder: StateFolder, deletions: list[Deletion]) -> bool:
    try:
        folder.lock()
    except InUse:
        return False
    try:
        requests = folder.requested_deletions()
        for path in folder.database_paths():
            with closing(Database(path)) as database:
                keys = [key for one in (*deletions, *requests) for key in database.keys_of(one)]
                database.write(((key, None) for key in keys), erase=True)
                database.erase()
        for request in requests.values():
            request.unlink()
    finally:
        folder.unlock()
    return True
