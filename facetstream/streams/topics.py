"""Finding and creating topics."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from facetstream.schemas.errors import UserError
from facetstream.state.session import DAY, DEFAULT_TTL
from facetstream.streams import aiokafka_internals
from facetstream.streams.aiokafka_internals import Topic
from facetstream.streams.cluster import Cluster, raise_if_lasting

FOREVER = 100 * 365 * DAY


class Topics:
    def __init__(self, cluster: Cluster, admin: AIOKafkaAdminClient) -> None:
        self.cluster, self.admin = cluster, admin

    async def describe(self, *names: str) -> dict[str, Topic]:
        """Those that exist."""
        return await aiokafka_internals.describe(aiokafka_internals.client_of(self.admin), list(names))

    async def require(self, name: str, advice: str) -> Topic:
        if topic := (await self.describe(name)).get(name):
            return topic
        raise UserError(f"Kafka at {self.cluster.address} has no topic {name}. {advice}")

    async def ensure(self, name: str) -> Topic:
        """One of our topics other than the changelog, created if it is missing."""
        cluster = self.cluster
        wanted: dict[str, tuple[int, Mapping[str, object]]] = {
            cluster.events: (cluster.settings.partitions, {}),
            cluster.recommendations: (cluster.settings.partitions, {}),
            cluster.dead_letters: (1, {}),
            # The model still holds a deleted product, so its tombstone has to stay.
            cluster.catalog: (1, {"cleanup.policy": "compact", "delete.retention.ms": FOREVER}),
            cluster.lookups: (1, {"retention.ms": 60_000, "segment.ms": 60_000}),
        }
        return await self.create(name, *wanted[name])

    async def ensure_changelog(self, partitions: int, ttl: int = DEFAULT_TTL) -> Topic:
        delay = min(DAY, max(ttl, 10_000))
        settings = {
            "cleanup.policy": "compact",
            "segment.bytes": 64 << 20,
            "max.compaction.lag.ms": delay,
            "delete.retention.ms": delay,
        }
        return await self.create(self.cluster.changelog, partitions, settings)

    async def create(self, name: str, partitions: int, settings: Mapping[str, object] = {}) -> Topic:
        """A topic that exists is left as it is."""
        while not (topic := (await self.describe(name)).get(name)):
            new = NewTopic(name, partitions, 1, topic_configs={k: str(v) for k, v in settings.items()})
            new.replication_factor = self.cluster.settings.replication_factor or -1  # The cluster's default.
            [(_, code, reason)] = (await self.admin.create_topics([new])).topic_errors
            if code and code != errors.TopicAlreadyExistsError.errno:
                error = errors.for_code(code)(name)
                raise_if_lasting(error)
                # While a cluster starts, it has too few brokers for its own replication factor.
                early = code == errors.InvalidReplicationFactorError.errno and new.replication_factor < 0
                raise error if error.retriable or early else UserError(f"Cannot create {name}: {reason}")
            await asyncio.sleep(0.05)
        return topic

    async def grow(self, name: str, partitions: int) -> None:
        await self.admin.create_partitions({name: NewPartitions(partitions)})

    async def has_workers(self) -> bool:
        try:
            [response] = await self.admin.describe_consumer_groups([self.cluster.prefix])
        except errors.CoordinatorNotAvailableError:  # No group has been in this cluster yet.
            return False
        return any(group["members"] for group in response.to_object()["groups"])

    async def settings(self, name: str) -> dict[str, str]:
        [response] = await self.admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
        [(code, _, _, _, entries)] = response.resources
        if code:
            raise errors.for_code(code)(name)
        return {key: value for key, value, *_ in entries}


@asynccontextmanager
async def open_topics(cluster: Cluster) -> AsyncIterator[Topics]:
    await cluster.reach()
    admin = AIOKafkaAdminClient(**cluster.options, request_timeout_ms=10_000, metadata_max_age_ms=10_000)
    try:
        await admin.start()
        yield Topics(cluster, admin)
    finally:
        await admin.close()
