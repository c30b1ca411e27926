"""The processor time that recording adds to each of `serve`'s events.

uv run python -m benchmarks.speed.recording FOLDER    # one that `serve --record` wrote
"""

import sys
import time
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from facetstream.schemas.event import PAGES
from facetstream.schemas.settings.web import RecordingSettings
from facetstream.serving.recorder import Recorder
from facetstream.sources.events import events_of, read_events
from facetstream.state.recording import Recording


def main(source: Recording) -> None:
    events = [event for event in events_of(read_events(source.path).frame) if event.type in PAGES]
    answers = [line for file in source.files_in(source.answers) for line in file.read_bytes().splitlines()]
    pairs = list(zip(events, answers, strict=False))
    for size in 1, 32:
        batches = [list(zip(*batch, strict=True)) for batch in batched(pairs, size)] * 5
        with TemporaryDirectory() as folder:
            (recording := Recording(Path(folder))).create()
            recorder, started = Recorder(recording, RecordingSettings()), time.process_time()
            for batch in batches:
                recorder.add(*batch)
            seconds = (time.process_time() - started) / (5 * len(pairs))
        print(f"In batches of {size}: {seconds * 1e6:.0f} µs an event")


if __name__ == "__main__":
    main(Recording(Path(sys.argv[1])))
