"""Keeps a service's counts equal to what a journal of lessons holds."""

import asyncio
import time
import weakref
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import aclosing

from facetstream.serving.lessons import Sieve, forgets_since, joined
from facetstream.serving.service import Service
from facetstream.state.journal import Entry
from facetstream.state.session import now

POLL_SECONDS = 0.4
_ENTRIES_AT_ONCE, _BYTES_AT_ONCE = 300, 768 << 10

Read = Callable[[int], AsyncGenerator[Iterable[Entry], None]]
"""Gives a journal's entries in runs, from a number up to what is then its end."""


class Learner:
    """It first reads the journal for requests to forget alone, so that it never counts what they cover.

    It counts from the beginning again after a new request, and when the service has new arms.
    """

    def __init__(self, service: Service) -> None:
        self._service, self.settings = service, service.settings.learning
        self.refusal: str | None = None
        """Why it has stopped learning."""
        self.next = 0
        """The number of the first entry that it has yet to take in."""
        self._arms = weakref.ref(service.arms)
        self._sieve, self._counting = Sieve(), False
        self._last_written: int | None = None
        self._complete_at = now()

    @classmethod
    def if_enabled(cls, service: Service) -> "Learner | None":
        return cls(service) if service.settings.learning.enabled else None

    @property
    def counted(self) -> int:
        """The lessons in the serving model's counts, beyond those of its training."""
        counter = self._service.recommender.counter
        return counter.learned if counter else 0

    @property
    def seconds_since_last(self) -> float | None:
        """Since the last lesson that it has read was written."""
        return None if self._last_written is None else max(0, now() - self._last_written) / 1000

    @property
    def seconds_behind(self) -> float:
        """It has counted all that was written up to so long ago."""
        return max(0, now() - self._complete_at) / 1000

    async def catch_up(self, read: Read) -> None:
        """In portions, between which it leaves the event loop at least half of the time."""
        began = now()
        while not await self._read_to_end(read):
            began = now()
        self._complete_at = began

    def catch_up_at_once(self, read: Callable[[int], Iterable[Entry]]) -> None:
        while not (all(map(self._take, _portions(read(self.next)))) and self._finish()):
            pass

    def change_journal(self) -> None:
        """The one that it has read is gone, and with it what it taught."""
        self._start_over()
        self._sieve, self._counting = Sieve(), False

    async def _read_to_end(self, read: Read) -> bool:
        """False if it must read again, from `next`."""
        async with aclosing(read(self.next)) as runs:
            async for run in runs:
                for portion in _portions(run):
                    started = time.perf_counter()
                    if not self._take(portion):
                        return False
                    await asyncio.sleep(time.perf_counter() - started)
        return self._finish()

    def _take(self, entries: list[Entry]) -> bool:
        requests = {one.number: since for one in entries if (since := forgets_since(one)) is not None}
        news = requests.keys() - self._sieve.forgettings.keys()
        self._sieve.forgettings |= requests
        if self._counting:
            if news or self._arms() is not self._service.arms:
                self._start_over()
                return False
            self._complete_at = entries[-1].written
            if lessons := self._sieve.sift(entries):
                self._service.arms.learn(joined(lessons))
                self._last_written = entries[-1].written
        self.next = entries[-1].number + 1
        return True

    def _finish(self) -> bool:
        if self._counting and self._arms() is self._service.arms:
            return True
        self._start_over()
        self._counting = True
        return False

    def _start_over(self) -> None:
        arms = self._service.arms
        for arm in arms.all if self._counting and self._arms() is arms else ():  # Others have had no lesson.
            if arm.counter:
                arm.counter.start_over()
        self._sieve.start_over()
        self._arms, self.next, self._last_written = weakref.ref(arms), 0, None


def _portions(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    portion, size = [], 0
    for entry in entries:
        portion.append(entry)
        size += len(entry.value)
        if len(portion) == _ENTRIES_AT_ONCE or size >= _BYTES_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion
