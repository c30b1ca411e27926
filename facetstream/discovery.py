"""Finds a package's modules, so that a new format, source, feature or page is one new file."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def modules_in(package: str) -> list[ModuleType]:
    """Imported, in the order of their names."""
    return [import_module(f"{package}.{one.name}") for one in iter_modules(import_module(package).__path__)]
