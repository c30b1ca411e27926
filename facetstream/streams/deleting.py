"""Deleting through Kafka. The request follows the events that wait, so they cannot undo it."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition

from facetstream.schemas.text import required_id
from facetstream.state.deletion import Deletion
from facetstream.streams.cluster import Cluster
from facetstream.streams.headers import DELETE, VISITOR
from facetstream.streams.reading import open_reader
from facetstream.streams.sessions import NO_WORKER, read_changelog
from facetstream.streams.topics import Topics, open_topics
from facetstream.streams.writing import Writer, open_writer

_WAIT_SECONDS = 15


class Deleted(NamedTuple):
    found: bool
    pending: bool
    """Some owner is stopped or behind, and carries it out when it gets that far."""


def subject_of(record: ConsumerRecord) -> Deletion | None:
    """The session or visitor that a message on the events topic is about, if its key is an id."""
    with suppress(ValueError):
        return Deletion(required_id((record.key or b"").decode()), VISITOR in dict(record.headers))
    return None


async def delete(cluster: Cluster, deletion: Deletion) -> Deleted:
    """The request is sent even if nothing is found, since an export may hold what has expired."""
    async with open_topics(cluster) as topics, open_writer(cluster) as writer:
        await topics.require(cluster.changelog, NO_WORKER)
        found, sent = False, {}
        if await topics.has_workers():
            async with open_reader(cluster, cluster.changelog, wait_ms=20) as changelog:
                await changelog.skip_to_end()
                done = await _carried_out(topics, sent := await _request(topics, writer, deletion))
                # An owner writes only the keys that it had.
                async for run in changelog.until_end():
                    found = found or any(deletion.covers(record.key) for record in run)
            if done:
                return Deleted(found, pending=False)
        stored = await read_changelog(cluster, deletion.covers)
        found = found or bool(stored) or await _waits(topics, deletion, sent)
        for key, number in stored:
            await writer.write(cluster.changelog, number, [(key, None)])
        # After the tombstones, so that an owner that is running agrees with them.
        await _request(topics, writer, deletion)
    return Deleted(found, pending=True)


async def _request(topics: Topics, writer: Writer, deletion: Deletion) -> dict[TopicPartition, int]:
    """On every partition, since producers hash keys differently. Gives the offsets after it."""
    topic = topics.cluster.events
    places = [TopicPartition(topic, n) for n in range((await topics.require(topic, NO_WORKER)).partitions)]
    request = deletion.id.encode(), None, [(DELETE, b""), *[(VISITOR, b"")] * deletion.visitor]
    return dict(zip(places, await writer.write_all({place: [request] for place in places}), strict=True))


async def _committed(topics: Topics) -> dict[TopicPartition, int]:
    offsets = await topics.admin.list_consumer_group_offsets(topics.cluster.prefix)
    return {place: committed.offset for place, committed in offsets.items()}


async def _carried_out(topics: Topics, ends: dict[TopicPartition, int]) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_SECONDS):
            while await topics.has_workers():
                committed = await _committed(topics)
                if all(committed.get(place, 0) >= end for place, end in ends.items()):
                    return True
                await asyncio.sleep(0.1)
    return False


async def _waits(topics: Topics, deletion: Deletion, sent: dict[TopicPartition, int]) -> bool:
    """Whether it covers an event that no worker has taken in, and that no earlier request covers."""
    committed, waiting = await _committed(topics), set[tuple[bytes, int]]()
    async with open_reader(topics.cluster, topics.cluster.events, wait_ms=20) as reader:
        for place, (first, end) in (await reader.bounds()).items():
            reader.consumer.seek(place, min(end, max(first, committed.get(place, 0))))
        async for run in reader.until_end():
            own_request = sent.get(TopicPartition(run[0].topic, run[0].partition), 0) - 1
            for record in run:
                if record.offset == own_request or not (subject := subject_of(record)):
                    continue
                if DELETE in dict(record.headers):
                    waiting -= {
                        one for one in waiting if one[1] == record.partition and subject.covers(one[0])
                    }
                elif deletion.covers(subject.key):
                    waiting.add((subject.key, record.partition))
    return bool(waiting)
