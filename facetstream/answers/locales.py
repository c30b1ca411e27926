"""Which of the locales that we have words for answers an event."""

from facetstream.schemas.settings.wording import Wording


def locale_for(asked: str | None, wording: Wording) -> str | None:
    """One of a few keys that `Phrases` takes. None stands for the default."""
    return None
