"""One running worker or server, as HTTP sees it."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from fastapi import HTTPException

from facetstream.recommender import PastEvent
from facetstream.schemas.dead_letter import Kind
from facetstream.schemas.event import Page
from facetstream.schemas.markets import locale_name, market_name
from facetstream.schemas.text import required_id
from facetstream.serving.batching import Batcher
from facetstream.serving.learner import Learner
from facetstream.serving.reloading import Reloader
from facetstream.serving.service import Service
from facetstream.state.deletion import Deletion
from facetstream.state.session import Session
from facetstream.web.activity import Activity


class Engine(Protocol):
    """What owns the sessions: a Kafka worker, or the embedded server."""

    on_deleted: list[Callable[[Deletion], None]]
    learner: Learner | None

    @property
    def ready(self) -> bool: ...
    @property
    def lag(self) -> int: ...
    @property
    def dead_letters(self) -> Counter[Kind]: ...
    async def lookup(self, session_id: str) -> Session | None: ...
    async def delete(self, deletion: Deletion) -> tuple[bool, bool]:
        """Whether anything had that id, and whether some worker has yet to carry it out."""


def id_in(text: str) -> str:
    """As an event with that id is stored."""
    try:
        return required_id(text)
    except ValueError as error:
        raise HTTPException(404, f"The id {error}.") from None


class Node:
    def __init__(self, engine: Engine, service: Service, reloader: Reloader, state: Path) -> None:
        self.engine, self.service, self.reloader, self.state = engine, service, reloader, state
        self.activity = Activity()
        service.on_step.append(self.activity.see)
        engine.on_deleted.append(self.activity.forget)
        self._reads = Batcher(self._answer_again)

    async def latest(
        self, session_id: str, page: Page, market: str | None = None, locale: str | None = None
    ) -> bytes | None:
        """What that page would show now. A shopper's first page may be the home page, before any event."""
        session = await self.session(session_id, or_new=page == "home")
        if not (
            past := PastEvent.for_page(
                session_id, session, page, market=market_name(market), locale=locale_name(locale)
            )
        ):
            raise HTTPException(404, f"The session has no {'view' if page == 'product' else 'search'}.")
        return await self._reads.ask(past)

    def _answer_again(self, reads: list[PastEvent]) -> list[bytes | None]:
        return self.service.arms.answer_again(reads).json()

    async def session(self, session_id: str, *, or_new: bool = False) -> Session:
        try:
            session = await self.engine.lookup(session_id)
        except TimeoutError:
            # Not 404: it may well exist.
            raise HTTPException(503, "The session's worker is not ready.", {"retry-after": "1"}) from None
        if not (session or or_new):
            raise HTTPException(404, "No such session.")
        return session or Session()
