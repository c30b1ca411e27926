"""What the dashboard's page asks for."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse

from facetstream.models.linking import importances
from facetstream.recommender import PastEvent
from facetstream.serving.embedded import Embedded
from facetstream.state.inspection import products_of
from facetstream.state.session import EVENT_ID, ITEM, TIME, TYPE, Session
from facetstream.web.node import Node, id_in

STATIC = Path(__file__).with_name("static")
_MOST_IN_A_GROUP = 16


def dashboard(node: Node) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    async def page() -> FileResponse:
        return FileResponse(STATIC / "dashboard.html")

    @router.get("/api/status")
    async def status() -> dict[str, Any]:
        activity, model = node.activity, node.service.recommender
        return {
            "kafka": not isinstance(node.engine, Embedded),
            "ready": node.engine.ready,
            "lag": node.engine.lag,
            "dead_letters": node.engine.dead_letters.total(),
            "model": {"version": model.version, "created": model.model.manifest.created},
            "refusal": node.reloader.refusal,
            "rates": [
                (after.events - before.events) / (end - start)
                for (start, before), (end, after) in pairwise(activity.history)
            ],
            "totals": asdict(activity.totals),
            "a_minute_ago": asdict(activity.history[0][1]),
            "sessions": activity.recent_sessions(),
        }

    @router.get("/api/session")
    async def session(id: str) -> dict[str, Any]:
        """Its events as they arrived, each view with its answer, and every product that those name."""
        found = await node.session(id := id_in(id))
        views = [PastEvent(id, found, at) for at, entry in enumerate(found.entries) if entry[TYPE] == "view"]
        recalled = filter(None, node.service.arms.answer_again(views).recommendations())
        answers = {answer.sequence: answer.model_dump(exclude_unset=True) for answer in recalled}
        events = [
            {
                "sequence": sequence,
                "event_id": entry[EVENT_ID],
                "timestamp": entry[TIME],
                "type": entry[TYPE],
                "item_id": entry[ITEM],
                "answer": answers.get(sequence),
            }
            for sequence, entry in enumerate(found.entries, found.sequence - len(found.entries) + 1)
        ]
        named = [entry[ITEM] for entry in found.entries]
        named += [
            item["item_id"] for one in answers.values() for group in one["groups"] for item in group["items"]
        ]
        return {"session_id": id, "events": events, "products": _products(node, named)}

    @router.get("/api/importances")
    async def attribute_weights(
        session: str, pivot: str, item: Annotated[list[str], Query(max_length=_MOST_IN_A_GROUP)]
    ) -> dict[str, dict[str, float]]:
        arm = node.service.arms.of(id_in(session))
        return {
            item_id: {name: share for name, share in shares.items() if not arm.attributes.excludes(name)}
            for item_id, shares in importances(arm.model, pivot, item).items()
        }

    return router


def _products(node: Node, item_ids: Iterable[str]) -> dict[str, Any]:
    viewed = Session(entries=[[None, 0, "view", item_id] for item_id in item_ids])
    products, hides = (
        products_of(viewed, [node.state, *node.service.folders]),
        node.service.arms.attributes.excludes,
    )
    for product in filter(None, products.values()):
        product["attributes"] = {
            name: values for name, values in product.get("attributes", {}).items() if not hides(name)
        }
    return products
