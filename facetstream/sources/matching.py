"""Whether a log belongs to a catalogue, and whether there is enough of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.sources.report import listing

LEAST_SHARE = 0.2
"""Below this, the log and the catalogue name products differently. Old products explain less."""
ENOUGH_SESSIONS = 1000
_EXAMPLES = 3


@dataclass(frozen=True)
class Match:
    """How many of the rows that name a product name one in the catalogue, by id or alias."""

    matched: int
    total: int
    unknown_ids: list[str]
    """The commonest ids that are not in the catalogue."""
    known_ids: list[str]
    """Some that are, to compare."""

    @property
    def share(self) -> float:
        return self.matched / self.total if self.total else 0.0

    @property
    def problem(self) -> str | None:
        if not self.total or self.share >= LEAST_SHARE:
            return None
        return (
            f"Only {self.matched:,} of {self.total:,} ({self.share:.1%}) match a product in the catalogue."
            f" They have ids such as {listing(self.unknown_ids)}, and it has {listing(self.known_ids)}."
            " Point both at the same ids, with --map item_id=PATH or --catalog-map aliases=COLUMN."
        )

    def require(self, what: str = "the log") -> None:
        """Refuse to go on with files that hardly match."""
        if self.problem:
            raise UserError(f"The ids in {what} do not fit. {self.problem}")


def counts(column: pl.Series) -> dict[str, int]:
    """How often each value occurs, the commonest first."""
    counted = column.drop_nulls().rename("value").value_counts()
    return dict(counted.sort("count", "value", descending=[True, False]).iter_rows())


def resolved(events: pl.DataFrame, owners: Mapping[str, str]) -> pl.Series:
    """Each event's product by its own id, where `owners` knows its `item_id` or else its `parent_id`."""

    def owner(name: str) -> pl.Expr:
        names = events[name].unique().drop_nulls().to_list()
        return pl.col(name).replace_strict(
            names, list(map(owners.get, names)), default=None, return_dtype=pl.String
        )

    return events.select(pl.coalesce(owner("item_id"), owner("parent_id"), "item_id")).to_series()


def owners_in(products: Iterable[Product]) -> dict[str, str]:
    """Each product's id, by that id and by its aliases."""
    return {name: product.item_id for product in products for name in (product.item_id, *product.aliases)}


def match_events(events: pl.DataFrame, products: Iterable[Product]) -> Match:
    """By the products that events name, or by their results where none names one."""
    if events["item_id"].is_null().all():
        return match(events["item_ids"].explode(), products)
    has_parents = events["parent_id"].is_not_null().any()
    return match(resolved(events, owners_in(products)) if has_parents else events["item_id"], products)


def match(item_ids: pl.Series, products: Iterable[Product]) -> Match:
    """`item_ids` is a column of a log or of pairs. The null of a search or a visit does not count."""
    unknown = counts(item_ids)
    total = sum(unknown.values())
    known: list[str] = []
    for product in products:
        for name in (product.item_id, *product.aliases):
            unknown.pop(name, None)
        if len(known) < _EXAMPLES:
            known.append(product.item_id)
    return Match(total - sum(unknown.values()), total, list(unknown)[:_EXAMPLES], known)


@dataclass(frozen=True)
class Sufficiency:
    """Advice only: training works on very little, but then learns little."""

    sessions: int
    """Those with a view, cart or purchase."""
    useful_sessions: int
    """Those with two or more products, from which the models learn what follows what."""
    purchases: int

    @property
    def enough(self) -> bool:
        return self.useful_sessions >= ENOUGH_SESSIONS

    @property
    def advice(self) -> str:
        useful = f"{self.useful_sessions:,} sessions have two or more products"
        if not self.enough:
            return f"Little to train on: {useful}. Training works, but aim for {ENOUGH_SESSIONS:,} or more."
        return f"Enough to train on: {useful}." + " There are no purchases." * (not self.purchases)


def sufficiency(events: pl.DataFrame) -> Sufficiency:
    item = pl.col("item_id").hash()
    varied = (
        events.lazy()
        .filter(pl.col("type").is_in(["view", "cart", "purchase"]))
        .group_by("session_id")
        .agg(varied=item.min() != item.max())
        .collect()["varied"]
    )
    return Sufficiency(len(varied), int(varied.sum()), int((events["type"] == "purchase").sum()))
