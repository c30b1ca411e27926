"""`session show` with a million sessions stored, beside importing pydantic and typer."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.speed.commands import FACETSTREAM, measure
from facetstream.models.folder import load_model
from facetstream.state.session import Session
from facetstream.state.store import SessionStore


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = parser.parse_args().model
    session = Session(
        8, [[f"e{n}", n, "view", id] for n, id in enumerate(load_model(model).catalog.item_ids[1:9])]
    )
    with tempfile.TemporaryDirectory() as state:
        with SessionStore(Path(state), model=model) as store:
            for start in range(0, 1_000_000, 10_000):
                store.save({f"s{number}": session for number in range(start, start + 10_000)})
        show = FACETSTREAM, "session", "show", "s654321", "--state", state
        commands = {
            "imports": (sys.executable, "-c", "import pydantic, typer"),
            "show": show,
            "--json": (*show, "--json"),
        }
        runs = [[measure(*command).seconds for command in commands.values()] for _ in range(21)]
    times = list(map(median, zip(*runs, strict=True)))
    for name, seconds in zip(commands, times, strict=True):
        print(f"{name}: {seconds * 1000:.0f} ms, {seconds / times[0]:.1f} times the imports")


if __name__ == "__main__":
    main()
