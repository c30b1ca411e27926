"""A batch of records as a frame of rows, with what cannot be used reported."""

from collections import Counter

import polars as pl

from facetstream.schemas.markets import locale_name, market_name
from facetstream.schemas.robots import is_crawler
from facetstream.schemas.text import EXACT_FLOATS, MAX_ID
from facetstream.sources.containers.batch import Batch
from facetstream.sources.events.columns import id_column, is_simple_id, name_column
from facetstream.sources.events.mapping import NOBODY, OF_ORDER, EventMapping, NoInteraction, Row
from facetstream.sources.events.payments import MAY_BE_THOUSANDS
from facetstream.sources.paths import BLANKS, key_of
from facetstream.sources.report import BadRecord, Report, printable

_IDS = [
    "event_id",
    "session_id",
    "visitor_id",
    "recommendation_id",
    "item_id",
    "parent_id",
    "order_id",
    "login",
]
_SIMPLE = [*_IDS, "timestamp", "type", "amount", "quantity", "robot", "user_agent", "market", "locale"]
_MOST_NAMES = 50
SCHEMA = pl.Schema(
    {
        "line": pl.Int64(),
        **dict.fromkeys(Row._fields, pl.String()),
        "amount": pl.Float64(),
        "robot": pl.Boolean(),
        "item_ids": pl.List(pl.String),
        "filters": pl.List(pl.Struct({"attribute": pl.String, "value": pl.String})),
    }
)


