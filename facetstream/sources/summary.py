"""The facts that `check` shows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Any

import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.spelling import folded
from facetstream.schemas.times import iso
from facetstream.sources.catalog import ProductTable, read_catalog
from facetstream.sources.catalog.variants import variant_column
from facetstream.sources.containers import Source
from facetstream.sources.events import EventLog, read_events
from facetstream.sources.events.advice import type_advice
from facetstream.sources.facets import FacetChoice, choose_facets
from facetstream.sources.market_facts import currency_warnings, logged_markets, market_facts
from facetstream.sources.matching import Match, counts, match, match_events, sufficiency
from facetstream.sources.pages import evidence_in, page_facts
from facetstream.sources.pairs import PairTable, read_pairs
from facetstream.sources.report import Report, listing, printable

Facts = dict[str, Any]
_EXAMPLES = 4


class Summary:
    """Add the catalogue first, so that the others are matched with it. One unusable file hides no other."""

    def __init__(self) -> None:
        self.facts: dict[str, Facts] = {}
        self.errors: list[str] = []
        self._products: ProductTable | None = None
        self._events: pl.DataFrame | None = None
        self._pairs: pl.DataFrame | None = None

    def add_catalog(
        self,
        source: Source,
        format: str,
        mapping: Mapping[str, str],
        settings: AttributeSettings,
        markets: Mapping[str, Source] = {},
    ) -> None:
        with self._trying():
            self._products = read_catalog(source, format, mapping, settings, markets)
            self.facts["catalog"] = catalog_facts(
                self._products, choose_facets(self._products, settings), settings
            )

    def add_events(self, source: Source, format: str, mapping: Mapping[str, str]) -> None:
        with self._trying():
            log = read_events(source, format, mapping)
            self._events, self.facts["events"] = log.frame, event_facts(log, self._products)

    def add_pairs(self, source: Source) -> None:
        with self._trying():
            pairs = read_pairs(source)
            self._pairs, self.facts["pairs"] = pairs.frame, pair_facts(pairs, self._products)

    def add_pages(self) -> None:
        """After the files. Where one was unusable, a verdict on the rest would mislead."""
        if not self.errors:
            self.facts["pages"] = page_facts(evidence_in(self._products, self._events, self._pairs))

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.errors.append(str(error))


def catalog_facts(products: ProductTable, choice: FacetChoice, settings: AttributeSettings) -> Facts:
    available = aliases = 0
    for product in products:
        available += product.available
        aliases += len(product.aliases)
    ranges = {
        f"{facet.name} in {facet.currency}" if position else facet.name: facet.edges
        for _, facets in groupby(choice.used, attrgetter("name"))
        for position, facet in enumerate(facets)
        if facet.edges
    }
    facts: Facts = _reported(products.report) | {
        "products": len(products),
        "available": available,
        "aliases": aliases,
        "attributes": choice.names,
        "examples": {name: texts[:_EXAMPLES] for name, texts in choice.examples.items() if texts},
        "ranges": ranges,
        "held_back": products.held_back,
        "skipped": products.held_back | choice.skipped,
        "markets": market_facts(products),
    }
    facts["warnings"] += currency_warnings(facts["markets"])
    for market, feed in products.feeds.items():
        for kind, lines in ("losses", feed.report.losses()), ("notes", feed.report.remarks()):
            facts[kind] += [f"{line}, in the feed of {printable(market)}" for line in lines]
    known = set(map(folded, [*choice.names, *facts["skipped"]]))
    unknown = [name for name in (*settings.include, *settings.exclude) if folded(name) not in known]
    warnings = {
        "No attribute makes a filter. Name one with --catalog-map NAME=COLUMN.": not choice.used,
        "No product is available, so none would be offered.": not available,
        f"The settings name {listing(unknown)}, which no product has.": unknown,
    }
    facts["warnings"] += [text for text, applies in warnings.items() if applies]
    if column := variant_column(products):
        facts["warnings"].append(
            f"Products with one {printable(column)} seem to be variants, and would be each other's"
            f" alternatives. Roll them up with --catalog-map 'parent={printable(column)}'."
        )
    return facts


def event_facts(log: EventLog, products: ProductTable | None) -> Facts:
    frame, amount = log.frame, sufficiency(log.frame)
    facts: Facts = _reported(log.report) | {
        "by_type": counts(frame["type"]),
        "sessions": amount.sessions,
        "all_sessions": frame["session_id"].n_unique(),
        "first": iso(frame["timestamp"][0]),
        "last": iso(frame["timestamp"][-1]),
        "time_units": log.report.time_units,
        "other_types": dict(log.report.other_types),
        "enough": amount.enough,
        "advice": amount.advice,
    }
    markets, notes = logged_markets(frame, None if products is None else products.markets)
    facts |= markets | {"notes": facts["notes"] + notes}
    if log.report.other_types:
        facts["notes"].append(type_advice(log.report.other_types))
    return facts if products is None else _with_match(facts, match_events(frame, products))


def pair_facts(pairs: PairTable, products: ProductTable | None) -> Facts:
    facts = _reported(pairs.report) | {"by_relation": counts(pairs.frame["relation"])}
    named = pl.concat([pairs.frame["item_id"], pairs.frame["other_id"]])
    return facts if products is None else _with_match(facts, match(named, products))


def concerns(facts: Facts) -> list[str]:
    """All that `check` says beside its counts."""
    too_little = [facts["advice"]] if facts.get("enough") is False else []
    held = [f"{printable(name)} is held back: {why}" for name, why in facts.get("held_back", {}).items()]
    return [*facts["warnings"], *facts["losses"], *facts["notes"], *held, *too_little]


def _with_match(facts: Facts, found: Match) -> Facts:
    if not found.total:
        return facts
    if found.problem:
        facts["warnings"].append(f"{found.problem} Until then, train refuses these files.")
    elif found.unknown_ids:
        facts["notes"].append(f"The commonest ids that the catalogue lacks: {listing(found.unknown_ids)}")
    return facts | {"matched": found.share, "unknown_ids": found.unknown_ids}


def _reported(report: Report) -> Facts:
    return {
        "read": report.read,
        "kept": report.kept,
        "dropped": dict(report.dropped),
        "lines": {reason: [place._asdict() for place in places] for reason, places in report.places.items()},
        "losses": report.losses(),
        "warnings": [],
        "notes": report.remarks(),
    }
