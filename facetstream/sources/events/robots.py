"""Sessions that no person could produce. Trackers batch events, so a short gap alone proves nothing."""

import polars as pl

_HOUR, _DAY = 3_600_000, 86_400_000
_PRODUCTS_A_DAY = 400
_HOURS_A_DAY = 22
_MANY_VIEWS, _FASTEST_PACE = 100, 1000  # Milliseconds a view, kept up through a whole long session.
_LONG_ROUND, _REPEATS = 10, 5
_FEWEST_VIEWS = _LONG_ROUND


def robot_sessions(events: pl.DataFrame) -> dict[str, pl.Series]:
    """By reason, the hashes of such sessions' ids. Whoever buys something is no crawler."""
    time, item = pl.col("timestamp"), pl.col("item")
    hashed = events.lazy().select(
        "type", time, session=pl.col("session_id").hash(), item=pl.col("item_id").hash()
    )
    views = hashed.filter(pl.col("type") == "view")
    sessions = (
        views.group_by("session")
        .agg(views=pl.len(), pace=(time.max() - time.min()) / (pl.len() - 1))
        .collect()
    )
    long = sessions.filter(pl.col("views") >= _FEWEST_VIEWS).lazy()
    long = long.join(hashed.filter(pl.col("type") == "purchase"), "session", "anti")
    suspects = views.join(long, "session", "semi").collect()
    if not len(suspects):
        return {}
    days = suspects.group_by("session", time // _DAY).agg(item.n_unique(), hours=(time // _HOUR).n_unique())
    rounds = suspects.group_by("session").agg(size=item.n_unique(), round=item.unique().sum())
    # In a tiny shop, people do see every product.
    longest = views.select(item.n_unique()).collect().item() // 2
    rounds = rounds.filter(
        pl.col("size").is_between(_LONG_ROUND, longest), pl.len().over("round") >= _REPEATS
    )
    # Where most sessions are as fast, the log's times are not real ones.
    usual = sessions.filter(pl.col("views") > 1)["pace"].median()
    hurried = long.filter(
        pl.col("views") >= _MANY_VIEWS,
        pl.col("pace").is_between(10, min(_FASTEST_PACE, float(str(usual)) / 5)),
    ).collect()
    found = {
        f"over {_PRODUCTS_A_DAY} products in a day": days.filter(item > _PRODUCTS_A_DAY),
        "views around the clock": days.filter(pl.col("hours") >= _HOURS_A_DAY),
        "the same long round of products as several others": rounds,
        f"{_MANY_VIEWS} or more views at under a second each": hurried,
    }
    # What most sessions do is how the log was made.
    return {
        why: some["session"]
        for why, some in found.items()
        if 0 < some["session"].n_unique() * 2 < len(sessions)
    }
