"""Publishing a log of events."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from facetstream.schemas.event import Event
from facetstream.schemas.times import PLAUSIBLE
from facetstream.streams.cluster import Cluster, Unreachable, run
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import MessagesByPartition, open_writer, partition_for

_PATIENCE_SECONDS = 60


def publish(batches: Iterable[Sequence[Event]], cluster: Cluster, speed: float | None = None) -> int:
    """Send events in the order given, `speed` times as fast as they happened. Returns how many."""
    return run(_publish(batches, cluster, speed))


async def _publish(batches: Iterable[Sequence[Event]], cluster: Cluster, speed: float | None) -> int:
    async with open_topics(cluster) as topics:
        partitions = (await topics.ensure(cluster.events)).partitions
    outgoing: MessagesByPartition = defaultdict(list)
    count, origin = 0, None
    async with open_writer(cluster) as writer:

        async def send() -> None:
            try:
                await asyncio.wait_for(writer.write_all(outgoing), _PATIENCE_SECONDS)
            except TimeoutError:
                raise Unreachable(
                    f"Kafka at {cluster.address} stopped answering before event {count}."
                ) from None
            outgoing.clear()

        for batch in batches:
            for event in batch:
                # A clock that was never set would make the replay wait for decades.
                if speed and event.timestamp in PLAUSIBLE:
                    offset = event.timestamp / 1000 / speed
                    origin = time.monotonic() - offset if origin is None else origin
                    if origin + offset > time.monotonic():
                        await send()
                        await asyncio.sleep(origin + offset - time.monotonic())
                key, value = event.session_id.encode(), event.model_dump_json(exclude_none=True).encode()
                outgoing[cluster.events, partition_for(key, partitions)].append((key, value))
                count += 1
            await send()
    return count
