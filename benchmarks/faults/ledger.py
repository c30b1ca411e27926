"""What the embedded replay answers, and what has come from Kafka."""

from collections import Counter
from hashlib import blake2b
from operator import itemgetter
from pathlib import Path

import orjson

from facetstream.schemas.settings import Settings
from facetstream.serving.replay import replay
from facetstream.serving.service import Service
from facetstream.sources.events import stream_events
from facetstream.state.inspection import StateReader
from facetstream.state.store import SessionStore
from facetstream.streams.cluster import Cluster
from facetstream.streams.reading import open_reader

_promised = itemgetter("id", "sequence", "pivot")


class Ledger:
    """A right answer has the replay's `id`, `sequence` and `pivot`, or with learning off, its bytes."""

    def __init__(self, log: Path, model: Path, folder: Path, learning: bool):
        answers, state = folder / "replay.jsonl", folder / "replay-state"
        service = Service(model, Settings(learning={"enabled": learning}), device="cpu")
        with SessionStore(state) as store:
            replay(stream_events([log]), service, store, answers, lasting=False)
        self.counter = service.recommender.counter
        """With what the replay has learned. None with learning off."""
        with answers.open("rb") as lines:
            self._awaited = Counter(map(self._digest, lines))
        answers.unlink()
        self.sessions = dict(StateReader(state).sessions())
        self.expected = self.missing = self._awaited.total()
        self.repeated = self.wrong = 0
        self.served_at: dict[int, float] = {}
        """By partition, when its newest answer that was no repeat was sent."""

    def _digest(self, answer: bytes) -> bytes:
        compared = orjson.dumps(_promised(orjson.loads(answer))) if self.counter else answer.strip()
        return blake2b(compared, digest_size=12).digest()

    async def collect(self, cluster: Cluster):
        async with open_reader(cluster, cluster.recommendations) as reader:
            async for run in reader.forever():
                for record in run:
                    if (digest := self._digest(record.value)) not in self._awaited:
                        self.wrong += 1
                    elif not self._awaited[digest]:
                        self.repeated += 1
                    else:
                        self._awaited[digest] -= 1
                        self.missing -= 1
                        self.served_at[record.partition] = record.timestamp / 1000

    def wrong_sessions(self, found) -> int:
        found = list(found)
        absent = self.sessions.keys() - {id for id, _ in found}
        return len(absent) + sum(self.sessions.get(id) != session for id, session in found)
