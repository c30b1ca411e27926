"""The lessons topic: the journal that all workers write to, and that each of them counts."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterable
from contextlib import AbstractAsyncContextManager, aclosing
from functools import partial

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from facetstream.schemas.errors import UserError
from facetstream.serving.forgetting import Forgotten, Tally
from facetstream.serving.learner import POLL_SECONDS, Learner
from facetstream.state.journal import FORGET, Entry
from facetstream.streams.cluster import Cluster, raise_if_lasting
from facetstream.streams.reading import Reader, open_reader
from facetstream.streams.topics import Topics, open_topics
from facetstream.streams.writing import open_writer

log = logging.getLogger(__name__)

_RECORDS_AT_ONCE = 300


class LessonsFollower:
    """Where Kafka refuses the topic, the worker serves on without it."""

    def __init__(self, learner: Learner, topics: Topics) -> None:
        self._learner, self._topics, self._name = learner, topics, topics.cluster.lessons
        self._topic_id: str | None = None

    async def prepare(self) -> None:
        """Create the topic and try to write to it, since a refusal within a checkpoint stops the worker."""
        try:
            await self._find_topic()
            settings = await self._topics.settings(self._name)
            async with open_writer(self._topics.cluster) as writer:
                await writer.write(self._name, 0, [(b"trial", b"")])
        except (KafkaError, UserError) as error:
            if not self._give_up_if_lasting(error):
                raise
            return
        if "compact" in settings.get("cleanup.policy", ""):
            log.warning("%s loses lessons that restarts need. Set its cleanup.policy to delete.", self._name)
        elif int(settings.get("retention.bytes", -1)) < 0:
            log.warning("%s has no retention.bytes, and every start reads all of it. Set one.", self._name)

    async def follow(self) -> None:
        """For ever. An outage is the group member's to report."""
        while not self._learner.refusal:
            try:
                await self._find_topic()
                async with _open_reader(self._topics.cluster) as reader:
                    while not await self._find_topic():
                        await self._learner.catch_up(partial(_entries, reader, self._name))
                        await asyncio.sleep(POLL_SECONDS)
            except (KafkaError, UserError, TimeoutError) as error:
                if not self._give_up_if_lasting(error):
                    log.debug("Reading the lessons failed.", exc_info=error)
                    await asyncio.sleep(1)
        await asyncio.Future()

    async def _find_topic(self) -> bool:
        """Whether it is another than before."""
        topic = await self._topics.ensure_lessons(self._learner.settings)
        before, self._topic_id = self._topic_id, topic.id
        if changed := before not in (None, topic.id):
            log.warning("%s was recreated, so learning starts afresh.", self._name)
            self._learner.change_journal()
        return changed

    def _give_up_if_lasting(self, error: Exception) -> bool:
        try:
            raise_if_lasting(error)
        except UserError as advice:
            error = advice
        if lasting := isinstance(error, UserError):
            self._learner.refusal = str(error)
            log.warning(
                "The worker serves on, but learns nothing, since it cannot use %s. Allow that topic and "
                "restart, or set learning.enabled=false. %s",
                *(self._name, error),
            )
        return lasting


async def forget(cluster: Cluster, since: int) -> Forgotten:
    async with open_topics(cluster) as topics:
        await topics.require(cluster.lessons, "No worker has learned anything there. Check --prefix.")
    async with open_writer(cluster) as writer:
        await writer.write(cluster.lessons, 0, [(FORGET, b"%d" % since)])
    tally = Tally(since)
    async with aclosing(all_entries(cluster)) as runs:
        async for run in runs:
            tally.add(run)
    return Forgotten(tally.forgotten)


async def all_entries(cluster: Cluster, start: int = 0) -> AsyncGenerator[Iterable[Entry], None]:
    async with _open_reader(cluster) as reader:
        async for run in _entries(reader, cluster.lessons, start):
            yield run


def _open_reader(cluster: Cluster) -> AbstractAsyncContextManager[Reader]:
    return open_reader(cluster, cluster.lessons, [0], most_records=_RECORDS_AT_ONCE)


async def _entries(reader: Reader, topic: str, start: int) -> AsyncGenerator[Iterable[Entry], None]:
    await reader.go_to(TopicPartition(topic, 0), start)
    async for run in reader.until_end():
        yield [Entry(one.offset, one.timestamp, one.key or b"", one.value or b"") for one in run]
