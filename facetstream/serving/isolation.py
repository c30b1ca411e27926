"""Finding the one item that makes a batch fail, so that it costs the others nothing."""

from collections.abc import Callable, Sequence


def isolating[Item, Result](
    handle: Callable[[list[Item]], Sequence[Result]], items: list[Item]
) -> list[Result | Exception]:
    """Each item's result, or the error that it raises alone. `handle` must leave no trace when it raises."""
    try:
        return list(handle(items)) if items else []
    except Exception as error:
        if len(items) == 1:
            return [error]
    middle = len(items) // 2
    return isolating(handle, items[:middle]) + isolating(handle, items[middle:])
