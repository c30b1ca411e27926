"""`facetstream catalog`."""

from pathlib import Path
from typing import Annotated

import typer

from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.cli.inputs import CatalogFormat, CatalogMap, load_catalog
from facetstream.cli.kafka import cluster_at
from facetstream.cli.options import BROKER, Json, Prefix

catalog = typer.Typer(help="Change the products that running workers offer.", no_args_is_help=True)

Model = Annotated[Path | None, flag("model", "The workers' model, to compare with while none of them runs.")]


@catalog.command()
def push(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The shop's whole catalogue.")],
    broker: Annotated[str, BROKER],
    model: Model = None,
    allow_removals: Annotated[
        bool,
        typer.Option("--allow-removals", "--force", help="Publish a feed that removes most of the shop."),
    ] = False,
    catalog_format: CatalogFormat = "plain",
    catalog_map: CatalogMap = None,
    json: Json = False,
    prefix: Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """Publish the products that are new or changed, and delete those that the file lacks."""
    import orjson

    from facetstream.streams.cluster import run
    from facetstream.streams.pushing import push_feed

    cluster = cluster_at(broker, prefix, config, set)
    feed = load_catalog(file, catalog_format, catalog_map, settings_from(config, set).attributes)
    done = run(push_feed(cluster, feed, model, allow_removals=allow_removals))
    summary = ", ".join(f"{count:,} {what}" for what, count in vars(done).items())
    print(orjson.dumps(done).decode() if json else summary)
