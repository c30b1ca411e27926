"""The folder that `serve --record` writes: where its files lie, and how lines and files leave it.

A part is two files of JSON Lines with one name, its starting time: one of events, one of their answers.
Readers of logs skip what starts with an underscore, so to them the folder is a log of events.
"""

import fcntl
import os
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import orjson

from facetstream.schemas.visitors import stem_in
from facetstream.state.deletion import Deletion
from facetstream.state.folder import InUse, StateFolder

PART_NAME = "%Y%m%dT%H%M%S.%fZ.jsonl"
_PART_PATTERN = "????????T??????.??????Z.jsonl"
_SESSION_ID = re.compile(rb'"session_id": ?("(?:[^"\\]|\\.)*")')

Place = tuple[str, int]
"""A part's name, and an offset in one of its files."""
_START: Place = "", 0


class _Request(NamedTuple):
    deletion: Deletion
    ends: dict[str, Place]
    """By folder, where it ended at the request. Later lines with that id are a new session's."""


def open_private(path: Path, mode: str) -> IO[bytes]:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def is_recording(path: Path) -> bool:
    return Recording(path).answers.is_dir()


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.events, self.answers = path / "events", path / "_answers"
        self.folders = self.events, self.answers
        self._requests = path / "_deletions"
        self._erasing = threading.Lock()

    def create(self) -> None:
        for folder in self.path, *self.folders:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @staticmethod
    def files_in(folder: Path) -> list[Path]:
        """Oldest first."""
        return sorted(folder.glob(_PART_PATTERN))

    def parts(self) -> dict[str, int]:
        """Each one's name and size in bytes, oldest first."""
        sizes: dict[str, int] = {}
        for file in (file for folder in self.folders for file in self.files_in(folder)):
            sizes[file.name] = sizes.get(file.name, 0) + file.stat().st_size
        return dict(sorted(sizes.items()))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only process that changes its files."""
        with open_private(self.path / "_lock", "ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InUse(f"Another process writes to {self.path}. Give each its own --record.") from None
            yield

    @contextmanager
    def reading(self, lock: int = fcntl.LOCK_SH) -> Iterator[None]:
        """No file is removed meanwhile."""
        folder = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(folder, lock)
            yield
        finally:
            os.close(folder)

    def remove(self, parts: list[str]) -> None:
        """Unless the folder is being read."""
        with suppress(BlockingIOError), self._erasing, self.reading(fcntl.LOCK_EX | fcntl.LOCK_NB):
            for part in parts:
                for folder in self.folders:
                    (folder / part).unlink(missing_ok=True)

    def request_deletion(self, deletion: Deletion) -> None:
        """It waits in a file until `erase`, so it outlasts kill -9."""
        ends = {}
        for folder in self.folders:
            with suppress(IndexError, FileNotFoundError):
                last = self.files_in(folder)[-1]
                ends[folder.name] = last.name, last.stat().st_size
        self._requests.mkdir(mode=0o700, exist_ok=True)
        draft = self._requests / secrets.token_hex()
        try:
            with open_private(draft, "wb") as file:
                file.write(orjson.dumps([deletion.id, deletion.visitor, ends]))
            draft.rename(draft.with_suffix(".json"))
        finally:
            draft.unlink(missing_ok=True)

    def requested_deletions(self) -> list[Path]:
        return list(self._requests.glob("*.json"))

    def erase(self, requests: list[Path]) -> bool:
        """Whether any line was theirs. For the writer, once it adds to no part that they reach."""
        with self._erasing:
            wanted, found = [_read_request(path) for path in requests if path.exists()], False
            for folder in self.folders if wanted else ():
                last_end = max(request.ends.get(folder.name, _START) for request in wanted)
                end_of = _ends_by_session(wanted, folder.name)
                for file in self.files_in(folder):
                    if (file.name, 0) < last_end:
                        found |= _rewrite_without(file, end_of)
            for path in requests:
                path.unlink(missing_ok=True)
            return found

    def delete(self, deletion: Deletion) -> bool:
        """If no server writes here, its lines are gone on return, and this tells whether there were any."""
        self.request_deletion(deletion)
        with suppress(InUse), self.writing():
            return self.erase(self.requested_deletions())
        return False


def recording_of(state: StateFolder) -> Recording | None:
    """The last one that the folder's server wrote, if it is still there."""
    path = state.manifest().get("recording")
    return Recording(Path(path)) if path and is_recording(Path(path)) else None


def _read_request(path: Path) -> _Request:
    id, visitor, ends = orjson.loads(path.read_bytes())
    return _Request(Deletion(id, visitor), {folder: (part, size) for folder, (part, size) in ends.items()})


def _ends_by_session(requests: list[_Request], folder: str) -> Callable[[str], Place]:
    """Gives the place before which a session's lines are to go."""
    sessions: dict[str, Place] = {}
    stems: dict[str, Place] = {}
    for deletion, ends in requests:
        table = stems if deletion.visitor else sessions
        for name in deletion.stems or [deletion.id]:
            table[name] = max(table.get(name, _START), ends.get(folder, _START))
    return lambda session: max(sessions.get(session, _START), stems.get(stem_in(session), _START))


def _rewrite_without(file: Path, end_of: Callable[[str], Place]) -> bool:
    """A line that was cut short goes too, since it may hold part of an id. Readers keep the old file."""
    name, gone, found = file.name, set(), False
    with file.open("rb") as lines:
        offset = 0
        for number, line in enumerate(lines):
            if not (line.endswith(b"\n") and (session := _SESSION_ID.search(line))):
                gone.add(number)
            elif (name, offset) < end_of(orjson.loads(session[1])):
                gone.add(number)
                found = True
            offset += len(line)
        if gone:
            lines.seek(0)
            draft = file.with_name(".draft")
            try:
                with open_private(draft, "wb") as rest:
                    rest.writelines(line for number, line in enumerate(lines) if number not in gone)
                    rest.flush()
                    os.fsync(rest.fileno())
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
    return found
