"""One file for each format of events. Its `FORMAT` is found by its name."""

from facetstream.discovery import modules_in
from facetstream.sources.events.format import EventFormat

_FOUND: list[EventFormat] = [module.FORMAT for module in modules_in(__name__)]
FORMATS = {found.name: found for found in sorted(_FOUND, key=lambda found: -len(found.marks))}
