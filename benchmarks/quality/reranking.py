"""EX3's experiments on the ADN: re-ranking Extract's 30 candidates, by NDCG@10 over pivots."""

import argparse
from pathlib import Path

import numpy as np
import torch

from benchmarks.quality.shop import ShopFolder, cell, row, training_settings, weights_of
from facetstream.evaluation.bootstrap import Bootstrap
from facetstream.models.ex3.expect import Adn, ValueCoder
from facetstream.models.linking import adn_inputs, expect
from facetstream.sources.facets import choose_facets
from facetstream.training.trainer import Trainer

VARIANTS = {
    "default": [],
    "plain attention": ["attention=plain"],
    "no hints": ["hints=false"],
    "no hints, plain attention": ["hints=false", "attention=plain"],
    **{f"mask value {value}": [f"mask_value={value}"] for value in (0, 0.6, 1)},
    **{f"temperature {value}": [f"temperature={value}"] for value in (1, 1.5, 2, 10, "(1+freq)^2")},
}
DROPPED = 0.1, 0.3, 0.5


class Reranking:
    """The test pivots that have a related product among their 30 candidates."""

    def __init__(self, shop, model):
        related = shop.related(model.catalog)
        pivots = np.flatnonzero(related.sum(1))
        nearest = model.index.nearest(model.ex3.vectors[pivots], 31)[0]
        others = np.take_along_axis(nearest, np.argsort(nearest == pivots[:, None], kind="stable")[:, :30], 1)
        hits = weights_of(related, pivots, others)
        self.pivots, self.candidates, self._hits = (array[hits.any(1)] for array in (pivots, others, hits))
        self.bootstrap = Bootstrap(self.pivots)

    def score(self, worth):
        """A candidate's gain is its pair's weight, since in a small shop nearly every pair is co-viewed."""
        found, ideal = (
            np.take_along_axis(self._hits, np.argsort(-by, kind="stable")[:, :10], 1)
            @ (1 / np.log2(np.arange(2, 12)))
            for by in (worth, self._hits)
        )
        return found / ideal


def bpr(related, steps=1500, width=64):
    """Matrix factorisation of the training pairs under the BPR loss."""
    random, pairs = np.random.default_rng(0), related.tocoo()
    left, right = (torch.nn.Embedding(related.shape[0], width, sparse=True) for _ in range(2))
    for table in left, right:
        torch.nn.init.normal_(table.weight, std=0.03)
    optimiser = torch.optim.SparseAdam([left.weight, right.weight], 0.01)
    for drawn in random.choice(
        pairs.nnz, (steps, 1024), p=pairs.data.astype(float) / pairs.data.sum(dtype=float)
    ):
        rows = pairs.row[drawn], pairs.col[drawn], random.integers(1, related.shape[0], 1024)
        pivot, good, bad = left(torch.as_tensor(rows[0])), *(right(torch.as_tensor(one)) for one in rows[1:])
        penalty = sum(vectors.square().sum(1) for vectors in (pivot, good, bad))
        optimiser.zero_grad()
        (torch.nn.functional.softplus((pivot * (bad - good)).sum(1)) + 0.01 * penalty).mean().backward()
        optimiser.step()
    return left.weight.detach().numpy(), right.weight.detach().numpy()


def new_trainer(shop):
    settings = training_settings([])
    facets = choose_facets(shop.products, settings.attributes).used
    return Trainer(shop.products, facets, shop.train, shop.train_pairs, settings.training)


def orders(shop):
    model, trainer = shop.recommender().model, new_trainer(shop)
    test, vectors = Reranking(shop, model), model.ex3.vectors
    left, right = bpr(trainer.related(trainer.data.everything))
    scores = [
        test.score(-np.indices(test.candidates.shape)[1]),
        test.score(-np.square(vectors[test.candidates] - vectors[test.pivots, None]).sum(2)),
        test.score((left[test.pivots, None] * right[test.candidates]).sum(2)),
        test.score(expect(model, test.pivots, test.candidates)[0]),
    ]
    row("", "pivots", "Extract", "distance alone", "BPR", "ADN")
    row(shop.name, f"{len(test.pivots):,}", *(cell(test.bootstrap, one, scores[0]) for one in scores))


def without_attributes(model, test, share):
    pivots, candidates, hints, names, *rest = adn_inputs(model, test.pivots, test.candidates)
    names = names * (np.random.default_rng(0).random(names.shape) >= share)
    tables = model.ex3.vectors, model.ex3.codes
    return model.runtime.run("adn", pivots, candidates, hints, names, *rest, tables=tables)[0]


def variants(shop):
    """All on one Extract, before the held-out sessions are learned."""
    trainer, reference = new_trainer(shop), None
    trainer.fit_extract()
    model, networks = trainer.model, trainer.networks
    test = Reranking(shop, model)
    row(shop.name, "all attributes", *(f"{share:.0%} dropped" for share in DROPPED))
    for name, assignments in VARIANTS.items():
        settings = model.manifest.settings = training_settings(f"adn.{one}" for one in assignments).training
        torch.manual_seed(0)
        trainer.run.random = np.random.default_rng(0)
        networks.adn = Adn(settings.adn, networks.sizes.attributes, networks.sizes.vector)
        networks.coder = ValueCoder(settings.adn.width)
        model.runtime.networks = networks.by_graph()
        trainer.fit_adn()
        whole, *rest = (test.score(without_attributes(model, test, share)) for share in (0, *DROPPED))
        reference = whole if reference is None else reference
        row(name, cell(test.bootstrap, whole, reference), *(f"{one.mean():.3f}" for one in rest))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    parser.add_argument("models", type=Path, help="where trained models are kept between runs")
    parser.add_argument("--variants", action="store_true", help="compare attentions, masks and temperatures")
    options = parser.parse_args()
    (variants if options.variants else orders)(ShopFolder(options.shop, options.models))


if __name__ == "__main__":
    main()
