"""The whole job of `train`: check the input, train, judge the result and write the model folder."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from facetstream.evaluation.evaluate import evaluate
from facetstream.evaluation.report import Report
from facetstream.models.folder import check_target
from facetstream.models.runtimes.base import DeviceName
from facetstream.models.runtimes.choice import require_torch
from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.catalog import ProductTable
from facetstream.sources.facets import choose_facets
from facetstream.sources.matching import match, match_events
from facetstream.sources.summary import Facts, catalog_facts
from facetstream.state.session import DEFAULT_TTL


def train_model(
    products: ProductTable,
    events: pl.DataFrame | None,
    pairs: pl.DataFrame | None,
    out: Path,
    settings: Settings,
    *,
    device: DeviceName = "auto",
    session_ttl: int = DEFAULT_TTL,
    progress: Callable[[str], None] = lambda _: None,
    describe: Callable[[Facts], None] | None = None,
) -> Report | None:
    """Takes what the readers in `sources` give. `describe` is told what `check` would say of the products.

    Returns the scores on some held-out sessions, from before the model learned those too, if there were any.
    """
    require_torch("Training")
    from facetstream.training.trainer import Trainer

    check_target(out)
    if events is not None:
        match_events(events, products).require("the log")
    if pairs is not None:
        match(pairs["item_id"], products).require("the pairs")
    choice = choose_facets(products, settings.attributes)
    if describe:
        describe(catalog_facts(products, choice, settings.attributes))
    if not (facets := choice.used):
        progress(
            "No attribute of the catalogue can be a filter, so answers will have no filters or groups. "
            "`facetstream check --catalog FILE` says why, and --set attributes.include=[...] overrides it."
        )
    trainer = Trainer(
        products,
        facets,
        events,
        pairs,
        settings.training,
        wording=settings.wording,
        device=device,
        session_ttl=session_ttl,
        report=progress,
    )
    del events, pairs  # The trainer has them as numbers, in a tenth of the memory.
    trainer.fit()
    held_out, report = trainer.data.check_events, None
    if held_out["type"].is_in(["view", "cart"]).any():
        bare = Settings.model_construct(groups=settings.groups, wording=settings.wording)
        # Frozen, since the counter has had these sessions already.
        report = evaluate(
            Recommender(trainer.model, bare, session_ttl).frozen(), held_out, check_overlap=False
        )
    trainer.catch_up()
    trainer.save(out, settings.attributes.over(AttributeSettings(exclude=list(products.held_back))))
    return report
