"""The embedded replay: its pace beside a peer's, and its memory as the log grows."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.commands import FACETSTREAM, measure

# In another process, since a child's peak memory starts from its parent's.
_WRITE = """
import sys
from pathlib import Path
from benchmarks.speed.rig import answered, lengthened
from facetstream.sources.events import read_events
events = lengthened(Path(sys.argv[1]), len(read_events(Path(sys.argv[1])).frame) * int(sys.argv[2]))
fields = ["event_id", "session_id", "timestamp", "type", "item_id"]
fields += [name for name in ("item_ids", "filters") if events[name].is_not_null().any()]
events.select(fields).write_parquet(sys.argv[3])
print(answered(events))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("--times", nargs="+", default=["1", "10", "100"], help="copies of the log")
    parser.add_argument("--peer", type=Path, help="what benchmarks/peers/sasrec.py has just written")
    options, paces = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "events.parquet")
        for times in options.times:
            answers = int(subprocess.check_output([sys.executable, "-c", _WRITE, options.log, times, log]))
            cost = measure(FACETSTREAM, "replay", "--events", log, "--model", options.model)
            paces[times] = answers / cost.cpu_seconds
            print(f"{answers:,} answers: {cost}; {paces[times]:,.0f} a CPU second, start-up included")
    if options.peer:
        import numpy as np

        peer = float(np.load(options.peer)["pace"])
        ratios = ", ".join(f"{pace / peer:.1f} at {times} times the log" for times, pace in paces.items())
        print(f"Over the peer's {peer:,.0f} a CPU second: {ratios}")


if __name__ == "__main__":
    main()
