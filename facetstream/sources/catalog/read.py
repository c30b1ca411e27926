"""From a catalogue's records to its products."""

from collections.abc import Mapping

from facetstream.discovery import modules_in
from facetstream.schemas.errors import UserError
from facetstream.schemas.markets import BASE, MAX_MARKETS
from facetstream.schemas.product import attribute_name
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.catalog.layout import Layout
from facetstream.sources.catalog.market_options import MarketOptions, checked_name
from facetstream.sources.catalog.part import Part
from facetstream.sources.catalog.prices import Prices
from facetstream.sources.catalog.table import ProductTable
from facetstream.sources.containers import Source, batches
from facetstream.sources.options import DATE_ORDERS, DECIMAL_MARKS, choice, guessed_flags, looks_like
from facetstream.sources.paths import key_of
from facetstream.sources.report import BadRecord, Report, listing

modules_in("facetstream.sources.catalog.formats")
# Each `Layout` in that folder. A long table has the plain format's mark too, so more marks come first.
FORMATS = {kind.NAME: kind for kind in sorted(Layout.__subclasses__(), key=lambda kind: -len(kind.MARKS))}


def read_catalog(
    source: Source,
    format: str = "plain",
    mapping: Mapping[str, str] = {},
    attributes: AttributeSettings | None = None,
    markets: Mapping[str, Source] = {},
) -> ProductTable:
    """Files, folders or a frame, and in `markets` those markets' own feeds.

    Raises `UserError` if nothing in one of them can be used.
    """
    fields = {attribute_name(name): path for name, path in mapping.items()}
    options, settings = MarketOptions.taken_from(fields), attributes or AttributeSettings()
    table = _read_file(source, format, fields, settings, options)
    feeds = {checked_name(name): feed for name, feed in markets.items()}
    if len({*table.markets, *feeds}) > MAX_MARKETS:
        raise UserError(f"The catalogue has more than {MAX_MARKETS} markets.")
    for market, feed in feeds.items():
        its_format = options.formats.get(market, format)
        its_fields = fields if its_format == format else {}
        currency = {BASE: options.currencies[market]} if market in options.currencies else {}
        table.add_feed(
            market, _read_file(feed, its_format, its_fields, settings, MarketOptions(currencies=currency))
        )
    if unseen := sorted({*options.currencies, *options.formats} - {BASE, *table.markets}):
        table.report.note(f"--catalog-map names the market {listing(unseen)}, which the catalogue lacks")
    return table


def _read_file(
    source: Source,
    format: str,
    mapping: Mapping[str, str],
    settings: AttributeSettings,
    options: MarketOptions,
) -> ProductTable:
    report, fields = Report(), dict(mapping)
    comma, day_first = (
        choice(f"--catalog-map {name}", fields.pop(name), known) if name in fields else None
        for name, known in [("decimal", DECIMAL_MARKS), ("dates", DATE_ORDERS)]
    )
    table = ProductTable(report, Prices(report, comma, day_first, options.currencies.get(BASE)))
    layout = choice("--catalog-format", format, FORMATS)(fields, table)
    _take_in(source, layout, table)
    advice = _advice(format, layout, report.columns)
    if not report.kept:
        raise report.nothing_usable("products", advice or "Correct those lines.")
    if advice and not mapping:
        report.note(advice)
    if unseen := [path for name, path in fields.items() if name in layout.unfilled]:
        report.note(f"--catalog-map found nothing at {listing(unseen)}")
    layout.finish()
    table.prices.settle(layout.DAY_FIRST)
    table.close(settings, options)
    return table


def _take_in(source: Source, layout: Layout, table: ProductTable) -> None:
    report = table.report
    run: Part | None = None
    for batch in batches(source, layout.keys, report):
        # In plain JSON a string stays a string. A vendor's price is an amount in any container.
        may_hold_amounts = not batch.typed or layout.NAME not in ("plain", "long")
        table.is_typed = batch.typed
        for line, record in batch.records():
            try:
                parts = layout.read(record, line, batch.typed)
            except BadRecord as error:
                report.drop(str(error), line)
                continue
            report.kept += 1
            for part in parts:
                table.prices.see(part, line, may_hold_amounts)
                continues = run is not None and run.item_id == part.item_id
                if layout.NAME == "plain" and (continues or part.item_id in table):
                    report.note("Records that share an item_id are merged into one product", line)
                if run and continues and not (run.is_variant or part.is_variant):
                    run.absorb(part)
                else:
                    if run:
                        table.add(run)
                    run = part
    if run:
        table.add(run)


def _advice(format: str, layout: Layout, columns: list[str]) -> str:
    vendor = looks_like(columns, {name: known.MARKS for name, known in FORMATS.items()})
    if vendor and vendor != format:
        return f"It looks like another format. Use --catalog-format {vendor}"
    if columns and not vendor and not layout.paths["item_id"].keys & set(map(key_of, columns)):
        flags = guessed_flags("--catalog-map", columns, ["item_id"])
        return f"Say where the product's id is, such as {flags[0]}"
    return ""
