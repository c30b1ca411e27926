"""What a process has answered: totals for Prometheus, and the last minute for the dashboard."""

import asyncio
import time
from bisect import bisect_left
from collections import Counter, OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from facetstream.answers.batch import Answers, PageAnswers
from facetstream.schemas.event import PAGES, Event
from facetstream.state.deletion import Deletion

STEP_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1]
_SAMPLES_A_SECOND, _WATCHED = 50, 16_384
_RECENT, _RECENT_SECONDS = 12, 600


@dataclass(slots=True)
class Totals:
    events: int = 0
    answers: int = 0
    views: int = 0
    fallbacks: int = 0
    followed: int = 0
    """Sampled views after which the shopper viewed another product."""
    hits: int = 0
    """Those of them that had offered that product."""


class Activity:
    def __init__(self) -> None:
        self.totals = Totals()
        self.pages = Counter(dict.fromkeys(PAGES.values(), 0))
        """Answers, by their kind of page."""
        self.history = deque([(time.monotonic(), Totals())], maxlen=61)
        """The totals, second by second."""
        self.steps, self.step_seconds = [0] * (len(STEP_BUCKETS) + 1), 0.0
        self._recent: OrderedDict[str, float] = OrderedDict()
        self._watched: OrderedDict[str, tuple[str, list[str]]] = OrderedDict()
        self._stride = self._until_sample = 1

    def see(self, events: Sequence[Event], answers: Answers, seconds: float) -> None:
        """On the hot path: one look-up a view, and real work only for a sample."""
        self.totals.events += len(events)
        self.steps[bisect_left(STEP_BUCKETS, seconds)] += 1
        self.step_seconds += seconds
        for positions, page in answers.parts:
            self.totals.answers += len(positions)
            self.pages[page.page] += len(positions)
            self._see_page([events[position] for position in positions], page)
        self.totals.views = self.pages["product"]

    def _see_page(self, events: list[Event], page: PageAnswers) -> None:
        viewed = page.page == "product"
        for row, (event, pivot) in enumerate(zip(events, page.requests.pivots.tolist(), strict=True)):
            if event.robot:
                continue
            if viewed:
                self.totals.fallbacks += not pivot
                if event.session_id in self._watched:
                    self._judge(event.session_id, page.pivot(row))
            self._until_sample -= 1
            if not self._until_sample:
                if viewed:
                    self._watched[event.session_id] = page.pivot(row), page.alternatives(row)
                self._sampled(event.session_id)

    def recent_sessions(self) -> list[str]:
        since = time.monotonic() - _RECENT_SECONDS
        return [session_id for session_id, at in reversed(self._recent.items()) if at > since]

    def forget(self, deletion: Deletion) -> None:
        for kept in self._watched, self._recent:
            for session_id in list(kept) if deletion.visitor else [deletion.id]:
                if deletion.covers(session_id.encode()):
                    kept.pop(session_id, None)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1)
            self._stride = 1 + (self.totals.answers - self.history[-1][1].answers) // _SAMPLES_A_SECOND
            self._until_sample = min(self._until_sample, self._stride)
            self.history.append((time.monotonic(), replace(self.totals)))

    def _sampled(self, session_id: str) -> None:
        self._until_sample = self._stride
        self._recent[session_id] = time.monotonic()
        self._recent.move_to_end(session_id)
        for kept, most in (self._watched, _WATCHED), (self._recent, _RECENT):
            if len(kept) > most:
                kept.popitem(last=False)

    def _judge(self, session_id: str, item_id: str) -> None:
        pivot, offered = self._watched.pop(session_id)
        if item_id != pivot:
            self.totals.followed += 1
            self.totals.hits += item_id in offered
