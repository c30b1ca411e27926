"""The command line, with a way to kill or freeze a worker between two steps of a batch.

SIGUSR1 arms it: the file that TRIPWIRE names then holds a step and a signal, such as `delivered SIGKILL`.
With IGNORE_EPOCHS set, no producer gets the id that it chose, which is how a broker without the fence looks.
"""

import os
import signal
import sys
import threading
from pathlib import Path

STEPS = ["fetched", "stepped", "delivered", "half logged", "logged", "stored", "committed"]
_armed: dict[str, signal.Signals] = {}


def _arm(*_):
    step, _, name = Path(os.environ["TRIPWIRE"]).read_text().rpartition(" ")
    _armed[step] = signal.Signals[name]


def _pass(step):
    if step in _armed:
        print(f"Tripped after: {step}", file=sys.stderr, flush=True)
        os.kill(os.getpid(), _armed.pop(step))


def _between(owner, name, before, after):
    original = getattr(owner, name)

    def wired(*args, **options):
        # A restore applies records too, but is no step of a batch.
        watched = options.get("complete", True)
        _pass(before if watched else None)
        result = original(*args, **options)
        _pass(after if watched else None)
        return result

    setattr(owner, name, wired)


def _end_with_the_runner():
    os.read(0, 1)
    os._exit(1)


def main():
    from facetstream.agents.recommend import Recommend
    from facetstream.cli.app import main
    from facetstream.state.partition import POSITION, Partition
    from facetstream.streams import aiokafka_internals
    from facetstream.streams.ownership import PartitionOwnership
    from facetstream.streams.writing import Writer

    write, commit = Writer.write, PartitionOwnership._commit

    async def wired_write(self, topic, partition, messages):
        if messages[-1][0] == POSITION and len(messages) > 2:
            _pass("delivered")
            # As when a checkpoint is too large for one batch.
            if "half logged" in _armed:
                await write(self, topic, partition, messages[: len(messages) // 2])
                _pass("half logged")
                messages = messages[len(messages) // 2 :]
        return await write(self, topic, partition, messages)

    async def wired_commit(self):
        await commit(self)
        _pass("committed")

    Writer.write, PartitionOwnership._commit = wired_write, wired_commit
    _between(Recommend, "__call__", "fetched", "stepped")
    _between(Partition, "apply", "logged", "stored")
    if os.environ.get("IGNORE_EPOCHS"):
        aiokafka_internals.write_as = lambda *_: None
    signal.signal(signal.SIGUSR1, _arm)
    threading.Thread(target=_end_with_the_runner, daemon=True).start()
    main()


if __name__ == "__main__":
    main()
