"""`python -m benchmarks.faults --model MODEL --events LOG`. Exits with 1 if anything is lost or wrong."""

import json
import os
import random
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.faults.faults import FAULTS
from benchmarks.faults.runner import Run
from benchmarks.faults.traffic import traffic, write_log
from benchmarks.faults.zookeeper import ZooKeeperBroker
from facetstream.streams.broker import VERSION, LocalBroker, free_port
from facetstream.streams.cluster import Cluster, run

FAILURES = ["lost", "wrong", "wrong in changelog", "wrong in RocksDB", "wrong counts", "problems"]


def main(
    model: Annotated[Path, typer.Option(help="A model folder.")],
    events: Annotated[Path, typer.Option(help="A log of that shop, which is copied to the length wanted.")],
    length: Annotated[int, typer.Option(help="How many events.")] = 500_000,
    faults: int = 108,
    only: Annotated[list[str] | None, typer.Option(help=f"Of: {', '.join(FAULTS)}.")] = None,
    workers: int = 2,
    brokers: Annotated[int, typer.Option(help="Also the replication factor.")] = 1,
    source: Annotated[bool, typer.Option(help="Go through an intake.")] = False,
    kafka: Annotated[str, typer.Option(help="The brokers' version. Kafka 2 runs as one broker.")] = VERSION,
    transactions: Annotated[bool, typer.Option(help="As on a broker that ignores producer epochs.")] = False,
    learning: Annotated[bool, typer.Option(help="Without it, answers are compared byte for byte.")] = True,
    seed: int = 1,
    keep: Annotated[Path | None, typer.Option(help="A new folder for the logs and state.")] = None,
):
    chance, kinds, plan = random.Random(seed), only or list(FAULTS), []
    while len(plan) < faults:
        plan += chance.sample(kinds, len(kinds))
    kind = ZooKeeperBroker if kafka.startswith("2.") else LocalBroker
    if transactions:
        os.environ["IGNORE_EPOCHS"] = "1"
    with ExitStack() as resources:
        folder = keep or Path(resources.enter_context(tempfile.TemporaryDirectory()))
        controllers = [free_port() for _ in range(brokers)]
        nodes = [
            kind(
                folder / f"broker-{n}",
                node=n,
                version=kafka,
                controllers=controllers,
                java_options=["-XX:TieredStopAtLevel=1"],
            )
            for n in range(brokers)
        ]
        for node in nodes:
            resources.callback(node.stop if kind is ZooKeeperBroker else node.kill)
        log = write_log(folder / "events.jsonl", traffic(events, length, seed))
        cluster = Cluster(",".join(node.address for node in nodes))
        trial = Run(folder, model, log, cluster, seed=seed, brokers=nodes, source=source, learning=learning)
        for node in nodes:
            node.launch()
        for node in nodes:
            node.wait_until_up()
        verdict = run(trial.carry_out(plan[:faults], workers))
    print(json.dumps(verdict, indent=2))
    sys.exit(any(verdict.get(failure) for failure in FAILURES))


if __name__ == "__main__":
    typer.run(main)
