"""What a process has answered: totals for Prometheus, and the last minute for the dashboard."""

import asyncio
import re
import time
from bisect import bisect_left
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import orjson

from facetstream.schemas.event import Event
from facetstream.serving.service import Service
from facetstream.state.deletion import Deletion

STEP_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1]
_SAMPLES_A_SECOND, _WATCHED = 50, 16_384
_RECENT, _RECENT_SECONDS = 12, 600
_OFFERED = re.compile(rb'\{"item_id":("(?:[^"\\]|\\.)*")')


@dataclass(slots=True)
class Totals:
    events: int = 0
    answers: int = 0
    fallbacks: int = 0
    followed: int = 0
    """Sampled answers after which the shopper viewed another product."""
    hits: int = 0
    """Those of them that had offered that product."""


class Activity:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.totals = Totals()
        self.history = deque([(time.monotonic(), Totals())], maxlen=61)
        """The totals, second by second."""
        self.steps, self.step_seconds = [0] * (len(STEP_BUCKETS) + 1), 0.0
        self._recent: OrderedDict[str, float] = OrderedDict()
        self._watched: OrderedDict[str, tuple[int, bytes]] = OrderedDict()
        self._stride = self._until_sample = 1

    def see(self, events: Sequence[Event], answers: Sequence[bytes | None], seconds: float) -> None:
        """On the hot path: two look-ups an event, and real work only for a sample."""
        totals, watched, rows = self.totals, self._watched, self._service.recommender.model.catalog.rows
        totals.events += len(events)
        totals.answers += len(answers) - answers.count(None)
        self.steps[bisect_left(STEP_BUCKETS, seconds)] += 1
        self.step_seconds += seconds
        for event, answer in zip(events, answers, strict=True):
            if answer is None or event.type != "view":
                continue
            if not (row := rows.get(event.item_id or "", 0)):
                totals.fallbacks += 1
            if event.session_id in watched:
                self._judge(event.session_id, row)
            self._until_sample -= 1
            if not self._until_sample:
                self._watch(event.session_id, row, answer)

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

    def _watch(self, session_id: str, row: int, answer: bytes) -> None:
        self._until_sample = self._stride
        self._watched[session_id] = row, b"\n".join(_OFFERED.findall(answer))
        self._recent[session_id] = time.monotonic()
        self._recent.move_to_end(session_id)
        for kept, most in (self._watched, _WATCHED), (self._recent, _RECENT):
            if len(kept) > most:
                kept.popitem(last=False)

    def _judge(self, session_id: str, row: int) -> None:
        pivot, offered = self._watched.pop(session_id)
        if row != pivot:
            item_id = self._service.recommender.model.catalog.item_ids[row]
            self.totals.followed += 1
            self.totals.hits += orjson.dumps(item_id) in offered.split(b"\n")
