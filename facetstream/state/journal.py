"""What `serve` and `replay` have learned, in order, beside their sessions. Workers keep theirs in a topic."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from facetstream.state.codec import RESERVED
from facetstream.state.database import Change, Database
from facetstream.state.session import DAY, now

FORGET = b"forget"
"""The key of an entry whose value is a time: the lessons before it, of events since then, do not count."""

# An entry's number is the count of the bytes before it, so the bounds also give the journal's size.
_ENTRIES, _BOUNDS = RESERVED + b"lessons/", RESERVED + b"lessons"
_HEADER, _TWO_NUMBERS = struct.Struct("<q?"), struct.Struct("<qq")
_READ_AT_ONCE, _TRIMMED_AT_ONCE = 64, 5000


class Entry(NamedTuple):
    number: int
    """They rise, with gaps."""
    written: int
    """When."""
    key: bytes
    """`FORGET`, or the lessons' source if they may be repeats."""
    value: bytes


class Journal:
    """It keeps nothing in memory, so it is right whether or not a write that failed has been stored."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def bounds(self) -> tuple[int, int]:
        """The number of the first entry, and of the next to be added."""
        [stored] = self._database.get([_BOUNDS])
        return _TWO_NUMBERS.unpack(stored) if stored else (0, 0)

    def adding(self, value: bytes, *, forgetting: bool = False) -> list[Change]:
        """The changes that add one entry."""
        (first, end), stored = self.bounds(), _HEADER.pack(now(), forgetting) + value
        key = _key(end)
        return [(key, stored), (_BOUNDS, _TWO_NUMBERS.pack(first, end + len(key) + len(stored)))]

    def entries(self, start: int = 0) -> Iterator[Entry]:
        """From that number to the present end. The database may be written to or reopened meanwhile."""
        first, end = self.bounds()
        start = max(start, first)
        while some := list(islice(self._database.between(_key(start), _key(end)), _READ_AT_ONCE)):
            for key, stored in some:
                number, (written, forgetting) = int.from_bytes(key[-8:]), _HEADER.unpack_from(stored)
                yield Entry(number, written, FORGET * forgetting, stored[_HEADER.size :])
            start = number + 1

    def trim(self, days: int, megabytes: int) -> None:
        """Remove the entries beyond either limit, oldest first, as far as a few milliseconds allow."""
        (first, end), before = self.bounds(), now() - days * DAY
        removed: list[Change] = []
        for key, stored in islice(self._database.between(_key(first), _key(end)), _TRIMMED_AT_ONCE):
            if end - first <= megabytes << 20 and _HEADER.unpack_from(stored)[0] >= before:
                break
            removed.append((key, None))
            first += len(key) + len(stored)
        if removed:
            self._database.write([*removed, (_BOUNDS, _TWO_NUMBERS.pack(first, end))])


def _key(number: int) -> bytes:
    return _ENTRIES + number.to_bytes(8)
