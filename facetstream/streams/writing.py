"""Writing whole batches: a future for each message would cost more than the rest of its journey."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache

from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import murmur2

from facetstream.state.session import now
from facetstream.streams import aiokafka_internals
from facetstream.streams.cluster import Cluster

# Below the 1 MiB that brokers accept by default, even if nothing compresses.
MAX_BATCH_BYTES = 900_000
MAX_MESSAGE_BYTES = 512 << 10

Headers = list[tuple[str, bytes]]
# Key, value and, where it has any, headers.
Message = tuple[bytes | None, bytes | None] | tuple[bytes | None, bytes | None, Headers]
# By topic and partition.
MessagesByPartition = defaultdict[tuple[str, int], list[Message]]


@lru_cache(maxsize=1 << 14)
def partition_for(key: bytes, partitions: int) -> int:
    """Where Java's producer would put the key."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


class Writer:
    """An idempotent producer: its retries neither repeat nor reorder."""

    def __init__(self, producer: AIOKafkaProducer, transactional: bool) -> None:
        self._producer, self._transactional = producer, transactional

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """Where it has a transactional id. One that fails is left open: the id's next writer aborts it."""
        if self._transactional:
            await self._producer.begin_transaction()
        yield
        if self._transactional:
            await self._producer.commit_transaction()

    async def write(self, topic: str, partition: int, messages: Sequence[Message]) -> int:
        """Return the offset after the last message, once all are replicated. Nothing follows a failure."""
        time, batch = now(), self._producer.create_batch()
        for message in messages:
            key, value, headers = message[0], message[1], message[2] if len(message) > 2 else None
            if not batch.append(timestamp=time, key=key, value=value, headers=headers):
                await (await self._producer.send_batch(batch, topic, partition=partition))
                batch = self._producer.create_batch()
                batch.append(timestamp=time, key=key, value=value, headers=headers)
        receipt = await (await self._producer.send_batch(batch, topic, partition=partition))
        return int(receipt.offset + batch.record_count())

    async def write_all(self, outgoing: Mapping[tuple[str, int], Sequence[Message]]) -> list[int]:
        return await asyncio.gather(*(self.write(*place, messages) for place, messages in outgoing.items()))


@asynccontextmanager
async def open_writer(
    cluster: Cluster, identity: tuple[int, int] | str | None = None
) -> AsyncIterator[Writer]:
    """`identity` is a producer id and epoch, or a transactional id. Without one, the cluster gives an id."""
    codec = cluster.settings.compression
    producer = AIOKafkaProducer(
        **cluster.options,
        enable_idempotence=True,
        max_batch_size=MAX_BATCH_BYTES,
        compression_type=None if codec == "none" else codec,
        transactional_id=identity if isinstance(identity, str) else None,
    )
    if isinstance(identity, tuple):
        aiokafka_internals.write_as(producer, *identity)
    try:
        await producer.start()
        yield Writer(producer, isinstance(identity, str))
    finally:
        await aiokafka_internals.abandon(producer)


class Outbox:
    """Delivers what one step put here while the next step runs."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._queued: MessagesByPartition = defaultdict(list)
        self._filled, self._empty, self._delivered = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._empty.set()
        self._last = asyncio.Event()
        self._last.set()

    def put(self, topic: str, partition: int, messages: list[Message]) -> None:
        if messages:
            self._queued[topic, partition] += messages
            self._last = self._delivered
            self._filled.set()
            self._empty.clear()

    def receipt(self) -> asyncio.Event:
        """Set once everything put so far is delivered, and never if that fails."""
        return self._last

    @property
    def waiting(self) -> bool:
        return not self._empty.is_set()

    async def room(self) -> None:
        await self._empty.wait()

    async def deliver_forever(self) -> None:
        try:
            while True:
                await self._filled.wait()
                outgoing, delivered = self._queued, self._delivered
                self._queued, self._delivered = defaultdict(list), asyncio.Event()
                self._filled.clear()
                self._empty.set()
                await self._writer.write_all(outgoing)
                delivered.set()
        finally:
            self._empty.set()
