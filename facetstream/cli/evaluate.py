"""`facetstream evaluate`."""

from pathlib import Path
from typing import Annotated

from facetstream.cli import inputs, options
from facetstream.cli.config import Config, Set, flag, settings_from


def evaluate(
    model: Annotated[Path, options.MODEL],
    events: Annotated[list[Path], options.EVENTS],
    html: Annotated[Path | None, flag("html", "Also write the report, with plots, to this file.")] = None,
    json: options.Json = False,
    catalog: Annotated[Path | None, options.CURRENT_CATALOG] = None,
    format: inputs.Format = "plain",
    map: inputs.Map = None,
    catalog_format: inputs.CatalogFormat = "plain",
    catalog_map: inputs.CatalogMap = None,
    catalog_market: inputs.CatalogMarket = None,
    session_ttl: options.SessionTtl = "14d",
    config: Config = None,
    set: Set = None,
) -> None:
    """Score a model on later sessions than it was trained on, beside simple baselines."""
    from rich.console import Console

    from facetstream.evaluation import evaluate, page, text
    from facetstream.recommender import Recommender

    feeds = inputs.market_feeds(catalog_market, catalog)
    recommender = Recommender.load(
        model, settings_from(config, set), session_ttl=options.milliseconds(session_ttl)
    )
    if catalog:
        products = inputs.load_catalog(catalog, catalog_format, catalog_map, recommender.attributes, feeds)
        recommender.replace_catalog(products)
    report = evaluate.evaluate(recommender, inputs.load_events(events, format, map).frame)
    if html:
        html.write_text(page.page(report), "utf-8")
    if json:
        print(report.model_dump_json(indent=2))
    else:
        for part in text.renderables(report):
            Console().print(part)
