"""Keeps a server's events and answers in a recording, within its bounds and without what was deleted."""

import asyncio
import logging
import mmap
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.schemas.settings.web import RecordingSettings
from facetstream.state.deletion import Deletion
from facetstream.state.recording import PART_NAME, Recording, is_recording, open_private, recording_of
from facetstream.state.store import SessionStore

log = logging.getLogger(__name__)

_PARTS = 16  # At least this many make up a full recording, so that dropping one loses little.
_LARGEST_PART, _LONGEST_PART = 64 << 20, timedelta(days=1)
_SECONDS_BETWEEN_ERASURES = 3600  # Each reads every file.
_SECONDS_BETWEEN_TRIMS = 60


class Recorder:
    """Runs in one event loop. Without `settings` it records nothing, and only carries out deletions."""

    def __init__(self, recording: Recording, settings: RecordingSettings | None) -> None:
        self._recording, self._settings = recording, settings
        self._unsaved: list[Deletion] = []
        self._losing = False
        self._erase_at = self._trim_at = 0.0
        self._started = datetime.min.replace(tzinfo=UTC)
        for folder in recording.folders:
            (folder / ".draft").unlink(missing_ok=True)
            for file in recording.files_in(folder)[-1:]:
                _drop_cut_line(file)
                self._started = max(self._started, _start_of(file.name))
        self._start_part()

    def add(self, events: Sequence[Event], answers: Sequence[bytes]) -> None:
        """One write for each. What the disk does not take is lost, and stops nothing."""
        if not self._settings or not events:
            return
        longest = min(_LONGEST_PART, timedelta(days=self._settings.kept_days) / _PARTS)
        largest = min(_LARGEST_PART, (self._settings.kept_megabytes << 20) // _PARTS)
        if self._size >= largest or datetime.now(UTC) - self._started >= longest:
            self._start_part()
        lines = [event.model_dump_json(exclude_none=True).encode() for event in events]
        try:
            self._append(self._recording.events, lines)
            self._append(self._recording.answers, answers)
        except OSError as error:
            if not self._losing:
                log.error("Events are answered, but not recorded in %s: %s", self._recording.path, error)
            self._losing = True
            with suppress(OSError):
                self._recording.create()
        else:
            if self._losing:
                log.info("Events are recorded again.")
            self._losing = False

    def forget(self, deletion: Deletion) -> None:
        self._unsaved.append(deletion)
        with suppress(OSError):  # `look_after` tries again, and reports it.
            self._save_requests()

    async def look_after(self) -> None:
        """For ever, drop the oldest parts and erase what was deleted."""
        failing = False
        while True:
            await asyncio.sleep(1)
            try:
                await self._tidy()
                failing = False
            except OSError as error:
                if not failing:
                    log.error("Old or deleted lines cannot yet leave %s: %s", self._recording.path, error)
                failing = True

    def finish(self) -> None:
        try:
            self._save_requests()
            self._recording.erase(self._recording.requested_deletions())
        except OSError as error:
            log.error("Deleted lines are still in %s: %s", self._recording.path, error)

    async def _tidy(self) -> None:
        if self._settings and time.monotonic() >= self._trim_at:
            self._trim_at = time.monotonic() + _SECONDS_BETWEEN_TRIMS
            await asyncio.to_thread(self._trim, self._settings)
        self._save_requests()
        if time.monotonic() >= self._erase_at and (requests := self._recording.requested_deletions()):
            self._erase_at = time.monotonic() + _SECONDS_BETWEEN_ERASURES
            self._start_part()
            await asyncio.to_thread(self._recording.erase, requests)

    def _trim(self, settings: RecordingSettings) -> None:
        parts, old = self._recording.parts(), []
        excess = sum(parts.values()) - (settings.kept_megabytes << 20)
        earliest = datetime.now(UTC) - timedelta(days=settings.kept_days)
        for part, size in parts.items():
            if excess > 0 or _start_of(part) < earliest:
                old.append(part)
                excess -= size
        self._recording.remove(old)

    def _save_requests(self) -> None:
        while self._unsaved:
            self._recording.request_deletion(self._unsaved[-1])
            self._unsaved.pop()

    def _start_part(self) -> None:
        """Names sort in the order of writing, even if the clock is set back."""
        self._started = max(datetime.now(UTC), self._started + timedelta(microseconds=1))
        self._part, self._size, self._trim_at = self._started.strftime(PART_NAME), 0, 0.0

    def _append(self, folder: Path, lines: Sequence[bytes]) -> None:
        path = folder / self._part
        try:
            with open_private(path, "ab") as file:
                self._size += file.write(b"\n".join([*lines, b""]))
        except OSError:
            with suppress(OSError):
                _drop_cut_line(path)
            raise


@contextmanager
def recorder_of(
    store: SessionStore, folder: Path | None, settings: RecordingSettings
) -> Iterator[Recorder | None]:
    """The state folder remembers its recording, so that deletions reach that also once recording is off."""
    if not (recording := Recording(folder) if folder else recording_of(store.folder)):
        yield None
        return
    if (
        folder
        and folder.exists()
        and not is_recording(folder)
        and any(one.is_file() for one in folder.rglob("*"))
    ):
        raise UserError(f"{folder} holds other files. Give --record a folder of its own.")
    recording.create()
    with recording.writing():
        store.folder.record(recording=str(recording.path.resolve()))
        recorder = Recorder(recording, settings if folder else None)
        store.on_deleted.append(recorder.forget)
        try:
            yield recorder
        finally:
            recorder.finish()


def _start_of(part: str) -> datetime:
    return datetime.strptime(part, PART_NAME).replace(tzinfo=UTC)


def _drop_cut_line(path: Path) -> None:
    if path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            end = content.rfind(b"\n") + 1
        os.truncate(path, end)
