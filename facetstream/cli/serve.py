"""`facetstream serve`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from facetstream.cli import inputs, options
from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.cli.process import LogFormat, start_logging, until_signalled

if TYPE_CHECKING:
    from facetstream.schemas.settings.attributes import AttributeSettings
    from facetstream.sources.catalog import ProductTable


def serve(
    model: Annotated[Path, options.MODEL],
    state: Annotated[Path, options.STATE],
    http: Annotated[str, options.HTTP] = "127.0.0.1:8080",
    catalog: Annotated[Path | None, options.CURRENT_CATALOG] = None,
    record: Annotated[
        Path | None,
        flag("record", "A folder that keeps the events and answers, for `retrain` and `compare`."),
    ] = None,
    format: inputs.Format = "plain",
    map: inputs.Map = None,
    catalog_format: inputs.CatalogFormat = "plain",
    catalog_map: inputs.CatalogMap = None,
    catalog_market: inputs.CatalogMarket = None,
    session_ttl: options.SessionTtl = "14d",
    device: options.Device = "auto",
    log_format: LogFormat = "auto",
    config: Config = None,
    set: Set = None,
) -> None:
    """Answer events over HTTP, in one process with no Kafka."""
    from facetstream.web.address import listen

    settings, ttl = settings_from(config, set), options.milliseconds(session_ttl)
    feeds = inputs.market_feeds(catalog_market, catalog)
    listener = listen(http, settings)
    start_logging(log_format)

    import uvloop

    from facetstream.serving.rules_file import RulesFile
    from facetstream.serving.service import Service
    from facetstream.sources.messages import MessageReader
    from facetstream.web.running import serve_embedded

    reader = MessageReader(format, inputs.mapping_of(map))
    read = partial(_read_catalog, catalog_format, inputs.mapping_of(catalog_map, "--catalog-map"), feeds)
    service = Service(model, settings, device=device, session_ttl=ttl, lasting=True)
    work = partial(
        serve_embedded,
        service,
        state,
        listener,
        reader=reader,
        catalog=catalog,
        market_feeds=feeds,
        record=record,
        rules=RulesFile(service, config, partial(settings_from, config, set)),
        read_products=read,
    )
    uvloop.run(until_signalled(work))


def _read_catalog(
    format: str,
    mapping: dict[str, str],
    markets: dict[str, Path],
    path: Path,
    attributes: "AttributeSettings",
) -> "ProductTable":
    import logging

    from facetstream.sources.catalog import read_catalog

    products = read_catalog(path, format, mapping, attributes, markets)
    summary = [f"Read {len(products):,} products from {path}.", *products.report.losses()]
    for market, feed in products.feeds.items():
        summary += [f"The market {market} has {len(feed):,}, from {markets[market]}.", *feed.report.losses()]
    logging.getLogger(__name__).info("%s", " ".join(summary))
    return products
