"""python -m benchmarks.http_server --model MODEL --events LOG

Each server is kept to one core. Two workers share that core, and only the first is asked.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, cycle
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

import numpy as np
import orjson
import polars as pl
import psutil
import uvloop

from benchmarks.http_server.load import drive
from benchmarks.speed.rig import FACETSTREAM, OTHER_CORES, WORKER_CORE, answered, cpu_seconds, open_rig, watch
from facetstream.sources.events import read_events
from facetstream.streams.broker import free_port

# The steady paces at which latency is measured.
POSTS_A_SECOND, READS_A_SECOND = 1000, 250


def posts(log: pl.DataFrame):
    """The log over and over, each time as new sessions."""
    for copy in count():
        for row in log.with_columns(pl.col("session_id") + f"-{copy}").iter_rows(named=True):
            body = orjson.dumps({name: value for name, value in row.items() if value is not None})
            yield b"POST /events HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n%b" % (
                len(body),
                body,
            )


def reads(log: pl.DataFrame):
    for session_id in cycle(log.filter(type="view")["session_id"].unique(maintain_order=True)):
        path = f"/sessions/{quote(session_id, '')}/recommendation"
        yield f"GET {path} HTTP/1.1\r\nhost: localhost\r\n\r\n".encode()


def wait_until_ready(port: int):
    for _ in range(1200):
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/readyz"):
            return
        time.sleep(0.1)
    sys.exit("The server did not get ready.")


@contextmanager
def pinned(*command):
    process = psutil.Popen(["taskset", "-c", str(WORKER_CORE), *map(str, command)])
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def measure(
    name: str, port: int, processes, requests, seconds: float, steady: int, yardstick: float | None = None
) -> float:
    def timed(rate):
        cpu, started = cpu_seconds(processes), time.perf_counter()
        latencies = uvloop.run(drive(port, requests, seconds, rate))
        pace = len(latencies) / (time.perf_counter() - started)
        return latencies, pace, (cpu_seconds(processes) - cpu) / len(latencies) * 1e6

    wait_until_ready(port)
    uvloop.run(drive(port, requests, 1, None))
    (_, top, top_cpu), (latencies, _, cpu) = timed(None), timed(steady)
    quantiles = " | ".join(f"{value:.1f}" for value in np.quantile(latencies, [0.5, 0.9, 0.99]) * 1000)
    at_most = f"{top:,.0f} | {top / (yardstick or top):.2f} | {top_cpu:.0f}"
    print(f"| {name} | {at_most} | {steady:,} | {quantiles} | {cpu:.0f} |", flush=True)
    return top


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--events", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--no-kafka", action="store_true")
    given = parser.parse_args()
    log = read_events([given.events]).frame.head(50_000)
    os.sched_setaffinity(0, OTHER_CORES or [WORKER_CORE])
    os.environ["FACETSTREAM_WEB__RATE"] = "1000000"

    print("| | Most a second | Ratio | CPU µs | Steady pace | p50 ms | p90 | p99 | CPU µs |")
    print("| --- " * 9 + "|")
    with pinned(sys.executable, "-P", Path(__file__).with_name("empty.py"), port := free_port()) as server:
        empty = measure("FastAPI's empty handler", port, [server], posts(log), given.seconds, POSTS_A_SECOND)
    with tempfile.TemporaryDirectory() as state:
        options = "--model", given.model, "--state", state, "--http", f"127.0.0.1:{port}"
        with pinned(FACETSTREAM, "serve", *options) as server:
            measure("`serve`, POST", port, [server], posts(log), given.seconds, POSTS_A_SECOND, empty)
    if given.no_kafka:
        return
    with open_rig(given.model) as rig, ExitStack() as stack:
        cluster, workers = rig.topics(log), []
        for name, own_port in ("One worker, GET", port), ("Two workers, GET", free_port()):
            os.environ["FACETSTREAM_HTTP"] = f"127.0.0.1:{own_port}"
            workers.append(stack.enter_context(rig.agent("worker", cluster)))
            wait_until_ready(own_port)
            watch(cluster, workers, answered(log) * 0.9)
            time.sleep(3)  # For the rest of the log.
            measure(name, port, workers, reads(log), given.seconds, READS_A_SECOND, empty)


main()
