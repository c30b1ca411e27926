"""Where an event's time goes inside the step, in microseconds of CPU."""

import argparse
import gc
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from facetstream.arrays.memory import keep_freed_memory
from facetstream.counts.lessons import Lessons
from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import Session


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("--batch", type=int, default=512)
    parser.add_argument("--frozen", action="store_true", help="with learning off")
    options, spent = parser.parse_args(), Counter()
    recommender = Recommender.load(options.model, Settings(learning={"enabled": not options.frozen}))
    events = events_of(read_events(options.log).frame)

    def answer_all():
        sessions, started = defaultdict(Session), time.thread_time()
        for start in range(0, len(events), options.batch):
            batch = events[start : start + options.batch]
            answers = recommender.step(batch, [sessions[event.session_id] for event in batch])
            answers.json()
            for lessons in answers.lessons:  # As a worker does.
                recommender.counter.learn(Lessons.decode(lessons.encode()))
        return time.thread_time() - started

    def time_calls(owner, name):
        function = getattr(owner, name)

        def call(*arguments, **keywords):
            started, result = time.thread_time(), function(*arguments, **keywords)
            spent[f"{arguments[0]}.onnx" if name == "run" else name] += time.thread_time() - started
            return result

        setattr(owner, name, call)

    keep_freed_memory()
    answer_all()  # Whatever is compiled must be so before it is wrapped.
    time_calls(recommender.model.runtime, "run")
    for module in [one for name, one in sys.modules.items() if name.startswith("facetstream.")]:
        for name in [name for name, value in vars(module).items() if isinstance(value, Dispatcher)]:
            time_calls(module, name)
    gc.disable()
    whole = answer_all()
    for name, seconds in ("the step", whole), ("Python", whole - spent.total()), *spent.most_common():
        print(f"{name:>18} {seconds / len(events) * 1e6:6.1f}")


if __name__ == "__main__":
    main()
