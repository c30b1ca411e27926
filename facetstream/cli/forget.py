"""`facetstream forget`."""

from pathlib import Path
from typing import Annotated

import orjson
import typer

from facetstream.cli.config import Config, Set
from facetstream.cli.kafka import cluster_at, place_of
from facetstream.cli.options import BROKER, STATE, Json, Prefix
from facetstream.schemas.errors import UserError
from facetstream.schemas.times import iso, milliseconds


def forget(
    context: typer.Context,
    since: Annotated[
        str,
        typer.Option(help="An event's time, such as 2027-01-05T14:00. UTC unless it says.", metavar="TIME"),
    ],
    state: Annotated[Path | None, STATE] = None,
    broker: Annotated[str | None, BROKER] = None,
    json: Json = False,
    prefix: Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """Forget what was learned from the events since a time. Those still to come are learned as usual."""
    from facetstream.serving.forgetting import forget_in_folder
    from facetstream.state.inspection import StateReader

    try:
        time = milliseconds(since)
    except ValueError as error:
        raise UserError(f"--since {error}. Write it as 2027-01-05 or 2027-01-05T14:00:00+01:00.") from None
    place = place_of(context, state, broker)
    manifest = StateReader(place).manifest if isinstance(place, Path) else {"broker": place, "prefix": prefix}
    if "broker" in manifest:
        from facetstream.streams import lessons
        from facetstream.streams.cluster import run

        count, pending = run(
            lessons.forget(cluster_at(manifest["broker"], manifest["prefix"], config, set), time)
        )
        who = "Running workers follow within seconds, and others when they start."
    else:
        count, pending = forget_in_folder(Path(place), time)
        who = f"The process that uses {place} has not responded: the request waits there." * pending
    if json:
        print(orjson.dumps({"since": iso(time), "lessons": count, "pending": pending}).decode())
        return
    done = "Asked to forget" if pending else "Forgot"
    what = f"{done} what {count:,} event{'s' * (count != 1)} since {iso(time)} taught."
    nothing = f"No kept lesson is of an event since {iso(time)}."
    print(*filter(None, [what if count else nothing, who, "What a model was trained on stays in it."]))
