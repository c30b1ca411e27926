"""The options that several commands share."""

import re
from typing import Annotated, Literal

import typer

from facetstream.cli.config import flag
from facetstream.schemas.errors import UserError
from facetstream.schemas.text import required_id

_UNITS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


def milliseconds(duration: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd])", str(duration))) or not float(match[1]):
        raise typer.BadParameter("write a duration such as 90s, 30m, 12h or 14d")
    return round(float(match[1]) * _UNITS[match[2]])


def id_of(text: str) -> str:
    """As an event with that id is stored."""
    try:
        return required_id(text).encode().decode()
    except ValueError as error:
        raise UserError(f"The id {'is not UTF-8' if isinstance(error, UnicodeError) else error}.") from None


EVENTS = flag("events", "A log of events. Repeat it, or name a folder, for several files.")
CATALOG = flag("catalog", "The shop's products.")
CURRENT_CATALOG = flag("catalog", "The shop's products today, in place of those the model was trained with.")
MODEL = flag("model", "A model folder, as `train` writes it.")
STATE = flag("state", "The folder that holds the sessions.")
BROKER = flag("broker", "A Kafka broker, or several with commas between.", metavar="HOST:PORT")
HTTP = flag("http", "Where to listen for HTTP.", metavar="HOST:PORT")

Prefix = Annotated[str, flag("prefix", "What topic and group names start with.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], flag("device", "Where the networks run.")]
SessionTtl = Annotated[
    str,
    flag("session-ttl", "A longer gap starts a session afresh.", metavar="DURATION"),
]
Json = Annotated[bool, flag("json", "Print JSON.")]
