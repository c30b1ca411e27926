"""Publishing what a feed changes in the live catalogue."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.streams.catalog import Summary, change_in, summary_of, trained_products
from facetstream.streams.cluster import Cluster
from facetstream.streams.dead_letters import Rejected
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


async def push_feed(
    cluster: Cluster, feed: Iterable[Product], model: Path | None = None, *, allow_removals: bool = False
) -> Push:
    """Make the live catalogue equal to `feed`. Without a model or a worker, only the topic's is known."""
    texts, wanted = {}, {}
    for product in feed:
        item_id = product.item_id
        texts[item_id], wanted[item_id] = product.model_dump_json().encode(), summary_of(product)
        if len(texts[item_id]) > MAX_MESSAGE_BYTES:
            raise UserError(
                f"Product {item_id!r} is over {MAX_MESSAGE_BYTES >> 10} KiB. Shorten its attributes."
            )
    async with open_topics(cluster) as topics:
        partitions = (await topics.ensure(cluster.catalog)).partitions
        if model:
            live = dict(trained_products(model))
        else:
            live = await _workers_products(cluster) if await topics.has_workers() else {}
    homes = await _overlay_topic(cluster, live)

    offered = [item_id for item_id, (_, available) in live.items() if available]
    lost = sum(item_id not in wanted or not wanted[item_id][1] for item_id in offered)
    if lost * 2 > len(offered) and not allow_removals:
        raise UserError(
            f"This feed would remove or sell out {lost} of the {len(offered)} available products, so nothing "
            "was published. If it is complete, add --allow-removals."
        )
    changes = [item_id for item_id, summary in wanted.items() if live.get(item_id) != summary]
    removed = [item_id for item_id in live if item_id not in wanted]
    parcels: MessagesByPartition = defaultdict(list)
    for item_id in *changes, *removed:
        key, value = item_id.encode(), texts.get(item_id)
        parcels[cluster.catalog, homes.get(item_id, partition_for(key, partitions))].append((key, value))
    async with open_writer(cluster) as writer:
        await writer.write_all(parcels)
    added = sum(item_id not in live for item_id in changes)
    return Push(added, len(changes) - added, len(removed), len(wanted) - len(changes))


async def _workers_products(cluster: Cluster) -> dict[str, Summary]:
    products: dict[str, Summary] = {}
    after = ""
    try:
        async with asking(cluster) as lookups:
            while answer := await lookups.ask(Question(trained_after=after), _ANSWER_SECONDS):
                products |= answer.trained
                after = next(reversed(answer.trained))
    except TimeoutError:
        raise UserError("The workers do not say what their model holds. Try again, or add --model.") from None
    return products


async def _overlay_topic(cluster: Cluster, live: dict[str, Summary]) -> dict[str, int]:
    """Also returns each product's partition, since the shop's producer may hash keys its own way."""
    homes = {}
    async with open_reader(cluster, cluster.catalog) as reader:
        async for run in reader.until_end():
            for record in run:
                try:
                    item_id, product = change_in(record)
                except (ValueError, Rejected):
                    continue
                homes[item_id] = record.partition
                if product:
                    live[item_id] = summary_of(product)
                else:
                    live.pop(item_id, None)
    return homes
