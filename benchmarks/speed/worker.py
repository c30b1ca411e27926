"""A Kafka worker beside the stock agent: pace, start-up, latency, and what more workers cost."""

import argparse
import asyncio
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import orjson

from benchmarks.speed.rig import answered, cpu_seconds, lengthened, open_rig, watch
from facetstream.sources.events import events_of
from facetstream.streams.cluster import run
from facetstream.streams.reading import open_reader
from facetstream.streams.writing import open_writer, partition_for


def backlog(rig, kind, events) -> float:
    """Work off a backlog from a cold start. The pace counts from the first answer."""
    cluster, answers = rig.topics(events), len(events) if kind == "stock" else answered(events)
    started = time.monotonic()
    with rig.agent(kind, cluster) as process:
        samples = watch(cluster, [process], answers)
        resident = process.memory_info().rss
    first = next(sample for sample in samples if sample[1])
    seconds, written, cpu = np.subtract(samples[-1], first)
    handled = written * len(events) / answers
    print(
        f"{kind:>6}: {handled / seconds:8,.0f} events/s, {cpu / handled * 1e6:5.1f} µs of CPU each,"
        f" first answer after {first[0] - started:.1f} s, {resident / 2**20:,.0f} MiB resident"
    )
    return handled / seconds


async def paced(cluster, events, rate) -> np.ndarray:
    """Milliseconds from when each event was due to be sent until its answer was read."""
    due, latencies, batch = {}, [], events_of(events)
    messages = [
        (event.session_id.encode(), event.model_dump_json(exclude_none=True).encode()) for event in batch
    ]

    async def listen(reader):
        async for records in reader.forever():
            now = time.monotonic()
            for record in records:
                start = record.value.index(b'"event_id":') + 11
                latencies.append(
                    now - due[orjson.loads(record.value[start : record.value.index(b",", start)])]
                )
            if len(latencies) >= answered(events):
                return

    async with (
        open_reader(cluster, cluster.recommendations, range(4)) as reader,
        open_writer(cluster) as writer,
    ):
        await reader.skip_to_end()
        listening, started, sent = asyncio.create_task(listen(reader)), time.monotonic() + 0.5, 0
        while sent < len(batch):
            await asyncio.sleep(max(0.001, started + sent / rate - time.monotonic()))
            parcels = defaultdict(list)
            while sent < len(batch) and started + sent / rate <= time.monotonic():
                due[batch[sent].event_id] = started + sent / rate
                parcels[cluster.events, partition_for(messages[sent][0], 4)].append(messages[sent])
                sent += 1
            await writer.write_all(parcels)
        await asyncio.wait_for(listening, 120)
    return np.array(latencies) * 1000


def latency(rig, log, rate, seconds):
    # The first part only warms the broker's code for small batches.
    parts = {
        "": (rate, int(rate * 10)),
        f"{rate:,.0f} events/s": (rate, int(rate * seconds)),
        "lone events": (20, 200),
    }
    events, at = lengthened(log, 10 + sum(count for _, count in parts.values())), 10
    cluster = rig.topics(events.head(at))
    with rig.agent("worker", cluster) as process:
        watch(cluster, [process], answered(events.head(at)))
        for name, (pace, count) in parts.items():
            p50, p99 = np.percentile(run(paced(cluster, events.slice(at, count), pace)), [50, 99])
            at += count
            if name:
                print(f"event to answer, {name}: median {p50:.1f} ms, p99 {p99:.1f} ms")


def sharing(rig, events, count):
    """All the workers are ready before the backlog comes, and share the one core."""
    cluster = rig.topics()
    with ExitStack() as stack:
        workers = [stack.enter_context(rig.agent("worker", cluster)) for _ in range(count)]
        idle = 0
        while idle < 8:
            before = cpu_seconds(workers)
            time.sleep(1)
            idle = idle + 1 if cpu_seconds(workers) - before < 0.2 else 0
        before = cpu_seconds(workers)
        rig.publish(cluster, events)
        cpu = watch(cluster, workers, answered(events))[-1][2] - before
        memory = [worker.memory_full_info() for worker in workers]
    resident, own = (np.mean([getattr(each, part) for each in memory]) / 2**20 for part in ("rss", "pss"))
    print(
        f"{count} workers: {cpu / len(events) * 1e6:.1f} µs of CPU an event; each has {resident:,.0f} MiB"
        f" resident, or {own:,.0f} with shared pages divided among them"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("log", type=Path, help="sessions that the model was not trained on")
    parser.add_argument("--events", type=int, default=150_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--latency", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--workers", type=int, nargs="*", default=[])
    parser.add_argument("--frozen", action="store_true", help="also time a worker with learning off")
    parser.add_argument("--against", nargs=2, metavar=("PROGRAM", "MODEL"), help="of another release")
    options = parser.parse_args()
    events = lengthened(options.log, options.events)
    with open_rig(options.model) as rig:
        rig.other = options.against
        if options.rounds:
            kinds = ["other" if rig.other else "stock", *["frozen"] * options.frozen, "worker"]
            paces = np.array([[backlog(rig, kind, events) for kind in kinds] for _ in range(options.rounds)])
            stock, worker = np.median(paces, axis=0)[[0, -1]]
            for kind, own in zip(kinds[:-1], paces.T, strict=False):
                ratio, theirs = np.median(paces[:, -1] / own), np.median(own)
                print(f"median: {worker:,.0f} events/s, {ratio:.2f} times {kind}'s {theirs:,.0f}")
            if options.latency:
                latency(rig, options.log, 0.75 * stock, options.latency)
        for count in options.workers:
            sharing(rig, events, count)


if __name__ == "__main__":
    main()
