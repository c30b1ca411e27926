"""`facetstream catalog`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.cli.inputs import CatalogFormat, CatalogMap, CatalogMarket, load_catalog, market_feeds
from facetstream.cli.kafka import cluster_at
from facetstream.cli.options import BROKER, STATE, Json, Prefix

if TYPE_CHECKING:
    from facetstream.schemas.settings.attributes import AttributeSettings
    from facetstream.sources.catalog import ProductTable

catalog = typer.Typer(
    help="Change the products that running workers and servers offer.", no_args_is_help=True
)

Model = Annotated[Path | None, flag("model", "The workers' model, to compare with while none of them runs.")]


@catalog.command()
def push(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The shop's whole catalogue.")],
    broker: Annotated[str, BROKER],
    model: Model = None,
    allow_removals: Annotated[
        bool,
        typer.Option("--allow-removals", "--force", help="Publish a feed that would be refused."),
    ] = False,
    catalog_format: CatalogFormat = "plain",
    catalog_map: CatalogMap = None,
    catalog_market: CatalogMarket = None,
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
    ours, feeds = settings_from(config, set).attributes, market_feeds(catalog_market, file)

    def read(models: "AttributeSettings") -> "ProductTable":
        return load_catalog(file, catalog_format, catalog_map, ours.over(models), feeds)

    done = run(push_feed(cluster, read, model, allow_removals=allow_removals))
    summary = ", ".join(f"{count:,} {what}" for what, count in vars(done).items())
    print(orjson.dumps(done).decode() if json else summary)


@catalog.command()
def accept(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="The catalogue files that `serve` has refused.")
    ],
    state: Annotated[Path, STATE],
    config: Config = None,
) -> None:
    """Tell `serve` that its catalogue file is right, although it is smaller or has lost a column."""
    from facetstream.state.inspection import StateReader

    StateReader(state).folder.accept_feed(*files)
    named = " with ".join(map(str, files))
    print(f"The server on {state} takes up {named} as it is now, within seconds or when it next starts.")
