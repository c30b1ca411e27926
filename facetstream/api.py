"""The Python API: train, load and recommend, from files or from polars or pandas frames."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol, get_args, runtime_checkable

import polars as pl

from facetstream.evaluation.evaluate import evaluate
from facetstream.evaluation.report import Report
from facetstream.models.runtimes.base import DeviceName
from facetstream.operations.training import train_model
from facetstream.recommender import PastEvent, Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.event import PAGES, Event, Page
from facetstream.schemas.product import Product
from facetstream.schemas.recommendation import Recommendation
from facetstream.schemas.settings import Settings, load_settings
from facetstream.serving.advice import retraining_advice
from facetstream.sources.catalog import read_catalog
from facetstream.sources.containers import Source
from facetstream.sources.events import events_of, read_events, stream_events, whole_log
from facetstream.sources.pairs import read_pairs
from facetstream.sources.summary import Facts, concerns, event_facts, pair_facts
from facetstream.state.session import Session

__all__ = ["Event", "Model", "Product", "Recommendation", "Settings", "UserError", "load", "train"]


@runtime_checkable
class PandasFrame(Protocol):
    def reset_index(self, *, drop: bool) -> Any: ...


Data = Source | PandasFrame
"""A file, a folder, several of either, or a polars or pandas frame."""
Options = Settings | Mapping[str, Any]
"""The sections of docs/settings.md, such as `{"groups": {"size": 3}}`."""

_BATCH, _PAUSE, _UNNAMED = 1024, 30_000, "session"
_RANGE = {"min": pl.Float64, "max": pl.Float64}
_SCORED = {"value": pl.String, "text": pl.String, "score": pl.Float64, **_RANGE}
_FILTERS = pl.List(pl.Struct({"attribute": pl.String, **_SCORED, "label": pl.String}))
_HEADING = {**dict.fromkeys(["attribute", "relation", "explanation"], pl.String), "score": pl.Float64}
_RESULT = {"item_id": pl.String, "score": pl.Float64}
_PICK = {**_RESULT, "explanation": pl.String}
_ANSWER: dict[str, Any] = dict.fromkeys(Recommendation.model_fields, pl.String) | {
    "schema_version": pl.Int64,
    "sequence": pl.Int64,
    "journey": _FILTERS,
    "decision": _FILTERS,
    "groups": pl.List(
        pl.Struct({**_HEADING, "items": pl.List(pl.Struct({"item_id": pl.String, **_SCORED}))})
    ),
    "ranking": pl.List(pl.Struct(_RESULT)),
    "complements": pl.List(pl.Struct({**_PICK, "because": pl.String})),
    "picks": pl.List(pl.Struct(_PICK)),
}


class Model:
    """A trained model. It keeps no sessions, and nothing that it learned, between calls.

    One thread at a time may use it."""

    def __init__(self, recommender: Recommender) -> None:
        self._recommender = recommender
        self.version: str = recommender.version

    def __repr__(self) -> str:
        return f"<facetstream.Model {self.version}, {len(self._recommender.model.catalog) - 1:,} products>"

    def recommend(self, session: Iterable[str | int | Event], *, page: Page | None = None) -> Recommendation:
        """What `page` would show after a session's events. An id is a view, 30 seconds after the last.

        With no `page`, it is the answer to the last view or search or, lacking both, the last answer.
        """
        if page and page not in PAGES.values():
            raise UserError(f"There is no page {page!r}. Choose from {', '.join(get_args(Page))}.")
        events, state = _events(session), Session()
        answers = self._recommender.step(events, [state] * len(events))
        if page:
            past = PastEvent.for_page(events[-1].session_id if events else _UNNAMED, state, page)
            answers = self._recommender.answer_again([past] if past else [])
        if not (given := list(filter(None, answers.recommendations()))):
            wanted = {"product": "view", "results": "search"}.get(page or "", "view or other page")
            raise UserError(f"The session has no {wanted} to answer.")
        return ([one for one in given if one.page in ("product", "results")] or given)[-1]

    def replay(self, events: Data, *, format: str = "plain", mapping: Mapping[str, str] = {}) -> pl.DataFrame:
        """One row for each event of a log that has a page, as `facetstream replay` would answer it."""
        sessions, frames = defaultdict[str, Session](Session), [pl.DataFrame(schema=_ANSWER)]
        log = whole_log(stream_events(_source(events), format, mapping))
        _warn_of(event_facts(log, None) | {"enough": None})
        with self._recommender.on_trial():
            for part in log.frame.iter_slices(_BATCH):
                batch = events_of(part)
                answers = self._recommender.step(
                    batch, [sessions[one.session_id] for one in batch], learn=True
                )
                if lines := b"\n".join(filter(None, answers.json())):
                    frames.append(pl.read_ndjson(lines, schema=_ANSWER))
        return pl.concat(frames)

    def evaluate(self, events: Data, *, format: str = "plain", mapping: Mapping[str, str] = {}) -> Report:
        """Its scores on later sessions than it was trained on, beside simple baselines."""
        log = read_events(_source(events), format, mapping)
        _warn_of(event_facts(log, None) | {"enough": None})
        return evaluate(self._recommender, log.frame)

    def update_catalog(self, changes: Mapping[str, Product | None]) -> None:
        """Add or change products by id, or withdraw them with None. The model's folder stays as it is."""
        self._recommender.update_catalog(changes)


