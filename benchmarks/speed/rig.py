"""A broker, a log of any length, and workers kept to one core."""

import asyncio
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl
import psutil

from benchmarks.speed.commands import FACETSTREAM
from facetstream.schemas.event import PAGES
from facetstream.sources.events import events_of, read_events
from facetstream.streams.broker import LocalBroker
from facetstream.streams.cluster import Cluster, run
from facetstream.streams.publishing import publish
from facetstream.streams.reading import open_reader
from facetstream.streams.topics import open_topics

*OTHER_CORES, WORKER_CORE = sorted(os.sched_getaffinity(0))


def lengthened(log: Path, length: int) -> pl.DataFrame:
    """The log over and over, each time as new sessions. No answer is cached, so a copy costs as much."""
    frame = read_events([log]).frame
    copies = (
        frame.with_columns(pl.col("session_id", "event_id") + f"-{copy}")
        for copy in range(length // len(frame) + 1)
    )
    return pl.concat(copies).head(length)


def answered(events: pl.DataFrame) -> int:
    """How many of them get a recommendation."""
    return int(events["type"].is_in(list(PAGES)).sum())


class Rig:
    """The broker and this process keep off the workers' core."""

    def __init__(self, address: str, scratch: Path, model: Path):
        self._address, self._scratch, self._model = address, scratch, model
        self.other: tuple[str, str] | None = None
        """Another release's program, and a model that it trained."""

    def topics(self, backlog: pl.DataFrame | None = None) -> Cluster:
        cluster = Cluster(self._address, f"speed-{secrets.token_hex(3)}")

        async def create():
            async with open_topics(cluster) as topics:
                await topics.ensure(cluster.events)
                await topics.ensure(cluster.recommendations)

        run(create())
        if backlog is not None:
            self.publish(cluster, backlog)
        return cluster

    @staticmethod
    def publish(cluster: Cluster, events: pl.DataFrame):
        publish(map(events_of, events.iter_slices(2000)), cluster)

    @contextmanager
    def agent(self, kind: str, cluster: Cluster):
        """`kind` is `stock`, `worker`, `frozen` for one that does not learn, or `other`."""
        state = tempfile.mkdtemp(dir=self._scratch)
        if kind == "stock":
            command = [
                sys.executable,
                "-P",
                Path(__file__).with_name("stock_agent.py"),
                self._address,
                cluster.prefix,
                state,
            ]
        else:
            program, model = self.other if kind == "other" else (FACETSTREAM, self._model)
            command = [program, "worker", "--model", model, "--broker", self._address]
            command += ["--prefix", cluster.prefix, "--state", state]
            command += ["--set", "learning.enabled=false"] * (kind == "frozen")
        with (self._scratch / "agents.log").open("ab") as log:
            process = psutil.Popen(
                ["taskset", "-c", str(WORKER_CORE), *command], stdout=log, stderr=subprocess.STDOUT
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()


@contextmanager
def open_rig(model: Path):
    os.sched_setaffinity(0, OTHER_CORES or [WORKER_CORE])
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield Rig(stack.enter_context(LocalBroker(scratch / "broker")).address, scratch, model)


def cpu_seconds(processes) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def watch(cluster: Cluster, processes, answers: int) -> list[tuple[float, int, float]]:
    """Samples of the time, the answers so far and the processes' CPU seconds, until there are that many."""

    async def sample():
        samples = []
        async with asyncio.timeout(900), open_reader(cluster, cluster.recommendations, range(4)) as reader:
            reader.consumer.pause(*reader.consumer.assignment())
            while not samples or samples[-1][1] < answers:
                assert all(process.poll() is None for process in processes), "an agent has stopped"
                await asyncio.sleep(0.05)
                count = sum(end for _, end in (await reader.bounds()).values())
                samples.append((time.monotonic(), count, cpu_seconds(processes)))
        return samples

    return run(sample())
