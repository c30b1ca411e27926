"""Every use of Faust's private names.

Faust runs the consumer group, assigns the partitions, and feeds the agents. Three of its parts are replaced:
- Fetching. It spends about 200 microseconds on a message, so here one message carries a whole fetch.
- Committing. It commits after a failed delivery, so the topics have no acks and `ownership.py` commits.
- Restoring. It logs a failed write and goes on, so `changelog.py` restores, and the flow never stops for it.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from faust.app import base
from faust.stores.base import Store
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from mode.threads import WorkerThread

from facetstream.streams import aiokafka_internals
from facetstream.streams.cluster import Cluster, Loop

# A service would log under the name of the module that subclasses it.
FAUST_LOG = logging.getLogger("faust")


def _ours(app: object) -> "App":
    return cast(App, app)


class _Daemon(WorkerThread):
    """Leaving the group can hang in an outage, and must not keep the process alive."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.daemon = True


class _Thread(driver.AIOKafkaConsumerThread):
    logger = FAUST_LOG

    def _create_consumer(self, loop: Any) -> AIOKafkaConsumer:
        cluster = _ours(self.app).cluster
        return AIOKafkaConsumer(
            **cluster.options,
            group_id=cluster.prefix,
            partition_assignment_strategy=[self.app.assignor],
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=round(cluster.settings.session_timeout * 1000),
            heartbeat_interval_ms=500,
            rebalance_timeout_ms=30_000,
            metadata_max_age_ms=2000,
            max_partition_fetch_bytes=128 << 10,
            fetch_max_bytes=1 << 20,
            fetch_max_wait_ms=100,
        )


class _Consumer(driver.Consumer):
    logger = FAUST_LOG

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon, thread_loop=Loop(), Worker=_Daemon)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Message]]:
        for fetched in await _ours(self.app).fetch():
            place = TP(*fetched.partition)
            # Faust drops a message below the last offset that it saw, so all have offset 0.
            message = Message(*place, 0, 0.0, 0, None, None, fetched, None, 0, 0, place)
            message.generation_id = self.app.consumer_generation_id
            yield place, message

    async def verify_all_partitions_active(self) -> None:
        """Faust's check for a stalled stream goes by its acks."""


class _Tables(TableManager):
    logger = FAUST_LOG

    async def on_start(self) -> None:
        for table in self.values():
            await table.maybe_start()
        self._tables_registered.set()
        await _ours(self.app)._fetcher.maybe_start()

    async def on_rebalance(self, assigned: set[TP], *changes: Any, **details: Any) -> None:
        self.app.flow_control.resume()
        self.app.consumer.resume_flow()
        for table in self.values():
            await table.on_rebalance(assigned, *changes, **details)
        self.app.on_rebalance_end()


class _Undecoded(faust.Schema[Any, Any]):
    def loads_value(self, app: Any, message: Message, **_: Any) -> Any:
        return message.value


class App(faust.App):
    """`fetch` supplies what the agents get."""

    logger = FAUST_LOG
    fetch: Callable[[], Awaitable[list[Any]]]

    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False

    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self.cluster = cluster
        super().__init__(
            cluster.prefix,
            datadir=folder,
            tabledir=folder,
            key_serializer="raw",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            stream_wait_empty=False,
            TableManager=_Tables,
        )

    def _new_transport(self) -> Any:
        transport: Any = super()._new_transport()
        transport.Consumer = _Consumer
        return transport

    def _create_directories(self) -> None:
        """The state folder has its own layout."""

    def fetches_of(self, topic: str) -> Any:
        return self.topic(topic, acks=False, schema=_Undecoded())

    def table_in(self, name: str, store: Callable[[Any], Store[Any, Any]]) -> Any:
        table: Any = self.Table(name, changelog_topic=self.topic(self.cluster.changelog))
        table._data = store(table)
        return table

    async def with_consumer[T](self, use: Callable[[AIOKafkaConsumer], Coroutine[Any, Any, T]]) -> T:
        """The group's consumer has a thread of its own, so that a long step delays no heartbeat."""
        thread: Any = self.consumer._thread  # type: ignore[attr-defined]
        return await asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(use(thread._consumer), thread.thread_loop)
        )

    @staticmethod
    async def committed(
        consumer: AIOKafkaConsumer, places: list[TopicPartition]
    ) -> dict[TopicPartition, Any]:
        """With their metadata, which `consumer.committed` leaves out."""
        return dict(await consumer._coordinator.fetch_committed_offsets(places))

    async def leave(self) -> None:
        """Leave the group first: a Faust that is stopping closes its consumer from the wrong thread."""
        if self.consumer._thread._consumer:  # type: ignore[attr-defined]
            await self.with_consumer(aiokafka_internals.stop)
        await self.stop()

    def check(self) -> None:
        """Raise what has ended Faust, or one of its consumer's tasks, behind the scenes."""
        if self.crash_reason:
            raise RuntimeError("Faust has stopped") from self.crash_reason
        consumer = self.consumer._thread._consumer  # type: ignore[attr-defined]
        for task in consumer._fetcher.error_future, consumer._coordinator._coordination_task:
            if task.done():
                raise RuntimeError("The consumer has stopped") from task.exception()
