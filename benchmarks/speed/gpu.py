"""The networks and the whole step on a GPU, beside one CPU core, at the paper's model sizes."""

import gc
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import orjson
import torch

from facetstream.cli.config import settings_from
from facetstream.demo.shop import Shop
from facetstream.models.attribert.inputs import tokenise
from facetstream.models.linking import adn_inputs
from facetstream.operations.training import train_model
from facetstream.recommender import Recommender
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import Session

BATCH = 1024
# 20 attributes and 4 products make 81 tokens.
PAPER = [
    *("attribert.tokens=value", "attribert.history=4", "attribert.width=64", "adn.width=64"),
    *("extract.hidden=[1024, 1024]", "extract.width=128", "extract.candidates=30"),
]
BRIEF = ["attribert.epochs=3", "extract.epochs=3", "adn.epochs=2"]


def networks(recommender, events):
    """Cases a second, from arrays on the host to arrays on the host."""
    model, sessions = recommender.model, defaultdict(Session)
    histories = (
        recommender.step(events, [sessions[one.session_id] for one in events]).parts[0][1].requests.histories
    )
    longest = histories.take(np.flatnonzero(histories.items.lengths >= 4)[:BATCH])
    tokens = [array[:, :81] for array in tokenise(longest, model.catalog.values, 4, True)[:2]]
    pairs = adn_inputs(model, longest.anchors, model.neighbours.items[longest.anchors])
    calls = {
        "AttriBERT": ("attribert", tokens, [model.embeddings.values], 64),
        "ADN": ("adn", pairs, [model.ex3.vectors, model.ex3.codes], 16),
    }
    for name, (graph, inputs, tables, cpu_batch) in calls.items():
        batch, timings = BATCH if model.runtime.cells_at_once > 1e5 else cpu_batch, []
        for _ in range(30):
            started = time.perf_counter()
            model.runtime.run(graph, *(array[:batch] for array in inputs), tables=tables)
            timings.append(time.perf_counter() - started)
        yield name, batch / np.median(timings)


def on_the_card(runtime):
    """Cases a second when each recorded graph is only replayed, with its transfers but no work on the
    host."""
    for (graph, rows, *_), plan in runtime._plans.items():
        torch.cuda.synchronize()
        started = time.perf_counter()
        for _ in range(50):
            plan.graph.replay()
        torch.cuda.synchronize()
        print(f"  {graph}, replayed alone: {50 * rows / (time.perf_counter() - started):,.0f} a second")


def whole_step(recommender, events, relink):
    """Events a second, and the answers. With `relink`, each pivot's candidates are found and weighed anew."""
    rows, linked = recommender.model.catalog.rows, recommender.model.neighbours.linked
    for _ in "warm", "timed":
        sessions, answers, started = defaultdict(Session), [], time.perf_counter()
        for start in range(0, len(events), BATCH):
            batch = events[start : start + BATCH]
            if relink:
                linked[[rows[event.item_id] for event in batch]] = False
            answers += recommender.step(batch, [sessions[event.session_id] for event in batch]).json()
    return len(events) / (time.perf_counter() - started), answers


def agreement(ours, theirs):
    def tops(json):
        answer = orjson.loads(json)
        items = [item for group in answer["groups"] for item in group["items"]]
        best = max(items, key=lambda item: item["score"])["item_id"]
        return (
            {(each["attribute"], each["value"]) for each in answer["journey"][:5]},
            best,
            {i["item_id"] for i in items},
        )

    pairs = [(tops(one), tops(other)) for one, other in zip(ours, theirs, strict=True) if one]
    same = np.mean([(a[0] == b[0], a[1] == b[1], len(a[2] & b[2]) / len(a[2])) for a, b in pairs], axis=0)
    return "same first five filters {:.1%}, same best product {:.1%}, products in common {:.1%}".format(*same)


def main():
    print(torch.cuda.get_device_name())
    shop = Shop(50_000, attributes=20)
    products, log = read_catalog(shop.catalog), read_events(shop.visits(15_000)).frame
    events = events_of(read_events(shop.visits(5_000)).frame)[: 24 * BATCH]
    for sizes, assignments in ("the paper's", PAPER), ("default", []):
        with tempfile.TemporaryDirectory() as scratch:
            settings, started = (
                settings_from(None, [f"training.{one}" for one in assignments + BRIEF]),
                time.monotonic(),
            )
            train_model(products, log, None, Path(scratch, "model"), settings, device="cuda")
            print(f"With {sizes} sizes, trained on the GPU in {time.monotonic() - started:.0f} s")
            cpu, gpu = (
                Recommender.load(Path(scratch, "model"), settings, device=one) for one in ("cpu", "cuda")
            )
        gc.disable()
        for (name, slow), (_, fast) in (
            zip(networks(cpu, events), networks(gpu, events), strict=True) if assignments else []
        ):
            print(f"  {name}: {fast:,.0f} a second, {fast / slow:.0f} times one core's {slow:,.0f}")
        on_the_card(gpu.model.runtime)
        for name, some, relink in (
            ("step", events, False),
            ("step, ADN run for each pivot", events[: 6 * BATCH], True),
        ):
            (slow, theirs), (fast, ours) = (whole_step(one, some, relink) for one in (cpu, gpu))
            print(f"  {name}: {fast:,.0f} events/s, {fast / slow:.1f} times one core's {slow:,.0f}")
            print(f"    {agreement(ours, theirs)}", flush=True)
        gc.enable()


if __name__ == "__main__":
    main()
