"""`facetstream retrain`."""

from pathlib import Path
from typing import Annotated

from facetstream.cli import inputs, options
from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.cli.train import timed_progress


def retrain(
    model: Annotated[Path, options.MODEL],
    events: Annotated[list[Path], options.EVENTS],
    catalog: Annotated[Path, options.CATALOG],
    pairs: Annotated[Path | None, flag("pairs", "Related products, beside the log.")] = None,
    json: options.Json = False,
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
    """Train a new model, and promote it to --model only if it is no worse on the latest sessions."""
    from facetstream.models.runtimes.choice import require_torch
    from facetstream.operations import retraining

    settings, ttl, progress = settings_from(config, set), options.milliseconds(session_ttl), timed_progress()
    feeds = inputs.market_feeds(catalog_market, catalog)
    require_torch("Retraining")
    settings = retraining.with_exclusions_of(model, settings)
    products = inputs.load_catalog(catalog, catalog_format, catalog_map, settings.attributes, feeds)
    log = inputs.load_events(events, format, map)
    related = inputs.load_pairs(pairs).frame if pairs else None
    outcome = retraining.retrain(
        model, products, log.frame, related, settings, device=device, session_ttl=ttl, progress=progress
    )
    if json:
        print(outcome.model_dump_json())
        return
    if outcome.gains:
        print(f"The new model's gain on the latest {outcome.sessions:,} sessions, with 95% intervals:")
    for name, gain in outcome.gains.items():
        print(f"  {name:<18}{gain.value:+.3f}  ({gain.low:+.3f} to {gain.high:+.3f})")
    print(f"{outcome.reason} {model} {'now' if outcome.promoted else 'still'} holds model {outcome.serving}.")
