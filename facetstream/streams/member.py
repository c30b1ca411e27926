"""A worker as a member of the group: it owns partitions, through rebalances and outages."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError, OffsetOutOfRangeError

from facetstream.schemas.errors import UserError
from facetstream.state.codec import DamagedState
from facetstream.state.folder import StateFolder
from facetstream.state.partition import POSITION, Position
from facetstream.state.session import Session
from facetstream.streams.changelog import MustStartOver, fences_by_epoch, take_over
from facetstream.streams.cluster import raise_if_lasting
from facetstream.streams.faust_internals import App
from facetstream.streams.fetching import FetchedRecords, RecordsByPartition
from facetstream.streams.layout import TopicLayout, survey
from facetstream.streams.outage import Outage
from facetstream.streams.ownership import PartitionOwnership
from facetstream.streams.positions import PartitionOffsets
from facetstream.streams.reading import bounds
from facetstream.streams.table import SessionTable
from facetstream.streams.tasks import first_of
from facetstream.streams.topics import Topics
from facetstream.streams.writing import Outbox, open_writer

log = logging.getLogger(__name__)

_HANDOVER_SECONDS = 10
_SILENT_SECONDS = 45
_NO_PARTITION = TopicPartition("", 0)

# What an agent does with each batch, and what it first waits for with each fetch.
Step = Callable[[PartitionOwnership, RecordsByPartition], None]
Prepare = Callable[[FetchedRecords], Awaitable[None]]


class GroupMember:
    def __init__(
        self, topics: Topics, folder: StateFolder, outage: Outage, source: str | None, ttl: int
    ) -> None:
        self._topics, self._outage, self._source, self._ttl = topics, outage, source, ttl
        self.cluster = topics.cluster
        self.app = App(self.cluster, folder.path)
        self.table = self.app.table_in("sessions", lambda table: SessionTable(table, folder))
        self.ownership: PartitionOwnership | None = None
        self._serving: asyncio.Task[None] | None = None
        self._dismissed = asyncio.Event()
        self._fatal: asyncio.Future[None] = asyncio.Future()
        self._leaving = False
        self._fences_by_epoch: bool | None = None
        self.app.fetch = self._fetch
        self.app.on_partitions_assigned.connect(self._on_assigned)  # type: ignore[arg-type]
        self.app.on_partitions_revoked.connect(self._hand_over)

    async def process(self, fetched: FetchedRecords, step: Step, prepare: Prepare | None) -> None:
        """Never raises: Faust would restart the agent at the next message, past the batch that failed."""
        if (ownership := self.ownership) and ownership.fetcher is fetched.fetcher:
            try:
                if prepare:
                    await prepare(fetched)
                async for runs in ownership.batches(fetched):
                    step(ownership, runs)
            except Exception as error:
                ownership.fail(error)

    def find(self, session_id: str) -> Session | None:
        """Among this worker's partitions. Raises `TimeoutError` while it has none that it can read."""
        if ownership := self.ownership:
            try:
                session: Session | None = self.table.get(session_id)
                return session
            except UserError as error:
                ownership.fail(error)
        raise TimeoutError("The worker is restoring its sessions.")

    async def run(self, stop: asyncio.Event) -> None:
        try:
            await first_of(self._watch(), asyncio.shield(self._fatal), stop.wait())
        finally:
            self._leaving = True
            await self._hand_over()
            await asyncio.wait([asyncio.ensure_future(self.app.leave())], timeout=3)
        if self._fatal.done():
            self._fatal.result()

    async def _watch(self) -> None:
        await self.app.start()
        served_at = time.monotonic()
        while True:
            await asyncio.sleep(1)
            self.app.check()
            ownership = self.ownership
            try:
                await (ownership.layout.verify(self._topics) if ownership else self._topics.describe())
            except KafkaError as error:
                self._outage.began(f"Cannot reach Kafka at {self.cluster.address}.", error)
            except MustStartOver as error:
                if ownership:
                    ownership.fail(error)
            else:
                if ownership and ownership.fetcher.open:
                    self._outage.ended()
                    served_at = time.monotonic()
                elif time.monotonic() - served_at > _SILENT_SECONDS:
                    restoring = self._serving and not self._serving.done()
                    self._outage.began(
                        f"The worker has served nothing for {_SILENT_SECONDS} s: "
                        + ("it is restoring sessions." if restoring else "Kafka keeps it out of its group.")
                    )

    async def _fetch(self) -> list[FetchedRecords]:
        ownership = self.ownership
        try:
            if ownership and ownership.fetcher.open:
                return await ownership.fetcher.fetch()
            # The consumer reports the group's errors, and stays in it, only while it is polled.
            await self.app.with_consumer(lambda consumer: consumer.getmany(_NO_PARTITION, timeout_ms=20))
        except Exception as error:
            if ownership and ownership.fetcher.open:
                ownership.fail(
                    MustStartOver("an offset is gone") if isinstance(error, OffsetOutOfRangeError) else error
                )
            else:
                self._stop_if_lasting(error)
                await asyncio.sleep(0.1)
        return []

    def _stop_if_lasting(self, error: Exception) -> None:
        try:
            raise_if_lasting(error)
        except Exception as advice:
            self._stop(advice)

    def _stop(self, error: Exception) -> None:
        if not self._fatal.done():
            self._fatal.set_exception(error)

    async def _on_assigned(self, _: Any, assigned: Iterable[Any], **__: Any) -> None:
        if not self._leaving:
            self._dismissed = asyncio.Event()
            self._serving = asyncio.create_task(self._serve([TopicPartition(*place) for place in assigned]))

    async def _hand_over(self, *_: Any, **__: Any) -> None:
        if serving := self._serving:
            dismissed = self._dismissed
            if self.ownership:
                self.ownership.end()
                await asyncio.wait([serving], timeout=0 if self._outage.ongoing else _HANDOVER_SECONDS)
            dismissed.set()
            await asyncio.wait([serving])

    async def _serve(self, places: list[TopicPartition]) -> None:
        try:
            await first_of(self._own_until_revoked(places), self._dismissed.wait())
        except Exception as error:
            self._stop(error)

    async def _own_until_revoked(self, places: list[TopicPartition]) -> None:
        while not self._dismissed.is_set():  # aiokafka can swallow the cancellation.
            ownership = None
            try:
                async with AsyncExitStack() as resources:
                    self.ownership = ownership = await self._begin(places, resources)
                    try:
                        await ownership.run(self._ttl)
                    finally:
                        self.ownership = None
            except (KafkaError, TimeoutError, MustStartOver, DamagedState) as error:
                self._outage.interrupted(error)
            if ownership and ownership.ended:
                return
            await asyncio.sleep(1)

    async def _begin(self, places: list[TopicPartition], resources: AsyncExitStack) -> PartitionOwnership:
        began, cluster, store = time.monotonic(), self.cluster, self.table.data
        layout = await survey(self._topics, self._source, self._ttl)
        if any(place.partition >= layout.topics[place.topic].partitions for place in places):
            raise MustStartOver("a topic has fewer partitions than before")
        numbers = sorted(place.partition for place in places if place.topic == cluster.events)
        changelog_id = layout.topics[cluster.changelog].id
        resources.enter_context(store.holding(numbers, changelog_id, layout.tombstones_last // 2))
        partitions = dict(store.partitions)
        if self._fences_by_epoch is None:
            self._fences_by_epoch = await fences_by_epoch(cluster)
        changelogs = (
            await take_over(cluster, partitions, resources, self._fences_by_epoch) if partitions else {}
        )
        starts = {}
        for offsets in await self._offsets_of(places, layout):
            if offsets.place.topic == cluster.events:
                partition = partitions[offsets.place.partition]
                stored = partition.stored(POSITION)
                partition.position = offsets.resume(Position.decode(stored) if stored else None)
                starts[offsets.place] = partition.position.next
            else:
                starts[offsets.place] = offsets.committed_start()
        outbox = Outbox(await resources.enter_async_context(open_writer(cluster)))
        self._outage.ended()
        log.info("Serving partitions %s, restored in %.1f s.", numbers, time.monotonic() - began)
        return PartitionOwnership(self.app, self._topics, layout, partitions, changelogs, outbox, starts)

    async def _offsets_of(self, places: list[TopicPartition], layout: TopicLayout) -> list[PartitionOffsets]:
        if not places:
            return []
        limits = await self.app.with_consumer(lambda consumer: bounds(consumer, places))
        committed = await self.app.with_consumer(lambda consumer: self.app.committed(consumer, places))
        return [PartitionOffsets(p, layout.topics[p.topic].id, *limits[p], committed.get(p)) for p in places]
