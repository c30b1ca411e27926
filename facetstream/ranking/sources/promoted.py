"""Products that a campaign boosts, on the pages where anything may be shown."""

import numpy as np

from facetstream.ranking.candidates import Proposals, Source, to_all
from facetstream.ranking.context import Context

_WORTH = 0.5  # Enough to be scored. Whether they are shown is for their boosted scores to say.


def promoted(context: Context) -> Proposals:
    items = context.campaign.promoted(context.counts)
    return to_all(len(context), items, np.full(len(items), _WORTH, np.float32))


SOURCES = [Source(promoted, pages=("home", "cart"))]
