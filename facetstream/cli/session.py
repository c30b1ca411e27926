"""`facetstream session`. With --state it loads neither pydantic nor Kafka's client, to be quick."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from facetstream.cli.config import Config, Set
from facetstream.cli.kafka import cluster_at, place_of, print_lines, shown
from facetstream.cli.lists import first_of_many
from facetstream.cli.options import BROKER, STATE, Json, Prefix, id_of
from facetstream.schemas.errors import UserError
from facetstream.schemas.times import iso
from facetstream.state.session import EVENT_ID, ITEM, TIME, TYPE, Entry, Session, owned

session = typer.Typer(
    help="List, show or delete sessions, also beside a running worker.", no_args_is_help=True
)

Id = Annotated[str, typer.Argument(metavar="ID", help="The session's id.")]
State = Annotated[Path | None, STATE]
Broker = Annotated[str | None, BROKER]


@session.command("list")
def list_sessions(
    context: typer.Context,
    state: State = None,
    broker: Broker = None,
    json: Json = False,
    prefix: Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """Each session's id, number of events and last event's time, one to a line."""
    if isinstance(place := place_of(context, state, broker), Path):
        from facetstream.state.inspection import StateReader

        sessions = StateReader(place).sessions()
    else:
        from facetstream.streams.cluster import run
        from facetstream.streams.sessions import all_sessions

        sessions = run(all_sessions(cluster_at(place, prefix, config, set)))
    rows = ((id, one.sequence, iso(max(e[TIME] for e in one.entries))) for id, one in sessions if one.entries)
    if json:
        print_lines(_json({"session_id": id, "sequence": count, "last": last}) for id, count, last in rows)
    elif sys.stdout.isatty():
        print_lines([f"{'LAST EVENT':<24}  EVENTS  SESSION"])
        print_lines(f"{last:<24}  {count:>6}  {shown(id)}" for id, count, last in rows)
    else:
        print_lines(f"{shown(id)}\t{count}\t{last}" for id, count, last in rows)


@session.command()
def show(
    context: typer.Context,
    session_id: Id,
    state: State = None,
    broker: Broker = None,
    json: Json = False,
    prefix: Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """A session's last events, oldest first, with their products as they are now, and its cart."""
    session_id = id_of(session_id)
    if isinstance(place := place_of(context, state, broker), Path):
        from facetstream.state.inspection import StateReader

        reader = StateReader(place)
        found = (one, reader.products(one)) if (one := reader.get(session_id)) else None
        hint = " A worker's folder holds only its own partitions: try --broker." * (
            "broker" in reader.manifest
        )
    else:
        from facetstream.streams.cluster import run
        from facetstream.streams.sessions import find_session

        found, hint = run(find_session(cluster_at(place, prefix, config, set), session_id)), ""
    if not found:
        raise UserError(f"No session {session_id!r} at {place}. `facetstream session list` names them.{hint}")
    summary = {
        "session_id": session_id,
        "sequence": found[0].sequence,
        "items": list(_items(*found)),
        "cart": list(owned(found[0].in_time_order())[0]),
    }
    print_lines([_json(summary)] if json else map(shown, _described(summary)))


@session.command()
def delete(
    context: typer.Context,
    session_id: Annotated[str | None, typer.Argument(metavar="ID", help="The session's id.")] = None,
    visitor: Annotated[
        str | None, typer.Option(help="In place of one session, all of this visitor's.", metavar="ID")
    ] = None,
    state: State = None,
    broker: Broker = None,
    json: Json = False,
    prefix: Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """Forget a session, or a visitor, for good. A later event with that id starts afresh."""
    from facetstream.state.deletion import Deletion
    from facetstream.state.inspection import StateReader
    from facetstream.state.recording import recording_of
    from facetstream.state.store import delete_from_folder

    if (session_id is None) == (visitor is None):
        raise UserError("Give either a session's ID or --visitor ID.")
    deletion = Deletion(id_of(session_id or visitor or ""), visitor is not None)
    place, found, pending = place_of(context, state, broker), False, False
    manifest = StateReader(place).manifest if isinstance(place, Path) else {"broker": place, "prefix": prefix}
    if "broker" in manifest:
        from facetstream.streams import deleting
        from facetstream.streams.cluster import run

        cluster = cluster_at(manifest["broker"], manifest["prefix"], config, set)
        found, pending = run(deleting.delete(cluster, deletion))
    if isinstance(place, Path):
        found = delete_from_folder(place, deletion) or found
        if recording := recording_of(StateReader(place).folder):
            found = recording.delete(deletion) or found
    kind = "visitor" if deletion.visitor else "session"
    if json:
        print_lines([_json(deletion.outcome(deleted=found, pending=pending))])
    elif found:
        later = " Workers that are stopped or behind drop their copies when they catch up." * pending
        print_lines([f"{kind.title()} {shown(deletion.id)} is deleted.{later}"])
    if not found:
        hint = "A session with an id of its own names no visitor" if visitor else "A visitor needs --visitor"
        raise UserError(f"No {kind} {deletion.id!r} at {place}, so nothing is deleted. {hint}.")


def _items(one: Session, products: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for entry in one.in_time_order():
        product = (products.get(entry[ITEM]) if isinstance(entry[ITEM], str) else None) or {}
        attributes = product.get("attributes", {})
        yield {
            "item_id": entry[ITEM],
            "type": entry[TYPE],
            "timestamp": iso(entry[TIME]),
            "event_id": entry[EVENT_ID],
            "title": product.get("title"),
            "attributes": {
                name: values[0] if len(values) == 1 else values for name, values in attributes.items()
            },
        } | (_asked_in(entry) if entry[TYPE] == "search" else {})


def _asked_in(search: Entry) -> dict[str, Any]:
    from facetstream.state.searches import filters_in, results_in

    filters = [{"attribute": attribute, "value": value} for attribute, value in filters_in(search)]
    return {"filters": filters, "item_ids": results_in(search)}


def _described(summary: dict[str, Any]) -> Iterator[str]:
    count, items = summary["sequence"], summary["items"]
    last = f", the last {len(items)} kept" if len(items) < count else ""
    yield f"Session {summary['session_id']}: {count} event{'s' * (count != 1)}{last}"
    for item in items:
        yield "  ".join(
            filter(None, [item["timestamp"], item["type"].ljust(8), item["item_id"], item["title"]])
        )
        if attributes := item["attributes"]:
            yield "    " + "; ".join(f"{name}: {_values(values)}" for name, values in attributes.items())
        if filters := item.get("filters"):
            yield "    filters: " + "; ".join(f"{one['attribute']}: {one['value']}" for one in filters)
        if (results := item.get("item_ids")) is not None:
            yield f"    results: {first_of_many(results)}"
    if cart := summary["cart"]:
        titles = {item["item_id"]: item["title"] for item in items}
        yield "In the cart: " + ", ".join(f"{id} ({titles[id]})" if titles[id] else id for id in cart)


def _values(values: object) -> str:
    listed = values if isinstance(values, list) else [values]
    return ", ".join(f"{value:.10g}" if isinstance(value, float) else str(value) for value in listed)


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
