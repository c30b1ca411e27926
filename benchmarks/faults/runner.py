"""One run: the workers, the paced feed, the faults in turn, and the verdict."""

import asyncio
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, suppress
from itertools import islice
from pathlib import Path
from zlib import crc32

import orjson
from aiokafka.errors import KafkaError

from benchmarks.faults.counts import pairs_of, read_afresh, wrong_counts
from benchmarks.faults.faults import FAULTS
from benchmarks.faults.ledger import Ledger
from benchmarks.faults.process import WorkerProcess
from facetstream.state.inspection import StateReader
from facetstream.streams.cluster import Cluster
from facetstream.streams.sessions import all_sessions
from facetstream.streams.tasks import first_of
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import open_writer

PATIENCE_SECONDS = 120
_SECONDS_A_FAULT = 12


class Run:
    def __init__(
        self,
        folder: Path,
        model: Path,
        log: Path,
        cluster: Cluster,
        *,
        seed=0,
        brokers=(),
        source=False,
        learning=True,
    ):
        """With `source`, the log goes without keys to a topic of its own, and the workers take it in."""
        self.folder, self.cluster, self.brokers, self.chance = folder, cluster, brokers, random.Random(seed)
        self._log, self._source = log, f"{cluster.prefix}.shop" if source else None
        self._arguments = ["--model", str(model), "--broker", cluster.address, "--prefix", cluster.prefix]
        self._arguments += ["--source", self._source] if source else []
        self._arguments += [] if learning else ["--set", "learning.enabled=false"]
        self._model, self.ledger = model, Ledger(log, model, folder, learning)
        self.workers: list[WorkerProcess] = []
        self.problems, self.recoveries, self.outage_lines = [], [], []
        self._faults_left = self._sent = 0

    async def carry_out(self, faults: list[str], workers: int = 2) -> dict:
        self._faults_left = len(faults)
        try:
            async with open_topics(self.cluster) as self._topics:
                await self._topics.ensure(self.cluster.recommendations)
                await self._topics.ensure(self.cluster.events)
                if self._source:
                    await self._topics.create(self._source, 3)
                for number in range(workers):
                    self.start(self.folder / f"worker-{number}")
                await first_of(self._inflict(faults), self._feed(), self.ledger.collect(self.cluster))
            return await self._verdict(faults)
        finally:
            for worker in list(self.workers):
                await self.end(worker, signal.SIGKILL)

    async def _inflict(self, faults):
        for number, name in enumerate(faults, 1):
            await self.settle()
            print(f"{number}/{len(faults)} {name}, after {self._sent:,} events", file=sys.stderr)
            await FAULTS[name](self)
            await self.settle()
            self._faults_left -= 1
        missing = None
        while self.ledger.missing not in (0, missing):
            missing = self.ledger.missing
            with suppress(TimeoutError):
                await self.until(lambda: not self.ledger.missing, "the last answers", 30)
        # The log may end in events that have no answer.
        await self.until(lambda: self._sent < 0, "the feed")
        await asyncio.sleep(2)

    async def _feed(self):
        """Paced so that the log lasts as long as the faults."""
        topic, partitions = (
            (self._source, 3) if self._source else (self.cluster.events, self.cluster.settings.partitions)
        )
        with self._log.open("rb") as log:
            self._total = sum(1 for _ in log)
            log.seek(0)
            async with open_writer(self.cluster) as writer:
                while left := self._total - self._sent:
                    share = (
                        left / (self._faults_left * _SECONDS_A_FAULT + 10) * 0.05
                        if self._faults_left
                        else 2000
                    )
                    parcels = defaultdict(list)
                    for line in islice(log, max(1, round(share))):
                        key = orjson.loads(line)["session_id"].encode()
                        parcels[topic, crc32(key) % partitions].append((None if self._source else key, line))
                        self._sent += 1
                    await writer.write_all(parcels)
                    await asyncio.sleep(0.05)
        self._sent = -1
        await asyncio.Future()

    async def _verdict(self, faults) -> dict:
        # Read beside the running workers, since each removes what it hands over and holds what it takes.
        local = [one for worker in self.workers for one in StateReader(worker.state).sessions()]
        ledger = self.ledger
        return {
            "events": self._total,
            "answers": ledger.expected,
            "sessions": len(ledger.sessions),
            "faults": dict(Counter(faults)),
            "lost": ledger.missing,
            "wrong": ledger.wrong,
            "repeated": ledger.repeated,
            "wrong in changelog": ledger.wrong_sessions(await all_sessions(self.cluster)),
            "wrong in RocksDB": ledger.wrong_sessions(local),
            **await self._verdict_on_counts(),
            "seconds from kill to served": sorted(round(seconds, 1) for seconds in self.recoveries),
            "warnings per worker and broker outage": dict(Counter(map(str, self.outage_lines))),
            "problems": self.problems,
        }

    async def _verdict_on_counts(self) -> dict:
        if not (expected := self.ledger.counter):
            return {}
        found = (await read_afresh(self.cluster, self._model)).recommender.counter
        self.expect(expected.learned > 0, "the log teaches nothing: is it older than the model's?")
        self.expect(found.learned == expected.learned, f"the topic gives {found.learned:,} lessons")
        return {
            "lessons": expected.learned,
            "pairs": len(pairs_of(expected.counts)),
            "wrong counts": wrong_counts(found.counts, expected.counts),
        }

    def start(self, state: Path) -> WorkerProcess:
        self.workers.append(WorkerProcess(state, self._arguments))
        return self.workers[-1]

    async def end(self, worker: WorkerProcess, how: signal.Signals) -> int:
        self.workers.remove(worker)
        status = await asyncio.to_thread(worker.end, how)
        with (self.folder / "workers.log").open("a") as log:
            log.write(f"--- {worker.state.name}, status {status}\n{worker.log}")
        self.expect("Traceback" not in worker.log, f"a worker printed a traceback:\n{worker.log}")
        return status

    def busy_worker(self) -> WorkerProcess:
        return self.chance.choice([worker for worker in self.workers if worker.partitions])

    def expect(self, condition: bool, problem: str):
        if not condition:
            print(f"Problem: {problem}", file=sys.stderr)
            self.problems.append(problem)

    async def until(self, condition, what: str, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                logs = (f"--- exit status {one.process.poll()}\n{one.log}" for one in self.workers)
                raise TimeoutError("\n".join([f"Gave up waiting for {what}.", *logs]))
            await asyncio.sleep(0.05)

    async def until_served(self, since: float):
        partitions = range(self.cluster.settings.partitions)
        served = self.ledger.served_at
        await self.until(
            lambda: all(served.get(n, 0) > since for n in partitions), "answers on every partition"
        )

    async def settle(self):
        """Until every worker is in the group, and every partition has one owner who answers."""

        def shared():
            for worker in self.workers:
                assert worker.running, f"A worker exited by itself:\n{worker.log}"
            owned = [worker.partitions for worker in self.workers]
            return None not in owned and sum(map(len, owned)) == self.cluster.settings.partitions

        await self.until(shared, "the group")
        await self.until_served(time.time())

    async def until_replicated(self):
        while True:
            with suppress(KafkaError):
                topics = await self._topics.admin.describe_topics()
                if all(len(part["isr"]) == len(self.brokers) for one in topics for part in one["partitions"]):
                    return
            await asyncio.sleep(0.5)

    @asynccontextmanager
    async def without_repeats(self):
        before = self.ledger.repeated
        yield
        await self.settle()
        self.expect(self.ledger.repeated == before, "an orderly change repeated outputs")
