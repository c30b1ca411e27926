"""Taking over a partition's changelog.

A frozen worker can wake with a write in hand, long after its partition has moved on. So each owner writes
under the partition's one producer id with a later epoch than the last, and the broker refuses the others.
A broker that does not refuse them gets the changelog in transactions, which cost more and fence as well.
"""

import asyncio
import logging
import secrets
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack

import orjson
from aiokafka import TopicPartition
from aiokafka.errors import (
    InvalidProducerIdMapping,
    OutOfOrderSequenceNumber,
    ProducerFenced,
    UnknownProducerId,
)

from facetstream.state.partition import CLAIM, Partition
from facetstream.state.session import now
from facetstream.streams.cluster import Cluster
from facetstream.streams.reading import Reader, open_reader
from facetstream.streams.writing import Message, Writer, open_writer

log = logging.getLogger(__name__)

# Brokers hand out producer ids from zero upwards, and never get here.
_FIRST_PRODUCER_ID = 1 << 62
_EPOCHS = 2**15 - 1
_LEASE_MS = 5 * 60_000


class MustStartOver(Exception):
    """What a worker relied on has changed, and it must start again from the changelog."""


class ChangelogWriter:
    """One owner's. A broker forgets an epoch after `producer.id.expiration.ms`, and then refuses nobody.

    So an owner writes only within a lease after its last write. Any later owner's epoch is younger than that.
    """

    def __init__(self, writer: Writer, place: TopicPartition) -> None:
        self._writer, self._place, self._renewed_at = writer, place, now()

    @property
    def needs_renewal(self) -> bool:
        return now() - self._renewed_at > _LEASE_MS // 5

    async def write(self, changes: Sequence[Message]) -> int:
        """Returns the offset after them."""
        began, expiry = now(), self._renewed_at + _LEASE_MS
        if began < expiry:
            async with asyncio.timeout((expiry - began) / 1000), self._writer.transaction():
                end = await self._writer.write(self._place.topic, self._place.partition, changes)
            if now() < expiry:
                self._renewed_at = began
                return end
        raise MustStartOver("the worker was away too long to be sure that it still owns its partitions")


async def fences_by_epoch(cluster: Cluster) -> bool:
    """Whether the broker refuses a write under an earlier epoch, tried where it does no harm."""
    producer_id = _FIRST_PRODUCER_ID + (1 << 61) + secrets.randbits(60)
    for epoch in 1, 0:
        try:
            async with open_writer(cluster, (producer_id, epoch)) as writer:
                await writer.write(cluster.lookups, 0, [(b"fence", b"")])
        except (
            ProducerFenced,
            UnknownProducerId,
            InvalidProducerIdMapping,
            OutOfOrderSequenceNumber,
        ) as error:
            if epoch == 0 and isinstance(error, ProducerFenced):
                return True
            break
    log.info("The broker does not fence by producer epoch, so the changelog is written in transactions.")
    return False


async def take_over(
    cluster: Cluster, partitions: Mapping[int, Partition], resources: AsyncExitStack, by_epoch: bool = True
) -> dict[int, ChangelogWriter]:
    """Restore, shut out earlier owners, and restore what they wrote meanwhile."""
    places = {number: TopicPartition(cluster.changelog, number) for number in partitions}
    writers: dict[int, ChangelogWriter] = {}
    async with open_reader(cluster, cluster.changelog, partitions, wait_ms=20) as reader:
        ends = await reader.consumer.end_offsets(list(places.values()))
        for number, partition in partitions.items():
            if partition.copy.next > ends[places[number]]:
                partition.forget_copy()
                raise MustStartOver(f"{cluster.changelog} has lost its last records")
            if partition.copy.next:
                reader.consumer.seek(places[number], partition.copy.next)
        await _restore(reader, partitions)
        before = {number: partition.stored(CLAIM) for number, partition in partitions.items()}
        owners = {number: orjson.loads(last)["owner"] + 1 if last else 0 for number, last in before.items()}
        while owners:
            claims, ends = {}, {}
            for number, owner in owners.items():
                epoch = _FIRST_PRODUCER_ID + owner // _EPOCHS, owner % _EPOCHS
                opening = open_writer(cluster, epoch if by_epoch else f"{cluster.changelog}-{number}")
                writers[number] = ChangelogWriter(
                    await resources.enter_async_context(opening), places[number]
                )
                claims[number] = orjson.dumps({"owner": owner, "token": secrets.token_hex(8)})
                try:
                    ends[places[number]] = await writers[number].write([(CLAIM, claims[number])])
                except (ProducerFenced, OutOfOrderSequenceNumber):
                    if not by_epoch:
                        raise
            await _restore(reader, partitions, ends)
            # Of two claims with one epoch, the broker keeps the first and takes the second for its retry.
            for number, claim in claims.items():
                if (stored := partitions[number].stored(CLAIM)) == claim:
                    del owners[number]
                elif stored == before[number]:
                    # Retention has removed the last claim, but the broker remembers its epoch.
                    owners[number] = 2 * owners[number] + 1
                else:
                    raise MustStartOver("another worker claimed a partition at the same time")
    return writers


async def _restore(
    reader: Reader, partitions: Mapping[int, Partition], at_least: Mapping[TopicPartition, int] = {}
) -> None:
    async for run in reader.until_end(at_least):
        latest = {record.key: record.value for record in run}
        partitions[run[0].partition].apply(list(latest.items()), run[-1].offset + 1, complete=False)
