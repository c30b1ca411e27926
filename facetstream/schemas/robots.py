"""Whether a user agent is a crawler's, by the list that the crawler-user-agents project keeps."""

import re
from functools import cache, lru_cache

_LONGEST = 500


def is_crawler(user_agent: str) -> bool:
    return _is_crawler(user_agent[:_LONGEST])


@lru_cache(4096)
def _is_crawler(user_agent: str) -> bool:
    return any(pattern.search(user_agent) for pattern in _patterns())


@cache
def _patterns() -> list[re.Pattern[str]]:
    """Not those of HTTP libraries: a shop's own app and back end send their events with these."""
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA as crawlers

    return [re.compile(one["pattern"]) for one in crawlers if "http-library" not in one.get("tags", ())]
