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
from facetstream.schemas.event import PAGES
from facetstream.schemas.recommendation import Recommendation
from facetstream.serving.embedded import Embedded
from facetstream.serving.learner import Learner
from facetstream.state.inspection import products_of
from facetstream.state.searches import filters_in, results_in
from facetstream.state.session import EVENT_ID, FILTERS, ITEM, TIME, TYPE, Entry, Session, owned
from facetstream.web.node import Node, id_in

STATIC = Path(__file__).with_name("static")
_MOST_IN_A_GROUP = 16
_RESULTS_SHOWN = 24  # As in static/lists.js.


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
            "refusal": " ".join(filter(None, [node.reloader.refusal, node.reloader.rules.refusal])) or None,
            "unmatched_rules": node.reloader.rules.unmatched,
            "learning": _freshness(node.engine.learner) if node.engine.learner else None,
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
        """Its events as they arrived, each page with its answer, and every product that those name."""
        found = await node.session(id := id_in(id))
        pages = [PastEvent(id, found, at) for at, entry in enumerate(found.entries) if _has_page(entry)]
        recalled = filter(None, node.service.arms.answer_again(pages).recommendations())
        answers = {answer.sequence: answer for answer in recalled}
        events = [
            _told(then, answers.get(then.sequence)) for then in map(found.until, range(len(found.entries)))
        ]
        named = {entry[ITEM] for entry in found.entries}.union(*map(_named_in, answers.values()))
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


def _freshness(learner: Learner) -> dict[str, Any]:
    return {
        "lessons": learner.counted,
        "seconds_since_last": learner.seconds_since_last,
        "seconds_behind": learner.seconds_behind,
        "refusal": learner.refusal,
    }


def _has_page(entry: Entry) -> bool:
    """An old search has lost its filters and results, and cannot be answered again."""
    return entry[TYPE] in PAGES and (entry[TYPE] != "search" or len(entry) > FILTERS)


def _told(session: Session, answer: Recommendation | None) -> dict[str, Any]:
    """The event that the session had last."""
    entry = session.entries[-1]
    told = {
        "sequence": session.sequence,
        "event_id": entry[EVENT_ID],
        "timestamp": entry[TIME],
        "type": entry[TYPE],
        "item_id": entry[ITEM],
        "answer": answer and answer.model_dump(exclude_unset=True),
    }
    if answer and answer.page == "results":
        told |= {"filters": filters_in(entry), "item_ids": results_in(entry)}
    if answer and answer.page == "cart":
        told["cart"] = list(owned(session.in_time_order())[0])
    return told


def _named_in(answer: Recommendation) -> set[str]:
    alternatives = [item for group in answer.groups for item in group.items]
    lists = alternatives, answer.complements, answer.picks, (answer.ranking or [])[:_RESULTS_SHOWN]
    return {product.item_id for listed in lists for product in listed or ()}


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
