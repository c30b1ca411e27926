"""Does a worker's memory and disk stay bounded? `python -m benchmarks.soak lifetimes|backlog --help`."""

import asyncio
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import orjson
import typer

from benchmarks.faults.process import WorkerProcess
from facetstream.state.inspection import StateReader
from facetstream.state.products import ProductFile
from facetstream.state.session import now
from facetstream.streams.broker import LocalBroker
from facetstream.streams.cluster import Cluster, run
from facetstream.streams.tasks import first_of
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import open_writer

app = typer.Typer(add_completion=False)
Model = Annotated[Path, typer.Option(help="A model folder.")]
_MIB = 1 << 20


class Rig:
    """Every tenth event is one bot's. The other sessions have nine events each, a thousand at a time."""

    def __init__(self, folder: Path, broker: LocalBroker, model: Path):
        self.folder, self.broker, self.cluster, self.sent = folder, broker, Cluster(broker.address), 0
        self._arguments = ["--model", str(model), "--broker", broker.address]
        with closing(ProductFile(model)) as products:
            self._items = [item_id for item_id, _ in products.items()]

    def worker(self, *arguments: str, state: str = "state") -> WorkerProcess:
        return WorkerProcess(self.folder / state, [*self._arguments, *arguments])

    async def send(self, writer, count: int, kind: str):
        parcels, time = defaultdict(list), now()
        for number in range(self.sent, self.sent + count):
            tens, unit = divmod(number, 10)
            shopper = number // 10_000 * 1000 + (tens * 9 + unit) % 1000
            session_id, partition = ("bot", 0) if unit == 9 else (f"s{shopper}", shopper % 4)
            item_id = self._items[number * 7919 % len(self._items)]
            event = {"event_id": f"e{number}", "session_id": session_id, "timestamp": time, "type": kind}
            value = orjson.dumps(event | {"item_id": item_id})
            parcels[self.cluster.events, partition].append((session_id.encode(), value))
        self.sent += count
        await writer.write_all(parcels)

    async def handled(self, topics) -> int:
        with suppress(Exception):  # The group does not exist until the worker has joined.
            return sum(
                one.offset for one in (await topics.admin.list_consumer_group_offsets("facetstream")).values()
            )
        return 0

    def report(self, label: str, worker: WorkerProcess):
        assert worker.running, worker.log
        changelog = _mib((self.broker.folder / "data").glob(f"{self.cluster.changelog}-*/*.log"))
        memory, state = worker.usage()[1] / _MIB, _mib(worker.state.rglob("*"))
        print(
            f"{label}\tmemory {memory:.0f} MiB\tstate {state:.1f} MiB\tchangelog {changelog:.1f} MiB",
            flush=True,
        )


def _mib(paths: Iterator[Path]) -> float:
    size = 0
    for path in paths:
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size / _MIB


@contextmanager
def _rig(model: Path) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, LocalBroker(Path(folder, "broker")) as broker:
        yield Rig(Path(folder), broker, model)


@app.command()
def lifetimes(model: Model, seconds: int = 30, count: int = 14, rate: int = 2000):
    """A steady load, a tenth of it views, for `count` times a --session-ttl of `seconds`."""

    async def soak(rig: Rig, worker: WorkerProcess):
        async with open_topics(rig.cluster) as topics:
            await topics.ensure(rig.cluster.events)

        async def load():
            began = time.monotonic()
            async with open_writer(rig.cluster) as writer:
                while True:
                    await rig.send(writer, rate // 100, "view")
                    await rig.send(writer, rate * 9 // 100, "purchase")
                    await asyncio.sleep(began + rig.sent / rate - time.monotonic())

        async def watch():
            for lifetime in range(1, count + 1):
                await asyncio.sleep(seconds)
                sessions = sum(1 for _ in StateReader(worker.state).sessions())
                rig.report(f"lifetime {lifetime}\t{rig.sent:,} events\t{sessions:,} sessions", worker)

        await first_of(load(), watch())

    with _rig(model) as rig, rig.worker("--session-ttl", f"{seconds}s") as worker:
        run(soak(rig, worker))


@app.command()
def backlog(model: Model, events: int = 10_000_000, views: int = 100_000):
    """Drain a backlog whose first events are views and whose others need no answer; then restore it."""

    async def fill(rig: Rig):
        async with open_topics(rig.cluster) as topics, open_writer(rig.cluster) as writer:
            await topics.ensure(rig.cluster.events)
            while rig.sent < events:
                await rig.send(
                    writer, min(10_000, events - rig.sent), "view" if rig.sent < views else "purchase"
                )

    async def drain(rig: Rig, worker: WorkerProcess):
        handled = peak = step = 0
        async with open_topics(rig.cluster) as topics:
            while handled < events:
                await asyncio.sleep(1)
                handled, peak = await rig.handled(topics), max(peak, worker.usage()[1])
                if handled >= max(views // 2, step * events // 10) or not worker.running:
                    rig.report(f"{handled:,} handled", worker)
                    step += 1
        print(f"Peak memory {peak / _MIB:.0f} MiB. CPU {worker.usage()[0]:.0f} s.")

    with _rig(model) as rig:
        run(fill(rig))
        with rig.worker() as worker:
            run(drain(rig, worker))
            reader = StateReader(worker.state)
            stored, bot = sum(1 for _ in reader.sessions()), reader.get("bot")
            print(f"{stored:,} sessions. The bot's has counted {bot.sequence:,} events.")
            show = [
                Path(sys.executable).with_name("facetstream"),
                "session",
                "show",
                "s3",
                "--state",
                worker.state,
            ]
            times = _quickest(show), _quickest([sys.executable, "-c", "import pydantic, typer"])
            print("session show {:.0f} ms; importing pydantic and typer {:.0f} ms.".format(*times))
            worker.end(signal.SIGTERM)
        with rig.worker(state="empty") as worker:
            while worker.running and worker.partitions is None:
                time.sleep(0.5)
            print(worker.log, end="")


def _quickest(command: list) -> float:
    times = []
    for _ in range(10):
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    return min(times) * 1000


if __name__ == "__main__":
    app()