def load(folder: Path | str, *, settings: Options | None = None, device: DeviceName = "cpu") -> Model:
    """A folder that `train` wrote. This needs no torch."""
    recommender = Recommender.load(Path(folder), _settings(settings), device=device)
    if advice := retraining_advice(recommender.model.manifest):
        warnings.warn(advice, stacklevel=2)
    return Model(recommender)


def train(
    events: Data | None,
    catalog: Data,
    out: Path | str,
    *,
    pairs: Data | None = None,
    format: str = "plain",
    mapping: Mapping[str, str] = {},
    catalog_format: str = "plain",
    catalog_mapping: Mapping[str, str] = {},
    markets: Mapping[str, Data] = {},
    settings: Options | None = None,
    device: DeviceName = "auto",
    progress: Callable[[str], None] = lambda _: None,
) -> Model:
    """Train, write the model folder `out`, and load it. The catalogue alone is enough.

    `markets` are the own feeds of markets, such as `{"se": "sweden.xml"}`.
    """
    settings = _settings(settings)
    feeds = {market: _source(feed) for market, feed in markets.items()}
    products = read_catalog(_source(catalog), catalog_format, catalog_mapping, settings.attributes, feeds)
    log = related = None
    if events is not None:
        _warn_of(event_facts(log := read_events(_source(events), format, mapping), products))
    if pairs is not None:
        _warn_of(pair_facts(related := read_pairs(_source(pairs)), products))
    train_model(
        products,
        log.frame if log else None,
        related.frame if related else None,
        Path(out),
        settings,
        device=device,
        progress=progress,
        describe=partial(_warn_of, depth=4),
    )
    return load(out, settings=settings)


def _events(session: Iterable[str | int | Event]) -> list[Event]:
    events: list[Event] = []
    for one in [session] if isinstance(session, str) else session:
        time = events[-1].timestamp + _PAUSE if events else 1_767_225_600_000
        name = events[-1].session_id if events else _UNNAMED
        view = {"session_id": name, "timestamp": time, "type": "view", "item_id": one}
        events.append(one if isinstance(one, Event) else Event.model_validate(view))
    return events


def _settings(settings: Options | None) -> Settings:
    return settings if isinstance(settings, Settings) else load_settings({}, settings or {})


def _warn_of(facts: Facts, depth: int = 3) -> None:
    if said := concerns(facts):
        warnings.warn("\n".join(said), stacklevel=depth)


def _source(data: Data) -> Source:
    """Column by column, since polars' own conversion needs pyarrow and refuses columns of mixed types."""
    if not isinstance(data, PandasFrame):
        return data
    frame = data.reset_index(drop=not any(data.index.names))  # type: ignore[attr-defined]
    return pl.DataFrame([_column(str(name), column) for name, column in frame.items()])


def _column(name: str, column: Any) -> pl.Series:
    values: Sequence[Any] = column.astype(object).where(column.notna(), None).tolist()
    values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    if any(isinstance(value, list) for value in values):
        values = [value if value is None or isinstance(value, list) else [value] for value in values]
    return pl.Series(name, values, strict=False)
