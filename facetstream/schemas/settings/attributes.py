"""Which attributes become filters."""

from collections.abc import Iterable

from pydantic import Field

from facetstream.schemas.base import Strict
from facetstream.schemas.spelling import folded


class AttributeSettings(Strict):
    """Overrides the choice that `check` shows. A model remembers the lists that it was trained with."""

    include: list[str] = Field(default=[])
    """Attributes to use although they look internal, like free text, URLs, ids or times, or nearly unique."""
    exclude: list[str] = Field(default=[])
    """Attributes never to use or show, also by a model that was trained with them."""

    def includes(self, name: str) -> bool:
        return _among(name, self.include) and not self.excludes(name)

    def excludes(self, name: str) -> bool:
        return _among(name, self.exclude)

    def over(self, earlier: "AttributeSettings") -> "AttributeSettings":
        """These lists added to a model's own. Where they disagree, these win."""
        excluded = [name for name in earlier.exclude if not self.includes(name)]
        return AttributeSettings(
            include=sorted({*self.include, *earlier.include}), exclude=sorted({*self.exclude, *excluded})
        )


def _among(name: str, names: Iterable[str]) -> bool:
    return folded(name) in map(folded, names)
