"""One RocksDB database of sessions: an embedded store's, or one partition's."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import cast

from rocksdict import (
    AccessType,
    BlockBasedOptions,
    BottommostLevelCompaction,
    Cache,
    CompactOptions,
    DBCompressionType,
    Options,
    Rdict,
    WriteBatch,
)

from facetstream.schemas.errors import UserError
from facetstream.state.codec import RESERVED, DamagedState, stored_at
from facetstream.state.deletion import Deletion
from facetstream.state.session import now

# A value of None deletes its key.
Change = tuple[bytes, bytes | None]

_READ_ATTEMPTS = 20
# RocksDB opens without complaint when its manifest is cut short or a log file is gone, and then lacks some
# writes but has later ones. So each write leaves its number in a ring, which outlasts a log file.
_RING, _WRITE = 8192, RESERVED + b"write"
# When the files were last rewritten without what had been removed. Zero while a deletion waits for that.
_ERASED_AT, _ERASE_EVERY = RESERVED + b"erased", 12 * 3_600_000
# However many deletions come, erasing rests this many times as long as it works, up to an hour.
_REST = 500


@cache
def _options() -> Options:
    table = BlockBasedOptions()
    table.set_bloom_filter(10, False)
    table.set_block_cache(Cache(32 << 20))
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_compression_type(DBCompressionType.lz4())
    # Small, because a reader beside the writer replays this much of the log when it opens.
    options.set_write_buffer_size(4 << 20)
    options.set_max_write_buffer_number(4)
    options.set_max_bytes_for_level_base(32 << 20)
    # A manifest keeps the first and last key of files that are gone, so each change starts a new one.
    options.set_max_manifest_file_size(1)
    options.set_max_log_file_size(1 << 18)
    options.set_keep_log_file_num(2)
    options.set_stats_dump_period_sec(0)
    return options


class Database:
    """Raises `DamagedState` where RocksDB finds corruption, and `UserError` where the disk fails."""

    def __init__(self, path: Path, *, writable: bool = True) -> None:
        self.path = path
        self.failure: UserError | None = None
        """The first since it was opened."""
        self._swept_to, self._unreadable = b"", list[bytes]()
        self._erased_at, self._rested_at = 1, 0.0
        self._erasing: tuple[Thread, set[str]] | None = None
        if writable:
            self._open()
        else:
            with self._explained():
                self._rocks = self._open_beside_writer()

    def _open(self) -> None:
        with self._explained():
            self._rocks = Rdict(str(self.path), _options())
        try:
            self._writes = self._count_writes()
            if not self._writes:
                self.write([(_ERASED_AT, b"%d" % now())])
            self._erased_at = int(self.get([_ERASED_AT])[0] or 1)
        except UserError:
            with suppress(Exception):
                self._rocks.close()
            raise

    def reopen(self) -> None:
        """RocksDB takes no write after one has failed. Raises unless it can write, and read what failed."""
        self.close()
        self.failure = None
        self._open()
        self.write([])
        self.get(self._unreadable)

    def _count_writes(self) -> int:
        with self._explained():
            numbers = [int(value) for _, value in self._range(_WRITE, _WRITE + RESERVED)]
            count = max(numbers, default=-1) + 1
            if sorted(numbers) != list(range(max(0, count - _RING), count)):
                raise ValueError("some writes are missing")
        return count

    def _open_beside_writer(self) -> Rdict:
        """The writer may replace files meanwhile, which fails the opening or hides the newest writes."""
        for attempts_left in reversed(range(_READ_ATTEMPTS)):
            before = set(self.path.iterdir())
            try:
                rocks = Rdict(str(self.path), _options(), access_type=AccessType.read_only(False))
            except Exception:
                if not attempts_left:
                    raise
            else:
                if before <= set(self.path.iterdir()):
                    break
        return rocks

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        try:
            with self._explained():
                return cast(list[bytes | None], self._rocks.get(keys))  # type: ignore[arg-type]
        except UserError:
            self._unreadable = self._unreadable or keys
            raise

    def keys_of(self, deletion: Deletion) -> list[bytes]:
        with self._explained():
            keys = [key for bounds in deletion.key_ranges() for key, _ in self._range(*bounds)]
        return list(filter(deletion.covers, keys))

    def write(self, changes: Iterable[Change], *, erase: bool = False) -> None:
        """All or nothing, and in the operating system's hands on return, so it survives kill -9.

        With `erase`, what it removes also leaves the files soon, and at the latest on closing.
        """
        if erase:
            changes, self._erased_at = [*changes, (_ERASED_AT, b"0")], 0
        batch = WriteBatch(raw_mode=True)
        for key, value in changes:
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(b"%b%d" % (_WRITE, self._writes % _RING), b"%d" % self._writes)
        with self._explained():
            self._rocks.write(batch)
        self._writes += 1
        if self._writes % (_RING // 2) == 0:
            self.flush()

    def sessions(self, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return self.between(start, RESERVED)

    def between(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        with self._explained():
            yield from self._range(start, end)

    def _range(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        cursor = self._rocks.iter()
        cursor.seek(start)
        while cursor.valid() and (key := cursor.key()) < end:
            yield key, cursor.value()
            cursor.next()
        cursor.status()

    def sweep(self, before: int, limit: int) -> tuple[list[bytes], bool]:
        """Of the next `limit` sessions, those stored before a time; and whether they were the last."""
        seen = list(islice(self.sessions(self._swept_to), limit))
        finished = len(seen) < limit
        self._swept_to = b"" if finished else seen[-1][0] + b"\0"
        return [key for key, value in seen if stored_at(value) < before], finished

    def flush(self) -> None:
        """Start to retire the log."""
        with self._explained():
            self._rocks.flush(False)

    def erase_when_due(self) -> None:
        """To be called every second or so. The work is done in another thread."""
        if self._erasing:
            if not self._erasing[0].is_alive():
                self._finish_erasing()
        elif abs(now() - self._erased_at) > _ERASE_EVERY and time.monotonic() > self._rested_at:
            self._start_erasing()

    def erase(self) -> None:
        """Return once no file holds what was written with `erase`, but for the manifest until closing."""
        self._finish_erasing()
        if not self._erased_at:
            self._start_erasing()
            self._finish_erasing()

    def _start_erasing(self) -> None:
        def rewrite() -> None:
            started, options = time.monotonic(), CompactOptions()
            options.set_bottommost_level_compaction(BottommostLevelCompaction.force())
            self._rocks.compact_range(None, None, options)
            self._rested_at = time.monotonic() + min(3600, _REST * (time.monotonic() - started))

        self._erasing, self._erased_at = (Thread(target=rewrite), self._tables()), now()
        self._erasing[0].start()

    def _finish_erasing(self) -> None:
        if self._erasing:
            (thread, old_tables), self._erasing = self._erasing, None
            thread.join()
            failed = bool(old_tables & self._tables())  # A compaction reports no error.
            self.write([(_ERASED_AT, b"%d" % self._erased_at)], erase=failed)
            with self._explained():
                if failed:
                    raise OSError("IO error: its files could not be rewritten")
            self.flush()  # One more change, for a manifest without the old files.

    def _tables(self) -> set[str]:
        with self._explained():
            return {table["name"] for table in self._rocks.live_files()}

    def close(self) -> None:
        with suppress(UserError):
            self.erase()
        with suppress(Exception):  # Closing flushes, which a reader or a failed disk cannot.
            self._rocks.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            text = str(error)
            self.failure = self.failure or (
                UserError(f"The disk under {self.path} failed: {text}. Free or replace it.")
                if text.startswith("IO error") and "No such file" not in text
                else DamagedState(
                    f"The sessions in {self.path} are damaged: {text}. Restore or remove that folder."
                )
            )
            raise copy(self.failure) from None  # A kept traceback would keep the database open.
