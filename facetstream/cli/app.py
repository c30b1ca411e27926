"""The command line's entry point."""

import os
import signal
import sys
from importlib import import_module

import typer

from facetstream.schemas.errors import UserError

# Each command is the function, or the Typer group, of its name in the module of its name.
COMMANDS = [
    "demo",
    "check",
    "convert",
    "train",
    "evaluate",
    "replay",
    "worker",
    "serve",
    "tail",
    "session",
    "forget",
    "catalog",
    "export",
    "retrain",
    "model",
    "compare",
    "broker",
]


def build(names: list[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def facetstream() -> None:
        """Recommend filters and explained alternatives from a shop's clicks."""

    for name in names:
        command = getattr(import_module(f"facetstream.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def endings() -> list[signal.Signals]:
    """The signals that ask a command to end. Under nohup, SIGHUP does not."""
    return [signal.SIGTERM, *[signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)]


def _end(number: int, _: object) -> None:
    """Unwind as for Ctrl-C, which removes temporary folders. A second signal must not cut that short."""
    if not isinstance(sys.exception(), SystemExit):
        sys.exit(128 + number)


def main() -> None:
    for ending in endings():
        signal.signal(ending, _end)
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        build(asked or COMMANDS)()
    except UserError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # Whoever read the output has had enough, and Python must not flush the rest.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    finally:
        # Some folders are removed only as Python exits. With SIG_IGN, a signal on its way prints a traceback.
        for ending in endings():
            signal.signal(ending, lambda *_: None)
