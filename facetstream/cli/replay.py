"""`facetstream replay`."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from facetstream.cli import inputs, options
from facetstream.cli.config import Config, Set, flag, settings_from, typed
from facetstream.schemas.errors import UserError

if TYPE_CHECKING:
    import polars as pl

    from facetstream.serving.service import Service
    from facetstream.sources.catalog import ProductTable

_BATCH = 1024


def replay(
    context: typer.Context,
    events: Annotated[list[Path], options.EVENTS],
    model: Annotated[Path | None, options.MODEL] = None,
    out: Annotated[
        Path | None, flag("out", "Where to write the recommendations. Unset, standard output.")
    ] = None,
    state: Annotated[Path | None, options.STATE] = None,
    catalog: Annotated[Path | None, options.CURRENT_CATALOG] = None,
    broker: Annotated[str | None, options.BROKER] = None,
    speed: Annotated[
        float | None, flag("speed", "With --broker, publish this many times as fast as it happened.")
    ] = None,
    format: inputs.Format = "plain",
    map: inputs.Map = None,
    catalog_format: inputs.CatalogFormat = "plain",
    catalog_map: inputs.CatalogMap = None,
    catalog_market: inputs.CatalogMarket = None,
    prefix: options.Prefix = "facetstream",
    session_ttl: options.SessionTtl = "14d",
    device: options.Device = "auto",
    config: Config = None,
    set: Set = None,
) -> None:
    """Answer a log with a model, or with --broker, publish it to Kafka for the workers."""
    settings = settings_from(config, set)
    frames = inputs.stream_log(events, format, map)
    # A worker's settings name a broker and a model, and a log must never reach live sessions by accident.
    asked = typed(context, "broker", "model", "out")
    publishing = "broker" in asked or not (model or out)
    if (publishing and asked - {"broker"}) or not (broker if publishing else model):
        raise UserError("Give either --model to answer the log here, or --broker to publish it.")
    if speed is not None and not (speed > 0 and publishing):
        raise UserError("--speed takes a number above 0, and goes with --broker.")
    if publishing and broker:
        from facetstream.sources.events import events_of
        from facetstream.streams.cluster import Cluster
        from facetstream.streams.publishing import publish

        batches = (events_of(part) for frame in frames for part in frame.iter_slices(_BATCH))
        cluster = Cluster(broker, prefix, settings.kafka)
        print(f"Published {publish(batches, cluster, speed):,} events to {cluster.events}.", file=sys.stderr)
        return
    assert model
    feeds = inputs.market_feeds(catalog_market, catalog)
    inputs.refuse_to_overwrite(out, [*events, catalog, *feeds.values()])
    from facetstream.arrays.memory import keep_freed_memory
    from facetstream.serving.service import Service

    keep_freed_memory()
    service = Service(model, settings, device=device, session_ttl=options.milliseconds(session_ttl))
    products = (
        inputs.load_catalog(catalog, catalog_format, catalog_map, service.arms.attributes, feeds)
        if catalog
        else None
    )
    _answer(frames, service, model, products, state, out)


def _answer(
    frames: Iterator["pl.DataFrame"],
    service: "Service",
    model: Path,
    products: "ProductTable | None",
    state: Path | None,
    out: Path | None,
) -> None:
    from facetstream.serving.catalog_file import record_products
    from facetstream.serving.replay import replay
    from facetstream.state.store import SessionStore

    started = time.monotonic()
    with ExitStack() as stack:
        store = stack.enter_context(
            SessionStore(state or Path(stack.enter_context(TemporaryDirectory())), model=model)
        )
        if products:
            service.arms.replace_catalog(products)
        if products and state:
            record_products(state, products)
        for sentence in service.recommender.shop.unmatched_rules():
            print(f"Warning: {sentence}", file=sys.stderr)
        count, skipped = replay(frames, service, store, out, lasting=bool(state))
    if skipped:
        print(f"Went on after the {skipped:,} events that an earlier run answered.", file=sys.stderr)
    print(f"Wrote {count:,} recommendations in {time.monotonic() - started:.1f} s.", file=sys.stderr)
