"""Trains on the made-up shop and replays its later sessions."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from facetstream.demo.shop import Shop, ShopFiles
from facetstream.evaluation.report import Report
from facetstream.operations.training import train_model
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.recommendation import Recommendation
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.training import (
    AdnSettings,
    AttribertSettings,
    ExtractSettings,
    TrainingSettings,
)
from facetstream.serving.service import Service
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import events_of, read_events
from facetstream.state.store import SessionStore

QUICK = TrainingSettings(
    threads=1,
    attribert=AttribertSettings(epochs=5),
    extract=ExtractSettings(epochs=5),
    adn=AdnSettings(epochs=3),
)
_SHOWN = r"^visit search (view ){2,3}cart cart purchase purchase$"


@dataclass(frozen=True)
class Demo:
    files: ShopFiles
    model: Path
    products: dict[str, Product]
    report: Report | None


def prepare(folder: Path, progress: Callable[[str], None]) -> Demo:
    files, model = Shop(pages=True).write(folder, sessions=2400), folder / "model"
    products, events = read_catalog(files.catalog), read_events([files.events]).frame
    progress(f"Made up a shop of {len(products)} products, and {len(events):,} events of its shoppers.")
    report = train_model(
        products, events, None, model, Settings(training=QUICK), device="cpu", progress=progress
    )
    return Demo(files, model, {product.item_id: product for product in products}, report)


def one_visit(demo: Demo, state: Path) -> list[tuple[Event, Recommendation | None]]:
    """Replay the later sessions, and give the first short one that had every page and bought two products."""
    frame = read_events([demo.files.test_events]).frame
    events = events_of(frame)
    with SessionStore(state, model=demo.model) as store:
        sessions = store.load(event.session_id for event in events)
        service = Service(demo.model, Settings(), device="cpu")
        answers = filter(None, service.step(events, [sessions[event.session_id] for event in events]))
        store.save(sessions)
    told = frame.group_by("session_id", maintain_order=True).agg(pl.col("type").cast(pl.String).str.join(" "))
    shown = told.filter(pl.col("type").str.contains(_SHOWN))["session_id"][0]
    by_event = {answer.event_id: answer for answer in map(Recommendation.model_validate_json, answers)}
    return [(event, by_event.get(event.event_id)) for event in events if event.session_id == shown]
