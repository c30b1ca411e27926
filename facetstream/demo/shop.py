"""Simulates the shoppers of a made-up shop, who have tastes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.demo.products import Products

_GLANCED_AT, _BEFORE_FILTERING, _START = 16, 100, 1_767_225_600_000
TASTES = {"brand": 2.5, "color": 3.0, "material": 1.5, "price": 2.0}


@dataclass(frozen=True)
class ShopFiles:
    catalog: Path
    events: Path
    test_events: Path


class Shop:
    """A shopper walks one aisle, glances at some products by their popularity, and opens the one that best
    fits their taste. `tastes` says how much each attribute counts.

    With `pages`, the shop also logs its home page and category pages, and sells what goes with a product.
    """

    def __init__(
        self,
        products: int = 360,
        *,
        attributes: int = 5,
        tastes: Mapping[str, float] = TASTES,
        seed: int = 0,
        pages: bool = False,
    ) -> None:
        self._random, self._tastes, self._pages = np.random.default_rng(seed), tastes, pages
        self._products = Products(products, attributes, self._random, accessories=pages)
        self.catalog = self._products.table
        self._sessions = 0

    def visits(self, sessions: int) -> pl.DataFrame:
        """The events of that many further sessions, in time order. One has about six, or nine with pages."""
        numbers = self._sessions + np.arange(sessions)
        self._sessions += sessions
        time, steps = _START + numbers * 20_000, []
        if self._pages:
            from_home = self._some(np.arange(sessions), 0.5)
            steps.append(_events("visit", numbers[from_home], time[from_home]))
        browsing, liked = self._browse(numbers, time)
        steps += browsing + self._buy(numbers, time, liked)
        events = pl.concat(steps, how="diagonal").sort("timestamp", maintain_order=True)
        session, count = pl.col("session_id"), pl.int_range(pl.len()).over("session_id") + 1
        return events.select(
            pl.format("e{}-{}", session, count).alias("event_id"),
            pl.format("s{}", session).alias("session_id"),
            pl.from_epoch("timestamp", "ms").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
            "type",
            pl.lit(self.catalog["item_id"].gather(events["item_id"])),
            *(["item_ids", "filters"] if self._pages else []),
        )

    def write(self, folder: Path, sessions: int = 4000, test_sessions: int = 500) -> ShopFiles:
        folder.mkdir(parents=True, exist_ok=True)
        files = ShopFiles(folder / "catalog.csv", folder / "events.csv", folder / "later-events.csv")
        self.catalog.write_csv(files.catalog)
        self.visits(sessions).write_csv(files.events)
        self.visits(test_sessions).write_csv(files.test_events)
        return files

    def _browse(self, numbers: Array, time: Array) -> tuple[list[pl.DataFrame], Array]:
        """The events, and the product that each session liked best. Moves `time` on."""
        random, aisles, sessions = self._random, self._products.aisles, len(numbers)
        ideal = self._products.glance(0, len(aisles), sessions)
        aisle, best, best_fit = aisles[ideal], ideal.copy(), np.full(sessions, -np.inf)
        active, last, earlier = np.arange(sessions), np.full(sessions, -1), np.full(sessions, -1)
        steps: list[pl.DataFrame] = []
        while len(active):
            wandering = self._some(active, 0.05)
            aisle[wandering] = random.integers(aisles[-1] + 1, size=len(wandering))
            first, end = (np.searchsorted(aisles, aisle[active, None], side) for side in ("left", "right"))
            seen = self._products.glance(first, end, (len(active), _GLANCED_AT))
            fit = self._fit(seen, ideal[active, None])
            repeat = (seen == last[active, None]) | (seen == earlier[active, None])
            picked = np.arange(len(active)), (fit - 9 * repeat + random.gumbel(size=seen.shape)).argmax(1)
            earlier[active], last[active] = last[active], seen[picked]
            better = fit[picked] > best_fit[active]
            best[active[better]], best_fit[active[better]] = seen[picked][better], fit[picked][better]
            time[active] += random.integers(8_000, 90_000, len(active))
            if self._pages:
                chance = np.select([earlier[active] < 0, np.isin(active, wandering)], [0.5, 1.0], 0.08)
                rows = self._some(np.arange(len(active)), chance)
                listing = active[rows]
                pages = list(map(self._category_page, seen[rows], last[listing], ideal[listing]))
                shown = pl.DataFrame(pages, {"item_ids": pl.String, "filters": pl.String}, orient="row")
                steps.append(_events("search", numbers[listing], time[listing] - 5000).hstack(shown))
            steps.append(_events("view", numbers[active], time[active], last[active]))
            active = self._some(active, 0.82)
        return steps, best

    def _category_page(self, seen: Array, opened: int, ideal: int) -> tuple[str, str | None]:
        """The results, most popular first, and filters of the page that led to a product, as table cells."""
        products, applied = self._products, []
        name = "color" if self._random.random() < 0.6 else "brand"
        trait = products.traits[name]
        if trait[opened] == trait[ideal] and self._random.random() < 0.6:
            first, end = np.searchsorted(products.aisles, products.aisles[opened] + np.arange(2))
            seen = np.append(seen, products.glance(first, end, _BEFORE_FILTERING))
            seen = seen[trait[seen] == trait[opened]]
            applied = ["category", name]
        results = sorted(set(seen.tolist()), key=lambda product: -products.popularity[product])
        filters = (f"{name}={self.catalog[name][int(opened)]}" for name in applied)
        return "|".join(self.catalog["item_id"].gather(results)), "|".join(filters) or None

    def _buy(self, numbers: Array, time: Array, liked: Array) -> list[pl.DataFrame]:
        carted, willing = (self._some(np.arange(len(numbers)), chance) for chance in (0.3, 0.7))
        buying = np.intersect1d(carted, willing)
        if not self._pages:
            actions = [[("cart", carted, liked)], [("purchase", buying, liked)]]
        else:
            extra, adding = self._products.bought_with(liked), self._some(carted, 0.7)
            removing = self._some(adding, 0.1)
            with_extra = np.setdiff1d(np.intersect1d(buying, adding), removing)
            actions = [
                [("cart", carted, liked)],
                [("cart", adding, extra)],
                [("cart_remove", removing, extra)],
                [("purchase", buying, liked), ("purchase", with_extra, extra)],
            ]
        steps = []
        for at_once in actions:
            time += self._random.integers(10_000, 120_000, len(numbers))
            steps += [_events(kind, numbers[who], time[who], what[who]) for kind, who, what in at_once]
        return steps

    def _some(self, sessions: Array, chance: Array | float) -> Array:
        return sessions[self._random.random(len(sessions)) < chance]

    def _fit(self, products: Array, ideal: Array) -> Array:
        fit = np.zeros(products.shape)
        for name, weight in self._tastes.items():
            trait = self._products.traits[name]
            own, wanted = trait[products], trait[ideal]
            fit += weight * (-np.abs(own - wanted) if name == "price" else own == wanted)
        return fit


def _events(kind: str, sessions: Array, times: Array, products: Array | None = None) -> pl.DataFrame:
    named = {} if products is None else {"item_id": products}
    return pl.DataFrame({"session_id": sessions, "timestamp": times, **named}).with_columns(type=pl.lit(kind))
