"""`facetstream convert`."""

import sys
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from facetstream.cli import inputs, options
from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.schemas.errors import UserError


def convert(
    events: Annotated[list[Path] | None, options.EVENTS] = None,
    catalog: Annotated[Path | None, options.CATALOG] = None,
    out: Annotated[Path | None, flag("out", "Where to write the JSON Lines. Unset, standard output.")] = None,
    format: inputs.Format = "plain",
    map: inputs.Map = None,
    catalog_format: inputs.CatalogFormat = "plain",
    catalog_map: inputs.CatalogMap = None,
    catalog_market: inputs.CatalogMarket = None,
    config: Config = None,
    set: Set = None,
) -> None:
    """Write a catalogue or a log in the plain layout, exactly as it was read."""
    import gzip

    from facetstream.sources.converting import event_lines, product_lines
    from facetstream.sources.matching import owners_in

    feeds = inputs.market_feeds(catalog_market, catalog)
    inputs.refuse_to_overwrite(out, [*(events or []), catalog, *feeds.values()])
    if out and out.is_dir():
        raise UserError(f"--out {out} is a folder. Name a file, such as {out / 'plain.jsonl'}.")
    attributes = settings_from(config, set).attributes
    products = (
        inputs.load_catalog(catalog, catalog_format, catalog_map, attributes, feeds) if catalog else None
    )
    if events:
        lines = event_lines(inputs.stream_log(events, format, map), owners_in(products) if products else None)
    elif products:
        lines = product_lines(products)
    else:
        raise UserError("Name a file to convert, with --catalog or --events.")
    # The first line checks the whole input, before an earlier output is overwritten.
    lines = chain(list(islice(lines, 1)), lines)
    with (
        (gzip.open if out.suffix == ".gz" else open)(out, "wb")
        if out
        else nullcontext(sys.stdout.buffer) as file
    ):
        file.writelines(lines)
