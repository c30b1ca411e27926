"""Which of the locales that we have words for answers an event."""

from functools import lru_cache

from facetstream.answers import languages
from facetstream.schemas.settings.wording import Wording


def locale_for(asked: str | None, wording: Wording) -> str | None:
    """A shipped language or one of its regions, or a locale that the shop names. None is the default."""
    if not asked:
        return None
    # Words in an unknown language may be in the very one that is asked for, so ours do not replace them.
    use_shipped = not wording.has_words_in_unknown_language
    return _nearest(asked, tuple(wording.languages), wording.language, use_shipped)


def with_parents(locale: str) -> list[str]:
    """`zh`, `zh-hant` and `zh-hant-tw` for the last."""
    parts = locale.split("-")
    return ["-".join(parts[: count + 1]) for count in range(len(parts))]


@lru_cache(1024)
def _nearest(asked: str, added: tuple[str, ...], default: str | None, use_shipped: bool) -> str | None:
    language, *subtags = asked.split("-")
    known = {*added, *([default] if default else [])}
    if language in languages.shipped() and (use_shipped or language in known):
        known |= {language, *(f"{language}-{region}" for region in languages.load(language).regions)}
    candidates = [*with_parents(asked)[:0:-1], *(f"{language}-{subtag}" for subtag in subtags), language]
    found = next((locale for locale in candidates if locale in known), None)
    return None if found == default and default != "en" else found
