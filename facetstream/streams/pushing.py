"""Publishing what a feed changes in the live catalogue."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from facetstream.catalog.feeds import FeedHistory, Summary, files_of, json_of, judge, summary_of
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.catalog import ProductTable
from facetstream.state.session import now
from facetstream.streams.catalog import REMOVED, TrainedProducts, change_in, trained_page
from facetstream.streams.cluster import Cluster
from facetstream.streams.dead_letters import Rejected
from facetstream.streams.headers import FEEDS
from facetstream.streams.lookups import Question, asking
from facetstream.streams.reading import open_reader
from facetstream.streams.topics import open_topics
from facetstream.streams.writing import MAX_MESSAGE_BYTES, MessagesByPartition, open_writer, partition_for

_ANSWER_SECONDS = 30


@dataclass
class Push:
    added: int
    changed: int
    removed: int
    unchanged: int


@dataclass
class _Live:
    """The model's products, with the topic laid over them."""

    summaries: dict[str, Summary]
    last: dict[str, Product | None]
    """The last product of each file that may be cut."""
    history: FeedHistory = field(default_factory=FeedHistory)
    partitions: dict[str, int] = field(default_factory=dict)
    """Each product's, since the shop's producer may hash keys its own way."""


async def push_feed(
    cluster: Cluster,
    read: Callable[[AttributeSettings], ProductTable],
    model: Path | None = None,
    *,
    allow_removals: bool = False,
) -> Push:
    """Make the live catalogue equal to the feed, which is read with the model's choice of attributes.

    Without a model or a worker, only the topic's products are known.
    """
    async with open_topics(cluster) as topics:
        partitions = (await topics.ensure(cluster.catalog)).partitions
        known = bool(model) or await topics.has_workers()
    trained = await _trained(cluster, model) if known else TrainedProducts()
    feed = read(trained.attributes)
    files = files_of(feed)
    last = {
        file.last_id: (await _trained(cluster, model, file.last_id)).product if known else None
        for file in files.values()
        if file.report.ends_mid_line
    }
    live = await _with_topic(cluster, _Live(trained.summaries, last))
    verdict = judge(
        feed, live.summaries, live.last, live.history, now(), vouched=files if allow_removals else ()
    )
    if large := next(
        (item_id for item_id, json in verdict.changed.items() if len(json) > MAX_MESSAGE_BYTES), None
    ):
        raise UserError(f"Product {large!r} is over {MAX_MESSAGE_BYTES >> 10} KiB. Shorten its attributes.")
    messages: MessagesByPartition = defaultdict(list)
    headers = [(FEEDS, orjson.dumps([now(), verdict.history]))]
    for item_id in *verdict.changed, *verdict.removed:
        key, product = item_id.encode(), verdict.products.get(item_id)
        partition = live.partitions.get(item_id, partition_for(key, partitions))
        messages[cluster.catalog, partition].append(
            (key, product.model_dump_json().encode() if product else REMOVED, headers)
        )
    async with open_writer(cluster) as writer:
        await writer.write_all(messages)
    if verdict.refusal:
        raise UserError(
            f"This feed is refused: {verdict.refusal}. Only the {len(verdict.changed):,} products "
            "that it marks as sold out were published. If it is right, add --allow-removals."
        )
    added = sum(item_id not in live.summaries for item_id in verdict.changed)
    return Push(
        added,
        len(verdict.changed) - added,
        len(verdict.removed),
        len(verdict.products) - len(verdict.changed),
    )


async def _trained(cluster: Cluster, model: Path | None, product_id: str = "") -> TrainedProducts:
    """All of them, or else the one that is named."""
    if model:
        return trained_page(model, "", product_id, most_bytes=0 if product_id else None)
    try:
        async with asking(cluster) as lookups:
            whole, after = TrainedProducts(), ""
            while answer := await lookups.ask(
                Question(trained_after=after, product_id=product_id), _ANSWER_SECONDS
            ):
                page = answer.trained or TrainedProducts()
                whole.summaries |= page.summaries
                whole.attributes, whole.product = (
                    page.attributes if not after else whole.attributes,
                    page.product,
                )
                if product_id or not page.summaries:
                    break
                after = next(reversed(page.summaries))
            return whole
    except TimeoutError:
        raise UserError("The workers do not say what their model holds. Try again, or add --model.") from None


async def _with_topic(cluster: Cluster, live: _Live) -> _Live:
    notes: set[bytes] = set()
    async with open_reader(cluster, cluster.catalog) as reader:
        async for run in reader.until_end():
            for record in run:
                notes.update(value for name, value in record.headers if name == FEEDS)
                with suppress(ValueError, Rejected):
                    item_id, product = change_in(record)
                    live.partitions[item_id] = record.partition
                    if item_id in live.last:
                        live.last[item_id] = product
                    if product:
                        live.summaries[item_id] = summary_of(json_of(product))
                    else:
                        live.summaries.pop(item_id, None)
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        live.history = FeedHistory.of(max(map(orjson.loads, notes), key=lambda note: note[0])[1])
    return live
