"""The default model beside its own ablations, the baselines and, optionally, a peer."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.quality.shop import ShopFolder, cell, row
from facetstream.arrays.matrices import strongest
from facetstream.evaluation.answers import Lists
from facetstream.evaluation.baselines.offers import baseline_offers
from facetstream.evaluation.report import HEADLINES, PAGE_OF
from facetstream.training.data import rows_of

_VALUE_TOKENS = ["signals=networks", "attribert.tokens=value", "attribert.history=6"]
VARIANTS = {
    "counts": ["signals=counts"],
    "networks": ["signals=networks"],
    "attribert-plus": [*_VALUE_TOKENS, "attribert.product_ids=false", "attribert.mask_probability=0.2"],
    "hinge": ["extract.loss=hinge"],
}
VARIANTS["attribert"] = [*VARIANTS["attribert-plus"], "attribert.attribute_names=false"]


def peer_lists(path, recommender, scored, baseline: Lists) -> Lists:
    """The peer's distribution over products, summed by value. Where it knows no product yet, the baseline."""
    catalog, histories, found = (
        recommender.model.catalog,
        scored.views.cases.requests.histories,
        np.load(path),
    )
    shape, cases = (len(histories.anchors), len(catalog)), np.argsort(scored.views.cases.positions)
    at = cases[np.searchsorted(scored.views.cases.positions, found["positions"], sorter=cases)]
    rows = rows_of(pl.Series(found["items"]), catalog)
    chances = sparse.csr_array((np.exp(found["logits"].astype(float)), (at, rows)), shape)
    owners, items = histories.items.flat()
    seen = sparse.csr_array((np.ones(len(owners)), (owners, items)), shape) > 0
    values = strongest(chances @ catalog.holdings(), 10)[0]
    lists = values, values, strongest(chances - chances * seen, 25)[0]
    return Lists(
        *(np.where(own.any(1)[:, None], own, other) for own, other in zip(lists, baseline, strict=True))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    parser.add_argument("models", type=Path, help="where trained models are kept between runs")
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=["counts", "networks"])
    parser.add_argument("--peer", type=Path, help="what benchmarks/peers/sasrec.py wrote")
    options = parser.parse_args()
    shop = ShopFolder(options.shop, options.models)
    recommender = shop.recommender()
    default = shop.scored(recommender)
    scores = {"default": default.scores}
    scores |= {name: shop.scored(shop.recommender(name, VARIANTS[name])).scores for name in options.variants}
    if shop.test_pairs is None:
        requests = {page: truth.cases.requests for page, truth in default.truths.items()}
        offers = baseline_offers(recommender, requests, default.log)
        if options.peer:
            offers["product", "peer"] = peer_lists(
                options.peer, recommender, default, offers["product", "echo"]
            )
        scores |= {name: default.truths[page].scores(found) for (page, name), found in offers.items()}
    for page, bootstrap in default.bootstraps.items():
        named = [name for name in [*HEADLINES, "pair_recall"] if PAGE_OF.get(name, "product") == page]
        if measures := [name for name in named if name in default.scores]:
            row(shop.name, *measures)
        for method, found in scores.items():
            if found.keys() & measures:
                row(method, *(cell(bootstrap, found.get(name), default.scores[name]) for name in measures))


if __name__ == "__main__":
    main()
