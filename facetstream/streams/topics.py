"""Finding and creating topics."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.serving import LearningSettings
from facetstream.state.session import DAY, DEFAULT_TTL
from facetstream.streams import aiokafka_internals
from facetstream.streams.aiokafka_internals import Topic
from facetstream.streams.cluster import Cluster, raise_if_lasting

log = logging.getLogger(__name__)

_COMPACTED = {"cleanup.policy": "compact"}


def _at_least(milliseconds: int) -> list[int]:
    """That time, and then the longer ones that a managed broker may have as its minimum."""
    floors = 600_000, DAY // 24, DAY // 6, DAY // 4, DAY, 7 * DAY
    return [milliseconds, *(floor for floor in floors if floor > milliseconds)]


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
        """One of our topics other than the changelog and the lessons, created if it is missing."""
        cluster = self.cluster
        if name == cluster.catalog:
            # The model still holds a deleted product, so its tombstone has to stay.
            kept = [days * DAY for days in (36_500, 700, 365, 30, 7)]
            return await self.create(name, 1, _COMPACTED, {"delete.retention.ms": kept})
        if name == cluster.lookups:
            brief = _at_least(60_000)
            return await self.create(name, 1, wishes={"retention.ms": brief, "segment.ms": brief})
        return await self.create(name, 1 if name == cluster.dead_letters else cluster.settings.partitions)

    async def ensure_changelog(self, partitions: int, ttl: int = DEFAULT_TTL) -> Topic:
        delay = _at_least(min(DAY, max(ttl, 10_000)))
        wishes = {"segment.bytes": [64 << 20], "max.compaction.lag.ms": delay, "delete.retention.ms": delay}
        return await self.create(self.cluster.changelog, partitions, _COMPACTED, wishes)

    async def ensure_lessons(self, settings: LearningSettings) -> Topic:
        """Kafka removes whole segments, so these are small beside what is kept."""
        size = settings.kept_megabytes << 20
        segment = min(max(size // 16, 1 << 20), 64 << 20)
        wishes = {
            "retention.ms": [settings.kept_days * DAY],
            "retention.bytes": [size],
            "segment.bytes": [segment, 64 << 20],
            "segment.ms": _at_least(DAY),
        }
        return await self.create(self.cluster.lessons, 1, {"cleanup.policy": "delete"}, wishes)

    async def create(
        self,
        name: str,
        partitions: int,
        needs: Mapping[str, object] = {},
        wishes: Mapping[str, Sequence[int]] = {},
    ) -> Topic:
        """A topic that exists is left as it is. Each wish gets its first value that the broker allows."""
        best = {key: values[0] for key, values in wishes.items()}
        refusal = partial(self._try_to_create, name, partitions)
        while not (topic := (await self.describe(name)).get(name)):
            if await refusal({**needs, **best}):
                allowed = {}
                for key, values in wishes.items():
                    for value in values:
                        if not await refusal({**needs, key: value}, trial=True):
                            allowed[key] = value
                            break
                # A broker may pass in a trial what it then refuses.
                if await refusal({**needs, **allowed}):
                    allowed = {}
                    if reason := await refusal(needs):
                        raise UserError(f"Cannot create {name}: {reason}")
                changed = [f"{k}={allowed.get(k, 'default')}" for k in best if allowed.get(k) != best[k]]
                log.warning(
                    "The broker limits topic settings, so %s has %s. docs/kafka.md says what that changes.",
                    *(name, ", ".join(changed)),
                )
            await asyncio.sleep(0.05)
        return topic

    async def _try_to_create(
        self, name: str, partitions: int, settings: Mapping[str, object], *, trial: bool = False
    ) -> str | None:
        """The broker's reason, if it refuses."""
        new = NewTopic(name, partitions, 1, topic_configs={k: str(v) for k, v in settings.items()})
        new.replication_factor = self.cluster.settings.replication_factor or -1  # The cluster's default.
        [(_, code, reason)] = (await self.admin.create_topics([new], validate_only=trial)).topic_errors
        if code in (0, errors.TopicAlreadyExistsError.errno):
            return None
        error = errors.for_code(code)(name)
        raise_if_lasting(error)
        # While a cluster starts, it has too few brokers for its own replication factor.
        early = code == errors.InvalidReplicationFactorError.errno and new.replication_factor < 0
        if error.retriable or early:
            raise error
        return str(reason or error)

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
        return {key: value for key, value, *_ in entries if value is not None}


@asynccontextmanager
async def open_topics(cluster: Cluster) -> AsyncIterator[Topics]:
    await cluster.reach()
    admin = AIOKafkaAdminClient(**cluster.options, request_timeout_ms=10_000, metadata_max_age_ms=10_000)
    aiokafka_internals.send_again_when_closed(aiokafka_internals.client_of(admin))
    try:
        await admin.start()
        yield Topics(cluster, admin)
    finally:
        await admin.close()
