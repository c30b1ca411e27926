"""The catalogue of a server without Kafka: a file, which the shop may replace at any time."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

import orjson

from facetstream.catalog.feeds import LATELY, FeedHistory, Verdict, files_of, json_of, judge, summary_of
from facetstream.schemas.errors import UserError
from facetstream.schemas.markets import BASE
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.serving.arms import Arms
from facetstream.sources.catalog import ProductTable
from facetstream.state.folder import StateFolder, digest_of
from facetstream.state.products import FILE_NAME, ProductFile
from facetstream.state.session import now

ReadFeed = Callable[[Path, AttributeSettings], ProductTable]


def record_products(state: Path, products: Iterable[Product]) -> None:
    """For the dashboard and `session show`."""
    with closing(ProductFile(state, writable=True)) as file:
        file.write((product.item_id, json_of(product).decode()) for product in products)


class CatalogFile:
    """The last accepted feed is kept in the state folder, and serves in place of one that is refused."""

    def __init__(
        self, path: Path, read: ReadFeed, state: Path, model: Path, markets: Mapping[str, Path] = {}
    ) -> None:
        """`markets` are the markets' own feeds, which `read` takes in with the main one."""
        self._path, self._read, self._folder, self._model = path, read, StateFolder(state), model
        self._files = {BASE: path, **markets}
        self.watched = [*self._files.values(), self._folder.accepted_feed]

    def apply(self, arms: Arms) -> str | None:
        """Returns why the file is refused, if it is."""
        remembered = self._folder.manifest().get("feeds")
        history, live = (
            (FeedHistory.of(orjson.loads(remembered)), _products_in(self._folder.path))
            if remembered
            else (FeedHistory(), {})
        )
        try:
            feed = self._read(self._path, arms.attributes)
        except (UserError, OSError) as error:
            if not remembered:
                raise
            arms.replace_catalog(list(map(Product.model_validate_json, live.values())))
            return str(error)
        verdict = self._judge(feed, live if remembered else self._lately_trained(arms), history)
        if not verdict.refusal:
            arms.replace_catalog(verdict.products.values())
            self._keep(verdict, live)
            return None
        if remembered:
            arms.replace_catalog(list(map(Product.model_validate_json, live.values())))
        arms.update_catalog(verdict.products)
        record_products(self._folder.path, verdict.products.values())
        refused = [str(self._files[market]) for market in verdict.refusals]
        return (
            f"{' with '.join(refused)} is refused, but for what it marks as sold out: {verdict.refusal}. "
            f"If it is right, run `facetstream catalog accept {' '.join(refused)} "
            f"--state {self._folder.path}`."
        )

    def _judge(self, feed: ProductTable, live: dict[str, bytes], history: FeedHistory) -> Verdict:
        last_ids = {file.last_id for file in files_of(feed).values()} & live.keys()
        last = {item_id: Product.model_validate_json(live[item_id]) for item_id in last_ids}
        summaries = {item_id: summary_of(json) for item_id, json in live.items()}
        accepted = self._folder.accepted_feed
        digests = accepted.read_text().split() if accepted.exists() else []
        vouched = [market for market, path in self._files.items() if digests and digest_of(path) in digests]
        return judge(feed, summaries, last, history, now(), vouched=vouched)

    def _lately_trained(self, arms: Arms) -> dict[str, bytes]:
        """Before any feed, the model's catalogue counts as one that was accepted when it was trained."""
        with suppress(sqlite3.Error):
            if now() - arms.model.model.manifest.created.timestamp() * 1000 < LATELY:
                return _products_in(self._model)
        return {}

    def _keep(self, verdict: Verdict, before: dict[str, bytes]) -> None:
        changed = verdict.changed if before else {id: json_of(one) for id, one in verdict.products.items()}
        removed = verdict.removed if before else _products_in(self._folder.path).keys() - changed.keys()
        with closing(ProductFile(self._folder.path, writable=True)) as file:
            file.write(
                [*((id, json.decode()) for id, json in changed.items()), *((id, None) for id in removed)]
            )
        self._folder.record(feeds=orjson.dumps(verdict.history).decode())


def _products_in(folder: Path) -> dict[str, bytes]:
    if not (folder / FILE_NAME).exists():
        return {}
    with closing(ProductFile(folder)) as file:
        return {item_id: json.encode() for item_id, json in file.items() if json}
