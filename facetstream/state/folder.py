"""The state folder: a manifest, one database per partition, live products, and requests to its writer."""

import fcntl
import os
from hashlib import file_digest, sha256
from pathlib import Path
from typing import IO, Any

import orjson

from facetstream.schemas.errors import UserError
from facetstream.state.codec import FORMAT, DamagedState, check_format
from facetstream.state.deletion import Deletion
from facetstream.state.products import FILE_NAME

EMBEDDED = "embedded"


class InUse(UserError):
    """Another process writes to the state folder."""


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.databases = path / "sessions"
        self.accepted_feed = path / "accepted-feed"
        self._manifest = path / "state.json"
        self._deletions = path / "deletions"
        self._forgettings = path / "forgettings"
        self._lock: IO[bytes] | None = None

    def manifest(self) -> dict[str, Any]:
        """The format, where the model is, and a worker's broker and prefix. Empty for a new folder."""
        try:
            manifest: dict[str, Any] = orjson.loads(self._manifest.read_bytes())
            check_format(manifest["format"], str(self.path))
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise DamagedState(f"{self._manifest} is damaged. Restore it, or remove it.") from None
        return manifest

    def lock(self) -> None:
        """Become the folder's only writer, until `unlock` or the end of the process."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (self.path / "lock").open("ab")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise InUse(f"{self.path} is in use by another process. Give each its own --state.") from None
        self._lock = lock
        self.databases.mkdir(mode=0o700, exist_ok=True)

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()

    def record(self, **facts: str) -> None:
        """Add to the manifest."""
        _write_whole(self._manifest, orjson.dumps({**self.manifest(), "format": FORMAT, **facts}))

    def accept_feed(self, *feeds: Path) -> None:
        """For the folder's server, which then takes catalogue files of just this content unquestioned."""
        _write_whole(self.accepted_feed, "\n".join(map(digest_of, feeds)).encode())

    def adopt(self, broker: str, prefix: str, model: Path) -> None:
        """Lock it for a worker, to which all that it holds is a copy of what Kafka has."""
        if (self.databases / EMBEDDED).exists():
            raise UserError(
                f"{self.path} holds the sessions of serve or replay. Name another --state folder."
            )
        if (self.path / FILE_NAME).exists() and not (self.databases.exists() or self._manifest.exists()):
            raise UserError(f"{self.path} looks like a model folder. Name another --state folder.")
        self.lock()
        try:
            self.manifest()
        except DamagedState:
            self._manifest.unlink()
        self.record(broker=broker, prefix=prefix, model=str(model.resolve()))
        for path in self.path.glob(f"{FILE_NAME}*"):
            path.unlink()

    def database_paths(self) -> list[Path]:
        return sorted(self.databases.iterdir()) if self.databases.is_dir() else []

    def request_deletion(self, deletion: Deletion) -> None:
        """For the folder's writer to carry out. Readers take the session as gone at once."""
        self._deletions.mkdir(mode=0o700, exist_ok=True)
        _write_whole(self._deletions / sha256(deletion.key).hexdigest(), deletion.key)

    def requested_deletions(self) -> dict[Deletion, Path]:
        requests = {}
        for path in self._deletions.iterdir() if self._deletions.is_dir() else ():
            try:
                if not path.suffix:
                    requests[Deletion.of_key(path.read_bytes())] = path
            except FileNotFoundError:  # The writer has just carried it out.
                continue
        return requests

    def request_forgetting(self, since: int) -> Path:
        """For the folder's writer, which removes the file once its journal has the request."""
        self._forgettings.mkdir(mode=0o700, exist_ok=True)
        (request := self._forgettings / str(since)).touch()
        return request

    def requested_forgettings(self) -> list[Path]:
        """Each is named by its time."""
        return list(self._forgettings.glob("[0-9]*")) if self._forgettings.is_dir() else []


def digest_of(path: Path) -> str:
    """Of a file, or of those in a folder."""
    whole = sha256()
    for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
        with file.open("rb") as content:
            whole.update(file_digest(content, "sha256").digest())
    return whole.hexdigest()


def _write_whole(path: Path, content: bytes) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
