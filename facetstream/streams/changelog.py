"""Taking over a partition's changelog.

A frozen worker can wake with a write in hand, long after its partition has moved on. So each owner writes
under the partition's one producer id with a later epoch than the last, and the broker refuses the others.
"""

import secrets
from collections.abc import Mapping
from contextlib import AsyncExitStack

import orjson
from aiokafka import TopicPartition

from facetstream.state.partition import CLAIM, Partition
from facetstream.streams.cluster import Cluster
from facetstream.streams.reading import Reader, open_reader
from facetstream.streams.writing import Writer, open_writer

# Brokers hand out producer ids from zero upwards, and never get here.
_FIRST_PRODUCER_ID = 1 << 62
_EPOCHS = 2**15 - 1


class MustStartOver(Exception):
    """What a worker relied on has changed, and it must start again from the changelog."""


async def take_over(
    cluster: Cluster, partitions: Mapping[int, Partition], resources: AsyncExitStack
) -> dict[int, Writer]:
    """Restore, shut out earlier owners, and restore what they wrote meanwhile."""
    writers, claims = {}, {}
    async with open_reader(cluster, cluster.changelog, partitions, wait_ms=20) as reader:
        ends = await reader.consumer.end_offsets(list(reader.consumer.assignment()))
        for number, partition in partitions.items():
            if partition.copy.next > ends[place := TopicPartition(cluster.changelog, number)]:
                partition.forget_copy()
                raise MustStartOver(f"{cluster.changelog} has lost its last records")
            if partition.copy.next:
                reader.seek(place, partition.copy.next)
        await _restore(reader, partitions)
        for number, partition in partitions.items():
            owner = orjson.loads(last)["owner"] + 1 if (last := partition.stored(CLAIM)) else 0
            identity = _FIRST_PRODUCER_ID + owner // _EPOCHS, owner % _EPOCHS
            writers[number] = await resources.enter_async_context(open_writer(cluster, identity))
            claims[number] = orjson.dumps({"owner": owner, "token": secrets.token_hex(8)})
            await writers[number].write(cluster.changelog, number, [(CLAIM, claims[number])])
        await _restore(reader, partitions)
    # Of two claims with one epoch, the broker keeps the first and takes the second for its retry.
    if any(partitions[number].stored(CLAIM) != claim for number, claim in claims.items()):
        raise MustStartOver("another worker claimed a partition at the same time")
    return writers


async def _restore(reader: Reader, partitions: Mapping[int, Partition]) -> None:
    async for run in reader.until_end():
        latest = {record.key: record.value for record in run}
        partitions[run[0].partition].apply(list(latest.items()), run[-1].offset + 1, complete=False)
