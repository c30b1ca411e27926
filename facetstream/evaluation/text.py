"""A report for the terminal."""

from collections.abc import Iterator
from itertools import zip_longest

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from facetstream.evaluation.bootstrap import Estimate
from facetstream.evaluation.report import OWN, PAGE_OF, Report, Slice

Rows = list[list[str]]
_TITLES = {
    "product": "Product page: {:,} views",
    "results": "Results: {:,} searches",
    "cart": "Cart: {:,} additions",
    "home": "Home: {:,} visits",
}
_COLUMNS = 80
_ARRIVALS = "Home: {:,} first products, for want of visits"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def figure(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f}" if estimate else "-"


def with_margin(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.3f} ±{(estimate.high - estimate.low) / 2:.3f}"


def summary(report: Report) -> str:
    learning = " The baselines learn from the log as it goes." if report.learning else ""
    return f"{report.sessions:,} sessions. ± is a 95% interval.{learning}"


def page_tables(report: Report, *, short: bool = False) -> Iterator[tuple[str, Rows]]:
    """A title and rows for each page that was scored."""
    for page, count in report.pages.items():
        names = [
            name for name in (report.leads if short else report.methods["model"]) if PAGE_OF[name] == page
        ]
        title = _TITLES[page] if page != "home" or report.has_visits else _ARRIVALS
        if rows := _measure_rows(report, names):
            coverage = _coverage_rows(report) if page == "product" and not short else []
            yield title.format(count), rows + coverage
    if report.rules:
        effects = [[name, with_margin(effect, "+")] for name, effect in report.rules.items()]
        yield "Your rules, run throughout", [["", "against no rules"], *effects]


def _measure_rows(report: Report, names: list[str]) -> Rows:
    """A header, then a row for each measure."""
    others = {one: found for one, found in report.methods.items() if found.keys() & names and one != "model"}
    rows = [
        [
            name,
            with_margin(report.methods["model"][name]),
            *(figure(found.get(name)) for found in others.values()),
            with_margin(report.leads[name], "+").replace("0.", ".") if name in report.leads else "",
        ]
        for name in names
    ]
    return rows and [["", "model", *map(spaced, others), "lead"], *rows]


def _coverage_rows(report: Report) -> Rows:
    return [
        [f"{target}_coverage", *(f"{shares[target]:.3f}" for shares in report.coverage.values()), ""]
        for target in report.coverage["model"]
        if f"{target}_recall" in report.methods["model"]
    ]


def slice_rows(report: Report) -> Rows:
    """A header, then for each slice the model's scores with the best baseline's in brackets."""

    def cell(part: Slice, name: str) -> str:
        rivals = [
            found[name].value for one, found in part.methods.items() if one not in OWN and name in found
        ]
        own = part.methods["model"].get(name)
        return f"{figure(own)} ({max(rivals):.3f})".replace("0.", ".") if own and rivals else "-"

    names = [name for name in report.leads if PAGE_OF[name] == "product"]
    rows = [[part.name, f"{part.views:,}", *(cell(part, name) for name in names)] for part in report.slices]
    return [["", "views", *map(spaced, names)], *rows] if names else []


def _table(title: str, rows: Rows) -> Table:
    """Noughts before the point are left out, and the padding if need be, so that it fits a terminal."""
    body = [[cell.replace("0.", ".") for cell in row] for row in rows[1:]]
    columns = zip_longest(rows[0], *body, fillvalue="")
    padded = sum(max(map(len, [*heading.split(), *cells])) + 2 for heading, *cells in columns)
    table = Table(
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 0, 0, int(padded <= _COLUMNS)),
        pad_edge=False,
    )
    for number, heading in enumerate(rows[0]):
        table.add_column(heading.replace(" ", "\n"), justify="right" if number else "left", no_wrap=True)
    for row in body:
        table.add_row(*row)
    return table


def renderables(report: Report, *, short: bool = False) -> Iterator[RenderableType]:
    yield from (Text(summary(report)), "")
    tables = list(page_tables(report, short=short))
    if not short and (rows := slice_rows(report)):
        tables.insert(1, ("Views by slice, with the best baseline in brackets", rows))
    for title, rows in tables:
        yield from (_table(title, rows), "")
    for warning in report.warnings:
        yield Text(f"Warning: {warning}", "yellow")
    yield Text(report.advice, "bold")
