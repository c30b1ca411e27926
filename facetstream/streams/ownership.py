"""A worker's time with one set of partitions, and the order that its guarantees rest on.

Deliver the outputs and lessons, deliver the changelog, write RocksDB, commit. Whatever fails ends the
ownership, and the next starts from the changelog: it may repeat outputs, but from the same sessions.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress

from aiokafka import TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from facetstream.counts.lessons import Lessons
from facetstream.serving.lessons import in_order, messages_of
from facetstream.state.partition import Partition
from facetstream.state.session import expired_before, now
from facetstream.streams.changelog import ChangelogWriter
from facetstream.streams.faust_internals import App
from facetstream.streams.fetching import FetchedRecords, Fetcher, RecordsByPartition
from facetstream.streams.layout import TopicLayout
from facetstream.streams.tasks import first_of
from facetstream.streams.topics import Topics
from facetstream.streams.writing import Outbox

_CHECKPOINT_SECONDS = 0.1
_COMMIT_SECONDS = 1.0
MOST_AUDIENCES = 8
_MAX_UNSAVED = 20_000


class PartitionOwnership:
    def __init__(
        self,
        app: App,
        topics: Topics,
        layout: TopicLayout,
        partitions: Mapping[int, Partition],
        changelogs: Mapping[int, ChangelogWriter],
        outbox: Outbox,
        starts: Mapping[TopicPartition, int],
    ) -> None:
        self._app, self._topics, self._changelogs = app, topics, changelogs
        self.cluster, self.layout, self.partitions, self.outbox = app.cluster, layout, partitions, outbox
        self.fetcher = Fetcher(app, starts)
        self.when_delivered: list[Callable[[], None]] = []
        self.lessons = defaultdict[int, list[Lessons]](list)
        """By partition, what its events have taught since the last checkpoint."""
        self.audiences = 1
        """The markets and locales of the last batch. Each is answered apart, so batches grow with them."""
        self._handled, self._saved = dict(starts), dict(starts)
        self._committed: dict[TopicPartition, int] = {}
        self._due = set(partitions)
        self.ended = False
        self._failure: asyncio.Future[None] = asyncio.Future()

    @property
    def lag(self) -> int:
        return sum(max(0, end - self._handled[place]) for place, end in self.fetcher.ends.items())

    async def batches(self, fetched: FetchedRecords) -> AsyncIterator[RecordsByPartition]:
        """For an agent, which must change the sessions and fill the outbox without awaiting anything."""
        for runs in fetched.batches(self.cluster.settings.batch_size * min(self.audiences, MOST_AUDIENCES)):
            await self._room()
            if not self.fetcher.open:
                return
            yield runs
            self._advance(fetched.topic, {number: run[-1].offset + 1 for number, run in runs.items()})
        self._advance(fetched.topic, fetched.positions)
        self.fetcher.done()

    def _advance(self, topic: str, offsets: Mapping[int, int]) -> None:
        for number, offset in offsets.items():
            self._handled[TopicPartition(topic, number)] = offset
            if topic == self.cluster.events:
                self.partitions[number].position.next = offset
                self.save_soon(number)

    def save_soon(self, number: int) -> None:
        self._due.add(number)

    async def _room(self) -> None:
        while self.fetcher.open and sum(part.unsaved for part in self.partitions.values()) > _MAX_UNSAVED:
            await asyncio.sleep(0.01)
        if self.outbox.waiting:
            await self.outbox.room()
            # A step blocks the loop, so give the last outputs the turns that they need to reach the socket.
            for _ in range(8):
                await asyncio.sleep(0)

    async def run(self, ttl: int) -> None:
        """Until `end` or `fail`."""
        try:
            await first_of(
                self.outbox.deliver_forever(),
                self._save_until_end(),
                self._commit_forever(),
                self._expire(ttl),
                self._erase_forever(),
                self._failure,
            )
            await self._commit()
        finally:
            self.fetcher.close()

    def end(self) -> None:
        """Take no more events, and save and commit the rest, so that the next owner repeats nothing."""
        self.ended = True
        self.fetcher.close()

    def fail(self, error: Exception) -> None:
        if self.fetcher.open and not self._failure.done():
            self._failure.set_exception(error)
        self.fetcher.close()

    async def _save_until_end(self) -> None:
        while True:
            await asyncio.sleep(_CHECKPOINT_SECONDS)
            if self._failure.done():  # The sessions may be half changed.
                self._failure.result()
            last = self.ended
            await self._checkpoint()
            if last:
                return

    async def _checkpoint(self) -> None:
        self._due.update(number for number, writer in self._changelogs.items() if writer.needs_renewal)
        snapshots = {number: self.partitions[number].snapshot() for number in self._due}
        handled, callbacks = dict(self._handled), self.when_delivered
        self._due, self.when_delivered = set(), []
        self._send_lessons()
        await self.outbox.receipt().wait()
        if snapshots:  # A fetch goes by the topic's name, and may have come from a new topic of that name.
            await self.layout.verify(self._topics)
        ends = await asyncio.gather(*(self._changelogs[n].write(changes) for n, changes in snapshots.items()))
        for (number, changes), end in zip(snapshots.items(), ends, strict=True):
            self.partitions[number].apply(changes, end, complete=True)
        self._saved = handled
        for callback in callbacks:
            callback()

    def _send_lessons(self) -> None:
        """Before the sessions that have had their events are saved, so they can repeat but not be lost."""
        for number, parts in self.lessons.items():
            # With the base in the key, positions under one key never fall, even if the changelog is deleted.
            position = self.partitions[number].position
            key = f"{position.topic_id}:{number}:{position.base}".encode()
            self.outbox.put(self.cluster.lessons, 0, [(key, one) for one in messages_of(in_order(parts))])
        self.lessons.clear()

    async def _commit_forever(self) -> None:
        while True:
            await self._commit()
            await asyncio.sleep(_COMMIT_SECONDS)

    async def _commit(self) -> None:
        """Nothing depends on it but lag monitors, and how much an intake forwards twice."""
        if (saved := self._saved) != self._committed:
            offsets = {place: (offset, self.layout.topics[place.topic].id) for place, offset in saved.items()}
            with suppress(CommitFailedError, IllegalStateError):
                await self._app.with_consumer(lambda consumer: consumer.commit(offsets))
                self._committed = saved

    async def _expire(self, ttl: int) -> None:
        while True:
            await asyncio.sleep(min(600, max(1, ttl / 8000)))
            # A session is idle only if no event for it waits in the backlog.
            before = expired_before(now(), ttl)
            ends = await self._app.with_consumer(lambda consumer: consumer.end_offsets(list(self._handled)))
            while any(self._handled[place] < end for place, end in ends.items()):
                await asyncio.sleep(0.1)
            for number, partition in self.partitions.items():
                finished = False
                while not finished:
                    await self._room()
                    finished = partition.expire(before, 1000)
                    self.save_soon(number)
                    await asyncio.sleep(0.005)
                partition.database.flush()

    async def _erase_forever(self) -> None:
        while True:
            await asyncio.sleep(1)
            for partition in self.partitions.values():
                partition.database.erase_when_due()
