"""`facetstream train`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from facetstream.cli import inputs, options
from facetstream.cli.check import attribute_rows
from facetstream.cli.config import Config, Set, flag, settings_from


def timed_progress() -> Callable[[str], None]:
    started = time.monotonic()
    return lambda line: print(f"[{time.monotonic() - started:4.0f} s] {line}", file=sys.stderr, flush=True)


def print_attributes(facts: dict[str, Any]) -> None:
    for label, text in [*attribute_rows(facts), *(("Warning", warning) for warning in facts["warnings"])]:
        print(f"  {label:<9} {text}", file=sys.stderr)


def train(
    catalog: Annotated[Path, options.CATALOG],
    out: Annotated[Path, flag("out", "The model folder to write. A model that is there is replaced.")],
    events: Annotated[list[Path] | None, options.EVENTS] = None,
    pairs: Annotated[Path | None, flag("pairs", "Related products, beside a log or in its place.")] = None,
    format: inputs.Format = "plain",
    map: inputs.Map = None,
    catalog_format: inputs.CatalogFormat = "plain",
    catalog_map: inputs.CatalogMap = None,
    catalog_market: inputs.CatalogMarket = None,
    session_ttl: options.SessionTtl = "14d",
    device: options.Device = "auto",
    config: Config = None,
    set: Set = None,
) -> None:
    """Train a model on a shop's catalogue and, if it has one, its log."""
    from rich.console import Console

    from facetstream.evaluation.text import renderables
    from facetstream.models.folder import check_target
    from facetstream.models.manifest import read_manifest
    from facetstream.models.runtimes.choice import require_torch
    from facetstream.operations.training import train_model

    settings, ttl, progress = settings_from(config, set), options.milliseconds(session_ttl), timed_progress()
    feeds = inputs.market_feeds(catalog_market, catalog)
    require_torch("Training")
    check_target(out)
    report = train_model(
        inputs.load_catalog(catalog, catalog_format, catalog_map, settings.attributes, feeds),
        inputs.load_events(events, format, map).frame if events else None,
        inputs.load_pairs(pairs).frame if pairs else None,
        out,
        settings,
        device=device,
        session_ttl=ttl,
        progress=progress,
        describe=print_attributes,
    )
    print(f"Wrote model {read_manifest(out).version} to {out}.")
    if report and report.verdict == "too little data":
        print("Too few sessions were held out to say how good it is.")
    elif report:
        print("On some of the latest sessions, before it learned them too:\n")
        for part in renderables(report, short=True):
            Console().print(part)
