"""Worker processes with a real model. `python -m benchmarks.faults` is the long form."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaConnectionError

from benchmarks.faults.__main__ import FAILURES
from benchmarks.faults.runner import Run
from benchmarks.faults.traffic import traffic, write_log
from facetstream.schemas.event import EventType
from facetstream.state.partition import CLAIM, POSITION
from facetstream.streams import aiokafka_internals, member
from facetstream.streams.broker import LocalBroker
from facetstream.streams.changelog import ChangelogWriter
from facetstream.streams.cluster import Cluster, run
from tests.kafka import QUICK_JAVA, eventually, produce, records, sequences, view


def test_a_short_fault_run_loses_nothing(cluster, shop, model, tmp_path):
    log = write_log(tmp_path / "events.jsonl", traffic(shop.test_events, 4000, seed=1))
    faults = ["kill when half logged", "freeze when delivered", "restart"]
    verdict = run(Run(tmp_path, model, log, cluster, seed=1, source=True).carry_out(faults))
    assert not any(verdict[failure] for failure in FAILURES), verdict
    assert verdict["answers"] > 3000 and verdict["lessons"] > 1500 and verdict["pairs"] > 1000
    assert {json.loads(line)["type"] for line in log.read_bytes().splitlines()} == set(get_args(EventType))


def test_a_worker_waits_for_an_absent_broker_and_says_so_once(start, tmp_path, caplog):
    broker = LocalBroker(tmp_path / "broker", java_options=QUICK_JAVA)
    cluster = Cluster(broker.address)

    def warnings():
        return [record for record in caplog.records if record.levelname != "INFO"]

    running = start(on=cluster)
    eventually(warnings)
    with broker:
        produce(cluster, [view("a", 1)])
        assert sequences(cluster, 1) == {"a": [1]}
        assert len(warnings()) == 1
    eventually(lambda: not running.worker.ready)
    with broker:
        produce(cluster, [view("a", 2)])
        eventually(lambda: sequences(cluster)["a"][-1] == 2)
        assert len(warnings()) == 2
        running.stop()


def test_a_connection_lost_as_a_restore_ends_keeps_no_worker_out(cluster, start, monkeypatch):
    """aiokafka's `stop` then raises a cancellation that nobody asked for."""
    stop = AIOKafkaConsumer.stop

    async def stop_after_a_failed_fetch(consumer):
        if {place.topic for place in consumer.assignment()} == {cluster.changelog}:
            failed = asyncio.Event()

            async def fail(*_):
                failed.set()
                raise KafkaConnectionError

            consumer._client.send = fail
            await failed.wait()
        await stop(consumer)

    produce(cluster, [view("a", 1)])
    monkeypatch.setattr(AIOKafkaConsumer, "stop", stop_after_a_failed_fetch)
    start().ready()
    assert sequences(cluster, 1) == {"a": [1]}


def test_a_worker_that_serves_nothing_says_so(cluster, start, monkeypatch, caplog):
    first = start().ready()
    monkeypatch.setattr(member, "_SILENT_SECONDS", 0)
    monkeypatch.setattr(member, "take_over", lambda *_: asyncio.Future())
    second = start("other")
    eventually(lambda: caplog.text.count("has served nothing") == 2)
    assert not first.worker.ready and not second.worker.ready


def test_a_frozen_worker_outlives_the_shell_that_started_the_run(tmp_path):
    """The kernel hangs up on a stopped process whose process group loses its shell."""
    runner = f"""
import os, pathlib, signal, time
from benchmarks.faults.process import WorkerProcess
shell, worker = os.getppid(), WorkerProcess(pathlib.Path("{tmp_path}/state"), ["--help"])
worker.process.send_signal(signal.SIGSTOP)
os.waitpid(worker.process.pid, os.WUNTRACED)
os.kill(shell, signal.SIGKILL)
while os.getppid() == shell:
    time.sleep(0.01)
print(worker.end(signal.SIGCONT))
"""
    shell = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], process_group=0)"
    ended = subprocess.run(
        [sys.executable, "-c", shell, runner],
        cwd=Path(__file__).parents[2],
        start_new_session=True,
        capture_output=True,
        text=True,
    )
    assert ended.stdout == "0\n", ended.stderr


def test_an_idle_owner_renews_its_lease(cluster, start, monkeypatch, caplog):
    start().ready()
    monkeypatch.setattr(ChangelogWriter, "needs_renewal", True)
    written = records(cluster, cluster.changelog, 40)
    assert {record.key for record in written} == {CLAIM, POSITION}
    assert "WARNING" not in caplog.text


def test_workers_hand_over_in_transactions_where_epochs_fence_nothing(cluster, start, monkeypatch):
    monkeypatch.setattr(aiokafka_internals, "write_as", lambda *_: None)
    for number in 1, 2:
        produce(cluster, [view("a", number)])
        running = start(f"state-{number}")
        sequences(cluster, number)
        running.stop()
    assert sequences(cluster) == {"a": [1, 2]}
    offsets = [record.offset for record in records(cluster, cluster.changelog) if record.partition == 0]
    assert offsets[:2] == [0, 2], "a commit marker follows each write"