class RowReader:
    """Plain tables are taken a column at a time. Any row with anything unusual goes by the mapping."""

    def __init__(self, mapping: EventMapping, report: Report) -> None:
        self._mapping, self._report = mapping, report
        self.other_types: Counter[str] = Counter()
        """The names of records that are no interaction."""

    def rows(self, batch: Batch) -> pl.DataFrame:
        if isinstance(batch.data, list) or (text := self._as_text(batch.data)) is None:
            return self._one_by_one(batch)
        rows = self._at_once(text.with_columns(line=pl.Series(batch.lines, dtype=pl.Int64)))
        simple = rows["simple"]
        if simple.all():
            return rows.drop("simple")
        others = Batch(rows["line"].filter(~simple).to_list(), batch.data.filter(~simple))
        parts = [rows.filter(simple).drop("simple"), self._one_by_one(others)]
        return pl.concat(parts).sort("line", maintain_order=True)

    def _as_text(self, table: pl.DataFrame) -> pl.DataFrame | None:
        """The mapped columns, if each of a field's paths is one flat column or none."""
        paths = self._mapping.paths
        if self._mapping.format != "plain" or any(
            paths[name].written for name in ["products", "price", "user_id"]
        ):
            return None
        columns = {}
        for field in _SIMPLE:
            found = [column for column in table if key_of(column.name) in paths[field].keys]
            by_key = {key_of(column.name): column for column in found}
            if len(by_key) < len(found) or any(
                not _is_flat(column, paths[field].written) for column in found
            ):
                return None
            texts = [
                by_key[key].cast(pl.String) for key in map(key_of, paths[field].written) if key in by_key
            ]
            columns[field] = _first_filled(texts, len(table))
        fixed = self._mapping.fixed_type
        return pl.DataFrame(columns).with_columns(type=pl.lit(fixed) if fixed else "type")

    def _at_once(self, text: pl.DataFrame) -> pl.DataFrame:
        names = text["type"].unique().drop_nulls().to_list()
        kinds = [self._mapping.type_of(name) for name in names]
        kind = pl.col("type").replace_strict(names, kinds, default=None, return_dtype=pl.String)
        crawlers = list(filter(is_crawler, text["user_agent"].unique().drop_nulls()))
        paid = pl.col("amount").str.contains(r"^(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?$")
        paid &= ~pl.col("amount").str.contains(MAY_BE_THOUSANDS)
        of_product = ["item_id", "parent_id"]
        rows = text.with_columns(
            *(id_column(pl.col(name)).alias(name) for name in _IDS if name not in ["order_id", *of_product]),
            *(pl.when(kind != "visit").then(id_column(pl.col(name))).alias(name) for name in of_product),
            type=kind,
            market=name_column(text["market"], market_name),
            locale=name_column(text["locale"], locale_name),
            order=pl.lit(None, pl.String),
            order_id=pl.when(kind == "purchase").then(id_column(pl.col("order_id"))),
            robot=pl.when(pl.col("user_agent").is_in(crawlers)).then(True),
            amount=pl.when(kind == "purchase").then(pl.col("amount").cast(pl.Float64, strict=False)),
            item_ids=pl.lit(None, SCHEMA["item_ids"]),
            filters=pl.lit(None, SCHEMA["filters"]),
            simple=pl.all_horizontal(
                *(is_simple_id(pl.col(name)) for name in _IDS),
                paid | (pl.col("amount").fill_null("") == ""),
                pl.col("quantity").fill_null("").str.contains(r"^[0-9.]*$"),
                pl.col("robot").fill_null("") == "",
                *(pl.col(name).ne_missing(NOBODY) for name in ("session_id", "visitor_id", "order_id")),
            ),
        )
        order = pl.when(pl.col("visitor_id").is_null()).then((OF_ORDER + pl.col("order_id")).str.head(MAX_ID))
        rows = rows.with_columns(pl.col("session_id").fill_null(order))
        complete = pl.all_horizontal(
            pl.col("simple"),
            pl.col("type").is_in(["view", "cart", "cart_remove", "purchase", "visit"]),
            pl.col("timestamp") != "",
            pl.col("item_id").is_not_null() | (pl.col("type") == "visit"),
            pl.coalesce("session_id", "visitor_id").is_not_null(),
        )
        visitor = pl.when(pl.col("session_id").is_null()).then("visitor_id")
        return rows.with_columns(visitor_id=visitor, simple=complete.fill_null(False)).select(
            *SCHEMA, "simple"
        )

    def _one_by_one(self, batch: Batch) -> pl.DataFrame:
        lines: list[int] = []
        rows: list[Row] = []
        doubts = self._mapping.payments.doubts
        for line, record in batch.records():
            fields = self._mapping.keyed(record)
            try:
                found = self._mapping.rows(fields)
            except BadRecord as error:
                self._report.drop(str(error), line)
                if not isinstance(error, NoInteraction):
                    continue
                if isinstance(error.name, str | int):
                    self._count(printable(error.name))
                found = [row] if (row := self._mapping.sign_in(fields)) else []
            while doubts:
                self._report.note(doubts.pop(), line)
            rows += found
            lines += [line] * len(found)
        if not rows:
            return pl.DataFrame(schema=SCHEMA)
        columns = zip(SCHEMA.items(), [lines, *zip(*rows, strict=True)], strict=True)
        return pl.DataFrame([pl.Series(name, list(values), dtype) for (name, dtype), values in columns])

    def _count(self, name: str) -> None:
        if name in self.other_types or len(self.other_types) < _MOST_NAMES:
            self.other_types[name] += 1


def _first_filled(texts: list[pl.Series], rows: int) -> pl.Series:
    if not texts:
        return pl.repeat(None, rows, dtype=pl.String, eager=True)
    *earlier, last = texts
    return pl.select(
        pl.coalesce(*(pl.when(~text.is_in(BLANKS)).then(text) for text in earlier), last)
    ).to_series()


def _is_flat(column: pl.Series, paths: tuple[str, ...]) -> bool:
    """Whether the column is the whole field, and its text says what its values do."""
    if column.dtype.is_float() and (column.abs() >= EXACT_FLOATS).any():
        return False
    readable = column.dtype.is_numeric() or column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)
    return readable and key_of(column.name) in map(key_of, paths)
