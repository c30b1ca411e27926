"""Simulates an outdoor clothing shop of any size, whose shoppers have tastes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from facetstream.arrays import Array

# Each category's usual price, its product's name and what it is made of.
_CATEGORIES = {
    "Jackets": (140, "Jacket", ["Nylon", "Wool", "Waxed cotton", "Down"]),
    "Jumpers": (85, "Jumper", ["Wool", "Cotton", "Merino", "Fleece"]),
    "Shirts": (55, "Shirt", ["Cotton", "Linen", "Flannel", "Merino"]),
    "Trousers": (75, "Trousers", ["Cotton", "Denim", "Corduroy", "Nylon"]),
    "Boots": (150, "Boots", ["Leather", "Suede", "Nylon", "Rubber"]),
    "Bags": (70, "Backpack", ["Canvas", "Leather", "Nylon", "Waxed cotton"]),
}
_BRANDS = {
    "Northgale": 1.3,
    "Fernway": 1.0,
    "Cairn Supply": 0.7,
    "Saltmarsh": 1.1,
    "Highfold": 1.6,
    "Trailhouse": 0.8,
}
_COLORS = ["Navy", "Olive", "Black", "Grey", "Rust", "Sand", "Burgundy", "Ochre"]
_NAMES = """
Alder Bracken Cove Dale Estuary Fell Glen Heath Inlet Juniper Knoll Larch Moor Nettle Orchard Pine Quarry
Rowan Summit Tor Upland Vale Willow Yarrow Aspen Brook Crag Dune Ember Ford Gorse Hollow Isle Ledge
Meadow Anchor Birch Cedar Drift Elm Fjord Grove Hazel Ivy Jetty Kestrel Loch Marram Ness Osprey Peak
Quill Ridge Scree Tarn Usk Vista Wren Yew Zenith
""".split()  # noqa: SIM905
_PRODUCTS_AN_AISLE, _GLANCED_AT, _START = 2000, 16, 1_767_225_600_000
TASTES = {"brand": 2.5, "color": 3.0, "material": 1.5, "price": 2.0}


@dataclass(frozen=True)
class ShopFiles:
    catalog: Path
    events: Path
    test_events: Path


class Shop:
    """A shopper walks one aisle, glances at some products by their popularity, and opens the one that best
    fits their taste. `tastes` says how much each attribute counts. Beyond the usual five, attributes are
    abstract."""

    def __init__(
        self, products: int = 360, *, attributes: int = 5, tastes: Mapping[str, float] = TASTES, seed: int = 0
    ) -> None:
        self._random = random = np.random.default_rng(seed)
        self._tastes = tastes
        aisles = min(products, max(len(_CATEGORIES), products // _PRODUCTS_AN_AISLE))
        self._aisles = np.arange(products) * aisles // products
        category = self._aisles % len(_CATEGORIES)
        prices, nouns, materials = map(np.array, zip(*_CATEGORIES.values(), strict=True))
        brand, color, material = (
            random.integers(count, size=products) for count in (len(_BRANDS), len(_COLORS), 4)
        )
        price = (
            prices[category] * np.array([*_BRANDS.values()])[brand] * random.lognormal(0, 0.2, products)
        ).round()
        self._traits = {"brand": brand, "color": color, "material": material, "price": np.log(price)}
        self._running = np.append(
            0, np.cumsum(random.lognormal(0, 0.6 if products < 10_000 else 2, products))
        )

        attribute_columns = {
            "category": pl.Series(list(_CATEGORIES)).gather(category),
            "brand": pl.Series(list(_BRANDS)).gather(brand),
            "color": pl.Series(_COLORS).gather(color),
            "material": pl.Series(materials.ravel()).gather(category * 4 + material),
            "price": pl.Series(price),
        }
        for number in range(len(attribute_columns), attributes):
            # The first few follow the aisle, as a subcategory does.
            count = 4 + number * number
            chosen = (self._aisles * number if number < 8 else 0) + random.geometric(0.5, products)
            attribute_columns[f"feature_{number}"] = pl.Series([f"Type {n}" for n in range(count)]).gather(
                chosen % count
            )
        self.catalog = pl.DataFrame(attribute_columns).select(
            pl.format("p{}", pl.int_range(pl.len()) + 1001).alias("item_id"),
            pl.concat_str(
                pl.lit(pl.Series(_NAMES).gather(np.arange(products) % len(_NAMES))),
                "material",
                pl.lit(pl.Series(nouns).gather(category)),
                separator=" ",
            ).alias("title"),
            pl.all(),
        )
        self._sessions = 0

    def visits(self, sessions: int) -> pl.DataFrame:
        """The events of that many further sessions, in time order. A session has about six."""
        random, numbers = self._random, self._sessions + np.arange(sessions)
        self._sessions += sessions
        ideal = self._glance(0, len(self._aisles), sessions)
        aisle, time = self._aisles[ideal], _START + numbers * 20_000
        best, best_fit, steps = ideal.copy(), np.full(sessions, -np.inf), []
        active, last, earlier = np.arange(sessions), np.full(sessions, -1), np.full(sessions, -1)
        while len(active):
            wandering = active[random.random(len(active)) < 0.05]
            aisle[wandering] = random.integers(self._aisles[-1] + 1, size=len(wandering))
            first, end = (
                np.searchsorted(self._aisles, aisle[active, None], side) for side in ("left", "right")
            )
            seen = self._glance(first, end, (len(active), _GLANCED_AT))
            fit = self._fit(seen, ideal[active, None])
            repeat = (seen == last[active, None]) | (seen == earlier[active, None])
            picked = np.arange(len(active)), (fit - 9 * repeat + random.gumbel(size=seen.shape)).argmax(1)
            earlier[active], last[active] = last[active], seen[picked]
            better = fit[picked] > best_fit[active]
            best[active[better]], best_fit[active[better]] = seen[picked][better], fit[picked][better]
            time[active] += random.integers(8_000, 90_000, len(active))
            steps.append(self._events("view", numbers[active], time[active], last[active]))
            active = active[random.random(len(active)) < 0.82]
        for kind, buyers in (
            ("cart", carted := random.random(sessions) < 0.3),
            ("purchase", carted & (random.random(sessions) < 0.7)),
        ):
            time += random.integers(10_000, 120_000, sessions)
            steps.append(self._events(kind, numbers[buyers], time[buyers], best[buyers]))
        events = pl.concat(steps).sort("timestamp", maintain_order=True)
        session, count = pl.col("session_id"), pl.int_range(pl.len()).over("session_id") + 1
        return events.select(
            pl.format("e{}-{}", session, count).alias("event_id"),
            pl.format("s{}", session).alias("session_id"),
            pl.from_epoch("timestamp", "ms").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
            "type",
            pl.lit(self.catalog["item_id"].gather(events["item_id"])),
        )

    def write(self, folder: Path, sessions: int = 4000, test_sessions: int = 500) -> ShopFiles:
        folder.mkdir(parents=True, exist_ok=True)
        files = ShopFiles(folder / "catalog.csv", folder / "events.csv", folder / "later-events.csv")
        self.catalog.write_csv(files.catalog)
        self.visits(sessions).write_csv(files.events)
        self.visits(test_sessions).write_csv(files.test_events)
        return files

    def _glance(self, first: Array | int, end: Array | int, shape: int | tuple[int, int]) -> Array:
        low, high = self._running[first], self._running[end]
        found: Array = (
            np.searchsorted(self._running, low + self._random.random(shape) * (high - low), "right") - 1
        )
        return found.clip(first, end - 1)

    def _fit(self, products: Array, ideal: Array) -> Array:
        fit = np.zeros(products.shape)
        for name, weight in self._tastes.items():
            trait, wanted = self._traits[name][products], self._traits[name][ideal]
            fit += weight * (-np.abs(trait - wanted) if name == "price" else trait == wanted)
        return fit

    @staticmethod
    def _events(kind: str, sessions: Array, times: Array, products: Array) -> pl.DataFrame:
        return pl.DataFrame({"session_id": sessions, "timestamp": times, "item_id": products}).with_columns(
            type=pl.lit(kind)
        )
