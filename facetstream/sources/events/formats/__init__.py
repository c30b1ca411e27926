"""One file for each format of events. Its `FORMAT` is found by its name."""

from importlib import import_module
from pkgutil import iter_modules

from facetstream.sources.events.format import EventFormat

_FOUND: list[EventFormat] = [import_module(f"{__name__}.{one.name}").FORMAT for one in iter_modules(__path__)]
FORMATS = {found.name: found for found in sorted(_FOUND, key=lambda found: -len(found.marks))}
