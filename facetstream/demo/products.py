"""Makes up the products of an outdoor clothing shop of any size."""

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
_ACCESSORIES = {
    "Socks": (16, "Socks", ["Wool", "Cotton", "Merino", "Alpaca"]),
    "Wax": (12, "Wax", ["Lanolin", "Paraffin", "Carnauba", "Soy"]),
}
_GOES_WITH = {
    "Jackets": ["Wax"],
    "Jumpers": ["Shirts"],
    "Shirts": ["Trousers"],
    "Trousers": ["Socks"],
    "Boots": ["Socks", "Wax"],
    "Bags": ["Wax"],
    "Socks": ["Boots"],
    "Wax": ["Jackets"],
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
_PRODUCTS_AN_AISLE, _OF_EACH_ACCESSORY, _FAVOURITE = 2000, 12, 0.8


class Products:
    """They are numbered aisle by aisle. Beyond the usual five, attributes are abstract."""

    def __init__(
        self, products: int, attributes: int, random: np.random.Generator, *, accessories: bool
    ) -> None:
        self._random, categories = random, _CATEGORIES | _ACCESSORIES
        aisles = min(products, max(len(_CATEGORIES), products // _PRODUCTS_AN_AISLE))
        self.aisles = np.arange(products) * aisles // products
        category = self.aisles % len(_CATEGORIES)
        if accessories:
            kinds = np.arange(len(_ACCESSORIES)).repeat(np.clip(products // 30, 1, _OF_EACH_ACCESSORY))
            self.aisles[-len(kinds) :], category[-len(kinds) :] = aisles + kinds, len(_CATEGORIES) + kinds
        prices, nouns, materials = map(np.array, zip(*categories.values(), strict=True))
        brand, color, material = (
            random.integers(count, size=products) for count in (len(_BRANDS), len(_COLORS), 4)
        )
        price = (
            prices[category] * np.array([*_BRANDS.values()])[brand] * random.lognormal(0, 0.2, products)
        ).round()
        self.traits = {"brand": brand, "color": color, "material": material, "price": np.log(price)}
        self.popularity = random.lognormal(0, 0.6 if products < 10_000 else 2, products)
        self._running = np.append(0, np.cumsum(self.popularity))

        attribute_columns = {
            "category": pl.Series(list(categories)).gather(category),
            "brand": pl.Series(list(_BRANDS)).gather(brand),
            "color": pl.Series(_COLORS).gather(color),
            "material": pl.Series(materials.ravel()).gather(category * 4 + material),
            "price": pl.Series(price),
        }
        for number in range(len(attribute_columns), attributes):
            # The first few follow the aisle, as a subcategory does.
            count = 4 + number * number
            chosen = (self.aisles * number if number < 8 else 0) + random.geometric(0.5, products)
            attribute_columns[f"feature_{number}"] = pl.Series([f"Type {n}" for n in range(count)]).gather(
                chosen % count
            )
        self.table = pl.DataFrame(attribute_columns).select(
            pl.format("p{}", pl.int_range(pl.len()) + 1001).alias("item_id"),
            pl.concat_str(
                pl.lit(pl.Series(_NAMES).gather(np.arange(products) % len(_NAMES))),
                "material",
                pl.lit(pl.Series(nouns).gather(category)),
                separator=" ",
            ).alias("title"),
            pl.all(),
        )

    def glance(self, first: Array | int, end: Array | int, shape: int | tuple[int, int]) -> Array:
        """Some of those from `first` up to `end`, by their popularity."""
        low, high = self._running[first], self._running[end]
        found: Array = (
            np.searchsorted(self._running, low + self._random.random(shape) * (high - low), "right") - 1
        )
        return found.clip(first, end - 1)

    def bought_with(self, products: Array) -> Array:
        """For each, one that goes with it: mostly its own favourite, and else any of the right kind."""
        category, others = self.table["category"], np.empty_like(products)
        for name, partners in _GOES_WITH.items():
            own = (category.gather(products) == name).to_numpy()
            fitting = category.is_in(partners).arg_true()
            any_one = self._random.integers(len(fitting), size=own.sum())
            chosen = np.where(
                self._random.random(own.sum()) < _FAVOURITE, products[own] % len(fitting), any_one
            )
            others[own] = fitting.gather(chosen).to_numpy()
        return others
