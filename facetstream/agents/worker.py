"""The worker: its agents, what runs beside them, and the handle that an HTTP server holds on it."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import Protocol

from aiokafka.errors import KafkaError

from facetstream.agents.intake import Intake
from facetstream.agents.recommend import OnDelivered, Recommend
from facetstream.counts.lessons import Lessons
from facetstream.schemas.dead_letter import Kind
from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.serving.learner import Learner
from facetstream.sources.messages import MessageReader
from facetstream.state.deletion import Deletion
from facetstream.state.folder import StateFolder
from facetstream.state.inspection import products_of
from facetstream.state.products import ProductFile
from facetstream.state.session import DEFAULT_TTL, Session
from facetstream.streams.catalog import CatalogFollower, trained_page
from facetstream.streams.cluster import Cluster
from facetstream.streams.dead_letters import DeadLetters
from facetstream.streams.deleting import Deleted, delete
from facetstream.streams.fetching import FetchedRecords
from facetstream.streams.layout import create_topics
from facetstream.streams.lessons import LessonsFollower
from facetstream.streams.lookups import Answer, Lookups, Question, open_lookups
from facetstream.streams.member import GroupMember, Prepare, Step
from facetstream.streams.outage import Outage
from facetstream.streams.ownership import PartitionOwnership
from facetstream.streams.reading import open_reader
from facetstream.streams.registry import SchemaRegistry
from facetstream.streams.tasks import first_of
from facetstream.streams.topics import Topics, open_topics

log = logging.getLogger(__name__)


class Recommender(Protocol):
    def step_with_lessons(
        self, events: Sequence[Event], sessions: Sequence[Session]
    ) -> tuple[list[bytes | None], list[Lessons]]: ...
    def update_catalog(self, changes: Mapping[str, Product | None]) -> None: ...


class Worker:
    """Everything here runs in, and must be used from, the event loop that awaits `run`."""

    def __init__(
        self,
        service: Recommender,
        cluster: Cluster,
        state: Path,
        *,
        model: Path,
        session_ttl: int = DEFAULT_TTL,
        source: str | None = None,
        attributes: AttributeSettings | None = None,
        reader: MessageReader | None = None,
        learner: Learner | None = None,
    ) -> None:
        """Without a `learner`, it leaves the lessons topic alone."""
        self._service, self._cluster, self._folder, self._model = service, cluster, StateFolder(state), model
        self._ttl, self._source = session_ttl, source
        self._dead_letters, self._outage = DeadLetters(cluster), Outage()
        self._attributes = attributes or AttributeSettings()
        self._intake = Intake(reader or MessageReader(), SchemaRegistry(cluster.settings), self._dead_letters)
        self.learner = learner
        self._lessons: LessonsFollower | None = None
        self._member: GroupMember | None = None
        self._lookups: Lookups | None = None
        self.on_delivered: list[OnDelivered] = []
        """Each is called with a batch's events and answers, once both answers and sessions are in Kafka."""
        self.on_deleted: list[Callable[[Deletion], None]] = []
        self._deleting = asyncio.Semaphore(8)

    @property
    def _ownership(self) -> PartitionOwnership | None:
        return self._member.ownership if self._member else None

    @property
    def ready(self) -> bool:
        """False while it starts, restores, rebalances or waits for Kafka or its Schema Registry."""
        waiting = self._outage.ongoing or self._intake.registry_outage.ongoing
        return self._ownership is not None and not waiting

    @property
    def lag(self) -> int:
        """Messages that wait in this worker's partitions."""
        return self._ownership.lag if self._ownership else 0

    @property
    def dead_letters(self) -> Counter[Kind]:
        """Since it started."""
        return self._dead_letters.counts

    async def lookup(self, session_id: str, seconds: float = 5) -> Session | None:
        """A copy of any session, whoever owns it. Raises `TimeoutError` while that cannot be known."""
        if self._member and (ownership := self._ownership):
            session = self._member.find(session_id)
            if (
                session
                or len(ownership.partitions) == ownership.layout.topics[self._cluster.events].partitions
            ):
                return session
        if not self._lookups:
            raise TimeoutError("The worker is waiting for Kafka.")
        answer = await self._lookups.ask(Question(session_id=session_id), seconds)
        return Session(answer.sequence, answer.entries) if answer else None

    async def delete(self, deletion: Deletion) -> Deleted:
        """Whoever owns it. Raises `TimeoutError` while Kafka cannot be asked."""
        if not self._member or self._outage.ongoing:
            raise TimeoutError("The worker is waiting for Kafka.")
        try:
            async with asyncio.timeout(60), self._deleting:
                return await delete(self._cluster, deletion)
        except (KafkaError, UserError) as error:
            log.warning("A request to delete failed: %r", error)
            raise TimeoutError from None

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. It then finishes what it has begun, and leaves the group."""
        async with AsyncExitStack() as resources:
            self._folder.adopt(self._cluster.address, self._cluster.prefix, self._model)
            resources.callback(self._folder.unlock)
            overlay = resources.enter_context(closing(ProductFile(self._folder.path, writable=True)))
            catalog = CatalogFollower(self._service.update_catalog, overlay)
            caught_up = asyncio.Event()

            async def start() -> None:
                topics = await self._outage.outlast(
                    lambda: resources.enter_async_context(open_topics(self._cluster))
                )
                await self._outage.outlast(lambda: create_topics(topics, self._source, self._ttl))
                if self.learner:
                    self._lessons = LessonsFollower(self.learner, topics)
                    await self._outage.outlast(self._lessons.prepare)
                self._member = self._join(topics)

            async def serve(member: GroupMember) -> None:
                await first_of(caught_up.wait(), stop.wait())
                if not stop.is_set():
                    await member.run(stop)

            async def learn(lessons: LessonsFollower) -> None:
                await caught_up.wait()  # A lesson counts only for products that the catalogue has.
                await lessons.follow()

            await first_of(start(), stop.wait())
            if self._member:
                await first_of(
                    serve(self._member),
                    self._outage.outlast(lambda: self._follow_catalog(catalog, caught_up)),
                    self._outage.outlast(self._answer_lookups),
                    self._report_bad_products(catalog),
                    *([learn(self._lessons)] if self._lessons else []),
                )

    def _join(self, topics: Topics) -> GroupMember:
        member = GroupMember(topics, self._folder, self._outage, self._source, self._ttl)

        def add_agent(name: str, topic: str, step: Step, prepare: Prepare | None = None) -> None:
            @member.app.agent(member.app.fetches_of(topic), name=name)
            async def agent(fetches: AsyncIterable[FetchedRecords]) -> None:
                async for fetched in fetches:
                    await member.process(fetched, step, prepare)

        add_agent(
            "recommend",
            self._cluster.events,
            Recommend(
                self._service.step_with_lessons,
                self._dead_letters,
                self.on_delivered,
                self.on_deleted,
                self.learner,
            ),
        )
        if self._source:
            add_agent("intake", self._source, self._intake, self._intake.load_schemas)
        return member

    async def _follow_catalog(self, catalog: CatalogFollower, caught_up: asyncio.Event) -> None:
        async with open_reader(self._cluster, self._cluster.catalog) as reader:
            async for run in reader.until_end():
                catalog.apply(run)
            caught_up.set()
            async for run in reader.forever():
                catalog.apply(run)

    async def _report_bad_products(self, catalog: CatalogFollower) -> None:
        """Every worker reads them at every start. The owner of partition 0 reports those that are new."""
        while True:
            await asyncio.sleep(0.5)
            if (ownership := self._ownership) and ownership.fetcher.open and 0 in ownership.partitions:
                marks = ownership.partitions[0].position.marks
                while catalog.rejected:
                    record, error = catalog.rejected.popleft()
                    source = f"{ownership.layout.topics[record.topic].id}:{record.partition}"
                    if record.offset > marks.get(source, -1):
                        marks[source] = record.offset
                        ownership.outbox.put(
                            self._cluster.dead_letters, 0, [self._dead_letters.letter(record, error)]
                        )
                        ownership.save_soon(0)

    async def _answer_lookups(self) -> None:
        try:
            async with open_lookups(self._cluster) as self._lookups:
                await self._lookups.listen(self._answer)
        finally:
            self._lookups = None

    def _answer(self, question: Question) -> Answer | None:
        if not (self._member and (ownership := self._ownership) and ownership.partitions):
            return None
        partitions = ownership.layout.topics[self._cluster.events].partitions
        answer = Answer(id=question.id, partitions=list(ownership.partitions), of=partitions)
        try:
            if question.trained_after is None:
                session = self._member.find(question.session_id) or Session()
                answer.sequence, answer.entries = session.sequence, session.entries
                if question.with_products:
                    answer.products = products_of(session, [self._folder.path, self._model])
            elif 0 in ownership.partitions:
                answer.trained = trained_page(self._model, question.trained_after, question.product_id)
                answer.trained.attributes = self._attributes.over(answer.trained.attributes)
        except (TimeoutError, UserError):
            return None
        return answer
