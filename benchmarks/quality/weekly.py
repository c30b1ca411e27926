"""Learning while serving beside training anew each week, by `alternatives_hit` on a shop's test sessions.

Each week's sessions are scored by a model that was trained on all sessions that began before that week.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from facetstream.evaluation.scored import Scored
from facetstream.operations.training import train_model
from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import read_events
from facetstream.state.session import DAY


def hits(recommender: Recommender, events: pl.DataFrame) -> dict[str, np.ndarray]:
    ways = {"frozen": recommender.frozen(), "learning": recommender}
    return {name: Scored(one, events).scores["alternatives_hit"] for name, one in ways.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path, help="with catalog.jsonl.gz, train.csv.gz and test.csv.gz")
    shop, found = parser.parse_args().shop, {"once": [], "weekly": []}
    products = read_catalog(shop / "catalog.jsonl.gz")
    earlier, test = (read_events(shop / f"{part}.csv.gz").frame for part in ("train", "test"))
    began = pl.col("timestamp").min().over("session_id")
    weeks = test.select((began - pl.col("timestamp").min()) // (7 * DAY)).to_series()
    with tempfile.TemporaryDirectory() as scratch:
        for week in weeks.unique().sort():
            log = pl.concat([earlier, test.filter(weeks < week)]).sort("timestamp", maintain_order=True)
            train_model(products, log, None, Path(scratch, "model"), Settings(), device="cpu")
            recommender = Recommender.load(Path(scratch, "model"), Settings())
            found["once"] = found["once"] or [hits(recommender, test)]
            found["weekly"].append(hits(recommender, test.filter(weeks == week)))
    for trained, parts in found.items():
        means = {way: np.nanmean(np.concatenate([part[way] for part in parts])) for way in parts[0]}
        print(
            f"trained {trained} ({len(parts)}):",
            ", ".join(f"{way} {mean:.4f}" for way, mean in means.items()),
        )


if __name__ == "__main__":
    main()
