"""The faults. Each does its harm, and returns once it has put back what it took."""

import asyncio
import resource
import shutil
import signal
import time
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks.faults.tripwires import STEPS

FROZEN_SECONDS = 9


async def kill(run, step=None, then=lambda run, state: None):
    worker = run.busy_worker()
    if step:
        worker.arm(step, signal.SIGKILL)
        await run.until(lambda: not worker.running, f"the step '{step}'")
    killed_at = time.time()
    await run.end(worker, signal.SIGKILL)
    then(run, worker.state)
    run.start(worker.state)
    await run.until_served(killed_at + 0.5)
    run.recoveries.append(time.time() - killed_at)


def _wipe(run, state):
    shutil.rmtree(state)


def _corrupt(run, state):
    files = sorted(path for path in state.rglob("*") if path.is_file())
    for path in run.chance.sample(files, len(files) // 3):
        content = path.read_bytes()
        cut = run.chance.randrange(len(content) + 1)
        damaged = [content[:cut], content[:cut] + run.chance.randbytes(64) + content[cut + 64 :], None]
        if (choice := run.chance.choice(damaged)) is None:
            path.unlink()
        else:
            path.write_bytes(choice)


async def freeze(run, step=None):
    """Past the session timeout. After `delivered` it wakes with a write to the changelog in hand."""
    worker = run.busy_worker()
    if step:
        trips = worker.log.count("Tripped")
        worker.arm(step, signal.SIGSTOP)
        await run.until(lambda: worker.log.count("Tripped") > trips, f"the step '{step}'")
    else:
        worker.process.send_signal(signal.SIGSTOP)
    await asyncio.sleep(FROZEN_SECONDS)
    await run.until_served(time.time())
    served = worker.log.count("Serving")
    worker.process.send_signal(signal.SIGCONT)
    await run.until(lambda: worker.log.count("Serving") > served or not worker.running, "the thawed worker")
    assert worker.running, f"The frozen worker ended with status {worker.process.returncode}:\n{worker.log}"


async def full_disk(run):
    """No file may grow, which fails writes as a full disk does and needs no rights to mount one."""
    worker = run.busy_worker()
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (0, 0))
    await run.until(lambda: not worker.running, "the worker with the full disk")
    status = await run.end(worker, signal.SIGKILL)
    run.expect(status == 1 and "Error: The disk" in worker.log, f"a full disk ended with {worker.lines[-1:]}")
    run.start(worker.state)


async def restart(run):
    worker = run.busy_worker()
    async with run.without_repeats():
        run.expect(await run.end(worker, signal.SIGTERM) == 0, "SIGTERM ended with an error")
        await run.until_served(time.time())
        run.start(worker.state)


async def join_and_leave(run):
    async with run.without_repeats():
        worker = run.start(run.folder / "visitor")
        await run.settle()
        run.expect(await run.end(worker, signal.SIGTERM) == 0, "SIGTERM ended with an error")


async def rewind(run):
    cluster, states = run.cluster, [worker.state for worker in run.workers]
    async with run.without_repeats():
        for worker in list(run.workers):
            await run.end(worker, signal.SIGTERM)
        async with AIOKafkaConsumer(
            **cluster.options, group_id=cluster.prefix, enable_auto_commit=False
        ) as operator:
            offsets = {
                TopicPartition(cluster.events, number): 0 for number in range(cluster.settings.partitions)
            }
            operator.assign(list(offsets))
            await operator.commit(offsets)
        for state in states:
            run.start(state)


async def kill_broker(run):
    broker = run.chance.choice(run.brokers)
    before = {worker: worker.log.count("WARNING") for worker in run.workers}
    broker.kill()
    await asyncio.sleep(3)
    if len(run.brokers) > 1:
        await run.until_served(time.time())
    broker.launch()
    await asyncio.to_thread(broker.wait_until_up)
    await run.until_replicated()
    await run.settle()
    run.outage_lines += [worker.log.count("WARNING") - count for worker, count in before.items()]


FAULTS = {
    "kill": kill,
    **{f"kill when {step}": partial(kill, step=step) for step in STEPS},
    "wipe": partial(kill, then=_wipe),
    "corrupt": partial(kill, then=_corrupt),
    "full disk": full_disk,
    "freeze": freeze,
    "freeze when stepped": partial(freeze, step="stepped"),
    "freeze when delivered": partial(freeze, step="delivered"),
    "restart": restart,
    "join and leave": join_and_leave,
    "rewind": rewind,
    "kill broker": kill_broker,
}
