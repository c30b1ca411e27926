"""Answers a log with no broker, and goes on where an earlier run on the same state stopped."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

import orjson
import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.serving.learner import Learner
from facetstream.serving.lessons import storing
from facetstream.serving.service import Service
from facetstream.sources.events import events_of
from facetstream.state.codec import RESERVED
from facetstream.state.store import SessionStore

_BATCH, _TAIL = 1024, 4096


@dataclass
class Progress:
    """How far a log has been answered. It is stored with the sessions, so the two agree."""

    events: int = 0
    checksum: int = 0
    """Of those events."""
    out: str | None = None
    """The file that has their recommendations."""
    size: int = 0
    tail_start: int = 0
    tail_checksum: int = 0
    """Of the file from `tail_start` to `size`, to tell it from another of that name."""

    def count(self, events: pl.DataFrame) -> None:
        self.events, self.checksum = self.events + len(events), crc32(_identity(events), self.checksum)

    def wrote(self, lines: bytes) -> None:
        if tail := lines[-_TAIL:]:
            self.size += len(lines)
            self.tail_start, self.tail_checksum = self.size - len(tail), crc32(tail)

    def is_in(self, out: Path) -> bool:
        with suppress(FileNotFoundError), out.open("rb") as file:
            file.seek(self.tail_start)
            return crc32(file.read(self.size - self.tail_start)) == self.tail_checksum
        return not self.size


def replay(
    frames: Iterable[pl.DataFrame],
    service: Service,
    store: SessionStore,
    out: Path | None,
    *,
    lasting: bool = True,
) -> tuple[int, int]:
    """Write to `out`, or standard output. Gives the recommendations written, and the events skipped.

    Sessions are stored after their recommendations are written, so a run that is cut short loses none.
    A store that is not `lasting` is spared the lessons.
    """
    # Reading the first frame checks the whole log, before an earlier output is overwritten.
    first = next(frames := iter(frames))
    key = RESERVED + b"replay" + blake2b(_identity(first.head(1)), digest_size=16).digest()
    progress = Progress(**orjson.loads(store.note(key) or "{}"))
    rest = _after(progress, chain([first], frames), store.folder.path)
    skipped, written, first = progress.events, 0, next(rest, first.clear())
    learner = Learner.if_enabled(service) if lasting else None
    with _output(out, progress, store.folder.path, more=bool(len(first))) as output:
        for batch in (part for frame in chain([first], rest) for part in frame.iter_slices(_BATCH)):
            events = events_of(batch)
            sessions = store.load(event.session_id for event in events)
            store.forget_as_requested()
            if learner:
                learner.catch_up_at_once(store.journal.entries)
            own = [sessions[one.session_id] for one in events]
            each, lessons = service.step_with_lessons(events, own, learn=True)
            answers = list(filter(None, each))
            output.write(lines := b"\n".join([*answers, b""]))
            output.flush()
            progress.count(batch)
            progress.wrote(lines)
            notes = [(key, orjson.dumps(progress)), *storing(lessons if learner else [], store.journal)]
            store.save({name: one for name, one in sessions.items() if one.sequence}, notes)
            if learner:
                _, learner.next = store.journal.bounds()  # The step has counted these.
                store.journal.trim(learner.settings.kept_days, learner.settings.kept_megabytes)
            written += len(answers)
    return written, skipped


def _identity(events: pl.DataFrame) -> bytes:
    fields = events.select("event_id", "session_id", "timestamp", "type", "item_id")
    return fields.write_csv(include_header=False).encode()


def _after(progress: Progress, frames: Iterator[pl.DataFrame], state: Path) -> Iterator[pl.DataFrame]:
    """The events that the earlier run did not get to."""
    seen, rest = Progress(), None
    for frame in frames:
        rest = frame.slice(missing := progress.events - seen.events)
        seen.count(frame.head(missing))
        if len(rest):
            break
    if (seen.events, seen.checksum) != (progress.events, progress.checksum):
        raise UserError(
            f"{state} has taken in a log that starts like this one and then differs, so events could count "
            "twice. Name a new --state folder."
        )
    return chain([rest], frames) if rest is not None and len(rest) else frames


def _output(
    out: Path | None, progress: Progress, state: Path, *, more: bool
) -> AbstractContextManager[BinaryIO]:
    """The earlier run's file, to go on with. Another place is only for what is new, and replaces nothing."""
    file = out if out and (out.is_file() or not out.exists()) else None  # Not a pipe or a device.
    name = file.resolve().as_uri() if file else None
    if file and name == progress.out and progress.is_in(file):
        earlier = file.open("ab")
        earlier.truncate(progress.size)
        return earlier
    if progress.events and (not more or (file and (name == progress.out or file.exists()))):
        raise UserError(
            f"{state} has taken in {progress.events:,} of this log's events already, and "
            f"{out or 'the output'} would lack their recommendations. Name a new --state folder."
        )
    progress.out, progress.size, progress.tail_start, progress.tail_checksum = name, 0, 0, 0
    return out.open("wb") if out else nullcontext(sys.stdout.buffer)
