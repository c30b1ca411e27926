"""`facetstream check`: what a shop's files hold, and what would be dropped."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.cli.inputs import (
    CatalogFormat,
    CatalogMap,
    CatalogMarket,
    Format,
    Map,
    mapping_of,
    market_feeds,
)
from facetstream.cli.options import CATALOG, EVENTS, Json
from facetstream.schemas.errors import UserError


def check(
    events: Annotated[list[Path] | None, EVENTS] = None,
    catalog: Annotated[Path | None, CATALOG] = None,
    pairs: Annotated[Path | None, flag("pairs", "Pairs of related products.")] = None,
    format: Format = "plain",
    maps: Map = None,
    catalog_format: CatalogFormat = "plain",
    catalog_maps: CatalogMap = None,
    catalog_market: CatalogMarket = None,
    as_json: Json = False,
    config: Config = None,
    set: Set = None,
) -> None:
    """Show what your files hold, what would be dropped, and which pages they support."""
    from facetstream.sources.summary import Summary

    if not (events or catalog or pairs):
        raise UserError("Name a file to check, with --events, --catalog or --pairs.")
    summary, feeds = Summary(), market_feeds(catalog_market, catalog)
    if catalog:
        attributes = settings_from(config, set).attributes
        summary.add_catalog(
            catalog, catalog_format, mapping_of(catalog_maps, "--catalog-map"), attributes, feeds
        )
    if events:
        summary.add_events(events, format, mapping_of(maps))
    if pairs:
        summary.add_pairs(pairs)
    summary.add_pages()
    if as_json:
        print(json.dumps(summary.facts, indent=2))
    elif summary.facts:
        print("\n\n".join(_section(name, facts) for name, facts in summary.facts.items()))
    if summary.errors:
        raise UserError("\n".join(summary.errors))


def _section(name: str, facts: dict[str, Any]) -> str:
    if name == "pages":
        return _table("Pages", _pages(facts))
    title, lines = {"catalog": ("Catalogue", _catalog), "events": ("Events", _events)}.get(
        name, ("Pairs", _pairs)
    )
    rows = list(lines(facts))
    if "matched" in facts:
        rows.append(("Matched", f"{facts['matched']:.1%} name a product in the catalogue"))
    rows += [("Warning", warning) for warning in facts["warnings"]]
    rows += [("Dropped", loss.replace(" dropped:", ":", 1)) for loss in facts["losses"]]
    rows += [("Note", note) for note in facts["notes"]]
    return _table(title, rows)


def _table(title: str, rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join([title, *(f"  {label:<9} {text}" for label, text in rows)])


def _pages(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for page, verdict in facts.items():
        yield page.capitalize(), f"{verdict['support'].capitalize()}. {verdict['summary']}"
        yield from (("", advice) for advice in verdict["advice"])


def _events(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from facetstream.sources.report import listing

    kinds = ", ".join(f"{count:,} {kind}" for kind, count in facts["by_type"].items())
    yield "Read", f"{facts['read']:,} records"
    yield "Kept", f"{facts['kept']:,} events ({kinds}) in {facts['all_sessions']:,} sessions"
    units = f", written as {' and '.join(facts['time_units'])}" if facts["time_units"] else ""
    yield "Time", f"{facts['first']} to {facts['last']}{units}"
    if facts["by_market"]:
        yield "Markets", listing(f"{market} ({count:,})" for market, count in facts["by_market"].items())
    yield "Training", facts["advice"]


def _catalog(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Read", f"{facts['read']:,} records"
    yield (
        "Kept",
        f"{facts['products']:,} products ({facts['available']:,} available, {facts['aliases']:,} aliases)",
    )
    yield from attribute_rows(facts)


def attribute_rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What shoppers will see, and what they will not."""
    from facetstream.sources.report import listing, printable

    for name, market in facts["markets"].items():
        currencies = listing(filter(None, market["currencies"]))
        offered = f"{market['available']:,} available, {market['differing']:,} differ from the base"
        yield "Market", f"{printable(name)}: {offered}" + f", in {currencies}" * bool(currencies)
    yield "Filters", listing(facts["attributes"], most=100) or "none"
    for name, texts in facts["examples"].items():
        yield "Shown", f"{printable(name)}, such as {listing(texts)}"
    for name, edges in facts["ranges"].items():
        yield "Ranges", f"{printable(name)}, cut at {listing(f'{edge:.15g}' for edge in edges)}"
    for name, reason in facts["skipped"].items():
        yield "Held back" if name in facts["held_back"] else "Not used", f"{printable(name)}: {reason}"
    if facts["skipped"]:
        yield "Note", """To use an attribute anyway: --set 'attributes.include=["NAME"]'"""


def _pairs(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in facts["by_relation"].items())
    yield "Read", f"{facts['read']:,} records"
    yield "Kept", f"{facts['kept']:,} pairs ({kinds})"
