"""`facetstream tail`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from facetstream.cli.config import Config, Set
from facetstream.cli.kafka import cluster_at, print_lines, shown
from facetstream.cli.lists import by_reason, first_of_many
from facetstream.cli.options import BROKER, Json, Prefix, id_of

if TYPE_CHECKING:
    from facetstream.schemas.recommendation import Recommendation


def tail(
    broker: Annotated[str, BROKER],
    session: Annotated[str | None, typer.Option(help="Only this session's.", metavar="ID")] = None,
    last: Annotated[int, typer.Option(help="Begin with so many of each partition's latest.", min=0)] = 100,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Begin with all, as --session does.")
    ] = False,
    follow: Annotated[bool, typer.Option(help="Wait for more.")] = True,
    json: Json = False,
    prefix: Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """Print the recommendations on Kafka, and those that follow, until Ctrl-C."""
    from facetstream.streams.cluster import run
    from facetstream.streams.tailing import recommendations

    session = None if session is None else id_of(session)
    cluster = cluster_at(broker, prefix, config, set)

    async def show() -> None:
        async for answers in recommendations(
            cluster, session, last=None if from_start or session else last, follow=follow
        ):
            print_lines(line for answer in answers for line in _lines(answer, json))

    if follow:
        print(f"Following {cluster.recommendations}. Ctrl-C stops.", file=sys.stderr)
    with suppress(KeyboardInterrupt):
        run(show())


def _lines(answer: bytes, json: bool) -> Iterator[str]:
    from facetstream.schemas.recommendation import Recommendation

    try:
        recommendation = Recommendation.model_validate_json(answer, extra="ignore")
    except ValueError:
        print("Skipped a message that is not a recommendation.", file=sys.stderr)
        return
    yield from [answer.decode().replace("\n", " ")] if json else map(shown, _described(recommendation))


def _described(answer: "Recommendation") -> Iterator[str]:
    fallback = f" (unknown product; fallback: {answer.fallback})" if answer.fallback and answer.pivot else ""
    yield f"{answer.session_id} #{answer.sequence} {_action(answer)}{fallback}"
    if answer.ranking is not None:
        yield f"  ranking   {first_of_many([result.item_id for result in answer.ranking])}"
    for name, refinements in ("journey", answer.journey), ("decision", answer.decision):
        if refinements:
            yield f"  {name:<9} " + "; ".join(
                f"{one.label or one.attribute}: {one.text or one.value}" for one in refinements[:4]
            )
    for group in answer.groups:
        yield f"  {group.explanation}: " + ", ".join(
            f"{item.item_id} ({item.text or item.value})" for item in group.items
        )
    for name, shelf in ("goes with", answer.complements), ("pick", answer.picks):
        for reason, item_ids in by_reason(shelf).items():
            yield f"  {name:<9} {reason}: {', '.join(item_ids)}"
    yield ""


def _action(answer: "Recommendation") -> str:
    if answer.pivot is not None:
        return f"viewed {answer.pivot}"
    # A search that an earlier release answered has no `page`.
    return {"cart": "changed the cart", "home": "opened the home page"}.get(answer.page, "searched")
