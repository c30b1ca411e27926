"""The whole product in one process: messages in, answers out, and sessions on the local disk."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress

from facetstream.ranking.requests import entry_of
from facetstream.recommender import PastEvent
from facetstream.schemas.dead_letter import Kind
from facetstream.schemas.errors import UserError
from facetstream.schemas.event import PAGES, Event
from facetstream.serving.batching import Batcher
from facetstream.serving.learner import POLL_SECONDS, Learner
from facetstream.serving.lessons import storing
from facetstream.serving.recorder import Recorder
from facetstream.serving.service import Service
from facetstream.sources.events.visits import session_of
from facetstream.sources.messages import BadRecord, MessageReader, Visits
from facetstream.state.codec import VISIT, decode_visit, encode_visit
from facetstream.state.deletion import Deletion
from facetstream.state.journal import Entry
from facetstream.state.session import Session, identity, now
from facetstream.state.store import SessionStore
from facetstream.state.visit import Visit

log = logging.getLogger(__name__)


class VisitorStore(SessionStore):
    """Also keeps each visitor's current visit, so that a restart does not cut their session in two."""

    def session_of(self, visitor: str, time: int) -> str:
        self._delete_as_requested()
        key = VISIT + visitor.encode()
        [stored] = self._database.get([key])
        visits: Visits = {visitor: decode_visit(stored).times} if stored else {}
        session_id = session_of(visitor, time, visits)
        self._database.write([(key, encode_visit(Visit(visits[visitor]), now()))])
        return session_id


class Embedded:
    """Runs in one event loop."""

    def __init__(
        self, service: Service, store: VisitorStore, reader: MessageReader, recorder: Recorder | None = None
    ) -> None:
        self._recorder = recorder
        self._service, self._store, self._reader = service, store, reader
        self._batches = Batcher(self._answer_messages)
        self.learner = Learner.if_enabled(service)
        self.on_deleted = store.on_deleted
        self.dead_letters = Counter[Kind]()
        """Messages that were refused. Their senders were told why."""

    @property
    def ready(self) -> bool:
        """False from a failure of the store until it works again."""
        return not self._store.failure

    @property
    def lag(self) -> int:
        return len(self._batches.waiting)

    async def lookup(self, session_id: str) -> Session | None:
        session = self._store.load([session_id])[session_id]
        return session if session.sequence else None

    async def delete(self, deletion: Deletion) -> tuple[bool, bool]:
        """Whether anything had that id, and that nothing is pending."""
        await asyncio.sleep(0)  # The events that came before it are stored first.
        return self._store.delete(deletion), False

    async def submit(self, message: bytes) -> bytes | None:
        """The answer to the message's last event that has a page, once its events are stored.

        Raises `BadRecord` for a bad message, and `UserError` when the disk fails.
        """
        visits: Visits = {}
        try:
            events = self._reader.read(message, visits)
        except BadRecord:
            self.dead_letters["invalid"] += 1
            raise
        for visitor in visits:
            session_id = self._store.session_of(visitor, events[0].timestamp)
            for event in events:
                event.session_id = session_id
        try:
            return await self._batches.ask(events)
        except Exception:
            self.dead_letters["failed"] += 1
            raise

    async def look_after_store(self) -> None:
        """Expire and erase sessions, trim the journal, and open the store again after a failure."""
        failing = False
        while True:
            await asyncio.sleep(1)
            try:
                if failed := self._store.failure:
                    self._store.recover()
                self._store.expire(self._service.session_ttl)
                self._store.forget_as_requested()
                if learner := self.learner:
                    self._store.journal.trim(learner.settings.kept_days, learner.settings.kept_megabytes)
                if failed:
                    log.info("The session store works again.")
                failing = False
            except (UserError, OSError) as error:
                if not failing:
                    log.error("%s", self._store.failure or error)
                failing = True

    async def learn(self) -> None:
        """For ever, and only from what is stored, so that a batch that is tried again counts once."""
        while True:
            if self.learner and self.ready:
                with suppress(UserError):  # The store's failure is reported where it is looked after.
                    await self.learner.catch_up(self._entries)
            await asyncio.sleep(POLL_SECONDS)

    async def _entries(self, start: int) -> AsyncGenerator[Iterable[Entry], None]:
        yield self._store.journal.entries(start)

    def _answer_messages(self, messages: list[list[Event]]) -> list[bytes | None]:
        answers = iter(self._answer([event for events in messages for event in events]))
        by_message = [[next(answers) for _ in events] for events in messages]
        return [next(filter(None, reversed(own)), None) for own in by_message]

    def _answer(self, events: list[Event]) -> list[bytes | None]:
        stored = self._store.load(event.session_id for event in events)
        sessions = [stored[event.session_id] for event in events]
        new = self._new_without_a_page(events, sessions) if self._recorder else set()
        answers, lessons = self._service.step_with_lessons(events, sessions)
        first_answers = answers[:]
        for position, (event, session) in enumerate(zip(events, sessions, strict=True)):
            if not answers[position] and event.type in PAGES:
                answers[position] = self._again(event, session)
        changed = {name: session for name, session in stored.items() if session.sequence}
        self._store.save(changed, storing(lessons, self._store.journal))
        if self._recorder:
            taken_in = [event for at, event in enumerate(events) if first_answers[at] or at in new]
            self._recorder.add(taken_in, list(filter(None, first_answers)))
        return answers

    def _new_without_a_page(self, events: list[Event], sessions: list[Session]) -> set[int]:
        """The positions of those that are no repeat. For the others, getting an answer tells that."""
        new: dict[tuple[object, ...], int] = {}
        for position, (event, session) in enumerate(zip(events, sessions, strict=True)):
            if event.type not in PAGES:
                entry = entry_of(event, self._service.recommender.model.catalog)
                if session.position_of(entry) is None:
                    # Two variants in one order are one entry of the session, and each has its amount.
                    key = event.session_id, event.item_id, event.order_id, identity(entry)
                    new.setdefault(key, position)
        return set(new.values())

    def _again(self, event: Event, session: Session) -> bytes | None:
        """A client's retry is answered from the session as it was when the event first came."""
        arm = self._service.arms.of(event.session_id)
        if (position := session.position_of(entry_of(event, arm.model.catalog))) is None:
            return None
        return arm.answer_again([PastEvent(event.session_id, session, position, event)]).json()[0]
