"""Asking to forget, and finding out how much that covers."""

import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from facetstream.arrays import Array
from facetstream.counts.lessons import WHEN
from facetstream.serving.lessons import Sieve, forgets_since
from facetstream.state.database import Database
from facetstream.state.folder import EMBEDDED, InUse, StateFolder
from facetstream.state.journal import Entry, Journal
from facetstream.state.store import SessionStore

_PATIENCE_SECONDS = 5


class Forgotten(NamedTuple):
    lessons: int
    """Of those that are kept, and had not been forgotten before."""
    pending: bool = False
    """The folder's writer has yet to take up the request."""


class Tally:
    """Counts a journal's lessons of events since a time."""

    def __init__(self, since: int) -> None:
        self._since, self._sieve = since, Sieve()
        self._times: list[Array] = []
        self.forgotten = 0
        """By the last request with that time."""

    @property
    def left(self) -> int:
        return sum(map(len, self._times))

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if (since := forgets_since(entry)) is not None:
                self.forgotten = self.left if since == self._since else self.forgotten
                self._times = [times[times < since] for times in self._times]
            for table, _ in self._sieve.sift([entry]):
                if len(times := table[table[:, WHEN] >= self._since, WHEN]):
                    self._times.append(times)


def forget_in_folder(path: Path, since: int) -> Forgotten:
    """Of `serve` or `replay`, running or not."""
    request, deadline = StateFolder(path).request_forgetting(since), time.monotonic() + _PATIENCE_SECONDS
    while request.exists() and time.monotonic() < deadline:
        with suppress(InUse):
            SessionStore(path).close()  # Opening it takes up the request.
        time.sleep(0.05)
    tally, pending = Tally(since), request.exists()
    with closing(Database(StateFolder(path).databases / EMBEDDED, writable=False)) as database:
        tally.add(Journal(database).entries())
    return Forgotten(tally.left if pending else tally.forgotten, pending)
