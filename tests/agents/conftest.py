"""Workers in threads, with a recommender whose answer is the session itself."""

import asyncio
import threading

import orjson
import pytest

from facetstream.agents.worker import Worker
from facetstream.schemas.event import PAGES
from facetstream.schemas.settings.kafka import KafkaSettings
from facetstream.serving.learner import Learner
from facetstream.state.session import DEFAULT_TTL, ITEM
from facetstream.streams.cluster import Cluster, run
from tests.kafka import eventually


class Mirror:
    """Fails on the product `poison`, after it has changed the session, and on everything once `broken`."""

    def __init__(self, ttl):
        self.ttl, self.products, self.broken = ttl, {}, False

    def step_with_lessons(self, events, sessions):
        return [self._answer(event, session) for event, session in zip(events, sessions, strict=True)], []

    def _answer(self, event, session):
        is_new = session.add([event.event_id, event.timestamp, event.type, event.item_id], self.ttl)
        if self.broken or event.item_id == "poison":
            raise ArithmeticError(event.session_id)
        if not is_new or event.type not in PAGES:
            return None
        history = [entry[ITEM] for entry in session.in_time_order()]
        return orjson.dumps(
            {"sequence": session.sequence, "history": history, "known": sorted(self.products)}
        )

    def update_catalog(self, changes):
        if "poison" in changes:
            raise ArithmeticError
        self.products = {id: product for id, product in (self.products | changes).items() if product}


class Running:
    def __init__(self, cluster, state, session_ttl=DEFAULT_TTL, service=None, **options):
        """With a real `service` in place of the mirror, it also learns."""
        self.state, self.service, self.error = state, service or Mirror(session_ttl), None
        options["learner"] = service and Learner.if_enabled(service)
        model = state.with_name("model")
        self.worker = Worker(self.service, cluster, state, model=model, session_ttl=session_ttl, **options)
        self._started = threading.Event()
        self._thread = threading.Thread(target=lambda: run(self._run()), daemon=True)
        self._thread.start()
        self._started.wait()

    async def _run(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        self._started.set()
        try:
            await self.worker.run(self._stop)
        except Exception as error:
            self.error = error

    def ready(self):
        eventually(lambda: self.worker.ready or self.error)
        if self.error:
            raise self.error
        return self

    def lookup(self, session_id):
        return asyncio.run_coroutine_threadsafe(self.worker.lookup(session_id, 60), self._loop).result()

    def failure(self):
        error, self.error = eventually(lambda: self.error), None
        self._thread.join()
        return error

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join(60)
        assert not self._thread.is_alive()
        if self.error:
            raise self.error


@pytest.fixture
def start(cluster, tmp_path):
    """Start a worker on the state folder of that name."""
    started = []

    def start(name="state", *, kafka=None, on=cluster, **options):
        settings = KafkaSettings(**kafka or {})
        started.append(Running(Cluster(on.address, on.prefix, settings), tmp_path / name, **options))
        return started[-1]

    yield start
    for running in started:
        running.stop()
