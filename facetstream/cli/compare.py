"""`facetstream compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from facetstream.cli import inputs, options
from facetstream.cli.config import Config, Set, flag
from facetstream.cli.kafka import cluster_at, shown
from facetstream.schemas.errors import UserError

if TYPE_CHECKING:
    from facetstream.operations.comparison import Comparison, Measure, Verdict

# Each measure's heading, its number format, and what the events lack when it has no data.
_MEASURES = {
    "click_through": ("Click-through", ".2%", "no event has the recommendation_id of an answer"),
    "conversion": ("Conversion", ".2%", "there is no purchase"),
    "revenue": ("Revenue a session", ",.2f", "no purchase has an amount"),
}


def compare(
    broker: Annotated[str | None, options.BROKER] = None,
    events: Annotated[list[Path] | None, options.EVENTS] = None,
    recommendations: Annotated[
        Path | None, flag("recommendations", "The answers as JSON Lines, unless --events is a recording.")
    ] = None,
    since: Annotated[str | None, flag("since", "Only sessions that start from then.", metavar="TIME")] = None,
    lift: Annotated[
        float, flag("lift", "The smallest relative difference that matters.", min=0.0001, max=10)
    ] = 0.05,
    json: options.Json = False,
    format: inputs.Format = "plain",
    map: inputs.Map = None,
    prefix: options.Prefix = "facetstream",
    config: Config = None,
    set: Set = None,
) -> None:
    """Compare the model with the holdout on clicks, conversion and revenue, by page and by market."""
    from facetstream.operations import comparison, outcomes
    from facetstream.schemas.times import milliseconds
    from facetstream.state.recording import is_recording
    from facetstream.streams.cluster import run

    try:
        start = milliseconds(since) if since else None
    except ValueError:
        raise UserError("Write --since as an ISO time, such as 2026-03-01T00:00:00Z.") from None
    files = [recommendations] if recommendations else list(filter(is_recording, events or []))
    if events and files:
        log, answers = inputs.load_events(events, format, map).frame, outcomes.shown_in_files(files)
    elif broker and not recommendations:
        log, answers = run(outcomes.read_topics(cluster_at(broker, prefix, config, set)))
    else:
        raise UserError(
            "Give --broker, or --events with what `serve --record` kept or with --recommendations."
        )
    result = comparison.compare(outcomes.session_outcomes(log, answers, start), lift)
    print(result.model_dump_json(indent=2) if json else _described(result, lift))


def _described(result: "Comparison", lift: float) -> str:
    model, holdout = result.sessions.values()
    lines = [
        f"Overall, by conversion and revenue: {_verdict(result.verdict, lift)}.",
        f"Sessions: {model:,} model, {holdout:,} holdout, {result.left_out:,} left out.",
        "Look as often as you like: the differences' intervals hold together 95 times in 100.",
    ]
    for name, measure in result.measures.items():
        heading, style, lack = _MEASURES[name]
        verdict, sides = _verdict(measure.verdict, lift), ["model", "holdout", "difference"]
        if measure.verdict == "undecided":
            verdict += f"; it needs about {measure.more_sessions:,} more sessions"
        elif measure.verdict == "no data":
            sides = [side for side in sides if getattr(measure, side).value]
            verdict = f"only the {sides[0]} offers anything to click" if sides else lack
        lines += ["", f"{heading}: {verdict}."]
        for side in sides:
            one = getattr(measure, side)
            lines.append(f"  {side:<11}{one.value:>8{style}}  ({one.low:{style}} to {one.high:{style}})")
    for title, parts in ("Page", result.pages), ("Market", result.markets):
        for name, part in parts.items():
            model, holdout = part.sessions.values()
            lines += ["", f"{title} {shown(name)}: {model:,} model and {holdout:,} holdout sessions."]
            lines += filter(None, (_line(*measure, lift) for measure in part.measures.items()))
    return "\n".join(lines)


def _line(name: str, measure: "Measure", lift: float) -> str | None:
    heading, style, _ = _MEASURES[name]
    model, holdout, difference = measure.model.value, measure.holdout.value, measure.difference
    if measure.verdict == "no data":
        side = "model" if model else "holdout"
        return (
            f"  {heading:<18}{model or holdout:>8{style}} for the {side} alone" if model or holdout else None
        )
    return (
        f"  {heading:<18}{model:>8{style}} against {holdout:{style}} "
        f"({difference.low:+{style}} to {difference.high:+{style}}): {_verdict(measure.verdict, lift)}"
    )


def _verdict(verdict: "Verdict", lift: float) -> str:
    return {
        "model": "the model is ahead",
        "holdout": "the holdout is ahead",
        "level": f"level, within {lift * 100:g}%",
        "undecided": "no verdict yet",
        "no data": "there is no purchase",
    }[verdict]
