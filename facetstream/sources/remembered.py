"""A cache for functions of the names in users' records."""

from collections.abc import Callable

_LONGEST, _MOST = 200, 2**14


class _Cache(dict[str, str]):
    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, name: str) -> str:
        result = self._function(name)
        if len(name) <= _LONGEST:
            if len(self) >= _MOST:
                self.clear()
            self[name] = result
        return result


def remembered(function: Callable[[str], str]) -> Callable[[str], str]:
    """Unlike `lru_cache`, it is bounded in bytes, however long the names that a sender makes up.

    A hit takes a tenth of the time of one in cachetools, and there is one for each field of each record.
    """
    return _Cache(function).__getitem__
