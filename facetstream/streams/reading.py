"""Reading a topic outside the consumer group."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from facetstream.streams import aiokafka_internals
from facetstream.streams.cluster import Cluster
from facetstream.streams.unpacking import fetch


async def bounds(
    consumer: AIOKafkaConsumer, places: list[TopicPartition]
) -> dict[TopicPartition, tuple[int, int]]:
    """Each partition's first offset, and the one after its last."""
    firsts, ends = await consumer.beginning_offsets(places), await consumer.end_offsets(places)
    return {place: (firsts[place], ends[place]) for place in places}


class Reader:
    """Starts at the topic's beginning. Aborted transactions are left out."""

    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self.consumer = consumer

    async def bounds(self) -> dict[TopicPartition, tuple[int, int]]:
        return await bounds(self.consumer, list(self.consumer.assignment()))

    async def skip_to_end(self, but: int = 0) -> None:
        for place, (first, end) in (await self.bounds()).items():
            self.consumer.seek(place, max(first, end - but))

    async def until_end(
        self, at_least: Mapping[TopicPartition, int] = {}
    ) -> AsyncIterator[list[ConsumerRecord]]:
        """Runs of one partition's records, up to at least what the topic holds now.

        A transaction shows a moment after its commit, so its writer names its end in `at_least`.
        """
        ends = await self.consumer.end_offsets(list(self.consumer.assignment()))
        ends = {place: max(end, at_least.get(place, 0)) for place, end in ends.items()}
        while behind := [part for part, end in ends.items() if await self.consumer.position(part) < end]:
            for run in (await fetch(self.consumer)).values():
                yield run
            ends = {part: ends[part] for part in behind}

    async def forever(self) -> AsyncIterator[list[ConsumerRecord]]:
        while True:
            for run in (await fetch(self.consumer)).values():
                yield run


@asynccontextmanager
async def open_reader(
    cluster: Cluster, topic: str, partitions: Iterable[int] | None = None, *, wait_ms: int = 500
) -> AsyncIterator[Reader]:
    """All partitions, those added later too, unless some are named."""
    consumer = AIOKafkaConsumer(
        *([topic] if partitions is None else []),
        **cluster.options,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        metadata_max_age_ms=5000,
        fetch_max_wait_ms=wait_ms,
        fetch_max_bytes=4 << 20,
    )
    try:
        await consumer.start()
        if partitions is not None:
            consumer.assign([TopicPartition(topic, number) for number in partitions])
        yield Reader(consumer)
    finally:
        await aiokafka_internals.stop(consumer)
