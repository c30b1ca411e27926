"""What a shop may change about its answers without training again."""

from typing import Literal

from pydantic import Field

from facetstream.schemas.base import Strict


class GroupSettings(Strict):
    """The shape of the groups."""

    count: int = Field(5, ge=1, le=16)
    """The most groups in an answer (the paper's K)."""
    size: int = Field(5, ge=1, le=16)
    """The most products in a group (D_grp)."""
    repeats: int = Field(1, ge=1, le=16)
    """The most groups that one product may be in (D_div, 5 in the paper)."""
    utility: Literal["balanced", "published"] = "balanced"
    """`published` is relevance times importance. `balanced` lets importance choose a product's group,
    but not push a more relevant product out."""
    solver: Literal["auto", "highs"] = "auto"
    """`auto` reaches the linear program's optimum by a faster method when `repeats` is 1."""


class OutputSettings(Strict):
    """What an answer holds."""

    details: bool = False
    """Add each product's `title`, `url`, `image`, `price` and `currency`, where known, as in its market."""


class LearningSettings(Strict):
    """Learning from the events that are served."""

    enabled: bool = True
    """Off, the same model, catalogue and session always give the same answer. `train` ignores it."""
    kept_days: int = Field(30, ge=1, le=3650)
    """How long what was learned is kept for a restart or a new model. A topic that exists keeps its own."""
    kept_megabytes: int = Field(256, ge=1, le=65_536)
    """And up to this size. An event takes about 60 bytes."""
