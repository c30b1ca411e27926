"""When two rows of a log are the same event: `state.session.identity`, a column at a time."""

import polars as pl


def identity(events: pl.DataFrame) -> pl.Expr:
    unnamed = pl.col("event_id").is_null()
    searched = [pl.col(name).hash() for name in ("item_ids", "filters") if events[name].is_not_null().any()]
    details = (pl.when(unnamed).then(column) for column in [pl.col("timestamp"), *searched])
    return pl.struct("session_id", "type", "item_id", "event_id", "order_id", *details).alias("identity")


def identity_and_time(events: pl.DataFrame) -> pl.Expr:
    """For a reader, which sees one span of time at once."""
    return pl.struct(identity(events), "timestamp")
