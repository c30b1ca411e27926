"""The blends, each with the features that the files in `features` register for it."""

from typing import Any

from facetstream.ranking.candidates import Candidates
from facetstream.ranking.registry import Features
from facetstream.ranking.shortlist import Shortlist

PRODUCTS = Features[Candidates]()
"""Each candidate's chance of being viewed, bought or taken up next."""
VALUES = Features[Shortlist]()
"""Each value's chance of being the next viewed product's, or the bought one's."""
BLENDS: dict[str, Features[Any]] = {"candidates": PRODUCTS, "values": VALUES}
