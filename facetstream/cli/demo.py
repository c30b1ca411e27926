"""`facetstream demo`."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from facetstream.cli.lists import by_reason
from facetstream.cli.train import timed_progress
from facetstream.schemas.errors import UserError

if TYPE_CHECKING:
    from socket import socket

    from rich.table import Table

    from facetstream.demo.run import Demo
    from facetstream.schemas.event import Event
    from facetstream.schemas.recommendation import Recommendation

_NEXT = """Try it on your own data:
  facetstream check  --events events.csv --catalog catalog.csv
  facetstream train  --events events.csv --catalog catalog.csv --out model
  facetstream replay --events events.csv --model model --out recs.jsonl"""
_VERBS = {
    "visit": "Opens the home page",
    "search": "Opens a category",
    "view": "Views",
    "cart": "Puts in the cart",
    "purchase": "Buys",
}


def demo(
    keep: Annotated[
        Path | None,
        typer.Option(help="Keep the shop's files, its model and its sessions in this new folder."),
    ] = None,
    web: Annotated[
        bool, typer.Option("--web", help="Then open the shop in a browser, until Ctrl-C.")
    ] = False,
    http: Annotated[str, typer.Option(help="Where --web listens.", metavar="HOST:PORT")] = "127.0.0.1:0",
) -> None:
    """Make up a small shop, train on it, and show what one shopper gets."""
    from rich.console import Console

    from facetstream.demo.run import prepare
    from facetstream.evaluation.text import renderables
    from facetstream.models.runtimes.choice import require_torch

    require_torch("The demo")
    if keep and keep.exists() and any(keep.iterdir()):
        raise UserError(f"{keep} is not empty. Give --keep a new folder.")
    listener = _listen(http) if web else None
    console, progress = Console(markup=False, highlight=False), timed_progress()
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        shop = prepare(
            folder, lambda line: progress(line) if "epoch" not in line or "epoch 1," in line else None
        )
        for part in renderables(shop.report, short=True) if shop.report else []:
            console.print(part)
        console.print(_visit(shop, folder / "state"))
        if listener:
            _open_shop(shop, folder / "state", listener)
    if keep:
        console.print(
            f"The files are kept: facetstream session list --state {shlex.quote(str(keep / 'state'))}\n"
        )
    console.print(_NEXT, soft_wrap=True)


def _listen(address: str) -> "socket":
    from facetstream.cli.config import settings_from
    from facetstream.web.address import listen

    return listen(address, settings_from(None, None))


def _open_shop(shop: "Demo", state: Path, listener: "socket") -> None:
    import os
    import sys
    import threading
    import webbrowser
    from functools import partial

    import uvloop

    from facetstream.cli.config import settings_from
    from facetstream.cli.process import until_signalled
    from facetstream.demo.web import serve_shop
    from facetstream.web.address import url_of

    url = url_of(listener)
    print(f"The storefront: {url}/shop\nThe dashboard:  {url}/\nCtrl-C stops them.", flush=True)
    # Without a display, Python would start a text browser in this terminal.
    if sys.stdout.isatty() and (
        sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    ):
        threading.Thread(target=webbrowser.open, args=[f"{url}/shop"], daemon=True).start()
    uvloop.run(until_signalled(partial(serve_shop, shop, settings_from(None, None), state, listener)))


def _visit(shop: "Demo", state: Path) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    from facetstream.demo.run import one_visit

    table = Table("One shopper", "Filters to offer", "Products to offer", box=box.ROUNDED, show_lines=True)
    for event, answer in one_visit(shop, state):
        name, details = _subject(shop, event)
        click, lists = Text.assemble(f"{_VERBS[event.type]}\n", (f"{name}\n", "bold"), details), Text()
        for heading, item_ids in _lists(answer) if answer else []:
            lists.append(f"{heading}\n", "bold cyan")
            lists.append(f"  {', '.join(str(shop.products[item_id].title) for item_id in item_ids[:2])}\n")
        click.rstrip()
        lists.rstrip()
        filters = [f"{each.attribute}: {each.text}" for each in answer.journey[:5]] if answer else []
        table.add_row(click, Text("\n".join(filters)), lists)
    return table


def _subject(shop: "Demo", event: "Event") -> tuple[str, str]:
    """The event's product or results, and some details."""
    if event.item_ids:
        return f"{len(event.item_ids)} results", ", ".join(one.value for one in event.filters or ())
    if not event.item_id:
        return "", ""
    product = shop.products[event.item_id]
    brand, color, price = (product.attributes[name][0] for name in ("brand", "color", "price"))
    return str(product.title), f"{brand}, {color}, price {price:g}"


def _lists(answer: "Recommendation") -> list[tuple[str, list[str]]]:
    """The first few of an answer's, each with its heading."""
    lists = [(group.explanation, [item.item_id for item in group.items]) for group in answer.groups[:2]]
    if answer.ranking:
        lists.append(("First among the results", [result.item_id for result in answer.ranking]))
    return lists + list(by_reason(answer.complements or answer.picks).items())[:1]
