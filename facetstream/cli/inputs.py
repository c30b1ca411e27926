"""The options for reading a shop's files, and readers that say on standard error what they left out."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from facetstream.cli.config import flag
from facetstream.schemas.errors import UserError

if TYPE_CHECKING:
    import polars as pl

    from facetstream.schemas.settings.attributes import AttributeSettings
    from facetstream.sources.catalog import ProductTable
    from facetstream.sources.events import EventLog
    from facetstream.sources.pairs import PairTable
    from facetstream.sources.report import Report

Format = Annotated[
    str,
    flag(
        "format",
        "The events' format: plain, segment, ga4, snowplow, shopify-pixel or metarank.",
        metavar="NAME",
    ),
]
Map = Annotated[
    list[str] | None,
    flag("map", "Where an event's field is, such as item_id=product_id. Repeatable.", metavar="FIELD=PATH"),
]
CatalogFormat = Annotated[
    str,
    flag(
        "catalog-format",
        "The catalogue's format: plain, long, merchant, shopify, woocommerce or magento.",
        metavar="NAME",
    ),
]
CatalogMap = Annotated[
    list[str] | None,
    flag(
        "catalog-map",
        "Where a product's field or attribute is, such as item_id=sku. Repeatable.",
        metavar="FIELD=PATH",
    ),
]
CatalogMarket = Annotated[
    list[str] | None,
    flag("catalog-market", "A market's own feed, such as se=sweden.xml. Repeatable.", metavar="MARKET=FILE"),
]


def market_feeds(assignments: Sequence[str] | None, catalog: Path | None) -> dict[str, Path]:
    from facetstream.schemas.markets import market_name

    feeds: dict[str, Path] = {}
    for assignment in assignments or []:
        name, _, path = map(str.strip, assignment.partition("="))
        if not (market := market_name(name)) or not path:
            raise UserError(f"--catalog-market {assignment}: write it as MARKET=FILE, such as se=sweden.xml.")
        if market in feeds:
            raise UserError(f"--catalog-market names {market} twice. For several files, name their folder.")
        feeds[market] = Path(path)
    if feeds and not catalog:
        raise UserError("--catalog-market goes with --catalog, which names the base catalogue.")
    return feeds


def mapping_of(assignments: Sequence[str] | None, option: str = "--map") -> dict[str, str]:
    mapping = {}
    for assignment in assignments or []:
        field, _, path = map(str.strip, assignment.partition("="))
        if not field or not path:
            raise UserError(f"{option} {assignment}: write it as FIELD=PATH, such as item_id=product_id.")
        mapping[field] = path
    return mapping


def load_events(
    paths: Sequence[Path], format: str = "plain", maps: Sequence[str] | None = None
) -> "EventLog":
    import polars as pl

    from facetstream.sources.events import read_events

    with _by_layout(paths, format, maps) as layouts:
        log, *others = [read_events(*layout) for layout in layouts]
    for one in log, *others:
        tell(one.report, one.report.kept, "events")
    for one in others:
        log.frame = pl.concat([log.frame, one.frame]).sort("timestamp", maintain_order=True)
    return log


def stream_log(
    paths: Sequence[Path], format: str = "plain", maps: Sequence[str] | None = None
) -> Iterator["pl.DataFrame"]:
    """Frames in time order, in flat memory. The report is printed after the last."""
    from facetstream.sources.events import stream_events

    with _by_layout(paths, format, maps) as layouts:
        if len(layouts) > 1:
            raise UserError("A recording is in the plain layout. Convert the other logs to that first.")
        stream = stream_events(*layouts[0])
        yield from stream
    tell(stream.report, stream.report.kept, "events")


@contextmanager
def _by_layout(
    paths: Sequence[Path], format: str, maps: Sequence[str] | None
) -> Iterator[list[tuple[Sequence[Path], str, dict[str, str]]]]:
    """Paths with their format and mapping. What `serve` recorded is plain, whatever the flags say."""
    from facetstream.state.recording import Recording, is_recording

    mapping, recorded = mapping_of(maps), list(filter(is_recording, paths))
    with ExitStack() as readings:
        for recording in map(Recording, recorded):
            readings.enter_context(recording.reading())
            if not recording.files_in(recording.events):
                raise UserError(f"{recording.path} holds no events yet. Send some to `serve --record`.")
        if not recorded or (format == "plain" and not mapping):
            yield [(paths, format, mapping)]
        else:
            others = [path for path in paths if path not in recorded]
            yield [*([(others, format, mapping)] if others else []), (recorded, "plain", {})]


def load_catalog(
    path: Path,
    format: str,
    maps: Sequence[str] | None,
    attributes: "AttributeSettings",
    markets: Mapping[str, Path] = {},
) -> "ProductTable":
    from facetstream.sources.catalog import read_catalog
    from facetstream.sources.report import listing

    products = read_catalog(path, format, mapping_of(maps, "--catalog-map"), attributes, markets)
    tell(products.report, len(products), "products")
    for market, feed in products.feeds.items():
        tell(feed.report, len(feed), f"products of the market {market}")
    if products.held_back:
        print(f"  Held back from shoppers: {listing(products.held_back)}", file=sys.stderr)
    return products


def refuse_to_overwrite(out: Path | None, inputs: Sequence[Path | None]) -> None:
    if out and out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise UserError(f"--out {out} is one of the input files. Name another.")


def load_pairs(path: Path) -> "PairTable":
    from facetstream.sources.pairs import read_pairs

    pairs = read_pairs(path)
    tell(pairs.report, pairs.report.kept, "pairs")
    return pairs


def tell(report: "Report", count: int, what: str) -> None:
    lines = [f"Read {count:,} {what} from {report.read:,} records.", *report.losses(), *report.remarks()]
    print("\n  ".join(lines), file=sys.stderr)
