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

    def __init__(
        self, consumer: AIOKafkaConsumer, topic_id: str | None, most_records: int | None = None
    ) -> None:
        self.consumer, self._topic_id, self._most_records = consumer, topic_id, most_records
        self._next: dict[TopicPartition, int] = {}

    async def bounds(self) -> dict[TopicPartition, tuple[int, int]]:
        return await bounds(self.consumer, list(self.consumer.assignment()))

    async def skip_to_end(self, but: int = 0) -> None:
        for place, (first, end) in (await self.bounds()).items():
            self._next[place] = max(first, end - but)
            self.consumer.seek(place, self._next[place])

    async def go_to(self, place: TopicPartition, offset: int) -> None:
        """Or to the partition's beginning, if that is later."""
        if offset != self._next.get(place, 0):
            self._next[place] = max(offset, (await self.consumer.beginning_offsets([place]))[place])
            self.consumer.seek(place, self._next[place])

    async def until_end(
        self, at_least: Mapping[TopicPartition, int] = {}
    ) -> AsyncIterator[list[ConsumerRecord]]:
        """Runs of one partition's records, up to at least what the topic holds now.

        A transaction shows a moment after its commit, so its writer names its end in `at_least`.
        """
        ends = await self.consumer.end_offsets(list(self.consumer.assignment()))
        ends = {place: max(end, at_least.get(place, 0)) for place, end in ends.items()}
        while behind := [part for part, end in ends.items() if await self.consumer.position(part) < end]:
            for run in await self._fetch():
                yield run
            ends = {part: ends[part] for part in behind}

    async def forever(self) -> AsyncIterator[list[ConsumerRecord]]:
        while True:
            for run in await self._fetch():
                yield run

    async def _fetch(self) -> Iterable[list[ConsumerRecord]]:
        """aiokafka starts again when a topic's partitions change, or a restarting broker omits the topic."""
        runs = await fetch(self.consumer, self._most_records)
        if again := [place for place, run in runs.items() if run[0].offset < self._next.get(place, 0)]:
            if (topic_id := await _id_of(self.consumer, again[0].topic)) in (None, self._topic_id):
                for place, end in (await self.consumer.end_offsets(again)).items():
                    self._next[place] = min(end, self._next[place])
                    if place in self.consumer.assignment():
                        self.consumer.seek(place, self._next[place])
                    del runs[place]
            else:
                self._topic_id, self._next = topic_id, {}
        self._next.update((place, run[-1].offset + 1) for place, run in runs.items())
        return runs.values()


async def _id_of(consumer: AIOKafkaConsumer, topic: str) -> str | None:
    found = await aiokafka_internals.describe(aiokafka_internals.client_of(consumer), [topic])
    return found[topic].id if found else None


@asynccontextmanager
async def open_reader(
    cluster: Cluster,
    topic: str,
    partitions: Iterable[int] | None = None,
    *,
    wait_ms: int = 500,
    most_records: int | None = None,
) -> AsyncIterator[Reader]:
    """All partitions, those added later too, unless some are named. `most_records` limits a run."""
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
        aiokafka_internals.send_again_when_closed(aiokafka_internals.client_of(consumer))
        await consumer.start()
        if partitions is not None:
            consumer.assign([TopicPartition(topic, number) for number in partitions])
        yield Reader(consumer, await _id_of(consumer, topic), most_records)
    finally:
        await aiokafka_internals.stop(consumer)
