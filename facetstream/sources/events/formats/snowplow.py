"""Snowplow's e-commerce actions: a warehouse table, flattened JSON, or the enriched stream's TSV."""

from typing import Any

from facetstream.sources.containers import Headerless
from facetstream.sources.containers.batch import Record
from facetstream.sources.events.format import EventFormat
from facetstream.sources.paths import decoded

_ENTITY = "contexts_com_snowplowanalytics_snowplow"
_ACTION = "unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action"
_ENRICHED = Headerless(
    width=131,
    columns={
        3: "collector_tstamp",
        5: "event",
        6: "event_id",
        12: "user_id",
        15: "domain_userid",
        17: "network_userid",
        18: "geo_country",
        29: "page_url",
        52: "contexts",
        58: "unstruct_event",
        77: "useragent",
        81: "br_type",
        83: "br_lang",
        122: "derived_contexts",
        123: "domain_sessionid",
        124: "derived_tstamp",
    },
)


def _unfold(record: Record) -> Record:
    """The stream holds all entities in one cell, where a warehouse has a column for each kind."""
    if "unstruct_event" not in record:
        return record
    columns: dict[str, list[Any]] = {}
    for cell in "contexts", "derived_contexts", "unstruct_event":
        envelope = decoded(record.get(cell))
        entities = envelope.get("data") if isinstance(envelope, dict) else None
        for entity in entities if isinstance(entities, list) else [entities]:
            if isinstance(entity, dict):
                vendor_and_name = str(entity.get("schema")).removeprefix("iglu:").split("/")[:2]
                name = "_".join([cell.removeprefix("derived_"), *vendor_and_name])
                columns.setdefault(name, []).append(entity.get("data"))
    return record | columns


FORMAT = EventFormat(
    "snowplow",
    fields={
        "event_id": "event_id",
        "session_id": f"domain_sessionid {_ENTITY}_client_session.sessionId"
        f" {_ENTITY}_client_session.session_id",
        "visitor_id": "domain_userid network_userid",
        "user_id": "user_id",
        "timestamp": "derived_tstamp collector_tstamp",
        "type": f"{_ACTION}.type event",
        "list": f"{_ACTION}.name",
        "market": "geo_country",
        "locale": "br_lang",
        "url": "page_url page_urlpath",
        "order_id": f"{_ENTITY}_ecommerce_transaction.transaction_id"
        f" {_ENTITY}_ecommerce_refund.transaction_id",
        "refunded": f"{_ENTITY}_ecommerce_refund.refund_amount",
        "user_agent": "useragent",
        "robot": "contexts_com_iab_snowplow_spiders_and_robots.spiderOrRobot"
        f" contexts_com_iab_snowplow_spiders_and_robots.spider_or_robot {_ENTITY}_bot_detection.bot br_type"
        " contexts_nl_basjes_yauaa_context.deviceClass contexts_nl_basjes_yauaa_context.device_class",
    },
    types={
        "product_view": "view",
        "add_to_cart": "cart",
        "remove_from_cart": "cart_remove",
        "transaction": "purchase",
        "list_view": "search",
    },
    page_view="page_view",
    products=f"{_ENTITY}_ecommerce_product",
    of_product={"item_id": "id", "price": "price", "quantity": "quantity", "position": "position"},
    marks=("collector_tstamp",),
    unnamed_files=".tsv",
    headerless=_ENRICHED,
    unfold=_unfold,
)
