"""The catalogue of a server without Kafka: a file, which the shop may replace at any time."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

import orjson

from facetstream.catalog.feeds import LATELY, FeedHistory, Verdict, json_of, judge, summary_of
from facetstream.schemas.errors import UserError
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

    def __init__(self, path: Path, read: ReadFeed, state: Path, model: Path) -> None:
        self._path, self._read, self._folder, self._model = path, read, StateFolder(state), model
        self.watched = [path, self._folder.accepted_feed]

    def apply(self, arms: Arms) -> str | None:
        """Returns why the file is refused, if it is."""
        remembered = self._folder.manifest().get("feeds")
        history, live = (
            (FeedHistory(**orjson.loads(remembered)), _products_in(self._folder.path))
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
        return (
            f"{self._path} is refused, but for what it marks as sold out: {verdict.refusal}. "
            f"If it is right, run `facetstream catalog accept {self._path} --state {self._folder.path}`."
        )

    def _judge(self, feed: ProductTable, live: dict[str, bytes], history: FeedHistory) -> Verdict:
        last = Product.model_validate_json(live[feed.last_id]) if feed.last_id in live else None
        summaries = {item_id: summary_of(json) for item_id, json in live.items()}
        accepted = self._folder.accepted_feed
        is_whole = accepted.exists() and accepted.read_text() == digest_of(self._path)
        return judge(feed, summaries, last, history, now(), is_whole=is_whole)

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
